#include "src/api/va_sharing.hpp"

#include <algorithm>

#include "src/api/loans.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::VaPlane;

namespace {

Borrowed read_planes(const Command& command, cl_uint count, const cl_mem* objects) {
  require(command.context().va_display != nullptr, CL_INVALID_CONTEXT,
          "the context was not created with CL_CONTEXT_VA_API_DISPLAY_INTEL");
  return read_borrowed<VaPlane>(command, count, objects, CL_INVALID_MEM_OBJECT);
}

bool is_acquired(const std::shared_ptr<core::Memory>& memory) { return memory->loan->acquired; }

}  // namespace

const VaPlane& api::va_plane_of(const core::Memory& memory) {
  const auto* plane = loan_of<VaPlane>(memory);
  require(plane, CL_INVALID_VA_API_MEDIA_SURFACE_INTEL,
          "the memory object was not made from a VA-API surface");
  return *plane;
}

cl_int clGetDeviceIDsFromVA_APIMediaAdapterINTEL(cl_platform_id platform,
                                                 cl_va_api_device_source_intel source, void* display,
                                                 cl_va_api_device_set_intel set, cl_uint capacity,
                                                 cl_device_id* devices, cl_uint* count) {
  return call<core::Platform>(platform, [&](core::Platform&) {
    require(source == CL_VA_API_DISPLAY_INTEL &&
                (set == CL_PREFERRED_DEVICES_FOR_VA_API_INTEL || set == CL_ALL_DEVICES_FOR_VA_API_INTEL),
            CL_INVALID_VALUE, "the type of the adapter or the set of devices is unknown");
    list_one(cl_device_id{}, capacity, devices, count);
    core::Device* device = core::Device::instance();
    require(device, CL_DEVICE_NOT_FOUND, "there is no device");
    const core::VaDisplay checked(*device, display, CL_DEVICE_NOT_FOUND);
    list_one(device->handle(), capacity, devices, count);
  });
}

// The extension forbids a second image of one plane, but FFmpeg makes one whenever it maps a frame twice.
cl_mem clCreateFromVA_APIMediaSurfaceINTEL(cl_context handle, cl_mem_flags flags, VASurfaceID* surface,
                                           cl_uint plane, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    const auto image = make_borrower(context, CL_MEM_OBJECT_IMAGE2D, flags);
    require(context.va_display != nullptr, CL_INVALID_VA_API_MEDIA_SURFACE_INTEL,
            "the context was not created with CL_CONTEXT_VA_API_DISPLAY_INTEL");
    require(surface, CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "the surface is null");
    const auto loan = std::make_shared<VaPlane>(surface, plane);
    context.va_display->share(*image, *loan);
    image->loan = loan;
    return image->retain();
  });
}

cl_int clEnqueueAcquireVA_APIMediaSurfacesINTEL(cl_command_queue queue, cl_uint object_count,
                                                const cl_mem* objects, cl_uint count,
                                                const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL, {count, wait_list, event},
                 [&](Command& command) {
                   const Borrowed planes = read_planes(command, object_count, objects);
                   require(std::ranges::none_of(planes, is_acquired),
                           CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL,
                           "a surface has been acquired already");
                   if (const Context& context = command.context(); !context.user_synchronizes) {
                     for (const auto& plane : planes)
                       context.va_display->synchronize(va_plane_of(*plane).surface);
                   }
                   enqueue_acquire(command, planes);
                 });
}

// VA-API cannot be told to wait for an event, so the call does.
cl_int clEnqueueReleaseVA_APIMediaSurfacesINTEL(cl_command_queue queue, cl_uint object_count,
                                                const cl_mem* objects, cl_uint count,
                                                const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL, {count, wait_list, event},
                 [&](Command& command) {
                   const Borrowed planes = read_planes(command, object_count, objects);
                   require(std::ranges::all_of(planes, is_acquired),
                           CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL, "a surface has not been acquired");
                   enqueue_release(command, planes,
                                   command.context().user_synchronizes ? Wait::No : Wait::Yes);
                 });
}
