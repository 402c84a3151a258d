// The platform, and finding its device.
#include "src/api/call.hpp"
#include "src/api/offers.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Device;
using core::Platform;

namespace {

cl_platform_id or_default(cl_platform_id platform) {
  return platform ? platform : Platform::instance().handle();
}

}  // namespace

Device* cruller::api::find_device(cl_device_type type) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                    CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~kKnown) == 0), CL_INVALID_DEVICE_TYPE,
          "the device type is unknown");
  return type & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU) ? Device::instance() : nullptr;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return call<Platform>(or_default(nullptr),
                        [&](Platform& platform) { list_one(platform.handle(), capacity, platforms, count); });
}

cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, size_t capacity, void* value,
                         size_t* size) {
  return call<Platform>(or_default(handle), [&](Platform&) {
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
      case CL_PLATFORM_VERSION: return answer.text(version_text());
      case CL_PLATFORM_NUMERIC_VERSION: return answer.as<cl_version>(kOpenClVersion);
      case CL_PLATFORM_NAME:
      case CL_PLATFORM_VENDOR: return answer.text("Cruller");
      case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.text("CRULLER");
      case CL_PLATFORM_EXTENSIONS: return answer.text(joined(extensions(Device::instance())));
      case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer.list(extensions(Device::instance()));
      case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
        return answer.as<cl_uint>(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
      case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer.as<cl_ulong>(1);
      default: Answer::unknown();
    }
  });
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
  return call<Platform>(or_default(handle), [&](Platform&) {
    cl_device_id device = find_device(type);
    list_one(device, capacity, devices, count);
    require(device, CL_DEVICE_NOT_FOUND, "there is no device of that type");
  });
}
