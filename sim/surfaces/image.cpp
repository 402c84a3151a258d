// Sources: Broxton PRM volume 2c, RENDER_SURFACE_STATE; Mesa's isl.c for the layout of mip levels.
#include "sim/surfaces/image.hpp"

#include <fmt/core.h>

#include "gen/swizzle.hpp"

namespace cruller::sim {
namespace {

using gen::ChannelSelect;
using gen::SurfaceType;
using gen::Tiling;

constexpr Rule kSnoopedTiles{"snooped-tiles", "Broxton PRM volume 2c, RENDER_SURFACE_STATE: Tile Mode", true};

constexpr uint32_t kLevelAlignment1D = 64;
constexpr std::array kIdentity{ChannelSelect::Red, ChannelSelect::Green, ChannelSelect::Blue,
                               ChannelSelect::Alpha};

const gen::FormatInfo& format_of(const gen::SurfaceState& state) {
  kSurfaceState.require(state.format != gen::SurfaceFormat::Raw,
                        "only untyped messages can reach a raw surface");
  const gen::FormatInfo* format = gen::find_format(state.format);
  if (format == nullptr)
    throw Fault(kSurfaceState, fmt::format("format {} is not modelled", static_cast<unsigned>(state.format)));
  return *format;
}

uint32_t align_up(uint32_t value, uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace

Image::Image(const gen::Device& device, const gen::SurfaceState& state, const AddressSpace& memory)
    : generation_(device.generation),
      swizzles_tiles_(gen::may_swizzle_tiles(device)),
      state_(state),
      format_(format_of(state)),
      codec_(format_),
      memory_(memory),
      object_(memory.find(state.address)),
      dimensions_(state.type == SurfaceType::Image3D   ? 3
                  : state.type == SurfaceType::Image2D ? 2
                                                       : 1),
      is_one_row_(state.type == SurfaceType::Buffer ||
                  (dimensions_ == 1 && generation_ >= gen::Generation::Gen9)),
      texel_bytes_(format_.bytes()),
      selects_{state.red, state.green, state.blue, state.alpha} {
  check();
  lay_out_levels();
}

void Image::check() const {
  const uint32_t pitch = state_.pitch_minus_1 + 1;
  kSurfaceState.require(state_.type <= SurfaceType::Image3D || state_.type == SurfaceType::Buffer,
                        "its type is not modelled");
  kSurfaceState.require(state_.log2_samples == 0 && state_.auxiliary_mode == 0 && state_.tiling != Tiling::W,
                        "multisampled, compressed and stencil surfaces are not modelled");
  for (const ChannelSelect select : selects_) {
    kSurfaceState.require(select <= ChannelSelect::One || select >= ChannelSelect::Red,
                          "a channel select is reserved");
  }
  if (state_.tiling == Tiling::Linear) {
    kSurfaceState.require(state_.x_offset_div_4 == 0 && state_.y_offset_div_4 == 0 && !state_.y_offset_plus_2,
                          "a linear surface has an X or Y offset");
  } else {
    kSurfaceState.require(!is_one_row_, "a buffer or 1D surface is tiled");
    kSurfaceState.require(state_.address % gen::kPageBytes == 0, "a tiled surface does not start on a page");
    kSurfaceState.require(pitch % gen::tile_shape(state_.tiling).row_bytes == 0,
                          "the pitch is not a whole number of tiles");
    kSurfaceState.require(
        generation_ < gen::Generation::Gen9 || dimensions_ != 3 ||
            gen::slice_pitch(generation_, state_) % gen::tile_shape(state_.tiling).rows == 0,
        "the slices of a tiled volume are not whole rows of tiles apart");
    kSnoopedTiles.require(!object_.snooped, "a tiled surface lies in snooped memory");
  }
  if (state_.type == SurfaceType::Buffer) {
    kSurfaceState.require(state_.address % texel_bytes_ == 0, "a buffer is not aligned to its elements");
    kSurfaceState.require(state_.buffer_elements() <= 1 << 27, "a typed buffer has more than 2^27 elements");
    return;
  }
  if (dimensions_ > 1) {
    const bool valid = generation_ < gen::Generation::Gen8
                           ? state_.vertical_alignment <= gen::SurfaceAlignment::Texels4
                           : std::min(state_.horizontal_alignment, state_.vertical_alignment) >=
                                 gen::SurfaceAlignment::Texels4;
    kSurfaceState.require(valid, "an alignment is reserved");
  }
  const uint32_t slice_extent = is_one_row_        ? state_.width_minus_1
                                : dimensions_ == 1 ? 0
                                                   : state_.height_minus_1;
  kSurfaceState.require(state_.depth_minus_1 == 0 || gen::slice_pitch(generation_, state_) > slice_extent,
                        "its slices overlap");
}

// Level 1 lies below level 0, and the rest in a column to its right. From Gen9 on, the levels of 1D lie in a
// row. Before it, each level of a volume lies below the last, with twice as many slices side by side.
void Image::lay_out_levels() {
  if (state_.type == SurfaceType::Buffer) {
    levels_.push_back({.size = {static_cast<uint32_t>(state_.buffer_elements()), 1, 1}});
    return;
  }
  Level level{.size = {state_.width_minus_1 + 1, state_.height_minus_1 + 1, state_.depth_minus_1 + 1},
              .x = state_.x_offset_div_4 * 4,
              .y = state_.y_offset_div_4 * 4 + state_.y_offset_plus_2 * 2,
              .row_pitch = gen::slice_pitch(generation_, state_)};
  const bool is_stacked = dimensions_ == 3 && generation_ < gen::Generation::Gen9;
  if (dimensions_ == 1)
    level.size[1] = 1;  // The manual wants a height of 1, but Intel's driver leaves others.
  for (uint32_t index = 0; index <= state_.min_level + state_.mip_count; ++index) {
    const uint32_t width = align_up(level.size[0], gen::texels_of(state_.horizontal_alignment));
    const uint32_t height = align_up(level.size[1], gen::texels_of(state_.vertical_alignment));
    if (is_stacked) level = {level.size, level.x, level.y, index, width, height};
    if (index >= state_.min_level) levels_.push_back(level);
    if (is_one_row_) {
      level.x += align_up(level.size[0], kLevelAlignment1D);
    } else if (is_stacked) {
      level.y += height * (align_up(level.size[2], 1U << index) >> index);
    } else if (index == 1) {
      level.x += width;
    } else {
      level.y += height;
    }
    for (unsigned axis = 0; axis < dimensions_; ++axis) level.size[axis] = std::max(level.size[axis] / 2, 1U);
  }
}

std::span<const uint8_t> Image::contents() const {
  if (object_.size == 0) return {};
  const Position& size = levels_[0].size;
  const uint64_t slices_before = uint64_t{state_.first_slice + size[2] - 1} * levels_[0].row_pitch;
  const uint64_t end = is_one_row_
                           ? (slices_before + size[0]) * texel_bytes_
                           : gen::surface_offset(state_.tiling, state_.pitch_minus_1 + 1,
                                                 size[0] * texel_bytes_ - 1, slices_before + size[1] - 1) +
                                 1;
  const uint64_t start = state_.address - object_.address;
  return {object_.host + start, std::min(end, object_.size - start)};
}

Position Image::position(uint32_t u, uint32_t v, uint32_t r) const {
  if (dimensions_ == 1) return {u, 0, state_.is_array ? v : 0};
  return {u, v, dimensions_ == 3 || state_.is_array ? r : 0};
}

uint8_t* Image::texel(const Level& level, const Position& at, bool write) const {
  if (state_.type == SurfaceType::Buffer) return bytes(0, at[0], texel_bytes_, write);
  const uint32_t slice = state_.first_slice + at[2];
  const uint32_t slice_start = (slice >> level.log2_columns) * level.row_pitch;
  if (is_one_row_) return bytes((slice_start + level.x + at[0]) * texel_bytes_, 0, texel_bytes_, write);
  const uint32_t x = level.x + (slice & ((1U << level.log2_columns) - 1)) * level.column_pitch + at[0];
  return bytes(x * texel_bytes_, slice_start + level.y + at[1], texel_bytes_, write);
}

uint8_t* Image::bytes(uint32_t x, uint64_t y, uint32_t count, bool write) const {
  uint64_t address = state_.address + gen::surface_offset(state_.tiling, state_.pitch_minus_1 + 1, x, y);
  if (swizzles_tiles_) address = gen::swizzle(state_.tiling, address);
  const uint64_t offset = address - object_.address;
  if (offset + count <= object_.size && (object_.writable || !write)) return object_.host + offset;
  return write ? memory_.writable(address, count, "a texel")
               : const_cast<uint8_t*>(memory_.readable(address, count, "a texel"));
}

Color Image::select_channels(const Color& stored) const {
  if (selects_ == kIdentity) return stored;
  const std::array<uint32_t, 8> choices = {0, codec_.one(), 0, 0, stored[0], stored[1], stored[2], stored[3]};
  Color color;
  for (unsigned i = 0; i < 4; ++i) color[i] = choices[static_cast<unsigned>(selects_[i])];
  return color;
}

void Image::write(uint8_t* texel, const Color& color, unsigned mask) const {
  if (selects_ == kIdentity) return codec_.encode(color, mask, texel);
  Color stored{};
  unsigned stored_mask = 0;
  // Backwards, because the first channel that selects a place wins.
  for (unsigned i = 4; i-- > 0;) {
    if ((mask >> i & 1) == 0 || selects_[i] < ChannelSelect::Red) continue;
    const unsigned place = static_cast<unsigned>(selects_[i]) - static_cast<unsigned>(ChannelSelect::Red);
    stored[place] = color[i];
    stored_mask |= 1U << place;
  }
  codec_.encode(stored, stored_mask, texel);
}

}  // namespace cruller::sim
