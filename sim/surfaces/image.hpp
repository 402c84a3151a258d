// A surface with a format, and where its texels lie.
#pragma once

#include <span>
#include <vector>

#include "gen/states.hpp"
#include "sim/address_space.hpp"
#include "sim/fault.hpp"
#include "sim/surfaces/texel.hpp"

namespace cruller::sim {

inline constexpr Rule kSurfaceState{"surface-state", "Broxton PRM volume 2c, RENDER_SURFACE_STATE"};

// x, y, and the slice of a volume or the element of an array.
using Position = std::array<uint32_t, 3>;

class Image {
 public:
  struct Level {
    Position size;
    uint32_t x = 0;  // Of its corner inside a slice.
    uint32_t y = 0;
    // Slices lie in rows of 2^log2_columns, this far apart.
    uint32_t log2_columns = 0;
    uint32_t column_pitch = 0;
    uint32_t row_pitch = 0;

    [[nodiscard]] bool contains(const Position& at) const {
      return at[0] < size[0] && at[1] < size[1] && at[2] < size[2];
    }
  };

  // Faults on a state that the manual forbids or that is not modelled.
  Image(const gen::Device& device, const gen::SurfaceState& state, const AddressSpace& memory);

  [[nodiscard]] const gen::SurfaceState& state() const { return state_; }
  [[nodiscard]] const gen::FormatInfo& format() const { return format_; }
  [[nodiscard]] const TexelCodec& codec() const { return codec_; }
  // Of its coordinates, how many are spatial. In an array the next one picks the element.
  [[nodiscard]] unsigned dimensions() const { return dimensions_; }
  [[nodiscard]] std::span<const Level> levels() const { return levels_; }
  // From the first byte to the last of the top level, as far as the object goes.
  [[nodiscard]] std::span<const uint8_t> contents() const;

  // The texel that a message's integer coordinates name.
  [[nodiscard]] Position position(uint32_t u, uint32_t v, uint32_t r) const;
  // `at` lies inside the level.
  [[nodiscard]] uint8_t* texel(const Level& level, const Position& at, bool write) const;
  // Byte `x` of row `y`, counted from the surface's origin.
  [[nodiscard]] uint8_t* bytes(uint32_t x, uint64_t y, uint32_t count, bool write) const;

  // Apply the shader channel selects.
  [[nodiscard]] Color select_channels(const Color& stored) const;
  void write(uint8_t* texel, const Color& color, unsigned mask) const;

 private:
  void check() const;
  void lay_out_levels();

  gen::Generation generation_;
  bool swizzles_tiles_;  // As on a machine with two channels of memory.
  gen::SurfaceState state_;
  const gen::FormatInfo& format_;
  TexelCodec codec_;
  const AddressSpace& memory_;
  eu::MemoryRange object_;
  unsigned dimensions_;
  bool is_one_row_;  // Every level and element lies in it.
  uint32_t texel_bytes_;
  std::array<gen::ChannelSelect, 4> selects_;
  std::vector<Level> levels_;
};

}  // namespace cruller::sim
