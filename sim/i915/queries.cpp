// The ioctls that describe the device.
#include <cstring>

#include "sim/i915/file.hpp"
#include "sim/system_files.hpp"

namespace cruller::sim::i915 {
namespace {

constexpr uint64_t kGlobalGttBytes = uint64_t{4} << 30;

// i915 schedules from Gen8 on, and preempts from Gen9 on.
int scheduler_capabilities(const gen::Device& device) {
  if (device.generation < gen::Generation::Gen8) return 0;
  return I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
         (device.has_preemption_control ? I915_SCHEDULER_CAP_PREEMPTION : 0);
}

void copy_string(std::string_view text, char* buffer, __kernel_size_t& length) {
  if (buffer != nullptr) text.copy(buffer, length);
  length = text.size();
}

int parameter(const Engine& engine, int name) {
  const gen::Device& device = engine.device();
  const Fuses& fuses = engine.fuses();
  // One from before soft-pinning, whose command parser lets no batch divide L3.
  const bool is_old = engine.settings().inject.old_kernel;
  const auto from_fuses = [&](uint32_t value) {
    require(device.has_fuse_report, ENODEV);
    return static_cast<int>(value);
  };
  switch (name) {
    case I915_PARAM_CHIPSET_ID: return engine.settings().reported_pci_id();
    case I915_PARAM_REVISION: return kPciRevision;
    case I915_PARAM_EU_TOTAL: return from_fuses(fuses.eus());
    case I915_PARAM_SUBSLICE_TOTAL: return from_fuses(fuses.subslices());
    case I915_PARAM_SLICE_MASK: return from_fuses(fuses.slice_mask());
    case I915_PARAM_SUBSLICE_MASK: return from_fuses(fuses.subslice_mask(0));
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return static_cast<int>(device.timestamp_hz);
    case I915_PARAM_HAS_LLC: return device.has_llc;

    case I915_PARAM_HAS_ALIASING_PPGTT:
      return device.has_softpin ? I915_GEM_PPGTT_FULL : I915_GEM_PPGTT_ALIASING;
    case I915_PARAM_CMD_PARSER_VERSION: return !device.has_command_parser ? 0 : is_old ? 1 : 10;
    case I915_PARAM_HAS_EXEC_SOFTPIN: require(!is_old); return 1;
    case I915_PARAM_HAS_CONTEXT_ISOLATION: return 1 << I915_ENGINE_CLASS_RENDER;
    case I915_PARAM_HAS_SCHEDULER: return scheduler_capabilities(device);
    case I915_PARAM_HAS_GPU_RESET: return 2;  // Of one engine.
    case I915_PARAM_MMAP_GTT_VERSION: return 4;
    case I915_PARAM_NUM_FENCES_AVAIL: return 32;
    case I915_PARAM_MMAP_VERSION:
    case I915_PARAM_HAS_GEM:
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_RELAXED_FENCING:
    case I915_PARAM_HAS_RELAXED_DELTA:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_HAS_EXEC_NO_RELOC:
    case I915_PARAM_HAS_EXEC_HANDLE_LUT:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_CAPTURE:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
    case I915_PARAM_HAS_USERPTR_PROBE: return 1;
    case I915_PARAM_HAS_BSD:
    case I915_PARAM_HAS_BSD2:
    case I915_PARAM_HAS_BLT:
    case I915_PARAM_HAS_VEBOX:
    case I915_PARAM_HAS_EXEC_FENCE:
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL: return 0;
    default: throw Error(EINVAL);
  }
}

// A header, a mask of slices, a mask of subslices for each slice, and a mask of EUs for each subslice.
std::vector<uint8_t> topology(const gen::Device& device, const Fuses& fuses) {
  const uint16_t eu_ids = std::max<uint16_t>(device.eus_per_subslice, 8);
  const drm_i915_query_topology_info header{
      .max_slices = device.slices,
      .max_subslices = static_cast<uint16_t>(device.scratch_subslices_per_slice),
      .max_eus_per_subslice = eu_ids,
      .subslice_offset = 1,
      .subslice_stride = 1,
      .eu_offset = static_cast<uint16_t>(1 + device.slices),
      .eu_stride = static_cast<uint16_t>((eu_ids + 7) / 8)};
  std::vector<uint8_t> bytes(sizeof header);
  std::memcpy(bytes.data(), &header, sizeof header);
  bytes.push_back(fuses.slice_mask());
  for (uint32_t slice = 0; slice < device.slices; ++slice) bytes.push_back(fuses.subslice_mask(slice));
  for (const uint32_t mask : fuses.eu_masks())
    for (unsigned byte = 0; byte < header.eu_stride; ++byte) bytes.push_back(mask >> 8 * byte);
  return bytes;
}

}  // namespace

void File::version(drm_version& argument) {
  argument.version_major = 1;
  argument.version_minor = 6;
  argument.version_patchlevel = 0;
  copy_string("i915", argument.name, argument.name_len);
  copy_string("20201103", argument.date, argument.date_len);
  copy_string("Intel Graphics", argument.desc, argument.desc_len);
}

void File::get_capability(drm_get_cap& argument) {
  switch (argument.capability) {
    case DRM_CAP_PRIME: argument.value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT; break;
    case DRM_CAP_SYNCOBJ:
    case DRM_CAP_TIMESTAMP_MONOTONIC: argument.value = 1; break;
    default: argument.value = 0;
  }
}

void File::get_parameter(drm_i915_getparam& argument) {
  const int value = parameter(engine_, argument.param);
  require(argument.value != nullptr, EFAULT);
  *argument.value = value;
}

void File::get_aperture(drm_i915_gem_get_aperture& argument) {
  argument.aper_size = argument.aper_available_size = std::min(kGlobalGttBytes, node_.address_space_bytes());
}

void File::query(drm_i915_query& argument) {
  require(argument.flags == 0);
  const std::vector<uint8_t> answer = topology(engine_.device(), engine_.fuses());
  const auto length = static_cast<int32_t>(answer.size());
  for (auto& item : user_array<drm_i915_query_item>(argument.items_ptr, argument.num_items)) {
    if (item.query_id != DRM_I915_QUERY_TOPOLOGY_INFO || item.flags != 0 ||
        (item.length != 0 && item.length < length)) {
      item.length = -EINVAL;
      continue;
    }
    if (!engine_.device().has_fuse_report) {
      item.length = -ENODEV;
      continue;
    }
    if (item.length != 0)
      std::ranges::copy(answer, user_array<uint8_t>(item.data_ptr, answer.size()).begin());
    item.length = length;
  }
}

void File::read_register(drm_i915_reg_read& argument) {
  require((argument.offset & ~uint64_t{I915_REG_READ_8B_WA}) == gen::kTimestampRegister);
  // Read in one piece, Ivy Bridge's and Haswell's counter comes with its low half on top (i915_drm.h;
  // Beignet, intel_gpgpu.c: intel_gpgpu_read_ts_reg_gen7).
  const gen::Device& device = engine_.device();
  const bool shifted = (argument.offset & I915_REG_READ_8B_WA) == 0 &&
                       device.generation < gen::Generation::Gen8 && device.has_llc;
  argument.val = engine_.timestamp() << (shifted ? 32 : 0);
}

}  // namespace cruller::sim::i915
