#include "src/gpu/launch.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace cruller::gpu {
namespace {

// The manuals promise 128 bytes of prefetch; Intel's own driver allows for this much.
constexpr uint64_t kCodePadding = 512;

uint64_t padded_size(const Kernel& kernel) { return drm::align_up(kernel.code.size(), gen::kCacheLineBytes); }

View load_data(drm::Allocator& allocator, const Executable& executable) {
  View view = allocate_view(allocator, executable.data.size());
  std::memcpy(view.data(), executable.data.data(), view.size);
  view.buffer->settles = view.buffer->movable && executable.variable_bytes != 0;
  const size_t pointer_bytes = allocator.hardware().pointer_bits() / 8;
  for (const DataRelocation& relocation : executable.relocations) {
    if (relocation.offset + pointer_bytes > view.size)
      throw std::length_error("the program's data is cut short");
    uint64_t pointer = 0;
    std::memcpy(&pointer, view.data() + relocation.offset, pointer_bytes);
    pointer += view.address();
    std::memcpy(view.data() + relocation.offset, &pointer, pointer_bytes);
    view.buffer->relocate(relocation.offset, *view.buffer);
  }
  return view;
}

}  // namespace

Program::Program(drm::Allocator& allocator, Executable compiled) : executable(std::move(compiled)) {
  uint64_t size = kCodePadding;
  for (const Kernel& kernel : executable.kernels) size += padded_size(kernel);
  code = allocate_view(allocator, size, drm::Placement::Low);
  std::memset(code.data(), 0, size);
  uint64_t offset = 0;
  for (const Kernel& kernel : executable.kernels) {
    std::memcpy(code.data() + offset, kernel.code.data(), kernel.code.size());
    kernels.push_back({kernel, code.address() + offset});
    offset += padded_size(kernel);
  }
  if (!executable.data.empty()) data = load_data(allocator, executable);
}

uint64_t Launch::local_bytes(size_t count) const {
  const std::vector<Argument>& arguments = kernel->compiled.signature.arguments;
  uint64_t end = kernel->compiled.local_bytes;
  for (size_t i = 0; i < std::min(count, arguments.size()); ++i) {
    if (arguments[i].kind != ArgumentKind::LocalPointer) continue;
    // Programs often cast a local pointer to a vector type.
    end = drm::align_up(end, std::max(arguments[i].alignment, 16U)) + bindings[i].number;
  }
  return end;
}

PayloadShape payload_shape(const gen::Device& hardware, const Kernel& kernel) {
  if (hardware.has_indirect_payload) return {kernel.shared_block_bytes, kernel.thread_block_bytes};
  return {0, kernel.thread_block_bytes + kernel.shared_block_bytes};
}

}  // namespace cruller::gpu
