// Copies and fills of boxes of bytes, by the CPU or by the GPU. Buffers and images are alike here.
#pragma once

#include "src/gpu/launch.hpp"

namespace cruller::gpu {

inline constexpr size_t kMaxPatternBytes = 128;

// A corner of a box, in host memory or in a view.
struct Place {
  ViewRef view;  // Null in host memory.
  std::byte* base = nullptr;
  Layout layout;
  Size3 origin{};  // Bytes, rows and slices.

  static Place in(ViewRef view, const Layout& layout = {}, const Size3& origin = {});
  static Place at(const void* host, const Layout& layout = {}, const Size3& origin = {});
};

struct Transfer {
  static Transfer copy(Place to, Place from, const Size3& size);
  // The pattern's size is a power of two.
  static Transfer fill(Place to, const void* pattern, size_t pattern_size, const Size3& size);

  [[nodiscard]] bool gpu_can_reach() const { return to.view && (is_fill() || from.view); }
  [[nodiscard]] bool is_fill() const { return from.base == nullptr; }

  void run_on_host() const;

  Place to;
  Place from;
  Size3 size{};                                       // Bytes, rows and slices.
  std::array<std::byte, kMaxPatternBytes> pattern{};  // Repeated. Each row starts with its first byte.
};

// The kernels of transfer.cl, which were compiled when the driver was built.
std::shared_ptr<const Program> load_transfer_kernels(drm::Allocator& allocator);

Launch make_launch(const Transfer& transfer, std::shared_ptr<const Program> kernels);

}  // namespace cruller::gpu
