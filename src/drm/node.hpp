// The i915 render node. A call that the kernel refuses throws std::system_error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gen/device.hpp"

namespace cruller::drm {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// Rises in the child of each fork. What was made under an earlier value belongs to the parent process.
uint32_t fork_count();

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

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const gen::Device& hardware() const { return hardware_; }

  // What is left of the die after fusing.
  [[nodiscard]] uint32_t eus() const;
  [[nodiscard]] uint32_t subslices() const;

  [[nodiscard]] uint32_t revision() const;
  [[nodiscard]] uint64_t address_space_bytes() const;
  [[nodiscard]] PciAddress pci_address() const;
  [[nodiscard]] uint32_t max_megahertz() const;
  [[nodiscard]] uint32_t timestamp_hz() const;
  [[nodiscard]] std::optional<uint64_t> read_timestamp() const;

 private:
  [[nodiscard]] std::string sysfs_path() const;

  Descriptor descriptor_;
  std::string path_;
  const gen::Device& hardware_;
};

struct Discovery {
  std::unique_ptr<Node> node;
  std::vector<std::string> obstacles;  // Why there is none, each with its cure.
};

// Opens the first supported GPU. A machine has at most one of these generations.
Discovery discover();

}  // namespace cruller::drm
