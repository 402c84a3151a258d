// What the driver owns of its host process, and what becomes of that in a fork.
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

namespace cruller::drm {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// Rises in the child of each fork. What was made under an earlier value belongs to the parent process.
uint32_t fork_count();

// Makes fork() wait for a mutex that lives for ever, so that no child inherits it locked. Name an outer one
// after those that are taken inside it.
void hold_during_forks(std::mutex& mutex);

}  // namespace cruller::drm
