// Launching kernels.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "src/api/command.hpp"
#include "src/core/float_environment.hpp"
#include "src/core/kernel.hpp"
#include "src/gpu/printf.hpp"

using namespace cruller::api;
using cruller::InputKind;
using cruller::core::Kernel;
namespace core = cruller::core;
namespace gpu = cruller::gpu;

namespace {

Kernel& kernel_for(const core::Context& context, cl_kernel handle) {
  Kernel& kernel = Kernel::from(handle);
  require(kernel.context.get() == &context, CL_INVALID_CONTEXT, "the kernel belongs to another context");
  return kernel;
}

// Without a global size the range is empty.
gpu::Range read_range(const Kernel& kernel, cl_uint dimensions, const size_t* offset, const size_t* global) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION,
          "a range has one to three dimensions");
  gpu::Range range{.dimensions = dimensions};
  const uint64_t size_max = UINT64_MAX >> (64 - kernel.context->device.hardware().pointer_bits());
  uint64_t items = 1;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    range.offset[axis] = offset ? offset[axis] : 0;
    range.global[axis] = global ? global[axis] : 0;
    require(range.global[axis] <= size_max, CL_INVALID_GLOBAL_WORK_SIZE,
            "a global size does not fit the device's size_t");
    require(range.offset[axis] <= size_max - range.global[axis], CL_INVALID_GLOBAL_OFFSET,
            "the end of the range does not fit the device's size_t");
    items = checked_multiply(items, range.global[axis], CL_INVALID_GLOBAL_WORK_SIZE);
  }
  return range;
}

gpu::GroupSize read_group_size(cl_uint dimensions, const size_t* local) {
  gpu::GroupSize size{1, 1, 1};
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    require(local[axis] <= gpu::kMaxGroupSize, CL_INVALID_WORK_ITEM_SIZE,
            "a dimension of the group is above 256");
    size[axis] = local[axis];
  }
  return size;
}

void check_groups(const gpu::Range& range, const Kernel& kernel) {
  const cruller::KernelSignature& signature = kernel.signature();
  const uint64_t items = gpu::volume({range.local[0], range.local[1], range.local[2]});
  require(items != 0 && std::max<uint64_t>(items, std::ranges::max(range.local)) <= kernel.group_limit,
          CL_INVALID_WORK_GROUP_SIZE, "a group is empty, or above CL_KERNEL_WORK_GROUP_SIZE");
  require(signature.required_group_size[0] == 0 || range.local == signature.required_group_size,
          CL_INVALID_WORK_GROUP_SIZE, "the group size is not the one that the kernel requires");
  for (size_t axis = 0; axis < 3; ++axis) {
    require(!signature.uniform_groups || range.global[axis] % range.local[axis] == 0,
            CL_INVALID_WORK_GROUP_SIZE,
            "the group size does not divide the global size, which needs -cl-std=CL3.0");
    require(gpu::divide_up(range.global[axis], range.local[axis]) <= UINT32_MAX, CL_INVALID_GLOBAL_WORK_SIZE,
            "a dimension has 2^32 groups or more");
  }
}

// Returns what prints the output once the kernel has ended.
std::function<void()> attach_printf_buffer(core::Context& context, gpu::Launch& launch) {
  if (std::ranges::count(launch.kernel->compiled.inputs, InputKind::PrintfAddress, &cruller::Input::kind) ==
      0)
    return nullptr;
  const auto view = std::make_shared<gpu::View>(context.allocate(core::kPrintfBufferBytes));
  gpu::start_printf_buffer({view->data(), view->size});
  launch.printf_buffer = view;
  return [view, program = launch.program] {
    const core::DefaultFloatEnvironment plain;
    const std::string text =
        gpu::format_printf_buffer({view->data(), view->size}, program->executable.printf_strings);
    if (text.empty()) return;
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  };
}

void launch_kernel(Command& command, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                   const size_t* global, const size_t* local) {
  const Kernel& kernel = kernel_for(command.context(), handle);
  gpu::Range range = read_range(kernel, dimensions, offset, global);
  gpu::Launch launch = kernel.make_launch();
  if (gpu::volume(range.global) == 0) return command.run();
  range.local = local ? read_group_size(dimensions, local) : kernel.default_group_size(range.global);
  check_groups(range, kernel);
  launch.range = range;
  command.run({.launch = &launch, .action = attach_printf_buffer(command.context(), launch)});
  if (core::debug().launches) {
    core::log(fmt::format("launch {} global {} local {}", kernel.signature().name,
                          fmt::join(std::span(range.global).first(dimensions), "x"),
                          fmt::join(std::span(range.local).first(dimensions), "x")));
  }
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                              const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, {count, wait_list, event}, [&](Command& command) {
    launch_kernel(command, kernel, dimensions, offset, global, local);
  });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* wait_list,
                     cl_event* event) {
  constexpr size_t kOne = 1;
  return enqueue(queue, CL_COMMAND_TASK, {count, wait_list, event},
                 [&](Command& command) { launch_kernel(command, kernel, 1, nullptr, &kOne, &kOne); });
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue handle, cl_kernel kernel, cl_uint dimensions,
                                            const size_t* offset, const size_t* global, size_t* local) {
  return call<core::Queue>(handle, [&](core::Queue& queue) {
    const Kernel& asked = kernel_for(*queue.context, kernel);
    const gpu::Range range = read_range(asked, dimensions, offset, global);
    require(gpu::volume(range.global) != 0, CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    require(local, CL_INVALID_VALUE, "there is no room for the answer");
    std::copy_n(asked.default_group_size(range.global).begin(), dimensions, local);
  });
}
