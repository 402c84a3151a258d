// What every entry point does: check its first handle, turn exceptions into error codes, answer queries.
#pragma once

#include <CL/cl_ext.h>
#include <pthread.h>

#include <span>

#include "src/core/context.hpp"

namespace cruller::api {

using core::fail;
using core::require;

// Reports the exception being handled, and returns its code.
cl_int report_failure(const char* entry, const core::Context* context) noexcept;

template <class Object>
const core::Context* context_of(const Object* object) {
  if constexpr (std::is_same_v<Object, core::Context>) {
    return object;
  } else if constexpr (requires { object->context; }) {
    return object ? object->context.get() : nullptr;
  } else {
    return nullptr;
  }
}

// A cancelled thread would unwind through a C interface, which aborts. So it ends after the call instead.
class DeferredCancellation {
 public:
  DeferredCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  DeferredCancellation(const DeferredCancellation&) = delete;
  ~DeferredCancellation() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

// Runs body(object), for the object behind the handle.
template <class Object>
cl_int call(auto* handle, auto body, const char* entry = __builtin_FUNCTION()) noexcept {
  const DeferredCancellation deferred;
  try {
    body(Object::from(handle));
    return CL_SUCCESS;
  } catch (...) {
    return report_failure(entry, context_of(Object::find(handle)));
  }
}

// The same, for an entry point that returns a handle or a pointer.
template <class Object>
auto create(auto* handle, cl_int* error, auto body, const char* entry = __builtin_FUNCTION()) noexcept {
  decltype(body(std::declval<Object&>())) result = nullptr;
  const cl_int code = call<Object>(handle, [&](Object& object) { result = body(object); }, entry);
  if (error) *error = code;
  return result;
}

template <class Object>
cl_int retain(auto* handle, const char* entry = __builtin_FUNCTION()) {
  return call<Object>(handle, [](Object& object) { object.retain(); }, entry);
}

template <class Object>
cl_int release(auto* handle, const char* entry = __builtin_FUNCTION()) {
  return call<Object>(handle, [](Object& object) { object.release(); }, entry);
}

// Where a clGet*Info call wants its answer.
struct Answer {
  size_t capacity;
  void* value;
  size_t* size;

  void bytes(const void* data, size_t count) const;
  void text(const std::string& string) const { bytes(string.c_str(), string.size() + 1); }
  template <class T>
  void as(std::type_identity_t<T> scalar) const {
    bytes(&scalar, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a handle.
  }
  void list(const auto& items) const { bytes(std::data(items), std::span(items).size_bytes()); }
  [[noreturn]] static void unknown();
};

// Size arithmetic that fails with `code` instead of wrapping.
uint64_t checked_add(uint64_t a, uint64_t b, cl_int code = CL_INVALID_VALUE);
uint64_t checked_multiply(uint64_t a, uint64_t b, cl_int code = CL_INVALID_VALUE);

// Calls visit(name, value) for each pair of a list that ends in zero, and returns a copy of the list.
template <class Property>
std::vector<Property> read_properties(const Property* list, cl_int repeated_code, auto visit) {
  std::vector<Property> copy;
  if (!list) return copy;
  for (; list[0] != 0; list += 2) {
    for (size_t i = 0; i < copy.size(); i += 2)
      require(copy[i] != list[0], repeated_code, "a property is given twice");
    visit(list[0], list[1]);
    copy.push_back(list[0]);
    copy.push_back(list[1]);
  }
  copy.push_back(0);
  return copy;
}

// Answers a call that lists platforms or devices. Null is an empty list.
template <class Handle>
void list_one(Handle handle, cl_uint capacity, Handle* list, cl_uint* count) {
  require(list ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for the answer");
  if (list && handle) *list = handle;
  if (count) *count = handle ? 1 : 0;
}

// Null if there is no device of that type.
core::Device* find_device(cl_device_type type);

// A list of devices where none means all. There is only one device, and every context has it.
void check_devices(cl_uint count, const cl_device_id* devices);

inline void require_shared_memory(const core::Device& device) {
  require(device.allocator.shares_addresses(), CL_INVALID_OPERATION,
          "the GPU's address space is too small for shared memory");
}

inline void check_callback(bool has_callback, const void* user_data) {
  require(has_callback || !user_data, CL_INVALID_VALUE, "there is user data but no callback");
}

}  // namespace cruller::api
