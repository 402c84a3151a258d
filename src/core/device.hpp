// The platform and its one device. Neither is ever destroyed, so that exit() is safe with work in flight.
#pragma once

#include "src/core/object.hpp"
#include "src/drm/buffer.hpp"

namespace cruller::core {

inline constexpr size_t kBaseAlignment = 128;       // That of the largest type, long16.
inline constexpr size_t kImageAlignmentTexels = 4;  // Of the pitch and the base of an image over a buffer.
inline constexpr size_t kPrintfBufferBytes = 4 << 20;
inline constexpr size_t kMaxPipePacketBytes = 1024;

class Platform : public Object<Platform, _cl_platform_id, CL_INVALID_PLATFORM> {
 public:
  static Platform& instance();

 private:
  Platform() = default;
};

class Device : public Object<Device, _cl_device_id, CL_INVALID_DEVICE> {
 public:
  // Looks for the GPU at the first call. Null if there is none.
  static Device* instance();

  explicit Device(std::unique_ptr<drm::Node> opened);

  [[nodiscard]] const gen::Device& hardware() const { return node->hardware(); }
  [[nodiscard]] uint64_t max_allocation() const;

  const std::unique_ptr<const drm::Node> node;
  drm::Allocator allocator;
  const uint32_t eus;
  const uint32_t timestamp_hz;
  const uint64_t memory_bytes;
};

// The clock of profiling and of clGetHostTimer, in nanoseconds.
uint64_t now();

}  // namespace cruller::core
