// The traits of each family, as changes to an earlier one. For device.cpp alone.
// Sources: Mesa's intel_device_info.c, elk_eu_validate.c and intel_compute_slm.c; Linux's i915_pci.c and
// intel_sseu.c; compute-runtime's hw_info_*.cpp; Beignet's cl_device_id.c.
#pragma once

#include "gen/device.hpp"

namespace cruller::gen {

constexpr Traits derive(Traits traits, std::string_view family, void (*change)(Traits&)) {
  traits.family = family;
  change(traits);
  return traits;
}

inline constexpr Traits kIvyBridge{
    .generation = Generation::Gen7,
    .family = "Ivy Bridge",
    .code_target = "ivb",
    .has_double = true,
    .has_paired_doubles = true,
    .has_align16 = true,
    .max_buffer_surface_bytes = uint64_t{1} << 31,  // Mesa keeps to half of this, but Beignet does not.
    .address_bits = 31,
    .has_llc = true,
    .slm_in_l3 = true,
    .slm_bytes = 64 << 10,
    .min_slm_bytes = 4 << 10,
    .scratch_size_is_linear = true,
    .min_scratch_bytes = 1 << 10,
    .max_scratch_bytes = 12 << 10,
    .scratch_ids_per_subslice = 64,
    .scratch_subslices_per_slice = 2,
    .max_simd_width = 16,
    .has_command_parser = true,
    .threads_per_eu = 8,
    .timestamp_hz = 12'500'000,
};

inline constexpr Traits kIvyBridgeSmall = derive(kIvyBridge, kIvyBridge.family, [](Traits& t) {
  t.threads_per_eu = 6;
  t.scratch_ids_per_subslice = 36;
  t.scratch_subslices_per_slice = 1;
});

inline constexpr Traits kBayTrail = derive(kIvyBridge, "Bay Trail", [](Traits& t) {
  t.has_llc = false;
  t.has_low_power_l3 = true;
  t.scratch_ids_per_subslice = 32;
  t.scratch_subslices_per_slice = 1;
});

inline constexpr Traits kHaswell = derive(kIvyBridge, "Haswell", [](Traits& t) {
  t.generation = Generation::Gen75;
  t.code_target = "hsw";
  t.has_paired_doubles = false;
  t.has_simd16_three_source = true;
  t.has_second_data_port = true;
  t.has_channel_select = true;
  t.scratch_size_is_linear = false;
  t.min_scratch_bytes = 2 << 10;
  t.max_scratch_bytes = 2 << 20;
  t.scratch_ids_per_subslice = 128;
  t.has_cross_thread_payload = true;
  t.has_fuse_report = true;
  t.threads_per_eu = 7;
});

inline constexpr Traits kBroadwell = derive(kHaswell, "Broadwell", [](Traits& t) {
  t.generation = Generation::Gen8;
  t.code_target = "bdw";
  t.has_half = true;
  t.has_float_denormals = true;
  t.has_int64 = true;
  t.has_64bit_immediates = true;
  t.has_dword_multiply = true;
  t.has_ieee_macros = true;
  t.has_a64_messages = true;
  t.has_int64_atomics = true;
  t.has_sampler_format_hazard = true;
  t.address_bits = 48;
  t.has_softpin = true;
  t.min_scratch_bytes = 1 << 10;
  t.scratch_ids_per_subslice = 56;
  t.scratch_subslices_per_slice = 3;
  t.max_simd_width = 32;
  t.has_indirect_payload = true;
  t.has_command_parser = false;
});

inline constexpr Traits kCherryview = derive(kBroadwell, "Cherryview", [](Traits& t) {
  t.code_target = "chv";
  t.has_mixed_float = true;
  t.has_64bit_region_rules = true;
  t.max_buffer_surface_bytes = 1 << 30;
  t.address_bits = 32;
  t.has_llc = false;
  t.has_low_power_l3 = true;
  t.scratch_subslices_per_slice = 2;
});

inline constexpr Traits kSkylake = derive(kBroadwell, "Skylake", [](Traits& t) {
  t.generation = Generation::Gen9;
  t.code_target = "skl";
  t.has_half_math = true;
  t.has_mixed_float = true;
  t.has_split_send = true;
  t.has_float_atomics = true;
  t.has_mocs_table = true;
  t.max_buffer_surface_bytes = uint64_t{1} << 32;
  t.slm_size_is_logarithm = true;
  t.min_slm_bytes = 1 << 10;
  t.scratch_subslices_per_slice = 4;
  t.has_preemption_control = true;
  t.timestamp_hz = 12'000'000;
});

inline constexpr Traits kKabyLake = derive(kSkylake, "Kaby Lake", [](Traits&) {});
// With Whiskey Lake and Comet Lake, which have the same GPU.
inline constexpr Traits kCoffeeLake = derive(kSkylake, "Coffee Lake", [](Traits&) {});

inline constexpr Traits kBroxton = derive(kSkylake, "Broxton", [](Traits& t) {
  t.code_target = "bxt";
  t.has_64bit_region_rules = true;
  t.has_llc = false;
  t.scratch_ids_per_subslice = 36;
  t.threads_per_eu = 6;
  t.timestamp_hz = 19'200'000;
});

inline constexpr Traits kGeminiLake =
    derive(kBroxton, "Gemini Lake", [](Traits& t) { t.has_barrier_mode = true; });

inline constexpr Traits kIceLake = derive(kSkylake, "Ice Lake", [](Traits& t) {
  t.generation = Generation::Gen11;
  t.code_target = "icl";
  t.has_double = false;
  t.has_int64 = false;
  t.has_64bit_immediates = false;
  t.has_dword_multiply = false;
  t.has_align16 = false;
  t.has_ieee_macros = false;
  t.has_rotate = true;
  t.has_separate_slm_fence = true;
  t.has_sampler_format_hazard = false;
  t.slm_in_l3 = false;
  t.scratch_ids_per_subslice = 64;
  t.scratch_subslices_per_slice = 8;
});

// With Jasper Lake.
inline constexpr Traits kElkhartLake = derive(kIceLake, "Elkhart Lake", [](Traits& t) {
  t.address_bits = 36;
  t.scratch_subslices_per_slice = 4;
});

}  // namespace cruller::gen
