#include "src/core/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "src/core/float_environment.hpp"
#include "src/core/memory.hpp"
#include "src/core/sampler.hpp"
#include "src/gpu/group_size.hpp"
#include "src/gpu/image.hpp"

namespace cruller::core {
namespace {

template <class Handle>
Handle read_handle(size_t size, const void* value) {
  require(size == sizeof(void*), CL_INVALID_ARG_SIZE, "the argument's size must be that of a handle");
  Handle handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, size);
  return handle;
}

bool is_pointer(const Argument& parameter) {
  return parameter.kind == ArgumentKind::GlobalPointer || parameter.kind == ArgumentKind::ConstantPointer;
}

void check_image(const Argument& parameter, const Memory& memory, gen::Generation generation) {
  require(memory.is_image(), CL_INVALID_MEM_OBJECT, "the argument must be an image");
  require(memory.image().shape == parameter.shape, CL_INVALID_ARG_VALUE,
          "the image is of another type than the parameter");
  const cl_mem_flags forbidden = parameter.access == Access::ReadOnly    ? CL_MEM_WRITE_ONLY
                                 : parameter.access == Access::WriteOnly ? CL_MEM_READ_ONLY
                                                                         : 0;
  require((memory.flags & forbidden) == 0, CL_INVALID_ARG_VALUE,
          "the image's flags forbid the parameter's access");
  require(memory.image().format->supports(parameter.access, generation), CL_INVALID_ARG_VALUE,
          "the image's format does not support the parameter's access");
}

}  // namespace

Kernel::Kernel(Program& its_program, std::shared_ptr<const gpu::Program> executable, size_t index)
    : program(its_program.shared_from_this()),
      context(program->context),
      group_limit(gpu::max_group_size(executable->kernels[index].compiled, *context->device.node)),
      executable_(std::move(executable)),
      loaded_(executable_->kernels[index]) {
  size_t value_bytes = 0;
  for (const Argument& parameter : signature().arguments) {
    const bool is_value = parameter.kind == ArgumentKind::Value;
    settings_.slots.push_back({.number = is_value ? value_bytes : 0});
    if (is_value) value_bytes += parameter.size;
  }
  settings_.values.resize(value_bytes);
  ++program->kernel_count;
}

Kernel::~Kernel() { --program->kernel_count; }

std::shared_ptr<Kernel> Kernel::clone() const {
  auto copy = std::make_shared<Kernel>(*program, executable_, &loaded_ - executable_->kernels.data());
  copy->settings_ = settings_;
  return copy;
}

const Argument& Kernel::argument(cl_uint index) const {
  require(index < signature().arguments.size(), CL_INVALID_ARG_INDEX, "the kernel has no such argument");
  return signature().arguments[index];
}

Kernel::Slot Kernel::bind_memory(const Argument& parameter, cl_mem handle) const {
  if (!handle && is_pointer(parameter)) return {.is_set = true};
  Memory& memory = Memory::from(handle);
  require(memory.context == context, CL_INVALID_MEM_OBJECT, "the memory object belongs to another context");
  if (parameter.kind == ArgumentKind::Image) {
    check_image(parameter, memory, context->device.hardware().generation);
  } else {
    require(memory.type == (is_pointer(parameter) ? CL_MEM_OBJECT_BUFFER : CL_MEM_OBJECT_PIPE),
            CL_INVALID_MEM_OBJECT, "the memory object is of another type than the parameter");
  }
  require(!memory.is_planar() && (memory.flags & CL_MEM_NO_ACCESS_INTEL) == 0, CL_INVALID_ARG_VALUE,
          "a kernel cannot take a whole NV12 image, or an object with CL_MEM_NO_ACCESS_INTEL");
  return {.is_set = true, .has_view = true, .view = memory.view(), .loan = memory.loan.get()};
}

void Kernel::set_argument(cl_uint index, size_t size, const void* value) {
  const Argument& parameter = argument(index);
  Slot& slot = settings_.slots[index];
  const bool is_local = parameter.kind == ArgumentKind::LocalPointer;
  require(!value || !is_local, CL_INVALID_ARG_VALUE, "a local pointer takes only a size");
  require(value || is_local || is_pointer(parameter),
          parameter.kind == ArgumentKind::Sampler ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE,
          "the argument's value is null");
  switch (parameter.kind) {
    case ArgumentKind::Value:
      if (size != parameter.size) {
        fail(CL_INVALID_ARG_SIZE,
             fmt::format("argument {} has {} bytes, not {}", parameter.name, parameter.size, size));
      }
      std::memcpy(settings_.values.data() + slot.number, value, size);
      slot.is_set = true;
      return;
    case ArgumentKind::LocalPointer:
      require(size != 0, CL_INVALID_ARG_SIZE, "a local pointer needs a size");
      slot = {.is_set = true, .number = std::min<uint64_t>(size, UINT32_MAX)};
      return;
    case ArgumentKind::Sampler: {
      const Sampler& sampler = Sampler::from(read_handle<cl_sampler>(size, value));
      require(sampler.context == context, CL_INVALID_SAMPLER, "the sampler belongs to another context");
      slot = {.is_set = true, .number = sampler.bits()};
      return;
    }
    default: slot = bind_memory(parameter, read_handle<cl_mem>(size, value));
  }
}

void Kernel::set_shared_pointer(cl_uint index, const void* pointer) {
  require(is_pointer(argument(index)), CL_INVALID_ARG_VALUE,
          "the parameter is not a global or constant pointer");
  Slot slot{.is_set = true};
  if (pointer) {
    const SharedMemory::Ref allocation = context->shared_memory.find(pointer);
    require(allocation != nullptr, CL_INVALID_ARG_VALUE,
            "the pointer is not into shared memory of this context");
    slot = {.is_set = true, .has_view = true, .view = allocation, .number = allocation->offset_of(pointer)};
  }
  settings_.slots[index] = slot;
}

void Kernel::set_indirect_pointers(bool usm, std::span<void* const> pointers) {
  std::vector<std::weak_ptr<const gpu::View>> views;
  for (const void* pointer : pointers) {
    const SharedMemory::Ref allocation = context->shared_memory.find(pointer);
    require(allocation || !pointer, CL_INVALID_VALUE, "a pointer is not into shared memory of this context");
    views.emplace_back(allocation);
  }
  if (usm) {
    settings_.indirect_views = std::move(views);
  } else {
    // Programs name too few, Khronos's own tests among them, and a GPU loses such accesses in silence.
    set_indirect_type(0, !pointers.empty());
  }
}

void Kernel::set_indirect_type(cl_uint usm_type, bool reached) {
  std::erase(settings_.indirect_types, usm_type);
  if (reached) settings_.indirect_types.push_back(usm_type);
}

uint64_t Kernel::local_bytes() const {
  gpu::Launch launch{.kernel = &loaded_};
  for (const Slot& slot : settings_.slots) launch.bindings.push_back({nullptr, slot.number});
  return launch.local_bytes();
}

gpu::GroupSize Kernel::default_group_size(const gpu::Size3& global) const {
  if (signature().required_group_size[0] != 0) return signature().required_group_size;
  const Device& device = context->device;
  const std::lock_guard lock(chosen_mutex_);
  if (chosen_for_ != global) {
    const DefaultFloatEnvironment plain;
    chosen_ = gpu::choose_group_size(compiled(), global, device.eus * device.hardware().threads_per_eu,
                                     group_limit);
    chosen_for_ = global;
  }
  return chosen_;
}

gpu::Launch Kernel::make_launch() const {
  gpu::Launch launch{.program = executable_, .kernel = &loaded_};
  launch.values.assign(settings_.values.begin(), settings_.values.end());
  for (const Slot& slot : settings_.slots) {
    gpu::ViewRef view = slot.view.lock();
    if (!slot.is_set || (slot.has_view && !view)) {
      fail(CL_INVALID_KERNEL_ARGS,
           fmt::format("argument {} of {} {}", launch.bindings.size(), signature().name,
                       slot.is_set ? "has been released" : "has not been set"));
    }
    if (slot.loan) slot.loan->require_acquired();
    launch.bindings.push_back({std::move(view), slot.number});
  }
  require(launch.local_bytes() <= context->device.hardware().slm_bytes, CL_OUT_OF_RESOURCES,
          "the kernel and its arguments need more local memory than the device has");
  for (const auto& view : settings_.indirect_views) launch.indirect.push_back(view.lock());
  if (!settings_.indirect_types.empty()) {
    context->shared_memory.for_each([&](const SharedMemory::Ref& allocation) {
      if (std::ranges::count(settings_.indirect_types, allocation->usm_type) != 0)
        launch.indirect.push_back(allocation);
    });
  }
  return launch;
}

}  // namespace cruller::core
