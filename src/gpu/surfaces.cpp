#include "src/gpu/surfaces.hpp"

#include "src/gpu/image.hpp"

namespace cruller::gpu {
namespace {

constexpr uint32_t kNoMipTail = 15;

gen::ChannelSelect select(char channel) {
  switch (channel) {
    case 'R': return gen::ChannelSelect::Red;
    case 'G': return gen::ChannelSelect::Green;
    case 'B': return gen::ChannelSelect::Blue;
    case 'A': return gen::ChannelSelect::Alpha;
    case '1': return gen::ChannelSelect::One;
    default: return gen::ChannelSelect::Zero;
  }
}

// The sampler fills in missing channels as OpenCL does. Only one that it repeats needs a format of its own.
gen::SurfaceFormat replicating_twin(const Format& format) {
  using enum gen::SurfaceFormat;
  if (!format.swizzle.starts_with("RR")) return format.surface;
  const bool is_intensity = format.swizzle == "RRRR";
  switch (format.surface) {
    case R8Unorm: return is_intensity ? I8Unorm : L8Unorm;
    case R16Unorm: return is_intensity ? I16Unorm : L16Unorm;
    case R16Float: return is_intensity ? I16Float : L16Float;
    default: return is_intensity ? I32Float : L32Float;
  }
}

void set_geometry(gen::SurfaceState& state, const Image& image, gen::Generation generation) {
  const auto [width, rows, slices] = image.size;
  const Layout& layout = image.layout;
  if (image.shape == ImageShape::Image1DBuffer) {
    state.type = gen::SurfaceType::Buffer;
    state.set_buffer_elements(width);
    state.pitch_minus_1 = image.format->bytes() - 1;
    return;
  }
  state.width_minus_1 = width - 1;
  state.mip_tail_start = kNoMipTail;
  state.is_array = image.shape == ImageShape::Image1DArray || image.shape == ImageShape::Image2DArray;
  state.packed_slices = state.is_array;
  if (image.shape == ImageShape::Image1D || image.shape == ImageShape::Image1DArray) {
    state.type = gen::SurfaceType::Image1D;
    state.depth_minus_1 = rows - 1;
    if (generation >= gen::Generation::Gen9) {
      state.slice_pitch_div_4 = layout.row_pitch / image.format->bytes() / 4;
    } else {
      state.pitch_minus_1 = layout.row_pitch / kVerticalAlignment - 1;
      state.slice_pitch_div_4 = kVerticalAlignment / 4;
    }
  } else {
    state.type = image.shape == ImageShape::Image3D ? gen::SurfaceType::Image3D : gen::SurfaceType::Image2D;
    state.tiling = layout.tiling;
    state.height_minus_1 = rows - 1;
    state.depth_minus_1 = slices - 1;
    state.pitch_minus_1 = layout.row_pitch - 1;
    state.slice_pitch_div_4 = layout.slice_pitch / layout.row_pitch / 4;
  }
  state.view_extent_minus_1 = state.depth_minus_1;
}

}  // namespace

gen::SurfaceState describe_surface(const View& view, SurfaceUse use, const gen::Device& hardware) {
  const gen::Generation generation = hardware.generation;
  // The display may read another driver's buffer, and does not see the last-level cache.
  gen::SurfaceState state{
      .mocs = view.buffer->imported ? gen::page_table_mocs(generation) : gen::cached_mocs(generation),
      .address = view.address()};
  if (use == SurfaceUse::Raw) {
    state.type = gen::SurfaceType::Buffer;
    state.set_buffer_elements(drm::align_up(view.size, 4));
    return state;
  }
  const Format& format = *view.image.format;
  set_geometry(state, view.image, generation);
  state.format = format.surface;
  if (use == SurfaceUse::ReadAndWritten) state.format = format.integer_twin.value_or(format.surface);
  if (use == SurfaceUse::Sampled && !hardware.has_channel_select) {
    state.format = replicating_twin(format);
  } else if (use == SurfaceUse::Sampled) {
    state.red = select(format.swizzle[0]);
    state.green = select(format.swizzle[1]);
    state.blue = select(format.swizzle[2]);
    state.alpha = select(format.swizzle[3]);
  }
  return state;
}

gen::SurfaceState address_space_surface(const gen::Device& hardware) {
  gen::SurfaceState state{.type = gen::SurfaceType::Buffer, .mocs = gen::cached_mocs(hardware.generation)};
  state.set_buffer_elements(uint64_t{1} << hardware.address_bits);
  return state;
}

gen::SurfaceState null_surface(const gen::Device& hardware) {
  gen::SurfaceState state{.type = gen::SurfaceType::Null, .mocs = gen::cached_mocs(hardware.generation)};
  // Other values hang Ivy Bridge (Mesa's isl_surface_state.c).
  if (hardware.generation < gen::Generation::Gen8) {
    state.format = gen::SurfaceFormat::R32Uint;
    state.tiling = gen::Tiling::Y;
  }
  return state;
}

gen::SamplerState describe_sampler(uint32_t bits, uint32_t border_color_offset) {
  using enum gen::AddressMode;
  constexpr std::array<gen::AddressMode, 8> kModes = {ClampToBorder, Clamp, ClampToBorder, Wrap,
                                                      Mirror,        Clamp, Clamp,         Clamp};
  const bool normalized = (bits & kSamplerNormalized) != 0;
  const bool linear = (bits & kSamplerLinear) != 0;
  gen::AddressMode mode = kModes[bits >> kSamplerAddressShift & 7];
  // OpenCL leaves this undefined, and the hardware forbids it.
  if (!normalized && mode != ClampToBorder) mode = Clamp;
  const gen::Filter filter = linear ? gen::Filter::Linear : gen::Filter::Nearest;
  return {
      .min_filter = filter,
      .mag_filter = filter,
      .border_color = border_color_offset,
      .address_z = mode,
      .address_y = mode,
      .address_x = mode,
      .unnormalized = !normalized,
      .address_rounding = linear ? gen::SamplerState::kRoundAllAddresses : 0,
  };
}

}  // namespace cruller::gpu
