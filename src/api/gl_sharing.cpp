// cl_khr_gl_sharing, for buffers and the first level of 2D textures.
#include "src/api/gl_sharing.hpp"

#include <GL/glcorearb.h>

#include "src/api/loans.hpp"
#include "src/core/gl_share_group.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::GlObject;
using core::Memory;

namespace {

core::GlShareGroup& group_of(const Context& context) {
  require(context.gl_group != nullptr, CL_INVALID_CONTEXT, "the context was not created from an OpenGL one");
  return *context.gl_group;
}

const GlObject& gl_object_of(const Memory& memory) {
  const auto* object = loan_of<GlObject>(memory);
  require(object, CL_INVALID_GL_OBJECT, "the memory object was not made from an OpenGL one");
  return *object;
}

void check_target(cl_GLenum target) {
  if (target == GL_TEXTURE_2D || target == GL_TEXTURE_RECTANGLE) return;
  const bool is_face = target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
  require(is_face || target == GL_TEXTURE_1D || target == GL_TEXTURE_1D_ARRAY ||
              target == GL_TEXTURE_BUFFER || target == GL_TEXTURE_2D_ARRAY || target == GL_TEXTURE_3D,
          CL_INVALID_VALUE, "the texture target is unknown");
  fail(CL_INVALID_OPERATION, "only 2D and rectangle textures can be shared");
}

}  // namespace

bool GlProperties::set(cl_context_properties name, cl_context_properties value) {
  void* pointer = reinterpret_cast<void*>(value);
  switch (name) {
    case CL_GL_CONTEXT_KHR: context_ = pointer; return true;
    case CL_EGL_DISPLAY_KHR: egl_display_ = pointer; return true;
    case CL_GLX_DISPLAY_KHR: x_display_ = pointer; return true;
    case CL_WGL_HDC_KHR:
    case CL_CGL_SHAREGROUP_KHR:
      require(!pointer, CL_INVALID_OPERATION, "only contexts of EGL and GLX can be shared");
      return true;
    default: return false;
  }
}

std::unique_ptr<core::GlWindowSystem> GlProperties::open() const {
  require(!egl_display_ || !x_display_, CL_INVALID_OPERATION, "there is both an EGL and a GLX display");
  require(context_ && (egl_display_ || x_display_), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
          "sharing with OpenGL needs both a context and its display");
  return egl_display_ ? core::open_egl(egl_display_, context_) : core::open_glx(x_display_, context_);
}

cl_int clGetGLContextInfoKHR(const cl_context_properties* properties, cl_gl_context_info name,
                             size_t capacity, void* value, size_t* size) {
  return call<core::Platform>(core::Platform::instance().handle(), [&](core::Platform&) {
    GlProperties gl;
    read_properties(properties, CL_INVALID_VALUE, [&](auto property, auto setting) {
      require(gl.set(property, setting) || property == CL_CONTEXT_PLATFORM ||
                  property == CL_CONTEXT_INTEROP_USER_SYNC,
              CL_INVALID_VALUE, "a context property is unknown");
    });
    if (name != CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR && name != CL_DEVICES_FOR_GL_CONTEXT_KHR)
      Answer::unknown();
    const auto system = gl.open();
    core::Device* device = core::Device::instance();
    const Answer answer{capacity, value, size};
    if (device && system->is_on(*device)) return answer.as<cl_device_id>(device->handle());
    answer.bytes(nullptr, 0);
  });
}

cl_mem clCreateFromGLBuffer(cl_context handle, cl_mem_flags flags, cl_GLuint name, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    core::GlShareGroup& group = group_of(context);
    const auto buffer = make_borrower(context, CL_MEM_OBJECT_BUFFER, flags);
    group.share_buffer(*buffer, name);
    return buffer->retain();
  });
}

cl_mem clCreateFromGLTexture(cl_context handle, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                             cl_GLuint name, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    core::GlShareGroup& group = group_of(context);
    const auto image = make_borrower(context, CL_MEM_OBJECT_IMAGE2D, flags);
    check_target(target);
    require(level == 0, CL_INVALID_MIP_LEVEL, "only the first level of a texture can be shared");
    group.share_texture(*image, target, name);
    return image->retain();
  });
}

cl_mem clCreateFromGLRenderbuffer(cl_context handle, cl_mem_flags /*flags*/, cl_GLuint /*name*/,
                                  cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) -> cl_mem {
    group_of(context);
    fail(CL_INVALID_OPERATION, "a renderbuffer cannot be shared; draw into a 2D texture");
  });
}

cl_int clGetGLObjectInfo(cl_mem handle, cl_gl_object_type* type, cl_GLuint* name) {
  return call<Memory>(handle, [&](Memory& memory) {
    const GlObject& object = gl_object_of(memory);
    if (type) *type = memory.is_buffer() ? CL_GL_OBJECT_BUFFER : CL_GL_OBJECT_TEXTURE2D;
    if (name) *name = object.name;
  });
}

cl_int clGetGLTextureInfo(cl_mem handle, cl_gl_texture_info name, size_t capacity, void* value,
                          size_t* size) {
  return call<Memory>(handle, [&](Memory& memory) {
    const GlObject& object = gl_object_of(memory);
    require(memory.is_image(), CL_INVALID_GL_OBJECT, "the memory object was not made from a texture");
    require(value || size, CL_INVALID_VALUE, "there is no room for the answer");
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_GL_TEXTURE_TARGET: return answer.as<cl_GLenum>(object.target);
      case CL_GL_MIPMAP_LEVEL: return answer.as<cl_GLint>(0);
      default: Answer::unknown();
    }
  });
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint object_count, const cl_mem* objects,
                                 cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, {count, wait_list, event}, [&](Command& command) {
    const core::GlShareGroup& group = group_of(command.context());
    const Borrowed list = read_borrowed<GlObject>(command, object_count, objects, CL_INVALID_GL_OBJECT);
    if (!list.empty()) group.finish();
    for (const auto& memory : list) {
      GlObject& object = *loan_of<GlObject>(*memory);
      // Until a release has had its turn, our copy is newer than OpenGL's.
      const std::shared_ptr<core::Event> release = object.last_release.lock();
      if (!object.acquired && (!release || release->finished())) object.fetch(*memory);
    }
    enqueue_acquire(command, list);
  });
}

// The extension does not ask it to block, but programs draw with the objects at once.
cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint object_count, const cl_mem* objects,
                                 cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_RELEASE_GL_OBJECTS, {count, wait_list, event}, [&](Command& command) {
    group_of(command.context());
    const Borrowed list = read_borrowed<GlObject>(command, object_count, objects, CL_INVALID_GL_OBJECT);
    const std::shared_ptr<core::Event> release = enqueue_release(command, list, Wait::UnlessGated);
    for (const auto& memory : list) loan_of<GlObject>(*memory)->last_release = release;
  });
}
