// What the runtime's tests share.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "utests/harness/utest.hpp"

namespace cruller::harness {

inline constexpr const char* kCommonKernels = "runtime/common.cl";

using Bytes = std::vector<uint8_t>;
using Words = std::vector<cl_uint>;
using Triple = std::array<size_t, 3>;
using Memory = Handle<cl_mem>;
using Queue = Handle<cl_command_queue>;

inline Queue make_queue(cl_command_queue_properties flags = 0) {
  return Queue(clCreateCommandQueue(device().context, device().id, flags, Checked()));
}

inline Event user_event() { return Event(clCreateUserEvent(device().context, Checked())); }

inline cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

inline void wait_for(cl_event event) { check(clWaitForEvents(1, &event)); }

// Appends a decimal digit to each of the buffer's words.
inline Event step(cl_command_queue queue, const Buffer<cl_uint>& values, cl_uint digit,
                  const std::vector<cl_event>& after = {}) {
  const Kernel kernel(kCommonKernels, "step_with");
  kernel.set({values, digit});
  const size_t size = values.size();
  Event event;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, after.size(),
                               after.empty() ? nullptr : after.data(), event.out()));
  return event;
}

// Holds back the device's queue while it lives. A driver then cannot do a transfer on the spot.
class Gate {
 public:
  explicit Gate(bool closed = true) {
    if (!closed) return;
    event_ = user_event();
    check(clEnqueueBarrierWithWaitList(device().queue, 1, &event_.get(), nullptr));
  }
  Gate(const Gate&) = delete;
  ~Gate() {
    if (event_) clSetUserEventStatus(event_, CL_COMPLETE);
  }

 private:
  Event event_;
};

// Waits for something that must happen without the application's help.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

// The code of a call that returns a handle, which must be null on failure.
cl_int error_of(auto function, auto... arguments) {
  cl_int error = 1;
  const bool made = function(arguments..., &error) != nullptr;
  EXPECT_EQ(made, error == CL_SUCCESS);
  return error;
}

template <class Function>
Function extension(const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(device().platform, name);
  require(address != nullptr, name);
  return reinterpret_cast<Function>(address);
}

// Copies a box of bytes, as the rectangular transfers do. `pitches` are of rows and of slices.
struct Side {
  Triple origin{};
  std::array<size_t, 2> pitches{};

  [[nodiscard]] size_t at(size_t x, size_t y, size_t z) const {
    return origin[0] + x + (origin[1] + y) * pitches[0] + (origin[2] + z) * pitches[1];
  }
};

inline void copy_box(uint8_t* to, const Side& to_side, const uint8_t* from, const Side& from_side,
                     const Triple& box) {
  for (size_t z = 0; z < box[2]; ++z) {
    for (size_t y = 0; y < box[1]; ++y)
      std::copy_n(from + from_side.at(0, y, z), box[0], to + to_side.at(0, y, z));
  }
}

}  // namespace cruller::harness

#define EXTENSION(name) extension<name##_fn>(#name)
