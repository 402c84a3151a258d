// A forked child has only the thread that forked. These keep it from finding the driver's state for the
// whole process locked or half made by another.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>

namespace cruller::drm {

// Rises in the child of each fork. What was made under an earlier value belongs to the parent process.
uint32_t fork_count();

// fork() waits for all of these, the latest first. So make an outer one after those taken inside it.
class ForkSafeMutex : public std::mutex {
 public:
  // A child calls `in_child` before fork() returns.
  explicit ForkSafeMutex(void (*in_child)() = nullptr);
  ~ForkSafeMutex();

 private:
  friend class Forks;
  ForkSafeMutex* older_;
  void (*in_child_)();
};

// fork() waits while one lives. They nest, but never begin one inside a ForkSafeMutex.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ~ForkDelay();
};

// What `make` returned at the first call from this place, as in a function's static. It takes no memory from
// the heap, and is never destroyed, since the driver's threads may run while the process exits.
auto& made_once(auto make) {
  using Value = decltype(make());
  alignas(Value) static constinit std::byte storage[sizeof(Value)] = {};
  static constinit std::atomic<Value*> made = nullptr;
  if (!made) {
    const ForkDelay delay;
    if (!made) made = new (storage) Value(make());
  }
  return *made;
}

}  // namespace cruller::drm
