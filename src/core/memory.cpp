#include "src/core/memory.hpp"

#include <algorithm>
#include <cstring>
#include <system_error>

#include "cruller/pipe.hpp"
#include "src/gpu/image.hpp"

namespace cruller::core {
namespace {

// Programs count on new buffers holding zeros, as the kernel's fresh pages do: FFmpeg's tonemap_opencl keeps
// its state in one. Ours may be recycled, so they are cleared up to the size where that would be felt.
constexpr size_t kMaxClearedBytes = 64 << 10;

// With the padding to whole tiles.
uint64_t bytes_in_rows(const gpu::Layout& layout, uint64_t rows) {
  return layout.row_pitch *
         (layout.tiled() ? drm::align_up(rows, gen::tile_shape(layout.tiling).rows) : rows);
}

}  // namespace

Memory::Memory(Context& its_context, cl_mem_object_type its_type, cl_mem_flags its_flags)
    : context(its_context.shared_from_this()), type(its_type), flags(its_flags) {}

// Where this fails the object gets storage of its own, and maps copy to and from the application's memory.
bool Memory::store_in_host(void* host, size_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  if (const SharedMemory::Ref shared = context->shared_memory.find(host);
      shared && shared->offset_of(host) < shared->size) {
    require(bytes <= shared->size - shared->offset_of(host), CL_INVALID_BUFFER_SIZE,
            "the object is larger than the shared allocation that it is to use");
    uses_svm = true;
    if (address % sizeof(uint32_t) != 0) return false;
    view_ = {.buffer = shared->buffer, .offset = shared->offset_of(host), .size = bytes};
    return true;
  }
  // The GPU's L3 writes back whole lines, and would overwrite what the CPU put in the rest of a shared one.
  if ((address | bytes) % gen::kCacheLineBytes != 0) return false;
  view_ = {.buffer = context->device.allocator.wrap(host, bytes),
           .offset = address % gen::kPageBytes,
           .size = bytes};
  return view_.buffer != nullptr;
}

void Memory::store_buffer(void* host) {
  if (flags & CL_MEM_USE_HOST_PTR) host_pointer = static_cast<std::byte*>(host);
  if (host_pointer && store_in_host(host, size)) return;
  view_ = context->allocate(size);
  if (host) {
    std::memcpy(view_.data(), host, size);
  } else if (size <= kMaxClearedBytes) {
    std::memset(view_.data(), 0, size);
  }
}

bool Memory::store_image_in_host(const gpu::Image& image, void* host) {
  if (flags & CL_MEM_USE_HOST_PTR) host_pointer = static_cast<std::byte*>(host);
  const bool aligned_rows =
      (reinterpret_cast<uintptr_t>(host) | host_layout.row_pitch) % gen::kCacheLineBytes == 0;
  if (host_pointer && image.shape == ImageShape::Image2D && aligned_rows &&
      host_layout.row_pitch <= gpu::kMaxRowPitch && store_in_host(host, size)) {
    view_.image = image;
    view_.image.layout = host_layout;
    return true;
  }
  return false;
}

void Memory::store_image(const gpu::Image& image, void* host) {
  if (store_image_in_host(image, host)) return;
  gpu::Image stored = image;
  const uint64_t bytes = gpu::lay_out(stored, *context->device.node);
  require(bytes < context->device.hardware().max_buffer_surface_bytes, CL_INVALID_IMAGE_SIZE,
          "with its padding the image is larger than a surface can be");
  view_ = context->allocate(bytes);
  view_.image = stored;
  const gpu::Size3 box{image.size[0] * image.format->bytes(), image.size[1], image.size[2]};
  if (host) gpu::Transfer::copy(place({}), gpu::Place::at(host, host_layout), box).run_on_host();
}

void Memory::store_pipe() {
  view_ = context->allocate(sizeof(PipeHeader) + size);
  new (view_.data()) PipeHeader{packet_size, max_packets};
}

void Memory::store_in(Memory& owner, size_t offset, const gpu::Image& image) {
  parent = owner.shared_from_this();
  parent_offset = offset;
  host_pointer = owner.host_pointer ? owner.host_pointer + offset : nullptr;
  uses_svm = owner.uses_svm;
  loan = owner.loan;
  view_ = {.buffer = owner.view_.buffer,
           .offset = owner.view_.offset + offset,
           .size = owner.is_image() ? owner.view_.size : size,
           .image = image};
  view_.image.layout = owner.is_image() ? owner.image().layout : host_layout;
}

bool Memory::is_planar() const {
  return is_image() && image().format->cl.image_channel_order == CL_NV12_INTEL;
}

// The chroma plane is half as high as the luma plane, and starts at the first whole tile after it.
gpu::View Memory::plane_view(bool chroma) const {
  const auto [width, rows, slices] = image().size;
  gpu::View plane{.buffer = view_.buffer, .offset = view_.offset, .image = image()};
  if (chroma) {
    plane.offset += bytes_in_rows(image().layout, rows);
    plane.image.size = {width / 2, rows / 2, slices};
  }
  plane.size = plane.image.layout.slice_pitch = bytes_in_rows(image().layout, plane.image.size[1]);
  return plane;
}

void Memory::store_planes(const gpu::Image& image, void* host) {
  if (store_image_in_host(image, host)) return;
  const auto [width, rows, slices] = image.size;
  gpu::Image stored = image;
  const uint64_t luma_bytes = gpu::lay_out(stored, *context->device.node);
  view_ = context->allocate(luma_bytes + bytes_in_rows(stored.layout, rows / 2));
  view_.image = stored;
  if (!host) return;
  for (const bool chroma : {false, true}) {
    const gpu::View plane = plane_view(chroma);
    gpu::Transfer::copy(gpu::Place::at(plane.data(), plane.image.layout),
                        gpu::Place::at(host, host_layout, {0, chroma ? rows : 0, 0}),
                        {width, plane.image.size[1], slices})
        .run_on_host();
  }
}

void Memory::store_in_plane(Memory& whole, bool chroma, const gpu::Format& format) {
  parent = whole.shared_from_this();
  view_ = whole.plane_view(chroma);
  view_.image.format = &format;
  const uint64_t pitch = whole.host_layout.row_pitch;
  size = pitch * image().size[1];
  host_layout = {pitch, size};
  if (whole.host_pointer) host_pointer = whole.host_pointer + (chroma ? pitch * whole.image().size[1] : 0);
}

std::shared_ptr<drm::Buffer> Memory::import(int dma_buf, cl_int refused) const {
  try {
    return context->device.allocator.import(dma_buf);
  } catch (const std::system_error& error) {
    if (error.code().value() == ENOMEM) throw;
    fail(refused, error.what());
  }
}

void Memory::store_imported_buffer(std::shared_ptr<drm::Buffer> buffer, uint64_t offset, cl_int too_small) {
  require(offset <= buffer->size && size <= buffer->size - offset, too_small, "the dma-buf is too small");
  view_ = {.buffer = std::move(buffer),
           .offset = offset,
           .size = size,
           .read_only = (flags & CL_MEM_READ_ONLY) != 0};
}

void Memory::store_imported_image(std::shared_ptr<drm::Buffer> buffer, uint64_t offset, gpu::Image image,
                                  cl_int misaligned, cl_int too_small) {
  const auto [width, rows, slices] = image.size;
  gpu::Layout& layout = image.layout;
  const uint64_t texel_bytes = image.format->bytes();
  require(gpu::volume(image.size) != 0 && std::max(width, rows) <= gpu::kMaxImageSide, misaligned,
          "a dimension of the image is zero, or above the device's limit");
  require(
      layout.row_pitch >= width * texel_bytes && layout.row_pitch <= gpu::kMaxRowPitch &&
          layout.row_pitch % (layout.tiled() ? gen::tile_shape(layout.tiling).row_bytes : texel_bytes) == 0 &&
          offset % (layout.tiled() ? gen::kPageBytes : texel_bytes) == 0,
      misaligned, "the image's pitch or offset does not suit its width and its tiling");
  layout.slice_pitch = bytes_in_rows(layout, rows);
  layout.swizzled = layout.tiled() && context->device.node->swizzles_tiles();
  // The last of plain rows needs no padding.
  size = layout.slice_pitch - (layout.tiled() ? 0 : layout.row_pitch - width * texel_bytes);
  require(size <= context->device.max_allocation(), too_small,
          "the image is larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  store_imported_buffer(std::move(buffer), offset, too_small);
  view_.image = image;
  host_layout = layout;
  if (layout.tiled()) describe_packed(image);
}

void Memory::describe_packed(const gpu::Image& image) {
  const uint64_t row_bytes = image.size[0] * image.format->bytes();
  size = row_bytes * image.size[1];
  host_layout = {row_bytes, size};
}

Mapping Memory::plan_mapping(const gpu::Size3& origin, const gpu::Size3& box, bool writes) {
  Mapping mapping{.origin = origin, .size = box, .writes = writes};
  gpu::Place seen = place(origin);
  if (host_pointer && host_pointer != view_.data()) {
    mapping.outside = seen = gpu::Place::at(host_pointer, host_layout, origin);
  } else if (seen.layout.tiled()) {
    auto staging = std::make_shared<gpu::View>(context->allocate(gpu::volume(box)));
    mapping.outside = seen = gpu::Place::in(std::move(staging), {box[0], box[0] * box[1]});
  }
  mapping.pointer = seen.base + seen.layout.offset(seen.origin);
  mapping.layout = seen.layout;
  return mapping;
}

void Memory::add_mapping(const Mapping& mapping) {
  const std::lock_guard lock(mappings_mutex_);
  mappings_.push_back(mapping);
}

std::optional<Mapping> Memory::take_mapping(const void* pointer) {
  const std::lock_guard lock(mappings_mutex_);
  const auto found = std::find_if(mappings_.rbegin(), mappings_.rend(),
                                  [&](const Mapping& mapping) { return mapping.pointer == pointer; });
  if (found == mappings_.rend()) return std::nullopt;
  std::optional<Mapping> mapping = std::move(*found);
  mappings_.erase(std::next(found).base());
  return mapping;
}

cl_uint Memory::mapping_count() {
  const std::lock_guard lock(mappings_mutex_);
  return mappings_.size();
}

}  // namespace cruller::core
