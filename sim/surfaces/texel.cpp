#include "sim/surfaces/texel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>

namespace cruller::sim {
namespace {

using gen::ChannelType;

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
uint32_t all_ones(unsigned bits) { return ~0U >> (32 - bits); }
int32_t sign_extend(uint32_t value, unsigned bits) {
  return static_cast<int32_t>(value << (32 - bits)) >> (32 - bits);
}

// Which of red, green, blue and alpha a stored channel feeds.
unsigned outputs_of(char channel) {
  switch (channel) {
    case 'R': return 0b0001;
    case 'G': return 0b0010;
    case 'B': return 0b0100;
    case 'A': return 0b1000;
    case 'L': return 0b0111;
    case 'I': return 0b1111;
    default: return 0;
  }
}

// Scaling by the difference of the exponents' biases also normalises a denormal.
uint32_t widen_half(uint32_t half) {
  const uint32_t magnitude = (half & 0x7fff) << 13;
  const bool finite = (half & 0x7c00) != 0x7c00;
  return (half & 0x8000) << 16 |
         (finite ? bits_of(std::bit_cast<float>(magnitude) * 0x1p112F) : magnitude | 0x7f800000);
}

[[gnu::always_inline]] inline uint32_t widen(uint32_t raw, unsigned bits, ChannelType type) {
  const auto largest = static_cast<float>(all_ones(bits));
  switch (type) {
    case ChannelType::Uint: return raw;
    case ChannelType::Sint: return sign_extend(raw, bits);
    case ChannelType::Unorm: return bits_of(static_cast<float>(raw) / largest);
    case ChannelType::Snorm:
      return bits_of(std::max(
          static_cast<float>(sign_extend(raw, bits)) / static_cast<float>(all_ones(bits - 1)), -1.0F));
    case ChannelType::Float: return bits == 32 ? raw : widen_half(raw);
    case ChannelType::Srgb: {
      const double encoded = raw / double{largest};
      return bits_of(static_cast<float>(encoded <= 0.04045 ? encoded / 12.92
                                                           : std::pow((encoded + 0.055) / 1.055, 2.4)));
    }
  }
  return 0;
}

[[gnu::always_inline]] inline uint32_t narrow(uint32_t value, unsigned bits, ChannelType type) {
  const auto real = std::bit_cast<float>(value);
  const auto scale = [&](double lowest, uint32_t largest) {
    return std::isnan(real)
               ? 0
               : static_cast<uint32_t>(std::lrint(std::clamp<double>(real, lowest, 1) * largest));
  };
  const auto largest_signed = static_cast<int32_t>(all_ones(bits) >> 1);
  switch (type) {
    case ChannelType::Uint: return std::min(value, all_ones(bits));
    case ChannelType::Sint:
      return std::clamp(static_cast<int32_t>(value), -largest_signed - 1, largest_signed);
    case ChannelType::Snorm: return scale(-1, largest_signed);
    case ChannelType::Float: return bits == 32 ? value : std::bit_cast<uint16_t>(static_cast<_Float16>(real));
    default: return scale(0, all_ones(bits));  // No data port writes sRGB.
  }
}

// No channel crosses a dword. Constant sizes let the copies inline.
void copy_texel(void* to, const void* from, uint32_t bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, 16); break;
  }
}

}  // namespace

template <class Stored, ChannelType kType>
Color TexelCodec::decode_array(const uint8_t* texel) const {
  const auto channel = [&](unsigned i) {
    if (i * sizeof(Stored) >= bytes_) return defaults_[i];
    Stored raw;
    std::memcpy(&raw, texel + i * sizeof raw, sizeof raw);
    return widen(raw, 8 * sizeof raw, kType);
  };
  return {channel(0), channel(1), channel(2), channel(3)};
}

template <class Stored, ChannelType kType>
void TexelCodec::encode_array(const Color& color, unsigned mask, uint8_t* texel) const {
  const size_t count = bytes_ / sizeof(Stored);
  for (size_t i = 0; i < count; ++i) {
    const auto raw = static_cast<Stored>(narrow(color[i], 8 * sizeof(Stored), kType));
    if ((mask >> i & 1) != 0) std::memcpy(texel + i * sizeof raw, &raw, sizeof raw);
  }
}

template <class Stored, ChannelType... kTypes>
void TexelCodec::specialise(const gen::FormatInfo& format) {
  if (!std::string_view("RGBA").starts_with(format.channels) || format.bits[0] != 8 * sizeof(Stored)) return;
  const auto use_if = [&](bool matches, auto decoder, auto encoder) {
    if (matches) std::tie(decode_, encode_) = std::pair(decoder, encoder);
  };
  (use_if(format.type == kTypes, &TexelCodec::decode_array<Stored, kTypes>,
          &TexelCodec::encode_array<Stored, kTypes>),
   ...);
}

TexelCodec::TexelCodec(const gen::FormatInfo& format)
    : defaults_{0, 0, 0, format.is_integer() ? 1 : bits_of(1)}, bytes_(format.bytes()) {
  specialise<uint8_t, ChannelType::Unorm, ChannelType::Uint>(format);
  specialise<uint16_t, ChannelType::Unorm, ChannelType::Uint, ChannelType::Float>(format);
  specialise<uint32_t, ChannelType::Uint, ChannelType::Sint, ChannelType::Float>(format);
  uint8_t shift = 0;
  for (size_t stored = 0; stored < format.channels.size(); shift += format.bits[stored++]) {
    for (unsigned output = 0; output < 4; ++output) {
      if ((outputs_of(format.channels[stored]) >> output & 1) == 0) continue;
      const bool is_linear_alpha = format.type == ChannelType::Srgb && output == 3;
      channels_[output] = {shift, format.bits[stored], is_linear_alpha ? ChannelType::Unorm : format.type};
    }
  }
}

Color TexelCodec::decode_any(const uint8_t* texel) const {
  std::array<uint32_t, 4> dwords{};
  copy_texel(dwords.data(), texel, bytes_);
  Color color = defaults_;
  for (unsigned i = 0; i < 4; ++i) {
    const auto [shift, bits, type] = channels_[i];
    if (bits != 0) color[i] = widen(dwords[shift / 32] >> shift % 32 & all_ones(bits), bits, type);
  }
  return color;
}

void TexelCodec::encode_any(const Color& color, unsigned mask, uint8_t* texel) const {
  std::array<uint32_t, 4> dwords{};
  copy_texel(dwords.data(), texel, bytes_);
  for (unsigned i = 0; i < 4; ++i) {
    const auto [shift, bits, type] = channels_[i];
    if (bits == 0 || (mask >> i & 1) == 0) continue;
    uint32_t& dword = dwords[shift / 32];
    dword = (dword & ~(all_ones(bits) << shift % 32)) | (narrow(color[i], bits, type) & all_ones(bits))
                                                            << shift % 32;
  }
  copy_texel(texel, dwords.data(), bytes_);
}

Color TexelCodec::with_defaults(const Color& color) const {
  Color result = defaults_;
  for (unsigned i = 0; i < 4; ++i) {
    if (channels_[i].bits != 0) result[i] = color[i];
  }
  return result;
}

}  // namespace cruller::sim
