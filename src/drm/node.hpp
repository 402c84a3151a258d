// The i915 render node. A call that the kernel refuses throws std::system_error.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "gen/device.hpp"
#include "src/drm/descriptor.hpp"
#include "src/drm/forks.hpp"

namespace cruller::drm {

inline constexpr int kMinors = 64;  // Of cards, and of render nodes.

struct PciAddress {
  uint32_t domain = 0;
  uint32_t bus = 0;
  uint32_t device = 0;
  uint32_t function = 0;
};

class Node {
 public:
  Node(Descriptor descriptor, std::string path, const gen::Device& hardware);

  // Returns 0 or errno, and starts again when interrupted.
  int try_call(unsigned long request, void* argument) const;
  void call(unsigned long request, void* argument, const char* what) const;

  // A forked child gets a file of its own, and so cannot touch its parent's buffers and contexts.
  [[nodiscard]] int descriptor() const;
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const gen::Device& hardware() const { return hardware_; }

  // What is left of the die after fusing.
  [[nodiscard]] uint32_t eus() const;
  [[nodiscard]] uint32_t subslices() const;
  [[nodiscard]] uint32_t smallest_subslice() const { return smallest_subslice_; }  // In EUs.

  // Whether tiled surfaces have bit 6 of their addresses flipped by higher ones, to spread them over two
  // memory channels. Only Gen7 does that, and the CPU and raw surfaces see the result.
  [[nodiscard]] bool swizzles_tiles() const;

  [[nodiscard]] uint32_t revision() const;
  [[nodiscard]] uint64_t address_space_bytes() const;
  [[nodiscard]] PciAddress pci_address() const;
  [[nodiscard]] uint32_t max_megahertz() const;
  [[nodiscard]] uint32_t timestamp_hz() const;
  [[nodiscard]] std::optional<uint64_t> read_timestamp() const;

 private:
  [[nodiscard]] std::string sysfs_path() const;
  [[nodiscard]] bool probe_swizzling() const;
  [[nodiscard]] uint32_t probe_smallest_subslice() const;

  Descriptor descriptor_;
  std::string path_;
  const gen::Device& hardware_;
  mutable ForkSafeMutex reopening_;
  mutable std::atomic<uint32_t> forks_ = fork_count();
  // Asking takes a buffer, so it waits for a call that may run out of memory.
  mutable std::atomic<std::optional<bool>> swizzles_tiles_;
  uint32_t smallest_subslice_ = probe_smallest_subslice();
};

// These ask any descriptor of a GPU, and any file of sysfs.
std::string driver_name(int descriptor);
std::optional<int> parameter(int descriptor, int name);
std::optional<uint32_t> read_number(const std::string& path);

}  // namespace cruller::drm
