#include "src/drm/forks.hpp"

#include <pthread.h>

namespace cruller::drm {
namespace {

std::mutex delay_mutex;
thread_local uint32_t delays = 0;
ForkSafeMutex* latest = nullptr;
uint32_t forks = 0;

}  // namespace

class Forks {
 public:
  static void before() {
    delay_mutex.lock();
    for (ForkSafeMutex* mutex = latest; mutex; mutex = mutex->older_) mutex->lock();
  }

  static void after() {
    for (ForkSafeMutex* mutex = latest; mutex; mutex = mutex->older_) mutex->unlock();
    delay_mutex.unlock();
  }

  static void in_child() {
    ++forks;
    after();
    for (const ForkSafeMutex* mutex = latest; mutex; mutex = mutex->older_) {
      if (mutex->in_child_) mutex->in_child_();
    }
  }
};

// As the library loads, since another thread may fork during the first call.
[[gnu::constructor]] static void watch_forks() {
  pthread_atfork(Forks::before, Forks::after, Forks::in_child);
}

uint32_t fork_count() { return forks; }

ForkSafeMutex::ForkSafeMutex(void (*in_child)()) : in_child_(in_child) {
  const ForkDelay delay;
  older_ = latest;
  latest = this;
}

ForkSafeMutex::~ForkSafeMutex() {
  const ForkDelay delay;
  ForkSafeMutex** link = &latest;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

ForkDelay::ForkDelay() {
  if (delays++ == 0) delay_mutex.lock();
}

ForkDelay::~ForkDelay() {
  if (--delays == 0) delay_mutex.unlock();
}

}  // namespace cruller::drm
