// Contexts.
#include "src/api/call.hpp"
#include "src/api/gl_sharing.hpp"
#include "src/core/gl_share_group.hpp"
#include "src/core/va_display.hpp"

namespace core = cruller::core;
using namespace cruller::api;
using cruller::core::Context;
using cruller::core::Platform;

namespace {

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

cl_context make_context(core::Device* device, const cl_context_properties* list, ContextCallback callback,
                        void* user_data) {
  GlProperties gl;
  VADisplay va_display = nullptr;
  bool user_synchronizes = false;
  auto properties = read_properties(list, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    if (name == CL_CONTEXT_PLATFORM) {
      Platform::from(reinterpret_cast<cl_platform_id>(value));
    } else if (name == CL_CONTEXT_VA_API_DISPLAY_INTEL) {
      va_display = reinterpret_cast<VADisplay>(value);
    } else if (!gl.set(name, value)) {
      require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
              CL_INVALID_PROPERTY, "a context property or its value is unknown");
      user_synchronizes = value == CL_TRUE;
    }
  });
  check_callback(callback, user_data);
  require(device, CL_DEVICE_NOT_FOUND, "there is no device of that type");
  require(!va_display || !gl.names_a_context(), CL_INVALID_OPERATION,
          "a context shares with VA-API or with OpenGL, not with both");

  Context::Notify notify;
  if (callback) notify = [=](const char* message) { callback(message, nullptr, 0, user_data); };
  const auto context = std::make_shared<Context>(*device, std::move(properties), std::move(notify));
  context->user_synchronizes = user_synchronizes;
  if (va_display) {
    context->va_display =
        std::make_shared<core::VaDisplay>(*device, va_display, CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL);
  }
  if (gl.names_a_context()) {
    auto system = gl.open();
    require(system->is_on(*device), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "the OpenGL context is not one of Mesa's on this GPU");
    context->gl_group = std::make_shared<core::GlShareGroup>(std::move(system));
  }
  return context->retain();
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, ContextCallback callback, void* user_data,
                           cl_int* error) {
  return create<Platform>(Platform::instance().handle(), error, [&](Platform&) {
    require(count != 0, CL_INVALID_VALUE, "a context needs a device");
    check_devices(count, devices);
    return make_context(core::Device::find(devices[0]), properties, callback, user_data);
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   ContextCallback callback, void* user_data, cl_int* error) {
  return create<Platform>(Platform::instance().handle(), error, [&](Platform&) {
    return make_context(find_device(type), properties, callback, user_data);
  });
}

cl_int clRetainContext(cl_context handle) { return retain<Context>(handle); }

cl_int clReleaseContext(cl_context handle) { return release<Context>(handle); }

cl_int clGetContextInfo(cl_context handle, cl_context_info name, size_t capacity, void* value, size_t* size) {
  return call<Context>(handle, [&](Context& context) {
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_CONTEXT_REFERENCE_COUNT: return answer.as<cl_uint>(context.references());
      case CL_CONTEXT_NUM_DEVICES: return answer.as<cl_uint>(1);
      case CL_CONTEXT_DEVICES: return answer.as<cl_device_id>(context.device.handle());
      case CL_CONTEXT_PROPERTIES: return answer.list(context.properties);
      default: Answer::unknown();
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle, void(CL_CALLBACK* callback)(cl_context, void*),
                                      void* user_data) {
  return call<Context>(handle, [&](Context& context) {
    require(callback, CL_INVALID_VALUE, "the callback is null");
    context.destructor_callbacks.add([=] { callback(handle, user_data); });
  });
}
