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

  // Instruction set.
  bool has_half = false;
  bool has_double = false;
  bool has_int64 = false;
  bool has_dword_multiply = false;  // 32 x 32 bits in one instruction.
  bool has_split_send = false;
  bool has_64bit_region_rules = false;  // The Atoms' stricter regions for 64-bit types and dword multiplies.
  bool has_separate_slm_fence = false;

  // Memory.
  uint8_t address_bits = 0;
  bool has_softpin = false;
  bool has_llc = false;                   // The last-level cache is shared with the CPU.
  bool slm_in_l3 = false;                 // SLM exists only while the L3 partition reserves it.
  uint32_t slm_bytes = 0;                 // In each subslice.
  uint32_t min_slm_bytes = 0;             // The smallest allocation of a group.
  uint32_t min_scratch_bytes = 0;         // For each thread.
  uint32_t max_scratch_bytes = 0;         // For each thread.
  uint32_t scratch_ids_per_subslice = 0;  // Thread ids are sparse: fused-off units keep theirs.
  uint32_t scratch_subslices_per_slice = 0;

  // Dispatch.
  bool has_cross_thread_payload = false;
  uint8_t threads_per_eu = 0;
  uint32_t timestamp_hz = 0;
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
  // A group must fit one subslice.
  [[nodiscard]] constexpr uint32_t max_threads_per_group() const {
    return threads_per_subslice() < kMaxThreadsPerGroup ? threads_per_subslice() : kMaxThreadsPerGroup;
  }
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

}  // namespace cruller::gen
