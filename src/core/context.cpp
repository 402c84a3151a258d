#include "src/core/context.hpp"

#include "src/core/scheduler.hpp"
#include "src/gpu/surfaces.hpp"
#include "src/gpu/transfer.hpp"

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

Context::Context(Device& its_device, std::vector<cl_context_properties> its_properties, Notify notify)
    : device(its_device),
      properties(std::move(its_properties)),
      scheduler(std::make_shared<Scheduler>(device)),
      notify_(std::move(notify)) {}

Context::~Context() { scheduler->stop(); }

const std::shared_ptr<const gpu::Program>& Context::transfer_kernels() {
  const std::lock_guard lock(transfer_mutex_);
  if (!transfer_kernels_) transfer_kernels_ = gpu::load_transfer_kernels(device.allocator);
  return transfer_kernels_;
}

uint32_t Sampler::bits() const {
  return (normalized ? gpu::kSamplerNormalized : 0) |
         (addressing - CL_ADDRESS_NONE) << gpu::kSamplerAddressShift |
         (filter == CL_FILTER_LINEAR ? gpu::kSamplerLinear : gpu::kSamplerNearest);
}

}  // namespace cruller::core
