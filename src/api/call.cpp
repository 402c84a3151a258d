#include "src/api/call.hpp"

#include <cstdio>
#include <cstring>

namespace cruller::api {

cl_int report_failure(const char* entry, const core::Context* context) noexcept {
  const std::string_view name = entry;
  const bool makes_memory = name.starts_with("clCreateBuffer") || name.starts_with("clCreateImage") ||
                            name == "clCreatePipe" || name.starts_with("clEnqueueMap");
  const core::Failure failure =
      core::current_failure(makes_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES);
  char message[1024];  // There may be no memory left.
  std::snprintf(message, sizeof message, "%s: %s (error %d)", entry, failure.reason, failure.code);
  if (core::debug().errors) core::log(message);
  if (context) context->report(message);
  return failure.code;
}

void Answer::bytes(const void* data, size_t count) const {
  require(!value || capacity >= count, CL_INVALID_VALUE, "the answer does not fit the space given for it");
  if (value && count != 0) std::memcpy(value, data, count);
  if (size) *size = count;
}

void Answer::unknown() { fail(CL_INVALID_VALUE, "there is no such query"); }

uint64_t checked_add(uint64_t a, uint64_t b, cl_int code) {
  require(!__builtin_add_overflow(a, b, &a), code, "a size or an offset overflows");
  return a;
}

uint64_t checked_multiply(uint64_t a, uint64_t b, cl_int code) {
  require(!__builtin_mul_overflow(a, b, &a), code, "a size or an offset overflows");
  return a;
}

void check_devices(cl_uint count, const cl_device_id* devices) {
  require((count == 0) == (devices == nullptr), CL_INVALID_VALUE, "the device list and its length disagree");
  for (cl_device_id device : std::span(devices, count)) core::Device::from(device);
}

}  // namespace cruller::api
