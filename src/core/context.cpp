#include "src/core/context.hpp"

#include "src/core/scheduler.hpp"
#include "src/gpu/transfer.hpp"

namespace cruller::core {

Context::Context(Device& its_device, std::vector<cl_context_properties> its_properties, Notify notify)
    : device(its_device),
      properties(std::move(its_properties)),
      scheduler(std::make_shared<Scheduler>(device)),
      notify_(std::move(notify)) {}

Context::~Context() { scheduler->stop(); }

gpu::View Context::allocate(uint64_t size) {
  try {
    return gpu::allocate_view(device.allocator, size);
  } catch (const drm::AddressSpaceFull&) {
    scheduler->drain_gpu();
    return gpu::allocate_view(device.allocator, size);
  }
}

const std::shared_ptr<const gpu::Program>& Context::transfer_kernels() {
  const std::lock_guard lock(transfer_mutex_);
  if (!transfer_kernels_) transfer_kernels_ = gpu::load_transfer_kernels(device.allocator);
  return transfer_kernels_;
}

}  // namespace cruller::core
