// Runs the commands of all of a context's queues, in an order that their dependencies allow.
//
// The GPU runs a context's batches in order, so a launch is encoded as soon as all that it depends on is
// either finished or encoded. Work for the host waits until all that it depends on has finished.
//
// A thread that waits drives everything itself. When none does, a worker thread submits batches that have
// lingered, notices finished ones and does the host's work. Application code never runs under the lock.
#pragma once

#include <boost/container/small_vector.hpp>

#include "src/core/event.hpp"
#include "src/core/threads.hpp"

namespace cruller::core {

class Timeline;
struct Flight;

using WaitList = boost::container::small_vector<Event*, 8>;

// Beyond its wait list. In an in-order queue every command is a barrier.
enum class Order : uint8_t {
  Free,
  AfterAll,   // It waits for all earlier commands of its queue.
  BeforeAll,  // All later ones wait for it.
  Barrier,    // Both.
};

class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  explicit Scheduler(Device& device);
  ~Scheduler();

  // If this throws, nothing has been enqueued.
  void enqueue(const std::shared_ptr<Event>& event, const WaitList& wait_list, Work work,
               Order order = Order::Free);
  // Whether a command with this wait list could start on the host right now.
  bool is_clear(const Queue& queue, const WaitList& wait_list);

  void flush();
  // Notices what has finished, and keeps the GPU fed.
  void poll();
  void wait(const Event& event);
  // Gives up after a second behind a user event, which the caller itself may be going to set.
  void wait_unless_gated(const Event& event);
  // Waits for what has been enqueued so far.
  void finish(const Queue& queue);
  // Waits for the commands that hold it, and for no others.
  void wait_for_release(const std::weak_ptr<const void>& resource);
  // Waits for the batches so far, and so for the memory that only they hold.
  void drain_gpu();

  // False if the user event already has a status.
  bool resolve(Event& user_event, cl_int status);
  void add_callback(Event& event, const Event::Callback& callback);

  // Ends the threads. No command is left by then, since each keeps its context alive.
  void stop();

 private:
  class Turn;

  void link(const std::shared_ptr<Event>& event, bool is_barrier);
  void start(Event& event);
  void start_unblocked();
  void release_dependants(Event& event);
  void set_status(Event& event, cl_int status);
  void complete(Event& event, cl_int status);
  void run_action(Turn& turn, Event& event);

  void submit();
  void retire_oldest();
  void retire_idle();
  void report(const Flight& flight, const char* message) noexcept;

  bool advance(Turn& turn);
  void wait_until(const std::function<bool()>& done, bool polled = false);
  void work();
  void rouse_worker();

  const uint32_t forks_ = drm::fork_count();
  Notifier notifier_;

  std::mutex mutex_;
  std::unique_ptr<Timeline> timeline_;
  bool lost_ = false;  // The GPU hung in one of our batches.
  uint64_t unfinished_ = 0;
  uint32_t gates_ = 0;  // User events that commands wait for.
  EventList unblocked_;
  EventList for_host_;
  // Letting go of these can run the application's destructor callbacks, so it happens outside the lock.
  EventList finished_;
  std::shared_ptr<Flight> landed_;  // A list, through Flight::landed_before.

  std::condition_variable progress_;
  uint32_t waiters_ = 0;

  std::thread worker_;
  std::condition_variable worker_alarm_;
  bool worker_asleep_ = false;  // With no time limit.
  bool worker_tidying_ = false;
  bool enqueued_lately_ = false;
  bool stopping_ = false;
};

}  // namespace cruller::core
