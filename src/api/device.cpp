// What the device says about itself.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cruller/language.hpp"
#include "cruller/version.hpp"
#include "src/api/call.hpp"
#include "src/api/offers.hpp"
#include "src/gpu/image.hpp"
#include "src/gpu/launch.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Device;
using core::Platform;

namespace {

constexpr cl_uint kMaxImageArguments = 128;
constexpr cl_device_fp_config kFloatConfig = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                             CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
constexpr cl_device_atomic_capabilities kAtomicCapabilities =
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
    CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

// An answer that is the same on every device.
struct Constant {
  cl_device_info name;
  uint32_t bytes;
  uint64_t value;
};

constexpr Constant narrow(cl_device_info name, cl_uint value) { return {name, sizeof value, value}; }
constexpr Constant wide(cl_device_info name, cl_ulong value) { return {name, sizeof value, value}; }
constexpr Constant size(cl_device_info name, size_t value) { return {name, sizeof value, value}; }
constexpr Constant empty_text(cl_device_info name) { return {name, 1, 0}; }
constexpr Constant empty_list(cl_device_info name) { return {name, 0, 0}; }

constexpr Constant kConstants[] = {
    wide(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU),
    narrow(CL_DEVICE_VENDOR_ID, gen::kIntelVendorId),
    narrow(CL_DEVICE_NUMERIC_VERSION, kOpenClVersion),
    narrow(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR,
           CL_MAKE_VERSION(kDefaultLanguageVersion.major, kDefaultLanguageVersion.minor, 0)),
    narrow(CL_DEVICE_AVAILABLE, CL_TRUE),
    narrow(CL_DEVICE_COMPILER_AVAILABLE, CL_TRUE),
    narrow(CL_DEVICE_LINKER_AVAILABLE, CL_TRUE),
    narrow(CL_DEVICE_ENDIAN_LITTLE, CL_TRUE),
    narrow(CL_DEVICE_REFERENCE_COUNT, 1),
    narrow(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, CL_TRUE),
    narrow(CL_DEVICE_LUID_VALID_KHR, CL_FALSE),
    wide(CL_DEVICE_LUID_KHR, 0),
    narrow(CL_DEVICE_NODE_MASK_KHR, 0),
    wide(CL_DEVICE_FEATURE_CAPABILITIES_INTEL, 0),

    // Sharing.
    narrow(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR),
    // CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR, which older headers lack.
    narrow(0x2052, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR),
    size(CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL, gpu::kMaxImageSide),
    size(CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL, gpu::kMaxImageSide),

    // Execution.
    wide(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL),
    wide(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    narrow(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3),
    size(CL_DEVICE_MAX_WORK_GROUP_SIZE, gpu::kMaxGroupSize),
    size(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 32),
    narrow(CL_DEVICE_MAX_NUM_SUB_GROUPS, gpu::kMaxGroupSize / kSubGroupSizes[0]),
    narrow(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_TRUE),
    narrow(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE),
    narrow(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE),
    narrow(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE),
    size(CL_DEVICE_PRINTF_BUFFER_SIZE, core::kPrintfBufferBytes),

    // Arithmetic. Lanes are work-items, so a vector type gains nothing over its scalars except in loads.
    wide(CL_DEVICE_HALF_FP_CONFIG, kFloatConfig),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 16),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 8),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 4),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 1),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 8),
    narrow(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 1),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 16),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 8),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 4),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 1),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 8),
    narrow(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1),
    wide(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, kAtomicCapabilities),
    wide(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, kAtomicCapabilities | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    narrow(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, gen::kCacheLineBytes),
    narrow(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, gen::kCacheLineBytes),
    narrow(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, gen::kCacheLineBytes),

    // Memory.
    narrow(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_TRUE),
    narrow(CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_FALSE),
    narrow(CL_DEVICE_MEM_BASE_ADDR_ALIGN, core::kBaseAlignment * 8),
    narrow(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, core::kBaseAlignment),
    narrow(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
    narrow(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, gen::kCacheLineBytes),
    narrow(CL_DEVICE_LOCAL_MEM_TYPE, CL_LOCAL),
    narrow(CL_DEVICE_MAX_CONSTANT_ARGS, 64),
    size(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 16 << 20),
    wide(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0),
    wide(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0),
    narrow(CL_DEVICE_PIPE_SUPPORT, CL_TRUE),
    narrow(CL_DEVICE_MAX_PIPE_ARGS, 16),
    narrow(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 1),
    narrow(CL_DEVICE_PIPE_MAX_PACKET_SIZE, core::kMaxPipePacketBytes),

    // Images.
    narrow(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE),
    narrow(CL_DEVICE_MAX_READ_IMAGE_ARGS, kMaxImageArguments),
    narrow(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, kMaxImageArguments),
    narrow(CL_DEVICE_MAX_SAMPLERS, gen::kMaxSamplers),
    size(CL_DEVICE_IMAGE2D_MAX_WIDTH, gpu::kMaxImageSide),
    size(CL_DEVICE_IMAGE2D_MAX_HEIGHT, gpu::kMaxImageSide),
    size(CL_DEVICE_IMAGE3D_MAX_DEPTH, gpu::kMaxImageSlices),
    size(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, gpu::kMaxImageSlices),
    narrow(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, core::kImageAlignmentTexels),
    narrow(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, core::kImageAlignmentTexels),

    // What it lacks: partitions, device queues and built-in kernels.
    size(CL_DEVICE_PARENT_DEVICE, 0),
    narrow(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 0),
    size(CL_DEVICE_PARTITION_PROPERTIES, 0),
    wide(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 0),
    empty_list(CL_DEVICE_PARTITION_TYPE),
    wide(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0),
    wide(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 0),
    narrow(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 0),
    narrow(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 0),
    narrow(CL_DEVICE_MAX_ON_DEVICE_QUEUES, 0),
    narrow(CL_DEVICE_MAX_ON_DEVICE_EVENTS, 0),
    empty_text(CL_DEVICE_BUILT_IN_KERNELS),
    empty_list(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),
};

// Laid out as Mesa's and Intel's drivers do, so that other APIs' devices can be matched with ours.
std::array<uint8_t, CL_UUID_SIZE_KHR> device_uuid(const Device& device) {
  struct Uuid {
    uint16_t vendor, device, revision, domain;
    uint8_t bus, slot, function, rest[5];
  };
  const drm::PciAddress pci = device.node->pci_address();
  return std::bit_cast<std::array<uint8_t, CL_UUID_SIZE_KHR>>(
      Uuid{gen::kIntelVendorId,
           device.hardware().pci_id,
           static_cast<uint16_t>(device.node->revision()),
           static_cast<uint16_t>(pci.domain),
           static_cast<uint8_t>(pci.bus),
           static_cast<uint8_t>(pci.device),
           static_cast<uint8_t>(pci.function),
           {}});
}

std::array<char, CL_UUID_SIZE_KHR> driver_uuid() {
  std::array<char, CL_UUID_SIZE_KHR> uuid{};
  fmt::format("Cru-{}", build_id()).copy(uuid.data(), uuid.size());
  return uuid;
}

cl_device_pci_bus_info_khr bus_info(const Device& device) {
  const drm::PciAddress pci = device.node->pci_address();
  return {pci.domain, pci.bus, pci.device, pci.function};
}

void describe(Device& device, cl_device_info name, const Answer& answer) {
  constexpr uint64_t kCacheBytesPerBank = 128 << 10;  // What the URB and SLM leave of L3.
  const gen::Device& hardware = device.hardware();
  const Dialect dialect = Dialect::of(hardware);
  const bool shares = device.allocator.shares_addresses();
  switch (name) {
    case CL_DEVICE_PLATFORM: return answer.as<cl_platform_id>(Platform::instance().handle());
    case CL_DEVICE_NAME: return answer.text(std::string(hardware.name));
    case CL_DEVICE_VENDOR: return answer.text("Intel");
    case CL_DEVICE_PROFILE: return answer.text("FULL_PROFILE");
    case CL_DEVICE_VERSION: return answer.text(version_text());
    case CL_DRIVER_VERSION: return answer.text(fmt::format("{}+{}", version(), build_id()));
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer.text("v0000-01-01-00");  // None.
    case CL_DEVICE_OPENCL_C_VERSION:
      return answer.text(fmt::format("OpenCL C {}.{} Cruller", kDefaultLanguageVersion.major,
                                     kDefaultLanguageVersion.minor));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return answer.list(language_versions());
    case CL_DEVICE_OPENCL_C_FEATURES: return answer.list(language_features(dialect));
    case CL_DEVICE_IL_VERSION: return answer.text(joined_with_versions(intermediate_languages()));
    case CL_DEVICE_ILS_WITH_VERSION: return answer.list(intermediate_languages());
    case CL_DEVICE_EXTENSIONS: return answer.text(joined(extensions(&device)));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer.list(extensions(&device));
    case CL_DEVICE_ADDRESS_BITS: return answer.as<cl_uint>(dialect.pointer_bits);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return answer.as<cl_device_fp_config>(dialect.has_float_denormals
                                                ? kFloatConfig | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                                                : kFloatConfig & ~CL_FP_DENORM);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return answer.as<cl_device_fp_config>(dialect.has_double ? kFloatConfig : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return answer.as<cl_uint>(dialect.has_double ? 1 : 0);
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return answer.as<cl_uint>(dialect.has_read_write_images ? kMaxImageArguments : 0);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT: return answer.as<size_t>(gpu::max_volume_side(hardware.generation));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return answer.as<size_t>(std::min(gpu::kMaxBufferTexels, device.max_allocation()));
    // Where each thread has its own copy of the arguments, they share 63 registers with its other inputs.
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer.as<size_t>(hardware.has_indirect_payload ? 2048 : 1024);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return answer.as<cl_uint>(device.eus);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer.as<cl_uint>(device.node->max_megahertz());
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return answer.list(std::array<size_t, 3>{gpu::kMaxGroupSize, gpu::kMaxGroupSize, gpu::kMaxGroupSize});
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return answer.list(std::vector<size_t>(
          std::begin(kSubGroupSizes), std::ranges::upper_bound(kSubGroupSizes, hardware.max_simd_width)));
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return answer.as<size_t>(1'000'000'000 / device.timestamp_hz);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.as<cl_ulong>(device.memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer.as<cl_ulong>(device.max_allocation());
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return answer.as<size_t>(device.max_allocation());
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return answer.as<cl_ulong>(hardware.l3_banks * kCacheBytesPerBank);
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer.as<cl_ulong>(hardware.slm_bytes);
    case CL_DEVICE_SVM_CAPABILITIES:
      return answer.as<cl_bitfield>(shares ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return answer.as<cl_bitfield>(
          shares ? CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL : 0);
    case CL_DEVICE_UUID_KHR: return answer.list(device_uuid(device));
    case CL_DRIVER_UUID_KHR: return answer.list(driver_uuid());
    case CL_DEVICE_PCI_BUS_INFO_KHR: return answer.as<cl_device_pci_bus_info_khr>(bus_info(device));
    case CL_DEVICE_IP_VERSION_INTEL: {
      const auto tenths = static_cast<cl_uint>(hardware.generation);
      return answer.as<cl_version>(CL_MAKE_VERSION(tenths / 10, tenths % 10, 0));
    }
    case CL_DEVICE_ID_INTEL: return answer.as<cl_uint>(hardware.pci_id);
    case CL_DEVICE_NUM_SLICES_INTEL: return answer.as<cl_uint>(hardware.slices);
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
      return answer.as<cl_uint>(gpu::divide_up(device.node->subslices(), hardware.slices));
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL: return answer.as<cl_uint>(hardware.eus_per_subslice);
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL: return answer.as<cl_uint>(hardware.threads_per_eu);
    default: {
      const Constant* constant = std::ranges::find(kConstants, name, &Constant::name);
      if (constant == std::end(kConstants)) Answer::unknown();
      answer.bytes(&constant->value, constant->bytes);
    }
  }
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t capacity, void* value, size_t* size) {
  return call<Device>(handle, [&](Device& device) { describe(device, name, {capacity, value, size}); });
}

cl_int clRetainDevice(cl_device_id handle) {
  return call<Device>(handle, [](Device&) {});
}

cl_int clReleaseDevice(cl_device_id handle) {
  return call<Device>(handle, [](Device&) {});
}

// Profiling converts the GPU's timestamps to the host's clock, so the two timers are one.
cl_int clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong* device_time, cl_ulong* host_time) {
  return call<Device>(handle, [&](Device&) {
    require(device_time && host_time, CL_INVALID_VALUE, "there is no room for the answer");
    *device_time = *host_time = core::now();
  });
}

cl_int clGetHostTimer(cl_device_id handle, cl_ulong* host_time) {
  return clGetDeviceAndHostTimer(handle, host_time, host_time);
}
