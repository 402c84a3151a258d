#include "src/core/threads.hpp"

#include <pthread.h>

#include <csignal>

#include "src/core/error.hpp"

namespace cruller::core {
namespace {

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // A fault in a callback must still reach the application's handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_thread(const char* name, std::function<void()> body) {
  const BlockedSignals inherited;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    call_back(std::ref(body));
  });
}

void end_thread(std::thread& thread) {
  if (!thread.joinable()) return;
  if (thread.get_id() == std::this_thread::get_id()) {
    thread.detach();
  } else {
    thread.join();
  }
}

void Notifier::prepare() {
  const std::lock_guard lock(shared_->mutex);
  if (!shared_->thread.joinable()) start(shared_);
}

void Notifier::start(const std::shared_ptr<Shared>& shared) {
  shared->thread = start_thread("cruller-notify", [shared] { run(shared); });
}

void Notifier::post(Notices& from, Notices::iterator notice) noexcept {
  const std::lock_guard lock(shared_->mutex);
  shared_->callbacks.splice(shared_->callbacks.end(), from, notice);
  if (shared_->posted++ == shared_->done) shared_->started = std::chrono::steady_clock::now();
  shared_->changed.notify_all();
}

void Notifier::settle() {
  std::unique_lock lock(shared_->mutex);
  if (shared_->thread.get_id() == std::this_thread::get_id()) return;
  for (const uint64_t posted = shared_->posted; shared_->done < posted;) {
    const auto deadline = shared_->started + kCallbackGrace;
    if (std::chrono::steady_clock::now() >= deadline) return;
    shared_->changed.wait_until(lock, deadline);
  }
}

void Notifier::stop() {
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->changed.notify_all();
  std::thread thread = std::move(shared_->thread);
  lock.unlock();
  end_thread(thread);
}

void Notifier::run(const std::shared_ptr<Shared>& shared) {
  const auto count_one = [&] {
    ++shared->done;
    shared->started = std::chrono::steady_clock::now();
    shared->changed.notify_all();
  };
  std::unique_lock lock(shared->mutex);
  while (true) {
    shared->changed.wait(lock, [&] { return shared->stopping || !shared->callbacks.empty(); });
    if (shared->callbacks.empty()) return;
    try {
      const Notice notice = std::move(shared->callbacks.front());
      shared->callbacks.pop_front();
      lock.unlock();
      call_back([&] { notice.call(notice.status); });
    } catch (const abi::__forced_unwind&) {
      // Python ends a thread that calls it while it shuts down. The other callbacks need a new one.
      lock.lock();
      count_one();
      if (shared->thread.joinable()) {
        shared->thread.detach();
        call_back([&] { start(shared); });
      }
      throw;
    }
    lock.lock();
    count_one();
  }
}

}  // namespace cruller::core
