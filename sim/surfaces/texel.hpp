// Conversion between a texel in memory and the four dwords that a thread sees.
#pragma once

#include <array>
#include <cstdint>

#include "gen/formats.hpp"

namespace cruller::sim {

// Red, green, blue and alpha: integers for an integer format, else the bits of floats.
using Color = std::array<uint32_t, 4>;

class TexelCodec {
 public:
  explicit TexelCodec(const gen::FormatInfo& format);

  [[nodiscard]] Color decode(const uint8_t* texel) const;
  // Rounds to nearest and saturates. Leaves alone the channels whose bit in `mask` is clear.
  void encode(const Color& color, unsigned mask, uint8_t* texel) const;
  // `color` with the channels that the format lacks at their defaults: 0, but 1 for alpha.
  [[nodiscard]] Color with_defaults(const Color& color) const;
  [[nodiscard]] uint32_t one() const { return defaults_[3]; }

 private:
  struct Channel {
    uint8_t shift = 0;
    uint8_t bits = 0;  // 0: the format lacks it.
    gen::ChannelType type{};
  };

  std::array<Channel, 4> channels_;
  Color defaults_;
  uint32_t bytes_;
};

}  // namespace cruller::sim
