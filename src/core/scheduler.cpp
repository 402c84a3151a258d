#include "src/core/scheduler.hpp"

#include "src/core/timeline.hpp"

namespace cruller::core {
namespace {

using namespace std::chrono_literals;

// How long an unflushed batch waits for more launches. It goes on growing while the GPU has enough to do.
constexpr auto kLinger = 500us;
constexpr size_t kEnoughBatches = 2;
// A thread that sleeps in the kernel cannot be woken, so it looks up this often.
constexpr auto kWatchSlice = 2ms;
constexpr auto kGatePatience = 1s;

constexpr const char* kLostMessage = "the GPU hung and was reset, so this context is lost; create a new one";

// Calls visit(earlier, shares_failure) for all that a new command must follow.
void for_each_dependency(const Queue& queue, const WaitList& wait_list, bool after_all, auto visit) {
  for (Event* earlier : wait_list) visit(*earlier, true);
  for (Event* earlier = after_all ? queue.newest : queue.barrier; earlier; earlier = earlier->older) {
    visit(*earlier, false);
    if (!after_all || earlier->follows_all) break;
  }
}

bool holds_back(const Event& earlier, const Event& later) {
  return !earlier.finished() && (earlier.batch == 0 || later.runs_on_host());
}

// As opposed to one that goes back to a user event.
bool is_our_failure(const Event& event) {
  return event.queue && event.error != CL_SUCCESS &&
         event.error != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

void inherit(Event& later, const Event& earlier, bool shares_failure) {
  if (shares_failure && earlier.error != CL_SUCCESS) {
    later.error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  } else if (is_our_failure(earlier) && later.error == CL_SUCCESS) {
    later.error = earlier.error;
  }
  if (!earlier.finished()) later.after_batch = std::max(later.after_batch, earlier.batch);
}

cl_int try_action(Event& event) noexcept {
  try {
    event.action();
    return CL_COMPLETE;
  } catch (...) {
    return current_failure().code;
  }
}

}  // namespace

// Holds the lock, and tidies up each time that it lets go of it.
class Scheduler::Turn {
 public:
  explicit Turn(Scheduler& scheduler) : scheduler_(scheduler.shared_from_this()) {
    require(scheduler.forks_ == drm::fork_count(), CL_OUT_OF_RESOURCES,
            "the context belongs to the process that forked this one; create a new one");
    lock = std::unique_lock(scheduler.mutex_);
  }
  Turn(const Turn&) = delete;
  ~Turn() {
    if (lock) unlock();
  }

  [[nodiscard]] bool is_tidy() const { return !scheduler_->finished_.first && !scheduler_->landed_; }

  void unlock() {
    Scheduler& scheduler = *scheduler_;
    while (std::shared_ptr<Flight> flight = std::move(scheduler.landed_)) {
      scheduler.landed_ = std::move(flight->landed_before);
      lock.unlock();
      flight->batch.release();
      lock.lock();
      scheduler.timeline_->recycle(std::move(flight));
    }
    EventList finished = std::exchange(scheduler.finished_, {});
    lock.unlock();
    while (Event* event = finished.pop()) {
      const std::shared_ptr<Event> last = std::move(event->keep_alive);
      event->action = nullptr;
      event->deferred_launch.reset();
      event->dependants.clear();
    }
  }

  void tidy() {
    unlock();
    lock.lock();
  }

  std::unique_lock<std::mutex> lock;

 private:
  std::shared_ptr<Scheduler> scheduler_;
};

Scheduler::Scheduler(Device& device) : timeline_(std::make_unique<Timeline>(device)) {}

Scheduler::~Scheduler() = default;

void Scheduler::enqueue(const std::shared_ptr<Event>& event, const WaitList& wait_list, Work work,
                        Order order) {
  Queue& queue = *event->queue;
  if (queue.in_order()) order = Order::Barrier;
  const bool after_all = order == Order::AfterAll || order == Order::Barrier;
  event->follows_all = after_all;
  event->has_launch = work.launch != nullptr;
  event->action = std::move(work.action);

  Turn turn(*this);
  if (!worker_.joinable())
    worker_ = start_thread("cruller-worker", [self = shared_from_this()] { self->work(); });
  if (work.launch && !timeline_->has_room(*work.launch)) {
    retire_idle();
    submit();
  }
  require(!lost_, CL_OUT_OF_RESOURCES, kLostMessage);

  size_t blockers = 0;
  for_each_dependency(queue, wait_list, after_all, [&](Event& earlier, bool shares_failure) {
    inherit(*event, earlier, shares_failure);
    blockers += holds_back(earlier, *event);
  });
  if (blockers != 0) {
    if (work.launch) event->deferred_launch = std::make_unique<gpu::Launch>(*work.launch);
    // One more for now: should this fail half-way, the count never reaches zero and the command never starts.
    event->waiting_for = blockers + 1;
    for_each_dependency(queue, wait_list, after_all, [&](Event& earlier, bool shares_failure) {
      if (earlier.finished()) return;
      earlier.dependants.push_back({event, shares_failure, !holds_back(earlier, *event)});
      event->gated |= !earlier.queue || (earlier.gated && earlier.waiting_for != 0);
      if (earlier.keep_alive) return;
      earlier.keep_alive = earlier.shared_from_this();  // A user event, with its first dependant.
      ++gates_;
    });
    --event->waiting_for;
  } else if (work.launch && event->error == CL_SUCCESS) {
    timeline_->add(*event, *work.launch);
  }
  link(event, order == Order::BeforeAll || order == Order::Barrier);

  if (blockers == 0 && event->batch == 0) {
    if (event->runs_on_host() && work.is_brief && event->error == CL_SUCCESS) {
      run_action(turn, *event);
    } else {
      start(*event);
    }
  }
  enqueued_lately_ = true;
  rouse_worker();
}

bool Scheduler::is_clear(const Queue& queue, const WaitList& wait_list) {
  const Turn turn(*this);
  bool clear = true;
  for_each_dependency(queue, wait_list, queue.in_order(),
                      [&](Event& earlier, bool) { clear &= earlier.finished(); });
  return clear;
}

void Scheduler::link(const std::shared_ptr<Event>& event, bool is_barrier) {
  Queue& queue = *event->queue;
  event->keep_alive = event;
  event->position = ++queue.enqueued;
  event->older = queue.newest;
  (queue.newest ? queue.newest->newer : queue.oldest) = event.get();
  queue.newest = event.get();
  if (is_barrier) queue.barrier = event.get();
  ++unfinished_;
}

// Takes a command that waits for nothing more to its next stage.
void Scheduler::start(Event& event) {
  if (event.error == CL_SUCCESS && event.runs_on_host()) {
    for_host_.push(event);
    progress_.notify_all();
    if (waiters_ == 0) worker_alarm_.notify_one();
    return;
  }
  try {
    if (event.error == CL_SUCCESS && event.has_launch) {
      if (!timeline_->has_room(*event.deferred_launch)) submit();
      require(!lost_, CL_OUT_OF_RESOURCES, kLostMessage);
      if (event.error == CL_SUCCESS) timeline_->add(event, *event.deferred_launch);
    }
  } catch (...) {
    event.error = current_failure().code;
  }
  // With nothing to do, it still keeps its place behind the GPU's work.
  if (Flight* flight = event.batch == 0 ? timeline_->find(event.after_batch) : nullptr) {
    flight->events.push(event);
    event.batch = event.after_batch;
    if (flight != timeline_->open().get()) set_status(event, CL_SUBMITTED);
  }
  if (event.batch == 0) return complete(event, event.error);
  release_dependants(event);
  progress_.notify_all();
  rouse_worker();
}

void Scheduler::start_unblocked() {
  while (Event* event = unblocked_.pop()) start(*event);
}

// Called when a command enters a batch, and again when it finishes.
void Scheduler::release_dependants(Event& event) {
  for (Event::Dependant& dependant : event.dependants) {
    Event& later = *dependant.event;
    if (later.finished() || later.batch != 0) continue;
    inherit(later, event, dependant.shares_failure);
    if (dependant.released || holds_back(event, later)) continue;
    dependant.released = true;
    if (--later.waiting_for == 0) unblocked_.push(later);
  }
}

void Scheduler::set_status(Event& event, cl_int status) {
  if (event.profiled) {
    Event::Times& times = event.times;
    if (times.submitted == 0) times.submitted = now();
    if (status <= CL_RUNNING && times.started == 0) times.started = now();
    if (status <= CL_COMPLETE && times.ended == 0) times.ended = now();
  }
  // Posted first, so that whoever sees the new status can wait for the callbacks.
  for (auto next = event.callbacks.begin(); next != event.callbacks.end();) {
    const auto notice = next++;
    if (status > notice->status) continue;
    if (status < 0) notice->status = status;
    notice->subject = event.shared_from_this();
    notifier_.post(event.callbacks, notice);
  }
  event.status = status;
}

void Scheduler::complete(Event& event, cl_int status) {
  event.error = status;
  if (is_our_failure(event)) event.queue->failure = status;
  set_status(event, status);
  if (Queue* queue = event.queue.get()) {
    (event.older ? event.older->newer : queue->oldest) = event.newer;
    (event.newer ? event.newer->older : queue->newest) = event.older;
    if (queue->barrier == &event) queue->barrier = nullptr;
    --unfinished_;
  }
  release_dependants(event);
  finished_.push(event);
  if (waiters_ != 0) progress_.notify_all();
}

void Scheduler::run_action(Turn& turn, Event& event) {
  set_status(event, CL_RUNNING);
  turn.unlock();
  const cl_int status = try_action(event);
  turn.lock.lock();
  complete(event, status);
  start_unblocked();
}

// A failure here ends the batch's commands, and is not the caller's.
void Scheduler::submit() {
  if (!timeline_->open()) return;
  try {
    timeline_->submit();
  } catch (...) {
    const Failure failure = current_failure(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    report(*timeline_->open(), failure.reason);
    // Its commands may follow some that the GPU still has, and must not end before those.
    timeline_->refuse(failure.code);
  }
  for (Event* event = timeline_->submitted().back()->events.first; event; event = event->next) {
    set_status(*event, CL_SUBMITTED);
    if (event->error != CL_SUCCESS) release_dependants(*event);
  }
  progress_.notify_all();
}

void Scheduler::retire_oldest() {
  std::shared_ptr<Flight> flight = timeline_->take_oldest();
  if (flight->error == CL_SUCCESS && !gpu::Encoder::reached_end(flight->batch)) {
    if (!std::exchange(lost_, true)) report(*flight, kLostMessage);
    flight->error = CL_OUT_OF_RESOURCES;
  }
  while (Event* event = flight->events.pop()) {
    cl_int status = event->error != CL_SUCCESS ? event->error : flight->error;
    if (status == CL_COMPLETE && event->profiled) timeline_->read_times(*flight, *event);
    if (status == CL_COMPLETE && event->action) status = try_action(*event);
    complete(*event, status);
  }
  flight->landed_before = std::move(landed_);
  landed_ = std::move(flight);
  start_unblocked();
}

void Scheduler::retire_idle() {
  while (!timeline_->submitted().empty() &&
         timeline_->submitted().front()->batch.wait(timeline_->engine(), 0ns)) {
    retire_oldest();
  }
}

// No call returns these failures, so they are always logged.
void Scheduler::report(const Flight& flight, const char* message) noexcept {
  log(message);
  if (!flight.events.first) return;
  try {
    Notices one{{[context = flight.events.first->context, text = std::string(message)](cl_int) {
      context->report(text.c_str());
    }}};
    notifier_.prepare();
    notifier_.post(one, one.begin());
  } catch (...) {
    log(current_failure().reason);
  }
}

// Does some work for the host, or watches the GPU for a while. False if there is nothing to do.
bool Scheduler::advance(Turn& turn) {
  if (Event* event = for_host_.pop()) {
    run_action(turn, *event);
    return true;
  }
  if (timeline_->submitted().empty()) return false;
  const std::shared_ptr<Flight> oldest = timeline_->submitted().front();
  const uint64_t serial = oldest->batch.serial();
  turn.unlock();
  const bool idle = oldest->batch.wait(timeline_->engine(), kWatchSlice);
  turn.lock.lock();
  if (idle && timeline_->find(serial)) retire_oldest();
  return true;
}

// Nothing announces a change of what is `polled`.
void Scheduler::wait_until(const std::function<bool()>& done, bool polled) {
  Turn turn(*this);
  ++waiters_;
  while (!done()) {
    submit();
    if (advance(turn)) continue;
    if (!turn.is_tidy()) {
      turn.tidy();
    } else if (polled) {
      progress_.wait_for(turn.lock, kWatchSlice);
    } else {
      progress_.wait(turn.lock);
    }
  }
  if (worker_.get_id() != std::this_thread::get_id()) {
    progress_.wait_for(turn.lock, kCallbackGrace, [&] { return !worker_tidying_; });
  }
  if (--waiters_ == 0 && unfinished_ != 0) worker_alarm_.notify_one();
  turn.unlock();
  notifier_.settle();
}

void Scheduler::flush() {
  if (forks_ != drm::fork_count()) return;
  const Turn turn(*this);
  if (!timeline_->open()) return;
  submit();
  worker_alarm_.notify_one();
}

void Scheduler::poll() {
  const Turn turn(*this);
  retire_idle();
  if (timeline_->submitted().size() < kEnoughBatches) submit();
}

void Scheduler::wait(const Event& event) {
  wait_until([&] { return event.finished(); });
}

void Scheduler::finish(const Queue& queue) {
  uint64_t last = 0;
  wait_until([&] {
    if (last == 0) last = queue.enqueued;
    return !queue.oldest || queue.oldest->position > last;
  });
}

void Scheduler::wait_unless_gated(const Event& event) {
  const auto deadline = std::chrono::steady_clock::now() + kGatePatience;
  const auto is_stuck = [&] {
    return event.gated && event.waiting_for != 0 && gates_ != 0 &&
           std::chrono::steady_clock::now() > deadline;
  };
  wait_until([&] { return event.finished() || is_stuck(); }, true);
}

// The caller may be a destructor callback, inside the release of the very batch that has it.
void Scheduler::wait_for_release(const std::weak_ptr<const void>& resource) {
  wait_until([&] { return resource.expired() || unfinished_ == 0; }, true);
}

void Scheduler::drain_gpu() {
  std::optional<uint64_t> last;
  wait_until([&] {
    if (!last) last = timeline_->last_serial();
    return timeline_->find(*last) == nullptr;
  });
}

bool Scheduler::resolve(Event& user_event, cl_int status) {
  Turn turn(*this);
  if (user_event.finished()) return false;
  if (std::exchange(user_event.keep_alive, user_event.shared_from_this())) --gates_;
  const bool has_callbacks = !user_event.callbacks.empty();
  complete(user_event, status);
  start_unblocked();
  submit();
  worker_alarm_.notify_one();
  turn.unlock();
  if (has_callbacks) notifier_.settle();
  return true;
}

void Scheduler::add_callback(Event& event, const Event::Callback& callback) {
  Turn turn(*this);
  const cl_int status = event.status;
  if (status > callback.status) {
    notifier_.prepare();
    const auto call = [callback, &event](cl_int reached) {
      callback.function(&event, reached, callback.user_data);
    };
    return event.callbacks.push_back({call, callback.status});
  }
  const std::shared_ptr<Event> kept = event.shared_from_this();
  turn.unlock();
  callback.function(event.handle(), status < 0 ? status : callback.status, callback.user_data);
}

void Scheduler::rouse_worker() {
  if (std::exchange(worker_asleep_, false)) worker_alarm_.notify_one();
}

void Scheduler::work() {
  Turn turn(*this);
  uint64_t lingering = 0;  // The batch that was open before the last pause.
  while (!stopping_) {
    if (!turn.is_tidy()) {
      worker_tidying_ = true;
      turn.tidy();
      worker_tidying_ = false;
      progress_.notify_all();
      continue;
    }
    const uint64_t open = timeline_->open() ? timeline_->open()->batch.serial() : 0;
    if (open == std::exchange(lingering, open) && timeline_->submitted().size() < kEnoughBatches) submit();
    if (waiters_ == 0 && advance(turn)) continue;
    // While commands keep coming, waking by the clock spares each of them a system call.
    if (std::exchange(enqueued_lately_, false) || timeline_->open()) {
      worker_alarm_.wait_for(turn.lock, kLinger);
    } else {
      worker_asleep_ = true;
      worker_alarm_.wait(turn.lock);
      worker_asleep_ = false;
    }
  }
}

void Scheduler::stop() {
  if (forks_ != drm::fork_count()) return;  // The threads were not forked, and keep this scheduler.
  std::unique_lock lock(mutex_);
  stopping_ = true;
  worker_alarm_.notify_one();
  std::thread worker = std::move(worker_);
  lock.unlock();
  end_thread(worker);
  notifier_.stop();
}

}  // namespace cruller::core
