// For `cruller-sim --inject enomem=N`: makes every kind of allocation that the driver asks of the kernel.
// Prints the error of the first try, if any, and then how many buffers the process still has mapped.
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>

#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"

namespace cruller::harness {
namespace {

// It has constants, scratch space and a printf buffer.
constexpr const char* kSource = R"(
  constant int table[] = {1, 2, 3, 5, 8};
  kernel void answer(global int* out, global int* in, read_only image2d_t image) {
    volatile int kept[32];
    kept[*in] = table[*in] + read_imagei(image, (int2)0).x;
    if (*in != 4) printf("%d", *in);
    *out += kept[*in];
  })";

Handle<cl_mem> make_image(cl_int texel) {
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 1, 1};
  return Handle(
      clCreateImage(device().context, CL_MEM_COPY_HOST_PTR, &format, &description, &texel, Checked()));
}

void map_and_unmap(cl_mem image) {
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{1, 1, 1};
  size_t pitch = 0;
  void* mapped = clEnqueueMapImage(device().queue, image, CL_TRUE, CL_MAP_READ, origin.data(), region.data(),
                                   &pitch, nullptr, 0, nullptr, nullptr, Checked());
  check(clEnqueueUnmapMemObject(device().queue, image, mapped, 0, nullptr, nullptr));
  check(clFinish(device().queue));
}

// Nothing is freed until the end, or the driver would give that up and try again.
// Where the first launch waits for a user event, its batch is made with no call to return an error.
void compute(bool held) {
  const Device device(first_device());
  const Kernel kernel(program_from_source(kSource), "answer");
  alignas(64) static std::array<cl_int, 16> host{4};
  const Handle in(clCreateBuffer(device.context, CL_MEM_USE_HOST_PTR, sizeof host, host.data(), Checked()));
  const Buffer<cl_int> out(1 << 17);
  const Handle image = make_image(30);
  kernel.set({out, in, image});

  const Event gate(clCreateUserEvent(device.context, Checked()));
  constexpr cl_int kStart = 4;
  const cl_int filled = clEnqueueFillBuffer(device.queue, out, &kStart, sizeof kStart, 0, out.bytes(), held,
                                            held ? &gate.get() : nullptr, nullptr);
  const cl_int launched = clEnqueueTask(device.queue, kernel, 0, nullptr, nullptr);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  const cl_int finished = clFinish(device.queue);
  for (const cl_int status : {filled, launched, finished}) check(status);
  if (out.read()[0] != 42) throw std::logic_error("the answer is wrong, and no call failed");
  map_and_unmap(image);
}

// The driver keeps freed buffers for a while, but gives them all up for a large one.
size_t mapped_buffers() {
  {
    const Device device(first_device());
    const Handle large(clCreateBuffer(device.context, 0, 128 << 20, nullptr, Checked()));
  }
  size_t count = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) count += line.find(" rw-s ") != std::string::npos;
  return count;
}

}  // namespace
}  // namespace cruller::harness

int main(int count, char** /*arguments*/) try {
  using namespace cruller::harness;
  const bool held = count > 1;
  try {
    compute(held);
  } catch (const Error& error) {
    fmt::print("{}\n", error.what());
    compute(held);
  }
  fmt::print("{} buffers\n", mapped_buffers());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
