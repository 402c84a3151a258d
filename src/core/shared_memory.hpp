// A context's SVM and unified shared memory.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <map>
#include <mutex>

#include "src/gpu/view.hpp"

namespace cruller::core {

// From clSVMAlloc or from one of cl_intel_unified_shared_memory's allocators. Its address is the same for
// the CPU and the GPU.
struct SharedAllocation : gpu::View {
  cl_uint usm_type = 0;  // Zero for SVM.
  cl_bitfield usm_flags = 0;
  bool has_device = false;

  [[nodiscard]] uint64_t offset_of(const void* pointer) const {
    return static_cast<const std::byte*>(pointer) - data();
  }
};

class SharedMemory {
 public:
  using Ref = std::shared_ptr<const SharedAllocation>;

  void* add(SharedAllocation allocation);
  // False unless an allocation starts there. Commands that use it keep its memory until they end.
  bool remove(const void* pointer);
  // The allocation that holds the pointer, or that it is just past. Null if there is none.
  Ref find(const void* pointer);
  void for_each(const std::function<void(const Ref&)>& visit);

 private:
  std::mutex mutex_;
  std::map<const void*, Ref> allocations_;
};

}  // namespace cruller::core
