#include "src/core/shared_memory.hpp"

namespace cruller::core {

void* SharedMemory::add(SharedAllocation allocation) {
  void* pointer = allocation.data();
  const std::lock_guard lock(mutex_);
  allocations_.emplace(pointer, std::make_shared<SharedAllocation>(std::move(allocation)));
  return pointer;
}

bool SharedMemory::remove(const void* pointer) {
  const std::lock_guard lock(mutex_);
  return allocations_.erase(pointer) != 0;
}

SharedMemory::Ref SharedMemory::find(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(pointer);
  if (after == allocations_.begin()) return nullptr;
  const Ref& allocation = std::prev(after)->second;
  return allocation->offset_of(pointer) <= allocation->size ? allocation : nullptr;
}

void SharedMemory::for_each(const std::function<void(const Ref&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [pointer, allocation] : allocations_) visit(allocation);
}

}  // namespace cruller::core
