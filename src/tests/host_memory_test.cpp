// Fails each of the driver's allocations of host memory in turn. The call must give an error, the next try
// must work, and the context must still go away.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "src/tests/host.hpp"

namespace {

std::atomic<int> allocations_left = -1;  // The one that finds zero here fails.

bool is_in_driver(const void* code) {
  Dl_info module{};
  return dladdr(code, &module) != 0 && std::strstr(module.dli_fname, "libcruller.so") != nullptr;
}

}  // namespace

void* operator new(size_t size) {
  const bool counts = allocations_left >= 0 && is_in_driver(__builtin_return_address(0));
  const bool fails = counts && allocations_left.fetch_sub(1) == 0;
  void* memory = fails ? nullptr : std::malloc(size);
  if (!memory) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace cruller::harness {
namespace {

using Use = std::function<void(const Device&)>;

constexpr int kNoneFailed = W_EXITCODE(3, 0);

std::atomic<int> live_contexts = 0;

// Commands that start at once, and commands that wait.
void launch_and_copy(const Device& device) {
  const Kernel kernel(program_from_source(answer_source(42)), "answer");
  const Buffer<cl_int> first(1);
  const Buffer<cl_int> second(1);
  kernel.set({first});
  check(clSetEventCallback(kernel.enqueue(1, {}), CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));

  const Event gate(clCreateUserEvent(device.context, Checked()));
  const cl_int copied = clEnqueueCopyBuffer(device.queue, first, second, 0, 0, 4, 1, &gate.get(), nullptr);
  const cl_int marked = clEnqueueMarkerWithWaitList(device.queue, 1, &gate.get(), nullptr);
  if (clSetUserEventStatus(gate, CL_COMPLETE) != CL_SUCCESS) clSetUserEventStatus(gate, CL_COMPLETE);
  check(copied);
  check(marked);
  EXPECT_EQ(second.read()[0], 42);
}

void fill_and_map(const Device& device) {
  const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
  const Handle image(clCreateImage2D(device.context, 0, &format, 4, 4, 0, nullptr, Checked()));
  const cl_uint color[] = {7, 0, 0, 0};
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {4, 4, 1};
  check(clEnqueueFillImage(device.queue, image, color, origin, region, 0, nullptr, nullptr));
  size_t pitch = 0;
  cl_event mapped = nullptr;  // A call that fails must not leave one here.
  void* texels = clEnqueueMapImage(device.queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, origin, region,
                                   &pitch, nullptr, 0, nullptr, &mapped, Checked());
  release(mapped);
  EXPECT_EQ(*static_cast<cl_uint*>(texels), 7);
  check(clEnqueueUnmapMemObject(device.queue, image, texels, 0, nullptr, nullptr));
}

void build_afresh(const Device& device) {
  setenv("CRULLER_CACHE_MB", "0", 1);
  const char* source = "constant int nothing = 0;";
  const Handle program(clCreateProgramWithSource(device.context, 1, &source, nullptr, Checked()));
  check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
}

// Throws at a failed call.
void use_driver(const Use& use) {
  const Device device(first_device(), CL_QUEUE_PROFILING_ENABLE);
  check(clSetContextDestructorCallback(device.context, [](cl_context, void*) { --live_contexts; }, nullptr));
  ++live_contexts;
  use(device);
  check(clFinish(device.queue));
}

// The status of a child in which that allocation fails, or kNoneFailed.
int fail_allocation(int allocation, const Use& use) {
  return in_child([&] {
    first_device();
    try {
      use_driver([&](const Device& device) {
        allocations_left = allocation;
        use(device);
      });
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("error -(6|14)"));
    }
    if (allocations_left.exchange(-1) >= 0) _exit(WEXITSTATUS(kNoneFailed));
    use_driver(use);
    for (int wait = 0; live_contexts != 0 && wait < 30'000; ++wait) usleep(1000);
    EXPECT_EQ(live_contexts, 0);
  });
}

void expect_to_survive_each_failure(const Use& use) {
  expect_in_child([&] { use_driver(use); });  // Fills the cache.
  int allocation = 0;
  for (int status = 0; (status = fail_allocation(allocation, use)) != kNoneFailed; ++allocation)
    ASSERT_EQ(status, 0) << "allocation " << allocation;
  EXPECT_GT(allocation, 0);
}

TEST_F(Guest, LackOfMemoryFromTheFirstCallOn) {
  int status = 0;
  for (int allocation = 0; status == 0; ++allocation) {
    status = in_child([&] {
      // Past the loader, which would drop a driver that failed once.
      const DirectDriver driver;
      allocations_left = allocation;
      cl_device_id id = nullptr;
      const auto find = [&] {
        return driver.calls().clGetDeviceIDs(driver.platform(), CL_DEVICE_TYPE_GPU, 1, &id, nullptr);
      };
      const cl_int first = find();
      if (allocations_left.exchange(-1) >= 0) _exit(WEXITSTATUS(kNoneFailed));
      EXPECT_EQ(first, CL_OUT_OF_HOST_MEMORY);
      EXPECT_EQ(find(), CL_SUCCESS);
      expect_in_child([] {});  // Nothing that was half made is left for a fork to lock.
    });
    EXPECT_EQ(status, allocation == 0 || status == 0 ? 0 : kNoneFailed) << "allocation " << allocation;
  }
}

TEST_F(Guest, LackOfMemoryForAContext) {
  expect_to_survive_each_failure([](const Device& device) {
    const Handle context(clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, Checked()));
    const Handle queue(clCreateCommandQueue(context, device.id, 0, Checked()));
    check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  });
}

TEST_F(Guest, LackOfMemoryForALaunch) { expect_to_survive_each_failure(launch_and_copy); }
TEST_F(Guest, LackOfMemoryForAMap) { expect_to_survive_each_failure(fill_and_map); }
TEST_F(Guest, LackOfMemoryForABuild) { expect_to_survive_each_failure(build_afresh); }

}  // namespace
}  // namespace cruller::harness
