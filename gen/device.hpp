// The GPUs as data. Ask a device for a feature, not for its version.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace cruller::gen {

// Ordered, so that table rows can hold for a range of generations.
enum class Generation : uint8_t { Gen7 = 70, Gen75 = 75, Gen8 = 80, Gen9 = 90, Gen11 = 110 };

// What all parts of one family share.
struct Traits {
  Generation generation = Generation::Gen9;
  std::string_view family;  // "Skylake".
  // The short name of the first family with this instruction set. Parts that share it run the same kernels.
  std::string_view code_target;

  // Types.
  bool has_half = false;         // Arithmetic. Every generation converts to and from half.
  bool has_half_math = false;    // In the math unit too.
  bool has_mixed_float = false;  // Half and float operands in one arithmetic instruction.
  bool has_float_denormals = false;
  bool has_double = false;
  bool has_paired_doubles = false;  // A double counts as two channels in execution sizes and regions.
  bool has_int64 = false;
  bool has_64bit_immediates = false;

  // Instructions.
  bool has_dword_multiply = false;      // 32 x 32 bits in one instruction.
  bool has_64bit_region_rules = false;  // The Atoms' stricter regions for 64-bit types and dword multiplies.
  bool has_align16 = false;             // With it three-source instructions are Align16; without, Align1.
  bool has_simd16_three_source = false;
  bool has_ieee_macros = false;  // madm, invm and rsqrtm.
  bool has_rotate = false;
  bool has_split_send = false;

  // Messages.
  bool has_a64_messages = false;
  bool has_int64_atomics = false;
  bool has_float_atomics = false;
  // Without it untyped messages go to the first data port, and typed ones through the render cache.
  bool has_second_data_port = false;
  bool has_separate_slm_fence = false;

  // Surfaces.
  bool has_channel_select = false;         // A surface state can swizzle what the sampler returns.
  bool has_mocs_table = false;             // Cache control is an index into the kernel's table.
  bool has_sampler_format_hazard = false;  // The sampler's cache confuses two formats of the same memory.
  uint64_t max_buffer_surface_bytes = 0;

  // Memory.
  uint8_t address_bits = 0;  // Of the address space that i915 gives a context.
  bool has_softpin = false;  // That space is the context's own, so a driver can choose addresses.
  bool has_llc = false;      // The last-level cache is shared with the CPU. Without it the GPU can snoop.
  bool slm_in_l3 = false;    // SLM exists only while the L3 partition reserves it.
  bool slm_size_is_logarithm = false;
  uint32_t slm_bytes = 0;      // In each subslice.
  uint32_t min_slm_bytes = 0;  // The smallest allocation of a group.
  bool scratch_size_is_linear = false;
  uint32_t min_scratch_bytes = 0;         // For each thread.
  uint32_t max_scratch_bytes = 0;         // For each thread.
  uint32_t scratch_ids_per_subslice = 0;  // Thread ids are sparse: fused-off units keep theirs.
  uint32_t scratch_subslices_per_slice = 0;

  // Dispatch.
  uint8_t max_simd_width = 0;  // The lanes of a thread's execution mask.
  bool has_cross_thread_payload = false;
  bool has_indirect_payload = false;    // The walker can carry the payload. Without, it is loaded as CURBE.
  bool has_command_parser = false;      // i915 reads each batch and refuses registers off its list.
  bool has_preemption_control = false;  // A batch can ask to be preempted between thread groups.
  bool has_barrier_mode = false;        // Barriers serve either 3D or GPGPU, as a register says.
  bool has_fuse_report = false;         // i915 says which subslices and EUs are present.
  bool has_low_power_l3 = false;        // L3 is divided as on the Atoms of Gen7 and Gen8.
  uint8_t threads_per_eu = 0;
  uint32_t timestamp_hz = 0;  // Where the kernel does not say.

  // Of a pointer in a kernel.
  [[nodiscard]] constexpr uint32_t pointer_bits() const { return has_a64_messages ? 64 : 32; }
};

// A full die. The kernel reports how much of it is fused off.
struct Topology {
  uint8_t slices = 0;
  uint8_t subslices_per_slice = 0;
  uint8_t eus_per_subslice = 0;
  uint8_t l3_banks = 0;
};

inline constexpr uint16_t kIntelVendorId = 0x8086;
inline constexpr uint32_t kRegisterBytes = 32;
inline constexpr uint32_t kRegisterCount = 128;
inline constexpr uint32_t kPageBytes = 4096;
inline constexpr uint32_t kCacheLineBytes = 64;
inline constexpr uint32_t kMaxThreadsPerGroup = 64;
inline constexpr uint32_t kMaxSamplers = 16;  // What a message's descriptor can name.
// What a thread can be given as CURBE (IVB PRM vol. 2 part 2, INTERFACE_DESCRIPTOR_DATA).
inline constexpr uint32_t kMaxThreadCurbeRegisters = 63;
// How far the hardware reads past the last instruction of a kernel, and past the end of a batch.
inline constexpr uint32_t kInstructionPrefetchBytes = 128;
inline constexpr uint32_t kCommandPrefetchBytes = 512;

struct Device : Traits, Topology {
  uint16_t pci_id = 0;
  std::string_view name;  // "Intel(R) HD Graphics 530".

  [[nodiscard]] constexpr uint32_t subslices() const { return slices * subslices_per_slice; }
  [[nodiscard]] constexpr uint32_t eus() const { return subslices() * eus_per_subslice; }
  [[nodiscard]] constexpr uint32_t threads() const { return eus() * threads_per_eu; }
  [[nodiscard]] constexpr uint32_t threads_per_subslice() const { return eus_per_subslice * threads_per_eu; }
  // Scratch space must have this many per-thread slots.
  [[nodiscard]] constexpr uint32_t scratch_slots() const {
    return slices * scratch_subslices_per_slice * scratch_ids_per_subslice;
  }
};

// Every supported part.
std::span<const Device> devices();

// Both return null for a part that is not supported.
const Device* find_device(uint16_t pci_id);
// `name` is a short name ("skl", "skl-gt3") or a PCI id in hexadecimal ("0x1912").
const Device* find_device(std::string_view name);

struct ShortName {
  std::string_view name;
  uint16_t pci_id = 0;
};

// The first is the default of the tools.
std::span<const ShortName> short_names();

// An Intel GPU that Cruller leaves alone.
struct UnsupportedPart {
  std::string_view family;  // "Tiger Lake (Gen12)".
  std::string_view advice;  // A sentence that names the driver to use.
};

// For an id that `find_device` does not know. One that is newer than the table gets a general answer.
UnsupportedPart describe_unsupported(uint16_t pci_id);

}  // namespace cruller::gen
