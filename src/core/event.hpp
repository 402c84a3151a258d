// Queues, and the events that stand for their commands. The scheduler moves them along.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "src/core/context.hpp"
#include "src/core/threads.hpp"

namespace cruller::gpu {
struct Launch;
}

namespace cruller::core {

class Event;

class Queue : public Object<Queue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  void report_failure() {
    const cl_int code = failure.exchange(CL_SUCCESS);
    require(code == CL_SUCCESS, code, "a command of the queue could not be run");
  }
  [[nodiscard]] bool in_order() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }

  // A launch that can print holds megabytes until it ends. Given each new one, this waits until few are left.
  void pace_printing(const std::shared_ptr<Event>& launch);

  std::shared_ptr<Context> context;
  std::vector<cl_queue_properties> properties;
  std::atomic<cl_command_queue_properties> flags = 0;
  // Of a command that the GPU could not run. Few programs look at events, so the next blocking call returns
  // it.
  std::atomic<cl_int> failure = CL_SUCCESS;

  // Under the scheduler's lock.
  Event* oldest = nullptr;  // The unfinished commands, as a list.
  Event* newest = nullptr;
  Event* barrier = nullptr;  // The newest unfinished one that all later ones wait for.
  uint64_t enqueued = 0;

 private:
  std::mutex printing_mutex_;
  std::array<std::weak_ptr<Event>, 16> printing_;  // The latest such launches, as a ring.
  size_t printing_count_ = 0;
};

// What a command does. With neither a launch nor an action it only takes its turn, as a marker does.
struct Work {
  const gpu::Launch* launch = nullptr;
  std::function<void()> action;  // For the host: after the launch, if there is one.
  bool is_brief = false;         // The action costs less than handing it to another thread.
};

class Event : public Object<Event, _cl_event, CL_INVALID_EVENT> {
 public:
  struct Callback {
    cl_int status;
    void(CL_CALLBACK* function)(cl_event, cl_int, void*);
    void* user_data;
  };

  // A command that could not start at once because of this one.
  struct Dependant {
    std::shared_ptr<Event> event;
    bool shares_failure;  // It is in the wait list, rather than merely later in the queue.
    bool released;        // It no longer counts this one among what it waits for.
  };

  struct Times {
    uint64_t queued = 0;
    uint64_t submitted = 0;
    uint64_t started = 0;
    uint64_t ended = 0;
  };

  // Takes its memory from a pool. A user event has no queue.
  static std::shared_ptr<Event> create(Context& context, Queue* queue, cl_command_type type);

  Event(Context& its_context, Queue* its_queue, cl_command_type its_type);
  ~Event();

  [[nodiscard]] bool finished() const { return status <= CL_COMPLETE; }
  [[nodiscard]] bool runs_on_host() const { return action && !has_launch; }

  const std::shared_ptr<Context> context;
  const std::shared_ptr<Queue> queue;
  const cl_command_type type;
  const bool profiled;
  std::atomic<cl_int> status;
  Times times;  // Settled once it has finished.

  // Under the scheduler's lock.
  std::shared_ptr<Event> keep_alive;  // Until it has finished.
  Event* older = nullptr;
  Event* newer = nullptr;
  Event* next = nullptr;     // In an EventList.
  uint64_t position = 0;     // In its queue.
  bool follows_all = false;  // Of the earlier commands of its queue.
  bool gated = false;        // A user event has held it back, perhaps through other commands.
  uint32_t waiting_for = 0;
  cl_int error = CL_SUCCESS;             // It will end with this, without doing its work.
  uint64_t batch = 0;                    // The batch that it ends with, once it is in one.
  uint64_t after_batch = 0;              // The latest batch among the commands that it depends on.
  std::array<uint32_t, 2> timestamps{};  // Where that batch has its start and end.
  bool has_launch = false;
  std::unique_ptr<gpu::Launch> deferred_launch;
  std::function<void()> action;
  std::vector<Dependant> dependants;
  Notices callbacks;  // Each has the status that it waits for.
};

// First in, first out. It never allocates, so a command cannot get lost between two stages.
struct EventList {
  void push(Event& event) {
    event.next = nullptr;
    (first ? last->next : first) = &event;
    last = &event;
  }
  Event* pop() { return first ? std::exchange(first, first->next) : nullptr; }

  Event* first = nullptr;
  Event* last = nullptr;
};

}  // namespace cruller::core
