// Surface formats: how a texel lies in memory, and which units can reach it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "gen/device.hpp"

namespace cruller::gen {

// Channels are named from the lowest bits up.
enum class SurfaceFormat : uint16_t {
  R8Unorm = 320,
  R8Snorm = 321,
  R8Uint = 323,
  R8Sint = 322,
  R8G8Unorm = 262,
  R8G8Snorm = 263,
  R8G8Uint = 265,
  R8G8Sint = 264,
  R8G8B8A8Unorm = 199,
  R8G8B8A8Snorm = 201,
  R8G8B8A8Uint = 203,
  R8G8B8A8Sint = 202,
  R16Unorm = 266,
  R16Snorm = 267,
  R16Uint = 269,
  R16Sint = 268,
  R16Float = 270,
  R16G16Unorm = 204,
  R16G16Snorm = 205,
  R16G16Uint = 207,
  R16G16Sint = 206,
  R16G16Float = 208,
  R16G16B16A16Unorm = 128,
  R16G16B16A16Snorm = 129,
  R16G16B16A16Uint = 131,
  R16G16B16A16Sint = 130,
  R16G16B16A16Float = 132,
  R32Uint = 215,
  R32Sint = 214,
  R32Float = 216,
  R32G32Uint = 135,
  R32G32Sint = 134,
  R32G32Float = 133,
  R32G32B32A32Uint = 2,
  R32G32B32A32Sint = 1,
  R32G32B32A32Float = 0,
  R8G8B8A8Srgb = 200,
  B8G8R8A8Unorm = 192,
  B8G8R8A8Srgb = 193,
  R8G8B8X8Unorm = 235,
  B8G8R8X8Unorm = 233,
  R10G10B10A2Unorm = 194,
  B10G10R10A2Unorm = 209,
  B5G6R5Unorm = 256,
  B5G5R5X1Unorm = 282,
  A8Unorm = 324,
  A16Unorm = 275,
  A16Float = 279,
  A32Float = 229,
  L8Unorm = 326,
  L16Unorm = 274,
  L16Float = 278,
  L32Float = 228,
  I8Unorm = 325,
  I16Unorm = 273,
  I16Float = 277,
  I32Float = 227,
  Raw = 511,  // Bytes, for untyped messages.
};

enum class ChannelType : uint8_t { Unorm, Snorm, Uint, Sint, Float, Srgb };

struct FormatInfo {
  SurfaceFormat format;
  ChannelType type;
  std::string_view channels;  // Of R, G, B, A, X (unused), L (luminance) and I (intensity).
  std::array<uint8_t, 4> bits;
  // The first generations whose data port converts it. The sampler reads every format.
  std::optional<Generation> typed_write;
  std::optional<Generation> typed_read;

  [[nodiscard]] constexpr uint32_t bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
  [[nodiscard]] constexpr bool is_integer() const {
    return type == ChannelType::Uint || type == ChannelType::Sint;
  }
  [[nodiscard]] constexpr bool can_write(Generation generation) const {
    return typed_write && generation >= *typed_write;
  }
  [[nodiscard]] constexpr bool can_read(Generation generation) const {
    return typed_read && generation >= *typed_read;
  }
};

std::span<const FormatInfo> formats();
// Null for Raw and for a value that is not listed.
const FormatInfo* find_format(SurfaceFormat format);

}  // namespace cruller::gen
