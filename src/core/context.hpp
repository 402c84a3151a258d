#pragma once

#include "src/core/device.hpp"
#include "src/core/shared_memory.hpp"

namespace cruller::gpu {
struct Program;
}

namespace cruller::core {

class GlShareGroup;
class Scheduler;
class VaDisplay;

class Context : public Object<Context, _cl_context, CL_INVALID_CONTEXT> {
 public:
  using Notify = std::function<void(const char* message)>;

  Context(Device& its_device, std::vector<cl_context_properties> its_properties, Notify notify);
  ~Context();

  // Tells the application's callback, if it gave one.
  void report(const char* message) const {
    if (notify_) call_back([&] { notify_(message); });
  }

  // If there is no room, this waits for the GPU to let go of what has been released, and tries again.
  gpu::View allocate(uint64_t size);

  // Loaded when first needed.
  const std::shared_ptr<const gpu::Program>& transfer_kernels();

  DestructorCallbacks destructor_callbacks;  // First, so that they run last.
  Device& device;
  const std::vector<cl_context_properties> properties;
  const std::shared_ptr<Scheduler> scheduler;
  SharedMemory shared_memory;
  // What the properties name.
  std::shared_ptr<VaDisplay> va_display;
  std::shared_ptr<GlShareGroup> gl_group;
  bool user_synchronizes = false;

 private:
  Notify notify_;
  std::mutex transfer_mutex_;
  std::shared_ptr<const gpu::Program> transfer_kernels_;
};

}  // namespace cruller::core
