// The driver's own threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

namespace cruller::core {

// How long a wait lingers for callbacks that its commands set off. OpenCL does not promise that they have
// run by then, yet programs assume it; waiting without limit would deadlock those that hold a lock.
inline constexpr std::chrono::milliseconds kCallbackGrace{100};

// The thread takes none of the application's signals.
std::thread start_thread(const char* name, std::function<void()> body);

// Joins the thread, unless it is the caller.
void end_thread(std::thread& thread);

// A call of the application's. It is made ahead, so that setting it off cannot fail for want of memory.
struct Notice {
  std::function<void(int32_t status)> call;
  int32_t status = 0;
  std::shared_ptr<void> subject;  // Kept until the call has returned.
};

using Notices = std::list<Notice>;

// Runs the application's callbacks in order, on a thread where they may call anything and block.
class Notifier {
 public:
  // Starts the thread, if need be. Call it before post().
  void prepare();
  void post(Notices& from, Notices::iterator notice) noexcept;
  // Waits, within the grace, until all have run.
  void settle();
  void stop();

 private:
  // Outlives the notifier when a callback lets go of the last reference to the context, and in a forked
  // child.
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    Notices callbacks;
    uint64_t posted = 0;
    uint64_t done = 0;
    std::chrono::steady_clock::time_point started;  // Of the callback that is running or about to.
    bool stopping = false;
    std::thread thread;
  };

  static void start(const std::shared_ptr<Shared>& shared);
  static void run(const std::shared_ptr<Shared>& shared);

  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace cruller::core
