#include "src/core/event.hpp"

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
    const std::lock_guard lock(pool_.mutex);
    return pool_.count != 0 ? pool_.spares[--pool_.count] : std::allocator<T>().allocate(1);
  }

  void deallocate(T* object, size_t /*one*/) {
    const std::lock_guard lock(pool_.mutex);
    if (pool_.count == pool_.spares.size()) return std::allocator<T>().deallocate(object, 1);
    pool_.spares[pool_.count++] = object;
  }

  bool operator==(const PoolAllocator&) const = default;

 private:
  struct Pool {
    std::mutex mutex;
    std::array<T*, 8192> spares;
    size_t count;
  };
  static constinit inline Pool pool_{};
};

}  // namespace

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
