#include "src/api/planar_yuv.hpp"

#include "src/gpu/image.hpp"

namespace cruller::api {
namespace {

using core::Memory;

// Its element is that of its luma plane.
const gpu::Format& nv12_format() {
  return drm::made_once([] {
    gpu::Format luma = *gpu::find_format({CL_R, CL_UNORM_INT8});
    luma.cl = kNv12;
    return luma;
  });
}

std::shared_ptr<Memory> make_whole(core::Context& context, cl_mem_flags flags, const cl_image_format& format,
                                   const cl_image_desc& description, void* host) {
  require(format.image_channel_data_type == kNv12.image_channel_data_type, CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "an NV12 image has the channel type CL_UNORM_INT8");
  require(flags & CL_MEM_HOST_NO_ACCESS, CL_INVALID_VALUE, "an NV12 image needs CL_MEM_HOST_NO_ACCESS");
  check_host_pointer(flags, host);
  const size_t width = description.image_width;
  const size_t height = description.image_height;
  require(!description.buffer && width != 0 && height != 0 && (width | height) % 4 == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "an NV12 image has no parent, and sides that are multiples of 4");
  require(width <= gpu::kMaxImageSide && height <= gpu::kMaxImageSide, CL_INVALID_IMAGE_SIZE,
          "a dimension of the image is above the device's limit");
  const size_t pitch = description.image_row_pitch;
  require(pitch == 0 || (host && pitch >= width), CL_INVALID_IMAGE_DESCRIPTOR,
          "the row pitch is too small, or has no host pointer");

  auto memory = std::make_shared<Memory>(context, CL_MEM_OBJECT_IMAGE2D, check_memory_flags(flags));
  memory->host_layout.row_pitch = pitch != 0 ? pitch : width;
  memory->size = checked_multiply(memory->host_layout.row_pitch, height / 2 * 3, CL_INVALID_IMAGE_DESCRIPTOR);
  memory->host_layout.slice_pitch = memory->size;
  memory->store_planes({ImageShape::Image2D, &nv12_format(), {width, height, 1}}, host);
  return memory;
}

std::shared_ptr<Memory> make_plane(core::Context& context, cl_mem_flags flags, const cl_image_format& format,
                                   const cl_image_desc& description, const void* host) {
  Memory& whole = Memory::from(description.buffer);
  require(whole.context.get() == &context, CL_INVALID_IMAGE_DESCRIPTOR,
          "the parent belongs to another context");
  require(description.image_depth <= 1, CL_INVALID_IMAGE_DESCRIPTOR, "an NV12 image has the planes 0 and 1");
  const bool chroma = description.image_depth == 1;
  const cl_channel_type type = format.image_channel_data_type;
  require(format.image_channel_order == (chroma ? CL_RG : CL_R) &&
              (type == CL_UNORM_INT8 || type == CL_UNSIGNED_INT8),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "plane 0 is CL_R and plane 1 CL_RG, of CL_UNORM_INT8 or CL_UNSIGNED_INT8");
  auto memory = std::make_shared<Memory>(context, CL_MEM_OBJECT_IMAGE2D, inherit_memory_flags(flags, whole));
  check_host_pointer(flags, host);
  memory->store_in_plane(whole, chroma, *gpu::find_format(format));
  return memory;
}

}  // namespace

bool is_planar_request(const cl_image_format* format, const cl_image_desc* description) {
  if (!format || !description) return false;
  const Memory* parent = Memory::find(description->buffer);
  return format->image_channel_order == CL_NV12_INTEL || (parent && parent->is_planar());
}

std::shared_ptr<Memory> make_planar(core::Context& context, cl_mem_flags flags, const cl_image_format& format,
                                    const cl_image_desc& description, void* host) {
  require(description.image_type == CL_MEM_OBJECT_IMAGE2D && description.num_mip_levels == 0 &&
              description.num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "an NV12 image and its planes are plain 2D images");
  return format.image_channel_order == CL_NV12_INTEL ? make_whole(context, flags, format, description, host)
                                                     : make_plane(context, flags, format, description, host);
}

}  // namespace cruller::api
