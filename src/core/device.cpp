#include "src/core/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <system_error>

#include "src/drm/discovery.hpp"

namespace cruller::core {
namespace {

// The GPU has no memory of its own. A quarter of the machine's is left for everything else.
uint64_t usable_memory(const drm::Node& node) {
  const uint64_t installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(installed, node.address_space_bytes()) / 4 * 3 / gen::kPageBytes * gen::kPageBytes;
}

// A lack of memory is thrown, so that a later call looks again.
Device* open_device() {
  try {
    drm::Discovery found = drm::discover();
    if (found.node) return new Device(std::move(found.node));
    if (debug().errors) std::ranges::for_each(found.obstacles, log);
  } catch (const std::system_error& error) {
    if (debug().errors) log(error.what());
  }
  return nullptr;
}

}  // namespace

Platform& Platform::instance() {
  return drm::made_once([] { return Platform(); });
}

Device* Device::instance() {
  return drm::made_once([] { return open_device(); });
}

Device::Device(std::unique_ptr<drm::Node> opened)
    : node(std::move(opened)),
      allocator(*node),
      eus(node->eus()),
      timestamp_hz(node->timestamp_hz()),
      memory_bytes(usable_memory(*node)) {}

uint64_t Device::max_allocation() const {
  return std::min(memory_bytes / 2, hardware().max_buffer_surface_bytes - 2 * gen::kPageBytes);
}

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace cruller::core
