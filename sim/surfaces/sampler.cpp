// Coordinates become fixed-point numbers with eight fraction bits, which are also the filter's weights.
// Source: Broxton PRM volume 2c, SAMPLER_STATE.
#include "sim/surfaces/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace cruller::sim {
namespace {

using gen::AddressMode;
using gen::Filter;

constexpr Rule kSamplerState{"sampler-state", "Broxton PRM volume 2c, SAMPLER_STATE"};
// Beignet wraps for CLK_ADDRESS_NONE (intel_gpgpu.c, translate_wrap_mode).
constexpr Rule kUnnormalizedWrap{"unnormalized-wrap", kSamplerState.source, /*advisory=*/true};

constexpr int kFractionBits = 8;
constexpr int kOne = 1 << kFractionBits;
constexpr uint32_t kBorder = ~0U;

std::array<AddressMode, 3> address_modes(const gen::SamplerState& state) {
  return {state.address_x, state.address_y, state.address_z};
}

uint32_t wrap(int64_t index, int64_t size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  switch (mode) {
    case AddressMode::Wrap: return modulo(size);
    case AddressMode::Mirror: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case AddressMode::MirrorOnce: return std::min(index < 0 ? -1 - index : index, size - 1);
    case AddressMode::Clamp: return index < 0 ? 0 : size - 1;
    default: return kBorder;
  }
}

int64_t to_fixed(float coordinate, uint32_t scale, bool round) {
  // Beignet's ocl_image.cl works around this: a coordinate just below zero reads as zero.
  if (std::isnan(coordinate) || std::abs(coordinate) < 0x1p-20F) return 0;
  const double fixed = std::clamp(double{coordinate} * scale * kOne, -0x1p60, 0x1p60);
  const double shifted = round ? fixed + 0.5 : fixed;
  const auto truncated = static_cast<int64_t>(shifted);
  return truncated - (static_cast<double>(truncated) > shifted);  // The floor, with no call.
}

Color blend(const Color& first, const Color& second, int weight) {
  Color color;
  for (unsigned i = 0; i < 4; ++i) {
    const double sum = double{std::bit_cast<float>(first[i])} * (kOne - weight) +
                       double{std::bit_cast<float>(second[i])} * weight;
    color[i] = std::bit_cast<uint32_t>(static_cast<float>(sum / kOne));
  }
  return color;
}

// The texels around one point of one level.
struct Footprint {
  const Sampler& sampler;
  const Image& image;
  const Image::Level& level;
  Position low{};
  Position high{};
  std::array<int, 3> weight{};  // Of `high`.

  // Filters along the first `kAxes` axes.
  template <unsigned kAxes>
  [[nodiscard]] Color filter(Position at) const {
    if constexpr (kAxes == 0) {
      return level.contains(at) ? image.codec().decode(image.texel(level, at, false))
                                : image.codec().with_defaults(sampler.border);
    } else {
      const Color first = filter<kAxes - 1>(at);
      if (weight[kAxes - 1] == 0) return first;
      at[kAxes - 1] = high[kAxes - 1];
      return blend(first, filter<kAxes - 1>(at), weight[kAxes - 1]);
    }
  }
};

Color sample_level(const Sampler& sampler, const Image& image, const Image::Level& level,
                   const std::array<float, 3>& coordinates, const TexelOffset& offset, bool magnify) {
  const gen::SamplerState& state = sampler.state;
  const bool linear =
      (magnify ? state.mag_filter : state.min_filter) == Filter::Linear && !image.format().is_integer();
  const auto modes = address_modes(state);
  Footprint footprint{sampler, image, level};
  for (unsigned axis = 0; axis < image.dimensions(); ++axis) {
    const uint32_t size = level.size[axis];
    const bool round = (state.address_rounding >> (4 - 2 * axis + magnify) & 1) != 0;
    const int64_t fixed =
        to_fixed(coordinates[axis], state.unnormalized ? 1 : size, round) - (linear ? kOne / 2 : 0);
    const int64_t index = (fixed >> kFractionBits) + offset[axis];
    footprint.low[axis] = wrap(index, size, modes[axis]);
    if (!linear) continue;
    footprint.high[axis] = wrap(index + 1, size, modes[axis]);
    footprint.weight[axis] = static_cast<int>(fixed & (kOne - 1));
  }
  if (image.state().is_array && image.dimensions() < 3) {
    const float element = std::rint(coordinates[image.dimensions()]);
    footprint.low[2] =
        element > 0 ? static_cast<uint32_t>(std::min(element, static_cast<float>(level.size[2] - 1))) : 0;
  }
  return linear ? footprint.filter<3>(footprint.low) : footprint.filter<0>(footprint.low);
}

}  // namespace

void check_sampler(const Sampler& sampler, const Image& image) {
  const gen::SamplerState& state = sampler.state;
  if (image.state().type == gen::SurfaceType::Buffer)
    throw Fault(kSamplerState, "a buffer can be loaded, not sampled");
  if (state.min_filter > Filter::Linear || state.mag_filter > Filter::Linear) {
    throw Fault(kSamplerState, "only the nearest and linear filters are modelled");
  }
  const auto modes = address_modes(state);
  for (const AddressMode mode : std::span(modes).first(image.dimensions())) {
    if (mode == AddressMode::Cube || mode >= AddressMode::HalfBorder)
      throw Fault(kSamplerState, "an address mode is not modelled");
    kUnnormalizedWrap.require(
        !state.unnormalized || mode == AddressMode::Clamp || mode == AddressMode::ClampToBorder,
        "unnormalized coordinates can only be clamped");
  }
}

Color sample(const Sampler& sampler, const Image& image, const std::array<float, 3>& coordinates, float lod,
             const TexelOffset& offset) {
  const gen::SamplerState& state = sampler.state;
  const auto levels = image.levels();
  const int bias = static_cast<int32_t>(state.lod_bias << 19) >> 19;
  const int64_t wanted =
      std::max<int64_t>(std::min<int64_t>(to_fixed(lod, 1, false) + bias, state.max_lod), state.min_lod);
  const auto at_level = [&](int64_t index) {
    return sample_level(sampler, image, levels[std::min<size_t>(index, levels.size() - 1)], coordinates,
                        offset, wanted <= 0);
  };
  if (state.mip_filter == gen::MipFilter::None) return image.select_channels(at_level(0));
  const int fraction = static_cast<int>(wanted & (kOne - 1));
  if (state.mip_filter == gen::MipFilter::Nearest || fraction == 0 || image.format().is_integer()) {
    return image.select_channels(at_level((wanted + kOne / 2) >> kFractionBits));
  }
  return image.select_channels(
      blend(at_level(wanted >> kFractionBits), at_level((wanted >> kFractionBits) + 1), fraction));
}

Color load(const Image& image, const Position& at, uint32_t level) {
  const auto levels = image.levels();
  const bool inside = level < levels.size() && levels[level].contains(at);
  return image.select_channels(inside ? image.codec().decode(image.texel(levels[level], at, false))
                                      : image.codec().with_defaults({}));
}

}  // namespace cruller::sim
