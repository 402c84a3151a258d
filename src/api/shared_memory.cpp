// Coarse-grained SVM and cl_intel_unified_shared_memory. All their kinds of allocation are the same memory.
#include <bit>

#include "src/api/command.hpp"
#include "src/api/memory.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::SharedAllocation;
using core::SharedMemory;
using gpu::Place;
using gpu::Transfer;

namespace {

// A device without shared memory says so before any other complaint.
cl_int enqueue_shared(cl_command_queue queue, cl_command_type type, const Events& events, auto body,
                      const char* entry = __builtin_FUNCTION()) {
  const auto checked = [&](Command& command) {
    require_shared_memory(command.context().device);
    body(command);
  };
  return enqueue(queue, type, events, checked, entry);
}

void* allocate(Context& context, size_t size, cl_uint alignment, SharedAllocation allocation) {
  require_shared_memory(context.device);
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= gen::kPageBytes),
          CL_INVALID_VALUE, "the alignment must be a power of two, up to 4096");
  require(size != 0 && size <= context.device.max_allocation(), CL_INVALID_BUFFER_SIZE,
          "the size is zero or above CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  allocation.buffer = context.allocate(size).buffer;
  allocation.size = size;
  return context.shared_memory.add(std::move(allocation));
}

void* allocate_usm(Context& context, cl_uint type, cl_device_id device,
                   const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  if (device || type == CL_MEM_TYPE_DEVICE_INTEL) core::Device::from(device);
  SharedAllocation allocation{.usm_type = type, .has_device = device != nullptr};
  read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    constexpr cl_bitfield kPlacements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    require(name == CL_MEM_ALLOC_FLAGS_INTEL &&
                (value & ~(kPlacements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) == 0 &&
                (value & kPlacements) != kPlacements,
            CL_INVALID_PROPERTY, "an allocation property or its value is unknown");
    allocation.usm_flags = value;
  });
  return allocate(context, size, alignment, std::move(allocation));
}

// In a shared allocation if it starts in one, else in ordinary host memory.
Place locate(Context& context, const void* pointer, size_t size) {
  require(pointer, CL_INVALID_VALUE, "a pointer is null");
  const SharedMemory::Ref allocation = context.shared_memory.find(pointer);
  if (!allocation || allocation->offset_of(pointer) == allocation->size) return Place::at(pointer);
  check_range(allocation->offset_of(pointer), size, allocation->size);
  return Place::in(allocation, {}, {allocation->offset_of(pointer), 0, 0});
}

void check_shared(Context& context, const void* pointer, size_t size) {
  require(locate(context, pointer, size).view != nullptr, CL_INVALID_VALUE,
          "the pointer is not into shared memory of this context");
}

void copy(Command& command, void* to, const void* from, size_t size, bool blocking) {
  const Transfer transfer = Transfer::copy(locate(command.context(), to, size),
                                           locate(command.context(), from, size), {size, 1, 1});
  const auto first = reinterpret_cast<uintptr_t>(to);
  const auto second = reinterpret_cast<uintptr_t>(from);
  require(std::max(first, second) - std::min(first, second) >= size, CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  command.transfer(transfer, blocking);
}

void fill(Command& command, void* to, const void* pattern, size_t pattern_size, size_t size) {
  const Place place = locate(command.context(), to, size);
  check_pattern(pattern, pattern_size, reinterpret_cast<uintptr_t>(to), size);
  command.transfer(Transfer::fill(place, pattern, pattern_size, {size, 1, 1}));
}

void free_shared(Context& context, void* pointer) {
  require(!pointer || context.shared_memory.remove(pointer), CL_INVALID_VALUE,
          "no allocation of this context starts at the pointer");
}

}  // namespace

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return create<Context>(handle, nullptr, [&](Context& context) {
    require((flags & ~(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)) == 0, CL_INVALID_VALUE,
            "only coarse-grained SVM is supported");
    check_memory_flags(flags);
    return allocate(context, size, alignment, {});
  });
}

void clSVMFree(cl_context handle, void* pointer) {
  call<Context>(handle, [&](Context& context) { free_shared(context, pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint pointer_count, void** pointers,
                        void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*),
                        void* user_data, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_FREE, {count, wait_list, event}, [&](Command& command) {
    require((pointer_count == 0) == (pointers == nullptr), CL_INVALID_VALUE,
            "the list of pointers and its length disagree");
    auto action = [=, &memory = command.context().shared_memory,
                   list = std::vector(pointers, pointers + pointer_count)]() mutable {
      if (callback) return callback(queue, pointer_count, list.data(), user_data);
      for (const void* pointer : list) memory.remove(pointer);
    };
    command.run({.action = std::move(action)});
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                          cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_MEMCPY, {count, wait_list, event},
                        [&](Command& command) { copy(command, to, from, size, blocking); });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size,
                           size_t size, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_MEMFILL, {count, wait_list, event},
                        [&](Command& command) { fill(command, to, pattern, pattern_size, size); });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_MAP, {count, wait_list, event}, [&](Command& command) {
    check_map_flags(flags);
    require(size != 0, CL_INVALID_VALUE, "the region is empty");
    check_shared(command.context(), pointer, size);
    command.run({}, blocking);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* wait_list,
                         cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_UNMAP, {count, wait_list, event}, [&](Command& command) {
    check_shared(command.context(), pointer, 0);
    command.run();
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint pointer_count, const void** pointers,
                              const size_t* sizes, cl_mem_migration_flags flags, cl_uint count,
                              const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_SVM_MIGRATE_MEM, {count, wait_list, event}, [&](Command& command) {
    require(pointer_count != 0 && pointers, CL_INVALID_VALUE, "the list of pointers is empty");
    for (cl_uint i = 0; i < pointer_count; ++i)
      check_shared(command.context(), pointers[i], sizes ? sizes[i] : 0);
    check_migration_flags(flags);
    command.run();
  });
}

void* clHostMemAllocINTEL(cl_context handle, const cl_mem_properties_intel* properties, size_t size,
                          cl_uint alignment, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_HOST_INTEL, nullptr, properties, size, alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel* properties,
                            size_t size, cl_uint alignment, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel* properties,
                            size_t size, cl_uint alignment, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context handle, void* pointer) {
  return call<Context>(handle, [&](Context& context) { free_shared(context, pointer); });
}

cl_int clMemBlockingFreeINTEL(cl_context handle, void* pointer) {
  return call<Context>(handle, [&](Context& context) {
    const std::weak_ptr<const SharedAllocation> allocation = context.shared_memory.find(pointer);
    free_shared(context, pointer);
    if (!allocation.expired()) context.scheduler->wait_for_release(allocation);
  });
}

cl_int clGetMemAllocInfoINTEL(cl_context handle, const void* pointer, cl_mem_info_intel name, size_t capacity,
                              void* value, size_t* size) {
  return call<Context>(handle, [&](Context& context) {
    SharedMemory::Ref found = context.shared_memory.find(pointer);
    if (found && (found->usm_type == 0 || found->offset_of(pointer) == found->size)) found = nullptr;
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_MEM_ALLOC_TYPE_INTEL:
        return answer.as<cl_uint>(found ? found->usm_type : CL_MEM_TYPE_UNKNOWN_INTEL);
      case CL_MEM_ALLOC_BASE_PTR_INTEL: return answer.as<void*>(found ? found->data() : nullptr);
      case CL_MEM_ALLOC_SIZE_INTEL: return answer.as<size_t>(found ? found->size : 0);
      case CL_MEM_ALLOC_FLAGS_INTEL: return answer.as<cl_bitfield>(found ? found->usm_flags : 0);
      case CL_MEM_ALLOC_DEVICE_INTEL:
        return answer.as<cl_device_id>(found && found->has_device ? context.device.handle() : nullptr);
      default: Answer::unknown();
    }
  });
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                            cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_MEMCPY_INTEL, {count, wait_list, event},
                        [&](Command& command) { copy(command, to, from, size, blocking); });
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size,
                             size_t size, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_MEMFILL_INTEL, {count, wait_list, event},
                        [&](Command& command) { fill(command, to, pattern, pattern_size, size); });
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void* to, cl_int value, size_t size, cl_uint count,
                            const cl_event* wait_list, cl_event* event) {
  const auto byte = static_cast<uint8_t>(value);
  return clEnqueueMemFillINTEL(queue, to, &byte, 1, size, count, wait_list, event);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void* pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint count, const cl_event* wait_list,
                                cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_MIGRATEMEM_INTEL, {count, wait_list, event}, [&](Command& command) {
    check_shared(command.context(), pointer, size);
    check_migration_flags(flags);
    command.run();
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void* pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint count, const cl_event* wait_list,
                               cl_event* event) {
  return enqueue_shared(queue, CL_COMMAND_MEMADVISE_INTEL, {count, wait_list, event}, [&](Command& command) {
    check_shared(command.context(), pointer, size);
    require(advice == 0, CL_INVALID_VALUE, "the advice is unknown");
    command.run();
  });
}
