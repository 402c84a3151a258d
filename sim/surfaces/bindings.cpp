#include "sim/surfaces/bindings.hpp"

#include <fmt/core.h>

#include "sim/cache_control.hpp"

namespace cruller::sim {
namespace {

using gen::SurfaceType;

constexpr Rule kBufferSize{"buffer-size", "Mesa, isl.c: max_buffer_size", true};
constexpr Rule kBorderColor{
    "border-color",
    "Mesa, crocus_state.c: crocus_upload_border_color; Beignet, intel_gpgpu.c: the dynamic state bound"};
constexpr Rule kTypedFormat{"typed-format", "Mesa, isl_format.c: the typed write column"};
constexpr Rule kTypedReadFormat{"typed-read-format", "Mesa, isl_format.c: the typed read column"};

// Runs `action`, and names the surface in any report.
auto on_surface(unsigned index, auto&& action) {
  try {
    return action();
  } catch (Fault& fault) {
    fault.add("binding table entry", std::to_string(index));
    throw;
  }
}

void for_each_lane(uint32_t mask, auto&& action) {
  for (; mask != 0; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    try {
      action(lane);
    } catch (Fault& fault) {
      fault.add("lane of the message", std::to_string(lane));
      throw;
    }
  }
}

void gather(uint32_t mask, eu::Texels& result, auto&& color_of) {
  for_each_lane(mask, [&](unsigned lane) {
    const Color color = color_of(lane);
    for (unsigned channel = 0; channel < 4; ++channel) result[channel][lane] = color[channel];
  });
}

// Null outside the surface.
uint8_t* writable_texel(const Image& image, const eu::TexelAddresses& where, unsigned lane) {
  const Position at = image.position(where.u[lane], where.v[lane], where.r[lane]);
  const uint32_t level = where.lod[lane];
  if (level >= image.levels().size() || !image.levels()[level].contains(at)) return nullptr;
  return image.texel(image.levels()[level], at, true);
}

Color size_of(const Image& image, uint32_t level) {
  const auto count = static_cast<uint32_t>(image.levels().size());
  if (level >= count) return {0, 0, 0, count};
  const auto [width, height, depth] = image.levels()[level].size;
  const uint32_t slices = image.dimensions() == 3 || image.state().is_array ? depth : 0;
  return image.dimensions() == 1 ? Color{width, slices, 0, count} : Color{width, height, slices, count};
}

// Media block messages take the width field to count dwords, whatever the format.
struct MediaSurface {
  explicit MediaSurface(const Image& surface)
      : image(surface),
        width(4 * (surface.state().width_minus_1 + 1)),
        height(surface.state().height_minus_1 + 1) {}

  [[nodiscard]] uint8_t& byte(int64_t x, int64_t y, bool write) const {
    return *image.bytes(x + image.state().x_offset_div_4 * 16, y + image.state().y_offset_div_4 * 4, 1,
                        write);
  }

  const Image& image;
  int64_t width;
  int64_t height;
};

}  // namespace

gen::SurfaceState Bindings::surface_state(unsigned index) const {
  const Heap& heap = tables_.surface_heap;
  const auto entry = machine_.read_state<gen::BindingTableEntry>(
      tables_.binding_table_pool.value_or(heap).address(tables_.binding_table + 4 * index, 4));
  const auto state = machine_.read_state<gen::SurfaceState>(
      heap.address(entry.surface_state, 4 * gen::dwords_of<gen::SurfaceState>(generation_)));
  if (state.type != SurfaceType::Null) check_cached(machine_.device, state.mocs, "a surface");
  return state;
}

eu::BufferSurface Bindings::buffer_surface(unsigned index) const {
  return on_surface(index, [&]() -> eu::BufferSurface {
    const gen::SurfaceState state = surface_state(index);
    if (state.type == SurfaceType::Null) return {};
    kSurfaceState.require(state.type == SurfaceType::Buffer,
                          "an untyped message names a surface that is not a buffer");
    kSurfaceState.require(state.tiling == gen::Tiling::Linear, "a buffer is tiled");
    if (state.format == gen::SurfaceFormat::Raw) {
      kSurfaceState.require(state.pitch_minus_1 == 0, "the pitch of a raw buffer is not 1");
      kSurfaceState.require(state.buffer_elements() % 4 == 0,
                            "the size of a raw buffer is not a multiple of 4");
      kSurfaceState.require(state.address % 4 == 0, "a raw buffer is not aligned to 4 bytes");
    }
    kBufferSize.require(state.buffer_elements() <= machine_.device.max_buffer_surface_bytes,
                        "a buffer is larger than this generation allows");
    return {.address = state.address,
            .size = state.buffer_elements() * (state.pitch_minus_1 + 1),
            .cached = stays_in_l3(machine_.device, state.mocs)};
  });
}

void Bindings::check_use(const Image& image, Use use) const {
  const gen::SurfaceState& state = image.state();
  if (use == Use::Media)
    return kSurfaceState.require(state.type == SurfaceType::Image2D,
                                 "a media block message needs a 2D surface");
  const uint32_t bytes = image.format().bytes();
  kSurfaceState.require(
      image.dimensions() == 1 || (state.width_minus_1 + 1) * bytes <= state.pitch_minus_1 + 1,
      "a row is longer than the pitch");
  if (use == Use::Sample) return caches_.sample(image);
  if (use == Use::TypedWrite) caches_.write(image);

  kSurfaceState.require(
      state.address % bytes == 0 && (image.dimensions() == 1 || (state.pitch_minus_1 + 1) % bytes == 0),
      "the address or pitch of a typed surface is not a multiple of its texel");
  kSurfaceState.require(state.type == SurfaceType::Buffer || state.view_extent_minus_1 == state.depth_minus_1,
                        "the view extent of a typed surface differs from its depth");

  const auto format = static_cast<unsigned>(state.format);
  if (!image.format().can_write(generation_))
    violate(kTypedFormat, fmt::format("the data port cannot reach format {}", format));
  if (use == Use::TypedRead && !image.format().can_read(generation_)) {
    violate(kTypedReadFormat, fmt::format("the data port cannot read format {}", format));
  }
}

const std::optional<Image>& Bindings::image(unsigned index, Use use) const {
  return images_.get(static_cast<size_t>(use) * kBindingTableEntries + index, [&] {
    return on_surface(index, [&] {
      std::optional<Image> image;
      const gen::SurfaceState state = surface_state(index);
      if (state.type != SurfaceType::Null)
        check_use(image.emplace(machine_.device, state, machine_.memory), use);
      return image;
    });
  });
}

Color Bindings::read_color(uint64_t offset) const {
  Color color;
  const uint64_t address = tables_.dynamic_heap.address(offset, sizeof color);
  std::memcpy(color.data(), machine_.memory.readable(address, sizeof color, "the border colour"),
              sizeof color);
  return color;
}

// Channels of 8 and 16 bits are packed, but blue and alpha of 16 bits skip a dword, as does green in R32G32.
Color Bindings::read_haswell_integer_border(const gen::SamplerState& state, const Image& image) const {
  using gen::SamplerState;
  kBorderColor.require(state.border_color % SamplerState::kHaswellIntegerBorderAlignment == 0,
                       "on Haswell the border colour of an integer format is aligned to 512 bytes");
  Color stored = read_color(state.border_color + SamplerState::kHaswellIntegerBorderOffset);
  const gen::FormatInfo& format = image.format();
  if (format.bits[0] == 16 || format.channels == "RG") stored[1] = stored[2];
  return image.codec().decode(reinterpret_cast<const uint8_t*>(stored.data()));
}

Sampler Bindings::read_sampler(uint32_t table, unsigned index) const {
  constexpr uint32_t kBytes = sizeof(gen::Dwords<gen::SamplerState>);
  const Heap& heap = tables_.dynamic_heap;
  Sampler sampler{
      machine_.read_state<gen::SamplerState>(heap.address(uint64_t{table} + index * kBytes, kBytes))};
  const gen::SamplerState& state = sampler.state;
  if (sampler.has_border()) {
    kBorderColor.require(heap.bound != 0U,
                         "the sampler refuses the border colour while dynamic state has no bound");
    sampler.border = read_color(state.border_color);
  }
  return sampler;
}

void Bindings::sample(const eu::SampleRequest& request, eu::Texels& result) const {
  const std::optional<Image>& surface = image(request.surface, Use::Sample);
  if (!surface) return gather(request.mask, result, [](unsigned) { return Color{}; });
  if (request.kind == eu::SampleRequest::Kind::Size) {
    return gather(request.mask, result, [&](unsigned lane) { return size_of(*surface, request.lod[lane]); });
  }
  if (request.kind == eu::SampleRequest::Kind::Load) {
    return gather(request.mask, result, [&](unsigned lane) {
      Position at = surface->position(request.u[lane], request.v[lane], request.r[lane]);
      for (unsigned axis = 0; axis < surface->dimensions(); ++axis) at[axis] += request.offset[axis];
      return load(*surface, at, request.lod[lane]);
    });
  }
  const uint32_t table = request.sampler_table.value_or(tables_.sampler_table);
  const auto read = [&] { return read_sampler(table, request.sampler); };
  Sampler sampler = table == tables_.sampler_table ? samplers_.get(request.sampler, read) : read();
  check_sampler(sampler, *surface);
  if (generation_ == gen::Generation::Gen75 && surface->format().is_integer() && sampler.has_border())
    sampler.border = read_haswell_integer_border(sampler.state, *surface);
  gather(request.mask, result, [&](unsigned lane) {
    const auto real = [&](const eu::Lanes& lanes) { return std::bit_cast<float>(lanes[lane]); };
    return sim::sample(sampler, *surface, {real(request.u), real(request.v), real(request.r)},
                       real(request.lod), request.offset);
  });
}

void Bindings::typed_read(const eu::TexelAddresses& where, eu::Texels& result) const {
  const std::optional<Image>& surface = image(where.surface, Use::TypedRead);
  gather(where.mask, result, [&](unsigned lane) {
    return surface ? load(*surface, surface->position(where.u[lane], where.v[lane], where.r[lane]),
                          where.lod[lane])
                   : Color{};
  });
}

void Bindings::typed_write(const eu::TexelAddresses& where, unsigned channels,
                           const eu::Texels& texels) const {
  const std::optional<Image>& surface = image(where.surface, Use::TypedWrite);
  if (!surface) return;
  for_each_lane(where.mask, [&](unsigned lane) {
    if (uint8_t* texel = writable_texel(*surface, where, lane)) {
      surface->write(texel, {texels[0][lane], texels[1][lane], texels[2][lane], texels[3][lane]}, channels);
    }
  });
}

uint32_t* Bindings::atomic_texel(const eu::TexelAddresses& where, unsigned lane) const {
  const std::optional<Image>& surface = image(where.surface, Use::TypedWrite);
  if (!surface) return nullptr;
  if (surface->format().channels != "R" || surface->format().bytes() != 4) {
    throw Fault(kTypedFormat, "a typed atomic needs a format of one 32-bit channel");
  }
  return reinterpret_cast<uint32_t*>(writable_texel(*surface, where, lane));
}

void Bindings::media_read(const eu::MediaBlock& block, std::span<uint8_t> data) const {
  const std::optional<Image>& found = image(block.surface, Use::Media);
  if (!found) return std::fill(data.begin(), data.end(), 0);
  const MediaSurface surface(*found);
  // Outside the surface the nearest texel repeats.
  const int64_t texel = std::min(found->format().bytes(), 4U);
  for (unsigned row = 0; row < block.height; ++row) {
    const int64_t y = std::clamp<int64_t>(int64_t{block.y} + row, 0, surface.height - 1);
    for (unsigned column = 0; column < block.width; ++column) {
      const int64_t x = int64_t{block.x} + column;
      const int64_t within = x & (texel - 1);
      data[row * block.pitch + column] =
          surface.byte(std::clamp<int64_t>(x - within, 0, surface.width - texel) + within, y, false);
    }
  }
}

void Bindings::media_write(const eu::MediaBlock& block, std::span<const uint8_t> data) const {
  const std::optional<Image>& found = image(block.surface, Use::Media);
  if (!found) return;
  const MediaSurface surface(*found);
  for (unsigned row = 0; row < block.height; ++row) {
    for (unsigned column = 0; column < block.width; ++column) {
      const int64_t x = int64_t{block.x} + column;
      const int64_t y = int64_t{block.y} + row;
      if (x >= 0 && x < surface.width && y >= 0 && y < surface.height)
        surface.byte(x, y, true) = data[row * block.pitch + column];
    }
  }
}

}  // namespace cruller::sim
