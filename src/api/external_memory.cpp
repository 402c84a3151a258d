#include "src/api/external_memory.hpp"

#include <climits>

#include "src/api/loans.hpp"
#include "src/drm/sharing.hpp"
#include "src/gpu/image.hpp"

using namespace cruller;
using namespace cruller::api;

namespace {

// CL_MEM_DEVICE_HANDLE_LIST_KHR, which older headers have under another name.
constexpr cl_mem_properties kDeviceList = 0x2051;

// The extension has no code for using one that is not acquired, and Khronos's own test does so.
struct DmaBuf : core::Loan {
  explicit DmaBuf(int number) : Loan(CL_SUCCESS), descriptor(number) {}
  drm::InheritedDescriptor descriptor;
};

}  // namespace

MemoryProperties::MemoryProperties(const cl_mem_properties* list, cl_mem_flags flags, const void* host) {
  if (!list) return;
  bool has_devices = false;
  const cl_mem_properties* next = list;
  for (; *next != 0; ++next) {
    if (*next == kDeviceList) {
      require(!std::exchange(has_devices, true), CL_INVALID_PROPERTY, "a property is given twice");
      while (*++next != 0) core::Device::from(reinterpret_cast<cl_device_id>(*next));
      continue;
    }
    require(*next == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, CL_INVALID_PROPERTY,
            "a memory property is unknown");
    require(!imports(), CL_INVALID_PROPERTY, "a property is given twice");
    ++next;
    require(*next <= INT_MAX, CL_INVALID_PROPERTY, "the dma-buf is not a file descriptor");
    dma_buf_ = static_cast<int>(*next);
  }
  copy.assign(list, next + 1);
  require(imports() || !has_devices, CL_INVALID_PROPERTY, "a list of devices goes only with a dma-buf");
  if (!imports()) return;
  require((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0,
          CL_INVALID_VALUE, "a dma-buf excludes the host pointer flags");
  require(!host, CL_INVALID_HOST_PTR, "a dma-buf excludes a host pointer");
}

void MemoryProperties::import_buffer(core::Memory& memory) const {
  memory.store_imported_buffer(memory.import(dma_buf_, CL_INVALID_PROPERTY), 0, CL_INVALID_BUFFER_SIZE);
  memory.loan = std::make_shared<DmaBuf>(dma_buf_);
}

// The extension cannot name a layout. Rows follow each other, unless the exporter has told the kernel of
// tiles.
void MemoryProperties::import_image(core::Memory& memory, gpu::Image image, uint64_t row_pitch) const {
  require(image.shape == ImageShape::Image2D, CL_INVALID_IMAGE_DESCRIPTOR,
          "only a 2D image can live in a dma-buf");
  const std::shared_ptr<drm::Buffer> buffer = memory.import(dma_buf_, CL_INVALID_PROPERTY);
  const gen::Tiling tiling = memory.context->device.allocator.tiling_of(*buffer);
  const uint64_t step = tiling == gen::Tiling::Linear ? 1 : gen::tile_shape(tiling).row_bytes;
  if (row_pitch == 0) row_pitch = drm::align_up(image.size[0] * image.format->bytes(), step);
  image.layout = {.row_pitch = row_pitch, .tiling = tiling};
  memory.store_imported_image(buffer, 0, image, CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_SIZE);
  memory.loan = std::make_shared<DmaBuf>(dma_buf_);
}

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint object_count,
                                             const cl_mem* objects, cl_uint count, const cl_event* wait_list,
                                             cl_event* event) {
  return enqueue(queue, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, {count, wait_list, event},
                 [&](Command& command) {
                   enqueue_acquire(
                       command, read_borrowed<DmaBuf>(command, object_count, objects, CL_INVALID_MEM_OBJECT));
                 });
}

cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint object_count,
                                             const cl_mem* objects, cl_uint count, const cl_event* wait_list,
                                             cl_event* event) {
  return enqueue(
      queue, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, {count, wait_list, event}, [&](Command& command) {
        enqueue_release(command, read_borrowed<DmaBuf>(command, object_count, objects, CL_INVALID_MEM_OBJECT),
                        Wait::No);
      });
}
