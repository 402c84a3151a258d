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

  [[nodiscard]] Color decode(const uint8_t* texel) const { return (this->*decode_)(texel); }
  // Rounds to nearest and saturates. Leaves alone the channels whose bit in `mask` is clear.
  void encode(const Color& color, unsigned mask, uint8_t* texel) const {
    (this->*encode_)(color, mask, texel);
  }
  // `color` with the channels that the format lacks at their defaults: 0, but 1 for alpha.
  [[nodiscard]] Color with_defaults(const Color& color) const;
  [[nodiscard]] uint32_t one() const { return defaults_[3]; }

 private:
  struct Channel {
    uint8_t shift = 0;
    uint8_t bits = 0;  // 0: the format lacks it.
    gen::ChannelType type{};
  };

  [[nodiscard]] Color decode_any(const uint8_t* texel) const;
  void encode_any(const Color& color, unsigned mask, uint8_t* texel) const;
  // The same, but quicker, for a format that is an array of red, green, blue and alpha, or of the first few.
  template <class Stored, gen::ChannelType kType>
  [[nodiscard]] Color decode_array(const uint8_t* texel) const;
  template <class Stored, gen::ChannelType kType>
  void encode_array(const Color& color, unsigned mask, uint8_t* texel) const;
  template <class Stored, gen::ChannelType... kTypes>
  void specialise(const gen::FormatInfo& format);

  decltype(&TexelCodec::decode_any) decode_ = &TexelCodec::decode_any;
  decltype(&TexelCodec::encode_any) encode_ = &TexelCodec::encode_any;
  std::array<Channel, 4> channels_;
  Color defaults_;
  uint32_t bytes_;
};

}  // namespace cruller::sim
