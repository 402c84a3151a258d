// Sources: Mesa's isl_format_layout.csv and isl_format.c.
#include "gen/formats.hpp"

#include <algorithm>

namespace cruller::gen {
namespace {

using enum SurfaceFormat;
using enum ChannelType;
using enum Generation;
constexpr auto kNever = std::nullopt;

constexpr auto kFormats = std::to_array<FormatInfo>({
    {R8Unorm, Unorm, "R", {8}, Gen7, Gen11},
    {R8Snorm, Snorm, "R", {8}, Gen7, Gen11},
    {R8Uint, Uint, "R", {8}, Gen7, Gen75},
    {R8Sint, Sint, "R", {8}, Gen7, Gen9},
    {R8G8Unorm, Unorm, "RG", {8, 8}, Gen7, Gen11},
    {R8G8Snorm, Snorm, "RG", {8, 8}, Gen7, Gen11},
    {R8G8Uint, Uint, "RG", {8, 8}, Gen7, Gen75},
    {R8G8Sint, Sint, "RG", {8, 8}, Gen7, Gen9},
    {R8G8B8A8Unorm, Unorm, "RGBA", {8, 8, 8, 8}, Gen7, Gen11},
    {R8G8B8A8Snorm, Snorm, "RGBA", {8, 8, 8, 8}, Gen7, Gen11},
    {R8G8B8A8Uint, Uint, "RGBA", {8, 8, 8, 8}, Gen7, Gen75},
    {R8G8B8A8Sint, Sint, "RGBA", {8, 8, 8, 8}, Gen7, Gen9},
    {R16Unorm, Unorm, "R", {16}, Gen7, Gen11},
    {R16Snorm, Snorm, "R", {16}, Gen7, Gen11},
    {R16Uint, Uint, "R", {16}, Gen7, Gen75},
    {R16Sint, Sint, "R", {16}, Gen7, Gen9},
    {R16Float, Float, "R", {16}, Gen7, Gen9},
    {R16G16Unorm, Unorm, "RG", {16, 16}, Gen7, Gen11},
    {R16G16Snorm, Snorm, "RG", {16, 16}, Gen7, Gen11},
    {R16G16Uint, Uint, "RG", {16, 16}, Gen7, Gen75},
    {R16G16Sint, Sint, "RG", {16, 16}, Gen7, Gen9},
    {R16G16Float, Float, "RG", {16, 16}, Gen7, Gen9},
    {R16G16B16A16Unorm, Unorm, "RGBA", {16, 16, 16, 16}, Gen7, Gen11},
    {R16G16B16A16Snorm, Snorm, "RGBA", {16, 16, 16, 16}, Gen7, Gen11},
    {R16G16B16A16Uint, Uint, "RGBA", {16, 16, 16, 16}, Gen7, Gen75},
    {R16G16B16A16Sint, Sint, "RGBA", {16, 16, 16, 16}, Gen7, Gen9},
    {R16G16B16A16Float, Float, "RGBA", {16, 16, 16, 16}, Gen7, Gen9},
    {R32Uint, Uint, "R", {32}, Gen7, Gen7},
    {R32Sint, Sint, "R", {32}, Gen7, Gen7},
    {R32Float, Float, "R", {32}, Gen7, Gen7},
    {R32G32Uint, Uint, "RG", {32, 32}, Gen7, Gen9},
    {R32G32Sint, Sint, "RG", {32, 32}, Gen7, Gen9},
    {R32G32Float, Float, "RG", {32, 32}, Gen7, Gen9},
    {R32G32B32A32Uint, Uint, "RGBA", {32, 32, 32, 32}, Gen7, Gen9},
    {R32G32B32A32Sint, Sint, "RGBA", {32, 32, 32, 32}, Gen7, Gen9},
    {R32G32B32A32Float, Float, "RGBA", {32, 32, 32, 32}, Gen7, Gen9},
    {R8G8B8A8Srgb, Srgb, "RGBA", {8, 8, 8, 8}, kNever, kNever},
    {B8G8R8A8Unorm, Unorm, "BGRA", {8, 8, 8, 8}, Gen7, kNever},
    {B8G8R8A8Srgb, Srgb, "BGRA", {8, 8, 8, 8}, kNever, kNever},
    {R8G8B8X8Unorm, Unorm, "RGBX", {8, 8, 8, 8}, kNever, kNever},
    {B8G8R8X8Unorm, Unorm, "BGRX", {8, 8, 8, 8}, kNever, kNever},
    {R10G10B10A2Unorm, Unorm, "RGBA", {10, 10, 10, 2}, Gen7, kNever},
    {B10G10R10A2Unorm, Unorm, "BGRA", {10, 10, 10, 2}, Gen7, kNever},
    {B5G6R5Unorm, Unorm, "BGR", {5, 6, 5}, Gen7, kNever},
    {B5G5R5X1Unorm, Unorm, "BGRX", {5, 5, 5, 1}, Gen7, kNever},
    {A8Unorm, Unorm, "A", {8}, Gen7, Gen11},
    {A16Unorm, Unorm, "A", {16}, kNever, kNever},
    {A16Float, Float, "A", {16}, kNever, kNever},
    {A32Float, Float, "A", {32}, kNever, kNever},
    {L8Unorm, Unorm, "L", {8}, kNever, kNever},
    {L16Unorm, Unorm, "L", {16}, kNever, kNever},
    {L16Float, Float, "L", {16}, kNever, kNever},
    {L32Float, Float, "L", {32}, kNever, kNever},
    {I8Unorm, Unorm, "I", {8}, kNever, kNever},
    {I16Unorm, Unorm, "I", {16}, kNever, kNever},
    {I16Float, Float, "I", {16}, kNever, kNever},
    {I32Float, Float, "I", {32}, kNever, kNever},
});

}  // namespace

std::span<const FormatInfo> formats() { return kFormats; }

const FormatInfo* find_format(SurfaceFormat format) {
  const auto* found = std::ranges::find(kFormats, format, &FormatInfo::format);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace cruller::gen
