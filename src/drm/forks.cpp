#include "src/drm/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <vector>

namespace cruller::drm {
namespace {

// Never destroyed, since a process may fork while it exits.
struct Forks {
  static Forks& instance() {
    static auto* const forks = new Forks;
    return *forks;
  }

  Forks() {
    pthread_atfork([] { instance().lock_all(); }, [] { instance().unlock_all(); },
                   [] {
                     ++instance().count;
                     instance().unlock_all();
                   });
  }

  void lock_all() {
    mutex.lock();
    for (std::mutex* other : held) other->lock();
  }

  void unlock_all() {
    for (std::mutex* other : held) other->unlock();
    mutex.unlock();
  }

  uint32_t count = 0;
  std::mutex mutex;
  std::vector<std::mutex*> held;
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

uint32_t fork_count() { return Forks::instance().count; }

void hold_during_forks(std::mutex& mutex) {
  Forks& forks = Forks::instance();
  const std::lock_guard lock(forks.mutex);
  forks.held.insert(forks.held.begin(), &mutex);
}

}  // namespace cruller::drm
