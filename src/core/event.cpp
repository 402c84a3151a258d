#include "src/core/event.hpp"

#include "src/core/scheduler.hpp"
#include "src/gpu/launch.hpp"

namespace cruller::core {
namespace {

// Recycles single objects, so that a steady stream of commands never calls malloc.
template <class T>
class PoolAllocator {
 public:
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other>& /*other*/) {}

  T* allocate(size_t /*one*/) {
    Pool& pool = instance();
    const std::lock_guard lock(pool.mutex);
    return pool.count != 0 ? pool.spares[--pool.count] : std::allocator<T>().allocate(1);
  }

  void deallocate(T* object, size_t /*one*/) {
    Pool& pool = instance();
    const std::lock_guard lock(pool.mutex);
    if (pool.count == pool.spares.size()) return std::allocator<T>().deallocate(object, 1);
    pool.spares[pool.count++] = object;
  }

  bool operator==(const PoolAllocator&) const = default;

 private:
  struct Pool {
    Pool() {}  // NOLINT(modernize-use-equals-default): that would clear, and so touch, all the spares.

    drm::ForkSafeMutex mutex;
    size_t count = 0;
    std::array<T*, 8192> spares;
  };

  static Pool& instance() {
    return drm::made_once([] { return Pool(); });
  }
};

}  // namespace

void Queue::pace_printing(const std::shared_ptr<Event>& launch) {
  std::unique_lock lock(printing_mutex_);
  const std::shared_ptr<Event> earlier =
      std::exchange(printing_[printing_count_++ % printing_.size()], launch).lock();
  lock.unlock();
  if (!earlier || earlier->finished()) return;
  if (earlier->status == CL_QUEUED) context->scheduler->flush();
  // One that is still queued may be waiting for a user event of this very thread.
  if (earlier->status != CL_QUEUED) context->scheduler->wait(*earlier);
}

std::shared_ptr<Event> Event::create(Context& context, Queue* queue, cl_command_type type) {
  return std::allocate_shared<Event>(PoolAllocator<Event>(), context, queue, type);
}

Event::Event(Context& its_context, Queue* its_queue, cl_command_type its_type)
    : context(its_context.shared_from_this()),
      queue(its_queue ? its_queue->shared_from_this() : nullptr),
      type(its_type),
      profiled(queue && (queue->flags & CL_QUEUE_PROFILING_ENABLE) != 0),
      status(queue ? CL_QUEUED : CL_SUBMITTED) {
  if (profiled) times.queued = now();
}

Event::~Event() = default;

}  // namespace cruller::core
