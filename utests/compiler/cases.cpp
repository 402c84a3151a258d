// Runs each case of kernels/language/ on the device and, compiled as C++, on the host. See case.h there.
#include <barrier>
#include <thread>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kInputWords = 1024;
constexpr size_t kOwnWords = 32;
constexpr size_t kSharedWords = 16;

using Body = cl_uint(cl_uint x, cl_uint y, cl_uint n, const cl_uint* in, cl_uint* own, cl_uint* shared);

struct Launch {
  size_t groups;
  size_t group_size;
  cl_uint n;
};

// The work-item that this thread plays.
thread_local struct {
  size_t group;
  size_t id;
  size_t group_size;
  std::barrier<>* barrier;
} item;

std::vector<cl_uint> run_on_host(Body* body, const Launch& launch, const std::vector<cl_uint>& in,
                                 std::vector<cl_uint>& memory) {
  std::vector<cl_uint> out(launch.groups * launch.group_size);
  std::vector<cl_uint> shared(out.size() * kSharedWords);
  std::barrier<> barrier(launch.group_size);
  const auto play = [&](size_t id) {
    for (size_t group = 0; group < launch.groups; ++group) {
      item = {group, id, launch.group_size, &barrier};
      const size_t first = group * launch.group_size;
      out[first + id] = body(in[first + id], in[first + id + kInputWords / 2], launch.n, in.data(),
                             &memory[(first + id) * kOwnWords], &shared[first * kSharedWords]);
    }
  };
  std::vector<std::thread> threads(launch.group_size);
  for (size_t id = 0; id < threads.size(); ++id) threads[id] = std::thread(play, id);
  for (std::thread& thread : threads) thread.join();
  return out;
}

struct File {
  const char* name;
  const char* options = "";
  const char* feature = nullptr;
};

void run_case(const File& file, const std::string& name, Body* body) {
  if (file.feature) require(file.feature);
  const std::string source =
      kernel_source("language/case.h") + "#line 1\n" + kernel_source(std::string("language/") + file.name);
  const Kernel kernel(program_from_source(source, file.options), name);
  for (const Launch& launch : {Launch{3, 50, 5}, Launch{2, 64, 11}}) {
    SCOPED_TRACE("n = " + std::to_string(launch.n));
    const size_t items = launch.groups * launch.group_size;
    Random random(launch.n);
    const auto in = random.values<cl_uint>(kInputWords);
    auto memory = random.values<cl_uint>(items * kOwnWords);
    const Buffer device_memory(memory);
    const Buffer<cl_uint> out(items);
    kernel.run(items, launch.group_size,
               {out, Buffer(in), device_memory, Local{launch.group_size * kSharedWords * sizeof(cl_uint)},
                launch.n});
    expect_equal(out.read(), run_on_host(body, launch, in, memory));
    expect_equal(device_memory.read(), memory);
  }
}

// As much of OpenCL C as the cases use.
using uchar = cl_uchar;
using ushort = cl_ushort;
using uint = cl_uint;
using ulong = cl_ulong;
constexpr int CLK_LOCAL_MEM_FENCE = 1;
size_t get_group_id(int) { return item.group; }
size_t get_local_id(int) { return item.id; }
size_t get_local_size(int) { return item.group_size; }
void barrier(int) { item.barrier->arrive_and_wait(); }

#define global
#define local
#define constant const
#define CASE(name)                                                                                         \
  Body name;                                                                                               \
  const bool name##_added = add_test("compiler_" #name, [] { run_case(kFile, "compiler_" #name, name); }); \
  uint name(uint x, uint y, uint n, const uint* in, uint* own, uint* shared)
#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace control_flow {
constexpr File kFile{"control_flow.cl"};
#include "kernels/language/control_flow.cl"
}  // namespace control_flow

namespace memory {
constexpr File kFile{"memory.cl"};
#include "kernels/language/memory.cl"
}  // namespace memory

namespace values {
constexpr File kFile{"values.cl"};
#include "kernels/language/values.cl"
}  // namespace values

namespace lowering {
constexpr File kFile{"lowering.cl"};
#include "kernels/language/lowering.cl"
}  // namespace lowering

namespace generic {
constexpr File kFile{"generic.cl", "-cl-std=CL3.0", "__opencl_c_generic_address_space"};
#include "kernels/language/generic.cl"
}  // namespace generic

}  // namespace
}  // namespace cruller::harness
