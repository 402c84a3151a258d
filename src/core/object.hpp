// What every OpenCL object has: a handle that can be checked, and a reference count.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "src/core/error.hpp"

struct _cl_icd_dispatch;

namespace cruller::core {

// The entry points, which the ICD loader finds through each handle. Defined in src/api/icd.cpp.
const _cl_icd_dispatch* dispatch_table();

struct Header {
  const _cl_icd_dispatch* dispatch = dispatch_table();
  // The error code for a bad handle of the object's type, which thus also tells the type. Zero once dead.
  std::atomic<cl_int> tag = 0;
};

}  // namespace cruller::core

struct _cl_platform_id : cruller::core::Header {};
struct _cl_device_id : cruller::core::Header {};
struct _cl_context : cruller::core::Header {};
struct _cl_command_queue : cruller::core::Header {};
struct _cl_mem : cruller::core::Header {};
struct _cl_sampler : cruller::core::Header {};
struct _cl_program : cruller::core::Header {};
struct _cl_kernel : cruller::core::Header {};
struct _cl_event : cruller::core::Header {};

namespace cruller::core {

// The driver holds objects by shared_ptr. All of the application's references together hold one more, so
// the count that it can query shows only its own.
template <class Self, class Handle, cl_int InvalidCode>
class Object : public Handle, public std::enable_shared_from_this<Self> {
 public:
  Object(const Object&) = delete;

  // Null unless the handle is one of ours, of this type.
  static Self* find(Handle* handle) {
    const bool valid = handle && handle->dispatch == dispatch_table() && handle->tag == InvalidCode;
    return valid ? static_cast<Self*>(handle) : nullptr;
  }

  static Self& from(Handle* handle, cl_int code = InvalidCode) {
    Self* self = find(handle);
    require(self, code, "a handle is null, released or of another type");
    return *self;
  }

  // Keeps the object, if there is one, through callbacks that may release it.
  static std::shared_ptr<Self> hold(Handle* handle) {
    Self* self = find(handle);
    return self ? self->weak_from_this().lock() : nullptr;
  }

  Handle* handle() { return this; }

  // Gives the application a reference.
  Handle* retain() {
    const std::lock_guard lock(references_mutex_);
    if (references_ == 0) self_ = this->weak_from_this().lock();
    require(self_ != nullptr, InvalidCode, "the object is being destroyed");
    ++references_;
    return this;
  }

  void release() {
    std::shared_ptr<Self> last;  // Outlives the lock.
    const std::lock_guard lock(references_mutex_);
    require(references_ != 0, InvalidCode, "the object has been released more often than retained");
    if (--references_ == 0) last = std::move(self_);
  }

  cl_uint references() {
    const std::lock_guard lock(references_mutex_);
    return references_;
  }

 private:
  friend Self;
  Object() { this->tag.store(InvalidCode, std::memory_order_relaxed); }
  ~Object() { this->tag.store(0, std::memory_order_relaxed); }

  std::mutex references_mutex_;
  cl_uint references_ = 0;
  std::shared_ptr<Self> self_;
};

// The application's callbacks for the end of an object. They run when this is destroyed, the latest first.
class DestructorCallbacks {
 public:
  DestructorCallbacks() = default;
  DestructorCallbacks(const DestructorCallbacks&) = delete;
  ~DestructorCallbacks() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) call_back(std::ref(callbacks_.back()));
  }

  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace cruller::core
