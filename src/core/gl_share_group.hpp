// The OpenGL objects that a context can share. One that Mesa cannot export is copied when it is acquired, and
// copied back when it is released.
#pragma once

#include <CL/cl_gl.h>

#include "src/core/gl_window_system.hpp"
#include "src/core/memory.hpp"

namespace cruller::core {

class Event;
class GlWorkplace;

struct GlObject : Loan {
  GlObject(cl_GLenum its_target, cl_GLuint its_name)
      : Loan(CL_INVALID_GL_OBJECT), target(its_target), name(its_name) {}

  // The part of acquiring that calls OpenGL, and so happens at once.
  virtual void fetch(Memory& memory) = 0;

  const cl_GLenum target;  // GL_ARRAY_BUFFER for any buffer.
  const cl_GLuint name;
  std::weak_ptr<Event> last_release;
};

class GlShareGroup {
 public:
  explicit GlShareGroup(std::shared_ptr<const GlWindowSystem> system) : system_(std::move(system)) {}

  // These give the memory object its storage and its loan.
  void share_buffer(Memory& memory, cl_GLuint name);
  void share_texture(Memory& memory, cl_GLenum target, cl_GLuint name);

  // Waits for what the calling thread has asked of OpenGL.
  void finish() const;

 private:
  std::shared_ptr<GlWorkplace> workplace();

  const std::shared_ptr<const GlWindowSystem> system_;
  std::mutex mutex_;
  std::weak_ptr<GlWorkplace> workplace_;  // It keeps the whole group alive, so it ends with the last loan.
};

}  // namespace cruller::core
