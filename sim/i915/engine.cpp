#include "sim/i915/engine.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <thread>

#include "sim/fault.hpp"

namespace cruller::sim::i915 {
namespace {

using namespace std::chrono_literals;

// An idle engine lets the CPU run on for this long unless it waits, so that a driver that forgets to wait
// reads stale data on any host.
constexpr auto kStartDelay = 250us;
constexpr auto kHeartbeat = 50ms;
// i915 bans a context that it cannot recover at once, and another when its hangs come in quick succession.
constexpr uint32_t kHangsBeforeBan = 3;

// Signals are the program's business, so the thread takes none.
void start_thread(auto body) {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &original);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restorer(&original);
  std::thread(body).detach();
}

}  // namespace

Seqno Engine::submit(Request request) {
  const std::lock_guard lock(mutex_);
  for (; threads_ < 2; ++threads_) start_thread([this, first = threads_ == 0] { first ? serve() : watch(); });
  queue_.push_back(std::move(request));
  work_arrived_.notify_one();
  return ++submitted_;
}

bool Engine::wait(Seqno seqno, std::chrono::nanoseconds timeout) {
  const auto done = [&] { return is_complete(seqno); };
  if (done() || timeout == 0ns) return done();
  std::unique_lock lock(mutex_);
  awaited_ = std::max(awaited_, std::min<Seqno>(seqno, submitted_));
  work_arrived_.notify_one();
  constexpr std::chrono::nanoseconds kForever = 24h * 365;
  return work_completed_.wait_for(lock, timeout < 0ns ? kForever : std::min(timeout, kForever), done);
}

void Engine::serve() {
  std::fesetenv(FE_DFL_ENV);
  std::unique_lock lock(mutex_);
  for (;;) {
    if (queue_.empty()) {
      work_arrived_.wait(lock, [&] { return !queue_.empty(); });
      if (gpu_.settings.execute)
        work_arrived_.wait_for(lock, kStartDelay, [&] { return awaited_ > completed_; });
    }
    Request request = std::move(queue_.front());
    queue_.pop_front();
    gpu_.watchdog.arm();
    lock.unlock();
    run(request);
    request = {};
    lock.lock();
    ++completed_;
    work_completed_.notify_all();
  }
}

void Engine::watch() {
  for (;;) {
    std::this_thread::sleep_for(kHeartbeat);
    const std::lock_guard lock(mutex_);
    gpu_.watchdog.check();
  }
}

void Engine::reset(Context& context, std::string_view cause) const {
  fmt::print(stderr, "cruller-sim: GPU HANG: {}; resetting the engine\n", cause);
  context.state = ContextState(gpu_.device.generation);
  context.banned = !context.recoverable || context.hangs + 1 >= kHangsBeforeBan;
  ++context.hangs;
}

void Engine::run(Request& request) {
  Context& context = *request.context;
  if (context.banned) return;
  try {
    run_batch(gpu_, context.state, request.memory, request.start, request.objection);
  } catch (const Hang& hang) {
    reset(context, hang.what());
  } catch (const Fault& fault) {
    // A driver cannot know in time that a reset took its state. On silicon its next batches hang in turn.
    if (context.hangs == 0) stop_process(fault.what());
    reset(context, fmt::format("the batch at {:#x} needs state that the last reset lost ({})", request.start,
                               fault.rule().name));
  } catch (const std::exception& error) {
    stop_process(fmt::format("the model failed: {}\n", error.what()));
  }
}

void Engine::stop_process(std::string_view report) const {
  // What the program has printed so far tells how far it got.
  if (ftrylockfile(stdout) == 0) fflush(stdout);
  const std::string text = fmt::format("cruller-sim: {}", report);
  append_to_file(reports_path_, text);
  dprintf(STDERR_FILENO, "%s", text.c_str());
  _exit(kFaultStatus);
}

}  // namespace cruller::sim::i915
