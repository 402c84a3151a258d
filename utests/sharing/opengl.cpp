// cl_khr_gl_sharing, with Mesa's driver for the GPU. Nothing here draws.
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <GL/glcorearb.h>

#include <cstring>
#include <string>

#include "utests/sharing/gl_context.hpp"

namespace cruller::harness {
namespace {

constexpr GLsizei kWidth = 515;
// Objects of the first size are copied. The second is large enough for Mesa to export.
constexpr size_t kSmall = 20000;
constexpr size_t kLarge = (1 << 20) + kSmall;
constexpr size_t kFewWords = kSmall / 4;

struct Format {
  GLenum internal;
  GLenum layout;
  GLenum type;
  cl_image_format cl;
  size_t texel_bytes;
};

constexpr Format kRgba8{GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, {CL_RGBA, CL_UNORM_INT8}, 4};
constexpr Format kOtherFormats[] = {
    {GL_RGBA, GL_RGBA, GL_UNSIGNED_BYTE, {CL_RGBA, CL_UNORM_INT8}, 4},
    {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, {CL_sRGBA, CL_UNORM_INT8}, 4},
    {GL_RGBA8_SNORM, GL_RGBA, GL_BYTE, {CL_RGBA, CL_SNORM_INT8}, 4},
    {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT, {CL_RGBA, CL_UNORM_INT16}, 8},
    {GL_RGBA16_SNORM, GL_RGBA, GL_SHORT, {CL_RGBA, CL_SNORM_INT16}, 8},
    {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, {CL_RGBA, CL_HALF_FLOAT}, 8},
    {GL_RGBA32F, GL_RGBA, GL_FLOAT, {CL_RGBA, CL_FLOAT}, 16},
    {GL_RGBA8I, GL_RGBA_INTEGER, GL_BYTE, {CL_RGBA, CL_SIGNED_INT8}, 4},
    {GL_RGBA16I, GL_RGBA_INTEGER, GL_SHORT, {CL_RGBA, CL_SIGNED_INT16}, 8},
    {GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, {CL_RGBA, CL_SIGNED_INT32}, 16},
    {GL_RGBA8UI, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, {CL_RGBA, CL_UNSIGNED_INT8}, 4},
    {GL_RGBA16UI, GL_RGBA_INTEGER, GL_UNSIGNED_SHORT, {CL_RGBA, CL_UNSIGNED_INT16}, 8},
    {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, {CL_RGBA, CL_UNSIGNED_INT32}, 16},
    {GL_R8, GL_RED, GL_UNSIGNED_BYTE, {CL_R, CL_UNORM_INT8}, 1},
    {GL_R16, GL_RED, GL_UNSIGNED_SHORT, {CL_R, CL_UNORM_INT16}, 2},
    {GL_R32F, GL_RED, GL_FLOAT, {CL_R, CL_FLOAT}, 4},
    {GL_R16I, GL_RED_INTEGER, GL_SHORT, {CL_R, CL_SIGNED_INT16}, 2},
    {GL_RG8, GL_RG, GL_UNSIGNED_BYTE, {CL_RG, CL_UNORM_INT8}, 2},
    {GL_RG16F, GL_RG, GL_HALF_FLOAT, {CL_RG, CL_HALF_FLOAT}, 4},
    {GL_RG32UI, GL_RG_INTEGER, GL_UNSIGNED_INT, {CL_RG, CL_UNSIGNED_INT32}, 8},
};

struct Picture {
  GLenum target = GL_TEXTURE_2D;
  Format format = kRgba8;
  size_t about_bytes = kSmall;

  [[nodiscard]] GLsizei height() const {
    return static_cast<GLsizei>(about_bytes / format.texel_bytes / kWidth + 1);
  }
  [[nodiscard]] size_t bytes() const { return format.texel_bytes * kWidth * height(); }
  [[nodiscard]] Bytes noise(uint64_t seed) const {
    Bytes texels(bytes());
    std::memcpy(texels.data(), Random(seed).values<uint64_t>(bytes() / 8 + 1).data(), bytes());
    return texels;
  }
};

// These leave the object bound.
GLuint make_buffer() {
  GLuint name = 0;
  glGenBuffers(1, &name);
  glBindBuffer(GL_ARRAY_BUFFER, name);
  return name;
}

GLuint make_buffer(const Words& words) {
  const GLuint name = make_buffer();
  glBufferData(GL_ARRAY_BUFFER, std::ssize(words) * 4, words.data(), GL_DYNAMIC_DRAW);
  return name;
}

GLuint make_texture(const Picture& picture, const void* texels = nullptr) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(picture.target, name);
  glTexParameteri(picture.target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  glTexImage2D(picture.target, 0, static_cast<GLint>(picture.format.internal), kWidth, picture.height(), 0,
               picture.format.layout, picture.format.type, texels);
  return name;
}

Words read_bound_buffer(size_t count) {
  const auto* words = static_cast<const cl_uint*>(
      glMapBufferRange(GL_ARRAY_BUFFER, 0, static_cast<GLsizeiptr>(count * 4), GL_MAP_READ_BIT));
  if (!words) throw Error("OpenGL cannot map the buffer");
  Words copy(words, words + count);
  glUnmapBuffer(GL_ARRAY_BUFFER);
  return copy;
}

Bytes read_bound_texture(const Picture& picture) {
  Bytes texels(picture.bytes());
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glGetTexImage(picture.target, 0, picture.format.layout, picture.format.type, texels.data());
  return texels;
}

Memory share_buffer(const Session& session, GLuint name) {
  return Memory(clCreateFromGLBuffer(session.context, CL_MEM_READ_WRITE, name, Checked()));
}

Memory share_texture(const Session& session, GLenum target, GLuint name,
                     cl_mem_flags flags = CL_MEM_READ_WRITE) {
  return Memory(clCreateFromGLTexture(session.context, flags, target, 0, name, Checked()));
}

void with_acquired(const Session& session, const std::vector<cl_mem>& objects, const auto& body) {
  check(session.hand_over(clEnqueueAcquireGLObjects, objects));
  body();
  check(session.hand_over(clEnqueueReleaseGLObjects, objects));
}

size_t bytes_of_devices(const Properties& properties, cl_gl_context_info which, cl_device_id* found) {
  size_t bytes = SIZE_MAX;
  check(EXTENSION(clGetGLContextInfoKHR)(properties.data(), which, sizeof(cl_device_id), found, &bytes));
  return bytes;
}

void buffers(const GlContext& gl, const Session& session) {
  for (const size_t count : {kSmall / 4, kLarge / 4}) {
    Words words = Random().values<cl_uint>(count);
    const Memory buffer = share_buffer(session, make_buffer(words));
    for (const cl_uint round : {1, 2}) {
      words[1] = round;
      glBufferSubData(GL_ARRAY_BUFFER, 4, 4, &round);
      with_acquired(session, {buffer}, [&] { check(session.add_index(buffer)); });
      for (size_t i = 0; i < count; ++i) words[i] += i;
      ASSERT_TRUE(gl.is_current());
      expect_equal(read_bound_buffer(count), words);
    }
  }
}

// An acquire must not overtake the release before it, on a thread without a context either.
void queued_rounds(const GlContext& gl, const Session& session) {
  const Memory buffer = share_buffer(session, make_buffer(Words(kFewWords)));
  glFinish();
  gl.set_current(false);
  for (int round = 0; round < 5; ++round)
    with_acquired(session, {buffer}, [&] { check(session.add_index(buffer)); });
  check(clFinish(session.queue));
  gl.set_current(true);
  expect_each(read_bound_buffer(kFewWords), [](size_t i) { return 5 * i; });
}

// The thread that releases is the one that will set the event, and it acquires again before that.
void release_behind_user_event(const GlContext& /*gl*/, const Session& session) {
  const Memory buffer = share_buffer(session, make_buffer(Words(kFewWords)));
  const Event gate(clCreateUserEvent(session.context, Checked()));
  with_acquired(session, {buffer}, [&] {
    check(session.add_index(buffer));
    check(clFinish(session.queue));
    check(clEnqueueBarrierWithWaitList(session.queue, 1, &gate.get(), nullptr));
  });
  with_acquired(session, {buffer}, [&] {
    check(session.add_index(buffer));
    check(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  expect_each(read_bound_buffer(kFewWords), [](size_t i) { return 2 * i; });
}

void buffer_in_place(const GlContext& /*gl*/, const Session& session) {
  const Memory buffer = share_buffer(session, make_buffer(Words(kLarge / 4)));
  with_acquired(session, {buffer}, [&] {
    check(session.add_index(buffer));
    check(clFinish(session.queue));
    expect_each(read_bound_buffer(kLarge / 4), [](size_t i) { return i; });
  });
}

void textures(const GlContext& /*gl*/, const Session& session) {
  for (const Picture& picture : {Picture(), Picture{GL_TEXTURE_RECTANGLE}, Picture{.about_bytes = kLarge}}) {
    const GLenum target = picture.target;
    Bytes texels = picture.noise(1);
    const GLuint from = make_texture(picture, texels.data());
    const GLuint to = make_texture(picture);
    const Memory source = share_texture(session, target, from, CL_MEM_READ_ONLY);
    const Memory result = share_texture(session, target, to, CL_MEM_WRITE_ONLY);
    for (int round = 0; round < 2; ++round) {
      with_acquired(session, {source, result}, [&] { check(session.mirror(source, result)); });
      glBindTexture(target, to);
      expect_equal(read_bound_texture(picture), mirrored(texels, kWidth, 4));
      texels = picture.noise(2);
      glBindTexture(target, from);
      glTexSubImage2D(target, 0, 0, 0, kWidth, picture.height(), GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    }
  }
}

void texture_in_place(const GlContext& /*gl*/, const Session& session) {
  const Picture picture{.about_bytes = kLarge};
  const Memory image = share_texture(session, GL_TEXTURE_2D, make_texture(picture));
  with_acquired(session, {image}, [&] {
    session.write(image, picture.noise(1));
    expect_equal(read_bound_texture(picture), picture.noise(1));
  });
}

void exchange_texels(const Session& session, const Picture& picture) {
  SCOPED_TRACE(std::to_string(picture.format.internal) + " of " + std::to_string(picture.bytes()) + " bytes");
  const Bytes before = picture.noise(1);
  const Bytes after = picture.noise(2);
  const GLuint name = make_texture(picture, before.data());
  const Memory image = share_texture(session, GL_TEXTURE_2D, name);
  const auto seen = info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  EXPECT_EQ(seen.image_channel_order, picture.format.cl.image_channel_order);
  EXPECT_EQ(seen.image_channel_data_type, picture.format.cl.image_channel_data_type);
  with_acquired(session, {image}, [&] {
    EXPECT_TRUE(session.read(image) == before);
    session.write(image, after);
  });
  EXPECT_TRUE(read_bound_texture(picture) == after);
  glDeleteTextures(1, &name);
}

void formats(const GlContext& /*gl*/, const Session& session) {
  for (const Format& format : kOtherFormats) {
    for (const size_t bytes : {kSmall, kLarge}) exchange_texels(session, {GL_TEXTURE_2D, format, bytes});
  }
}

// Mesa stores an unsized format as the first data came.
void blue_first(const GlContext& /*gl*/, const Session& session) {
  const Picture picture{
      GL_TEXTURE_2D, {GL_RGBA, GL_BGRA, GL_UNSIGNED_BYTE, {CL_BGRA, CL_UNORM_INT8}, 4}, kLarge};
  exchange_texels(session, picture);
}

// OpenGL ES cannot read a texture without drawing, so a second image of it does.
void embedded_textures(const GlContext& /*gl*/, const Session& session) {
  for (const size_t bytes : {kSmall, kLarge}) {
    const Picture picture{.about_bytes = bytes};
    const Bytes texels = picture.noise(1);
    const Memory source = share_texture(session, GL_TEXTURE_2D, make_texture(picture, texels.data()));
    const GLuint to = make_texture(picture);
    const Memory result = share_texture(session, GL_TEXTURE_2D, to);
    with_acquired(session, {source, result}, [&] { check(session.mirror(source, result)); });
    const Memory again = share_texture(session, GL_TEXTURE_2D, to);
    with_acquired(session, {again}, [&] { expect_equal(session.read(again), mirrored(texels, kWidth, 4)); });
  }
}

void queries(const GlContext& gl, const Session& session) {
  for (const cl_gl_context_info which :
       {CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, CL_DEVICES_FOR_GL_CONTEXT_KHR}) {
    cl_device_id found = nullptr;
    EXPECT_EQ(bytes_of_devices(gl.properties(), which, &found), sizeof(cl_device_id));
    EXPECT_EQ(found, device().id);
  }
  const auto object_of = [](cl_mem memory) {
    std::pair<cl_gl_object_type, cl_GLuint> object;
    check(clGetGLObjectInfo(memory, &object.first, &object.second));
    return object;
  };
  const GLuint buffer = make_buffer(Words(kFewWords));
  EXPECT_EQ(object_of(share_buffer(session, buffer)),
            std::pair(cl_gl_object_type{CL_GL_OBJECT_BUFFER}, buffer));
  const GLuint texture = make_texture({});
  const Memory image = share_texture(session, GL_TEXTURE_2D, texture);
  EXPECT_EQ(object_of(image), std::pair(cl_gl_object_type{CL_GL_OBJECT_TEXTURE2D}, texture));
  EXPECT_EQ(info<cl_GLenum>(clGetGLTextureInfo, image, CL_GL_TEXTURE_TARGET), GL_TEXTURE_2D);
  EXPECT_EQ(info<cl_GLint>(clGetGLTextureInfo, image, CL_GL_MIPMAP_LEVEL), 0);
}

void errors(const GlContext& gl, const Session& session) {
  cl_context context = session.context;
  const auto texture = [&](GLenum target, GLint level, GLuint name) {
    return error_of(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, target, level, name);
  };
  EXPECT_EQ(error_of(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, 999), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(error_of(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, make_buffer()), CL_INVALID_GL_OBJECT);
  const GLuint name = make_buffer(Words(kFewWords));
  EXPECT_EQ(error_of(clCreateFromGLBuffer, context, CL_MEM_USE_HOST_PTR, name), CL_INVALID_VALUE);
  EXPECT_EQ(error_of(clCreateFromGLBuffer, device().context.get(), CL_MEM_READ_WRITE, name),
            CL_INVALID_CONTEXT);

  const GLuint picture = make_texture({});
  EXPECT_EQ(texture(GL_TEXTURE_2D, 0, 999), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(texture(GL_TEXTURE_RECTANGLE, 0, picture), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(texture(GL_TEXTURE_2D, 1, picture), CL_INVALID_MIP_LEVEL);
  EXPECT_EQ(texture(GL_ARRAY_BUFFER, 0, picture), CL_INVALID_VALUE);
  EXPECT_EQ(texture(GL_TEXTURE_3D, 0, picture), CL_INVALID_OPERATION);
  EXPECT_EQ(texture(GL_TEXTURE_2D, 0, make_texture({GL_TEXTURE_2D, {GL_RGB10_A2, GL_RGBA, GL_FLOAT, {}, 4}})),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(error_of(clCreateFromGLRenderbuffer, context, CL_MEM_READ_WRITE, 1), CL_INVALID_OPERATION);

  const Memory buffer = share_buffer(session, name);
  EXPECT_EQ(session.add_index(buffer), CL_INVALID_GL_OBJECT);
  const Memory plain(clCreateBuffer(context, 0, 4, nullptr, Checked()));
  EXPECT_EQ(session.hand_over(clEnqueueAcquireGLObjects, {plain}), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(clGetGLObjectInfo(plain, nullptr, nullptr), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(Session().hand_over(clEnqueueAcquireGLObjects, {buffer}), CL_INVALID_CONTEXT);
  glBufferData(GL_ARRAY_BUFFER, 4, nullptr, GL_DYNAMIC_DRAW);
  EXPECT_EQ(session.hand_over(clEnqueueAcquireGLObjects, {buffer}), CL_INVALID_GL_OBJECT);

  EXPECT_EQ(error_of_context({CL_GL_CONTEXT_KHR, gl.properties()[1], 0}),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

using Test = void (*)(const GlContext&, const Session&);

void add(const std::string& name, std::unique_ptr<GlContext> (*make_context)(), Test test) {
  add_test(name, [=] {
    require("cl_khr_gl_sharing");
    const std::unique_ptr<GlContext> gl = make_context();
    const std::string renderer = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
    ASSERT_NE(renderer.find("Intel"), std::string::npos) << "Mesa fell back to " << renderer;
    test(*gl, Session(gl->properties()));
    EXPECT_EQ(glGetError(), GL_NO_ERROR);
  });
}

[[maybe_unused]] const bool kAdded = [] {
  for (const auto& [system, make] : {std::pair("egl", &make_egl_context), {"glx", &make_glx_context}}) {
    const std::string prefix = std::string("gl_") + system;
    add(prefix + "_buffers", make, buffers);
    add(prefix + "_queued_rounds", make, queued_rounds);
    add(prefix + "_release_behind_user_event", make, release_behind_user_event);
    add(prefix + "_textures", make, textures);
    add(prefix + "_formats", make, formats);
    add(prefix + "_queries", make, queries);
    add(prefix + "_errors", make, errors);
  }
  add("gl_embedded_buffers", make_embedded_context, buffers);
  add("gl_embedded_textures", make_embedded_context, embedded_textures);
  // These need a later Mesa than Debian 12 has.
  add("DISABLED_gl_egl_buffer_in_place", make_egl_context, buffer_in_place);
  add("DISABLED_gl_glx_texture_in_place", make_glx_context, texture_in_place);
  // Mesa 22 exports only textures on EGL, and only buffers on GLX.
  add("gl_egl_texture_in_place", make_egl_context, texture_in_place);
  add("gl_egl_blue_first", make_egl_context, blue_first);
  add("gl_glx_buffer_in_place", make_glx_context, buffer_in_place);
  return true;
}();

}  // namespace

// As when a program's OpenCL objects are the last to go.
UTEST(gl_glx_display_is_closed_first) {
  std::unique_ptr<GlContext> gl = make_glx_context();
  const Session session(gl->properties());
  const Memory buffer = share_buffer(session, make_buffer(Words(kFewWords)));
  gl.reset();
  EXPECT_EQ(session.hand_over(clEnqueueAcquireGLObjects, {buffer}), CL_INVALID_CONTEXT);
}

UTEST(gl_context_of_another_device) {
  const std::unique_ptr<GlContext> gl = make_software_context();
  cl_device_id found = nullptr;
  EXPECT_EQ(bytes_of_devices(gl->properties(), CL_DEVICES_FOR_GL_CONTEXT_KHR, &found), 0);
  EXPECT_EQ(error_of_context(gl->properties()), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

}  // namespace cruller::harness
