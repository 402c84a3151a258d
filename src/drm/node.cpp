#include "src/drm/node.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <i915_drm.h>
#include <unistd.h>
#include <xf86drm.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "gen/registers.hpp"
#include "gen/swizzle.hpp"

namespace cruller::drm {

std::optional<int> parameter(int descriptor, int name) {
  int value = 0;
  drm_i915_getparam query{.param = name, .value = &value};
  if (drmIoctl(descriptor, DRM_IOCTL_I915_GETPARAM, &query) != 0) return std::nullopt;
  return value;
}

std::optional<uint32_t> read_number(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char text[32] = {};
  if (!file || read(file.get(), text, sizeof text - 1) <= 0) return std::nullopt;
  return std::strtoul(text, nullptr, 0);
}

std::string driver_name(int descriptor) {
  const std::unique_ptr<drmVersion, void (*)(drmVersion*)> version(drmGetVersion(descriptor), drmFreeVersion);
  return version ? version->name : "an unknown driver";
}

Node::Node(Descriptor descriptor, std::string path, const gen::Device& hardware)
    : descriptor_(std::move(descriptor)), path_(std::move(path)), hardware_(hardware) {}

bool Node::swizzles_tiles() const {
  if (!swizzles_tiles_.load()) swizzles_tiles_ = probe_swizzling();
  return swizzles_tiles_.load() == true;
}

// The kernel tells only the owner of a tiled object (Mesa's intel_device_info.c, has_bit6_swizzle).
bool Node::probe_swizzling() const {
  if (!gen::may_swizzle_tiles(hardware_)) return false;
  drm_i915_gem_create object{.size = gen::kPageBytes};
  call(DRM_IOCTL_I915_GEM_CREATE, &object, "creating a buffer");
  drm_i915_gem_set_tiling tiling{.handle = object.handle,
                                 .tiling_mode = I915_TILING_X,
                                 .stride = gen::tile_shape(gen::Tiling::X).row_bytes};
  const int error = try_call(DRM_IOCTL_I915_GEM_SET_TILING, &tiling);
  drm_gem_close release{.handle = object.handle};
  try_call(DRM_IOCTL_GEM_CLOSE, &release);
  if (error) throw std::system_error(error, std::generic_category(), "asking how tiles are stored");
  return tiling.swizzle_mode != I915_BIT_6_SWIZZLE_NONE;
}

uint32_t Node::probe_smallest_subslice() const {
  std::array<uint8_t, 1024> answer{};
  drm_i915_query_item item{.query_id = DRM_I915_QUERY_TOPOLOGY_INFO,
                           .length = answer.size(),
                           .data_ptr = reinterpret_cast<uint64_t>(answer.data())};
  drm_i915_query query{.num_items = 1, .items_ptr = reinterpret_cast<uint64_t>(&item)};
  uint32_t smallest = eus() / subslices();  // All that a kernel before 4.17 tells.
  if (try_call(DRM_IOCTL_I915_QUERY, &query) != 0 || item.length <= 0) return smallest;
  drm_i915_query_topology_info info{};
  std::memcpy(&info, answer.data(), sizeof info);
  const uint8_t* mask = answer.data() + sizeof info + info.eu_offset;
  for (int subslice = 0; subslice < info.max_slices * info.max_subslices; ++subslice) {
    uint32_t present = 0;
    for (int byte = 0; byte < info.eu_stride; ++byte) present += std::popcount(*mask++);
    if (present != 0) smallest = std::min(smallest, present);
  }
  return smallest;
}

int Node::descriptor() const {
  if (forks_ != fork_count()) {
    const std::lock_guard lock(reopening_);
    const Descriptor fresh(forks_ != fork_count() ? open(path_.c_str(), O_RDWR | O_CLOEXEC) : -1);
    if (fresh) dup3(fresh.get(), descriptor_.get(), O_CLOEXEC);
    forks_ = fork_count();
  }
  return descriptor_.get();
}

int Node::try_call(unsigned long request, void* argument) const {
  return drmIoctl(descriptor(), request, argument) == 0 ? 0 : errno;
}

void Node::call(unsigned long request, void* argument, const char* what) const {
  if (const int error = try_call(request, argument))
    throw std::system_error(error, std::generic_category(), what);
}

uint32_t Node::eus() const { return parameter(descriptor(), I915_PARAM_EU_TOTAL).value_or(hardware_.eus()); }

uint32_t Node::subslices() const {
  return parameter(descriptor(), I915_PARAM_SUBSLICE_TOTAL).value_or(hardware_.subslices());
}

uint32_t Node::revision() const { return parameter(descriptor(), I915_PARAM_REVISION).value_or(0); }

uint32_t Node::timestamp_hz() const {
  return parameter(descriptor(), I915_PARAM_CS_TIMESTAMP_FREQUENCY).value_or(hardware_.timestamp_hz);
}

uint64_t Node::address_space_bytes() const {
  drm_i915_gem_context_param query{.param = I915_CONTEXT_PARAM_GTT_SIZE};
  call(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &query, "asking for the size of the GPU's address space");
  return query.value;
}

std::optional<uint64_t> Node::read_timestamp() const {
  drm_i915_reg_read query{.offset = gen::kTimestampRegister | I915_REG_READ_8B_WA};
  if (try_call(DRM_IOCTL_I915_REG_READ, &query) != 0) return std::nullopt;
  return query.val;
}

PciAddress Node::pci_address() const {
  drmDevice* device = nullptr;
  if (drmGetDevice2(descriptor(), 0, &device) != 0)
    return {.device = 2};  // Where integrated graphics always is.
  const drmPciBusInfo bus = *device->businfo.pci;
  drmFreeDevice(&device);
  return {bus.domain, bus.bus, bus.dev, bus.func};
}

std::string Node::sysfs_path() const {
  const PciAddress pci = pci_address();
  return fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.{}", pci.domain, pci.bus, pci.device,
                     pci.function);
}

uint32_t Node::max_megahertz() const {
  constexpr uint32_t kTypicalMegahertz = 1000;  // For a container that has the node but no sysfs.
  const std::string device = sysfs_path();
  for (int card = 0; card < kMinors; ++card) {
    if (const auto value = read_number(fmt::format("{}/drm/card{}/gt_max_freq_mhz", device, card)))
      return *value;
  }
  return kTypicalMegahertz;
}

}  // namespace cruller::drm
