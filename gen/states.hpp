// The structures that commands and messages point to. Members are in the hardware's own units.
// Sources: Mesa's genxml (gen70.xml to gen110.xml), isl.c, isl_surface_state.c and intel_compute_slm.c;
// Linux's i915_drm.h.
#pragma once

#include <algorithm>
#include <bit>

#include "gen/formats.hpp"
#include "gen/layout.hpp"
#include "gen/tiling.hpp"

namespace cruller::gen {

// Cache control from Gen9 on: an index into the kernel's table, above one reserved bit.
inline constexpr uint32_t kMocsUncached = 0 << 1;
inline constexpr uint32_t kMocsAsPageTable = 1 << 1;
inline constexpr uint32_t kMocsCached = 2 << 1;

// For memory that only this driver uses: in L3, and written back to the LLC where there is one.
constexpr uint32_t cached_mocs(Generation generation) {
  return generation >= Generation::Gen9 ? kMocsCached : generation == Generation::Gen8 ? 0x78 : 1;
}
// For memory that is shared: in L3, and otherwise as the kernel's page table says.
constexpr uint32_t page_table_mocs(Generation generation) {
  return generation >= Generation::Gen9 ? kMocsAsPageTable : generation == Generation::Gen8 ? 0x18 : 1;
}

// The encoders round up: to a power of two, but for scratch space where its size is linear.
constexpr uint32_t encode_slm_size(const Device& device, uint32_t bytes) {
  if (bytes == 0) return 0;
  const uint32_t units = std::bit_ceil(std::max(bytes, device.min_slm_bytes)) / device.min_slm_bytes;
  return device.slm_size_is_logarithm ? std::bit_width(units) : units;
}
constexpr uint64_t decode_slm_size(const Device& device, uint32_t field) {
  return uint64_t{device.min_slm_bytes} * (device.slm_size_is_logarithm ? (1U << field) / 2 : field);
}
constexpr uint32_t encode_scratch_size(const Device& device, uint32_t bytes) {
  const uint32_t units_minus_1 = (std::max(bytes, device.min_scratch_bytes) - 1) / device.min_scratch_bytes;
  return device.scratch_size_is_linear ? units_minus_1 : std::bit_width(units_minus_1);
}
constexpr uint32_t decode_scratch_size(const Device& device, uint32_t field) {
  return device.min_scratch_bytes * (device.scratch_size_is_linear ? field + 1 : 1U << field);
}

struct InterfaceDescriptor {
  static constexpr std::string_view kName = "INTERFACE_DESCRIPTOR_DATA";
  static constexpr uint32_t kDwords = 8;

  static constexpr uint32_t kAlignment = 64;  // Of a table of them.

  uint64_t kernel_offset = 0;  // From the instruction base.
  bool alternate_float_mode = false;
  bool high_priority = false;
  bool single_program_flow = false;
  bool keep_denormals = false;
  uint32_t sampler_prefetch = 0;  // In fours.
  uint32_t sampler_table = 0;     // From the dynamic state base.
  uint32_t binding_table_prefetch = 0;
  uint32_t binding_table = 0;  // From the surface state base.
  uint32_t curbe_read_offset = 0;
  uint32_t per_thread_registers = 0;
  uint32_t threads = 0;
  uint32_t slm_size = 0;  // See encode_slm_size.
  bool barrier = false;
  uint32_t rounding_mode = 0;
  uint32_t cross_thread_registers = 0;
  bool no_thread_preemption = false;

  void fields(auto&& row) {
    row("kernel_offset", kernel_offset, pointer(0, 31, 6), pointer(0, 47, 6));
    row("alternate_float_mode", alternate_float_mode, flag(1, 16), flag(2, 16));
    row("high_priority", high_priority, flag(1, 17), flag(2, 17));
    row("single_program_flow", single_program_flow, flag(1, 18), flag(2, 18));
    row("keep_denormals", keep_denormals, flag(2, 19).since(Generation::Gen8));
    row("no_thread_preemption", no_thread_preemption, flag(2, 20).since(Generation::Gen11));
    row("sampler_prefetch", sampler_prefetch, number(2, 4, 2), number(3, 4, 2));
    row("sampler_table", sampler_table, pointer(2, 31, 5), pointer(3, 31, 5));
    row("binding_table_prefetch", binding_table_prefetch, number(3, 4, 0), number(4, 4, 0));
    row("binding_table", binding_table, pointer(3, 15, 5), pointer(4, 15, 5));
    row("curbe_read_offset", curbe_read_offset, number(4, 15, 0).until(Generation::Gen7), number(5, 15, 0));
    row("per_thread_registers", per_thread_registers, number(4, 31, 16), number(5, 31, 16));
    row("threads", threads, number(5, 7, 0), number(6, 9, 0));
    row("slm_size", slm_size, choice(5, 20, 16), choice(6, 20, 16));
    row("barrier", barrier, flag(5, 21), flag(6, 21));
    row("rounding_mode", rounding_mode, choice(5, 23, 22), choice(6, 23, 22));
    row("cross_thread_registers", cross_thread_registers, number(6, 7, 0).since(Generation::Gen75),
        number(7, 7, 0));
  }
};

struct BindingTableEntry {
  static constexpr std::string_view kName = "BINDING_TABLE_STATE";
  static constexpr uint32_t kDwords = 1;

  static constexpr uint32_t kAlignment = 32;  // Of a table of them.

  uint32_t surface_state = 0;  // From the surface state base.

  void fields(auto&& row) { row("surface_state", surface_state, pointer(0, 31, 5), pointer(0, 31, 6)); }
};

enum class SurfaceType : uint8_t { Image1D, Image2D, Image3D, Cube, Buffer, StructuredBuffer, Null = 7 };
enum class SurfaceAlignment : uint8_t { Texels2, Texels4, Texels8, Texels16 };  // 2 is for Gen7's rows only.

constexpr uint32_t texels_of(SurfaceAlignment alignment) { return 2U << static_cast<unsigned>(alignment); }

enum class ChannelSelect : uint8_t { Zero, One, Red = 4, Green, Blue, Alpha };

struct SurfaceState {
  static constexpr std::string_view kName = "RENDER_SURFACE_STATE";
  static constexpr uint32_t kDwords = 16;
  static constexpr uint32_t dwords(Generation generation) {
    return generation < Generation::Gen8 ? 8 : kDwords;
  }

  static constexpr uint32_t kAlignment = 64;

  uint32_t cube_faces = 0;
  uint32_t media_boundary_mode = 0;
  bool render_cache_read_write = false;
  bool sampler_l2_bypass_disable = false;
  Tiling tiling{};
  SurfaceAlignment horizontal_alignment = SurfaceAlignment::Texels4;
  SurfaceAlignment vertical_alignment = SurfaceAlignment::Texels4;
  SurfaceFormat format = SurfaceFormat::Raw;
  bool is_array = false;
  SurfaceType type = SurfaceType::Null;
  uint32_t slice_pitch_div_4 = 0;  // QPitch. See slice_pitch.
  uint32_t mocs = 0;
  uint32_t width_minus_1 = 0;
  uint32_t height_minus_1 = 0;
  uint32_t pitch_minus_1 = 0;  // Bytes in a row, or in an element of a buffer.
  uint32_t depth_minus_1 = 0;  // Slices or array elements.
  uint32_t log2_samples = 0;
  uint32_t view_extent_minus_1 = 0;  // For typed messages it must equal the depth.
  uint32_t first_slice = 0;
  uint32_t mip_count = 0;  // Levels after `min_level`.
  uint32_t min_level = 0;
  uint32_t mip_tail_start = 0;
  bool cpu_coherent = false;
  uint32_t y_offset_div_4 = 0;
  uint32_t x_offset_div_4 = 0;
  uint32_t auxiliary_mode = 0;
  ChannelSelect alpha = ChannelSelect::Alpha;
  ChannelSelect blue = ChannelSelect::Blue;
  ChannelSelect green = ChannelSelect::Green;
  ChannelSelect red = ChannelSelect::Red;
  uint64_t address = 0;
  bool packed_slices = false;  // Gen7: an array leaves no room for mip levels. See slice_pitch.
  bool y_offset_plus_2 = false;
  bool no_tap_discard = false;  // Gen11: switches off a saving of the sampler's.

  // A buffer's element count is spread over the three sizes. A raw one counts bytes, in multiples of four.
  constexpr void set_buffer_elements(uint64_t count) {
    width_minus_1 = (count - 1) & 0x7f;
    height_minus_1 = (count - 1) >> 7 & 0x3fff;
    depth_minus_1 = (count - 1) >> 21;
  }
  [[nodiscard]] constexpr uint64_t buffer_elements() const {
    return ((width_minus_1 & 0x7f) | height_minus_1 << 7 | uint64_t{depth_minus_1} << 21) + 1;
  }

  void fields(auto&& row) {
    row("cube_faces", cube_faces, choice(0, 5, 0));
    row("media_boundary_mode", media_boundary_mode, choice(0, 7, 6));
    row("render_cache_read_write", render_cache_read_write, flag(0, 8));
    row("sampler_l2_bypass_disable", sampler_l2_bypass_disable, flag(0, 9).since(Generation::Gen8));
    row("tiling", tiling, choice(0, 14, 13), choice(0, 13, 12));
    row("horizontal_alignment", horizontal_alignment, flag(0, 15).counted_from(1), choice(0, 15, 14));
    row("vertical_alignment", vertical_alignment, choice(0, 17, 16));
    row("format", format, choice(0, 26, 18), choice(0, 27, 18));
    row("is_array", is_array, flag(0, 28));
    row("type", type, choice(0, 31, 29));
    row("slice_pitch_div_4", slice_pitch_div_4, number(1, 14, 0).since(Generation::Gen8));
    row("mocs", mocs, choice(5, 19, 16), choice(1, 30, 24));
    row("width_minus_1", width_minus_1, number(2, 13, 0));
    row("height_minus_1", height_minus_1, number(2, 29, 16));
    row("pitch_minus_1", pitch_minus_1, number(3, 17, 0));
    row("depth_minus_1", depth_minus_1, number(3, 31, 21));
    row("log2_samples", log2_samples, choice(4, 5, 3));
    row("view_extent_minus_1", view_extent_minus_1, number(4, 17, 7));
    row("first_slice", first_slice, number(4, 28, 18));
    row("mip_count", mip_count, number(5, 3, 0));
    row("min_level", min_level, number(5, 7, 4));
    row("mip_tail_start", mip_tail_start, choice(5, 11, 8).since(Generation::Gen9));
    row("cpu_coherent", cpu_coherent, flag(5, 14).since(Generation::Gen8));
    row("y_offset_div_4", y_offset_div_4, number(5, 23, 21));
    row("x_offset_div_4", x_offset_div_4, number(5, 31, 25));
    row("auxiliary_mode", auxiliary_mode, flag(6, 0), choice(6, 2, 0));
    row("alpha", alpha, choice(7, 18, 16).since(Generation::Gen75));
    row("blue", blue, choice(7, 21, 19).since(Generation::Gen75));
    row("green", green, choice(7, 24, 22).since(Generation::Gen75));
    row("red", red, choice(7, 27, 25).since(Generation::Gen75));
    row("address", address, pointer(1, 31, 0), pointer(8, 63, 0));
    row("packed_slices", packed_slices, flag(0, 10).until(Generation::Gen75));
    row("y_offset_plus_2", y_offset_plus_2, flag(5, 20).until(Generation::Gen75));
    row("no_tap_discard", no_tap_discard, flag(1, 15).since(Generation::Gen11));
  }
};

// From one slice of the top level to the next: rows, but texels in a 1D array from Gen9 on. A driver chooses
// it for arrays from Gen8 on and for volumes from Gen9 on; otherwise it follows from the height.
constexpr uint32_t slice_pitch(Generation generation, const SurfaceState& state) {
  const bool is_volume = state.type == SurfaceType::Image3D;
  if (generation >= (is_volume ? Generation::Gen9 : Generation::Gen8)) return state.slice_pitch_div_4 * 4;
  const uint32_t unit = texels_of(state.vertical_alignment);
  const auto aligned = [&](uint32_t rows) { return (std::max(rows, 1U) + unit - 1) / unit * unit; };
  const uint32_t height = state.height_minus_1 + 1;
  return is_volume || state.packed_slices ? aligned(height)
                                          : aligned(height) + aligned(height / 2) + 12 * unit;
}

enum class Filter : uint8_t { Nearest, Linear };
enum class MipFilter : uint8_t { None, Nearest, Linear = 3 };
enum class AddressMode : uint8_t { Wrap, Mirror, Clamp, Cube, ClampToBorder, MirrorOnce, HalfBorder };

struct SamplerState {
  static constexpr std::string_view kName = "SAMPLER_STATE";
  static constexpr uint32_t kDwords = 4;

  static constexpr uint32_t kAlignment = 32;  // Of a table of them.
  // On Haswell an integer format takes its border from further on, and the whole is aligned more strictly.
  static constexpr uint32_t kHaswellIntegerBorderOffset = 64;
  static constexpr uint32_t kHaswellIntegerBorderAlignment = 512;
  static constexpr uint32_t kRoundAllAddresses = 0x3f;

  uint32_t lod_bias = 0;  // Signed. Levels of detail have eight fraction bits.
  Filter min_filter{};
  Filter mag_filter{};
  MipFilter mip_filter{};
  uint32_t lod_preclamp_mode = 0;
  bool cube_override = false;
  uint32_t shadow_function = 0;
  uint32_t max_lod = 0;
  uint32_t min_lod = 0;
  uint32_t border_color = 0;  // From the dynamic state base: four dwords, RGBA.
  AddressMode address_z{};
  AddressMode address_y{};
  AddressMode address_x{};
  bool unnormalized = false;
  uint32_t trilinear_quality = 0;  // 0 is the best.
  uint32_t address_rounding = 0;   // For R, V and U, each when minifying and magnifying.

  void fields(auto&& row) {
    row("lod_bias", lod_bias, number(0, 13, 1));
    row("min_filter", min_filter, choice(0, 16, 14));
    row("mag_filter", mag_filter, choice(0, 19, 17));
    row("mip_filter", mip_filter, choice(0, 21, 20));
    row("lod_preclamp_mode", lod_preclamp_mode, choice(0, 28, 27));
    row("cube_override", cube_override, flag(1, 0));
    row("shadow_function", shadow_function, choice(1, 3, 1));
    row("max_lod", max_lod, number(1, 19, 8));
    row("min_lod", min_lod, number(1, 31, 20));
    row("border_color", border_color, pointer(2, 31, 5), pointer(2, 23, 6));
    row("address_z", address_z, choice(3, 2, 0));
    row("address_y", address_y, choice(3, 5, 3));
    row("address_x", address_x, choice(3, 8, 6));
    row("unnormalized", unnormalized, flag(3, 10));
    row("trilinear_quality", trilinear_quality, choice(3, 12, 11));
    row("address_rounding", address_rounding, choice(3, 18, 13));
  }
};

}  // namespace cruller::gen
