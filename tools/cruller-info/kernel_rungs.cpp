#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "tools/cruller-info/self_test.hpp"
#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"

namespace cruller::self_test {
namespace {

using namespace harness;

// Enough groups to reach every subslice of the largest part, and to reuse each thread's scratch space.
constexpr uint32_t kItems = 1 << 14;
constexpr uint32_t kGroup = 64;

using Expected = std::function<uint32_t(uint32_t)>;

uint32_t input(uint32_t i) { return (i + 1) * 2654435761U; }

std::vector<uint32_t> tabulate(const Expected& value) {
  std::vector<uint32_t> values(kItems);
  for (uint32_t i = 0; i < kItems; ++i) values[i] = value(i);
  return values;
}

void expect(const std::vector<uint32_t>& actual, const Expected& expected) {
  std::string examples;
  uint32_t wrong = 0;
  for (uint32_t i = 0; i < actual.size(); ++i) {
    if (actual[i] != expected(i) && wrong++ < 4)
      examples += fmt::format("; [{}] is {:#x}, not {:#x}", i, actual[i], expected(i));
  }
  if (wrong != 0) throw Error(fmt::format("{} of {} results are wrong{}", wrong, actual.size(), examples));
}

Rung rung(const char* name, std::function<void()> body) {
  return {name, [body = std::move(body)] {
            const Device device(first_device());
            body();
          }};
}

// In `body`, `i` is the global id and `l` the local one.
Kernel build(std::string_view parameters, std::string_view body, const char* extension = nullptr) {
  const std::string pragma =
      extension ? fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension) : "";
  return {
      program_from_source(
          pragma +
          fmt::format("kernel void rung({}) {{ const uint i = get_global_id(0), l = get_local_id(0); {} }}",
                      parameters, body)),
      "rung"};
}

// A rung whose kernel makes out[i] from in[], which holds input().
Rung computing(const char* name, const char* body, Expected expected, const char* extension = nullptr) {
  return rung(name, [=, expected = std::move(expected)] {
    if (extension) require(extension);
    const Buffer<uint32_t> out(kItems);
    const Buffer<uint32_t> in(tabulate(input));
    build("global uint* out, global uint* in", body, extension).run(kItems, kGroup, {out, in});
    expect(out.read(), expected);
  });
}

uint32_t sum_of(uint32_t first, uint32_t count) {
  uint32_t sum = 0;
  for (uint32_t i = first; i < first + count; ++i) sum += input(i);
  return sum;
}

uint32_t collatz_steps(uint32_t i) {
  uint32_t steps = 0;
  for (uint32_t n = i % 32 + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  return steps;
}

// Each launch reads what the one before wrote, in another group.
void chain_launches() {
  constexpr uint32_t kLaunches = 8;
  const std::array buffers{Buffer<uint32_t>(tabulate(input)), Buffer<uint32_t>(kItems)};
  const Kernel kernel =
      build("global uint* out, global uint* in", "out[i] = in[get_global_size(0) - 1 - i] + 1;");
  for (uint32_t launch = 0; launch < kLaunches; ++launch) {
    kernel.set({buffers[1 - launch % 2], buffers[launch % 2]});
    kernel.enqueue(kItems, kGroup);
  }
  expect(buffers[0].read(), [](uint32_t i) { return input(i) + kLaunches; });
}

// The CPU and the GPU take turns on the same cache lines.
void share_memory(bool of_the_host) {
  constexpr uint32_t kTurns = 4;
  alignas(4096) static std::array<uint32_t, kItems> host;
  const Handle buffer(clCreateBuffer(device().context,
                                     of_the_host ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, sizeof host,
                                     host.data(), Checked()));
  const Kernel kernel = build("global uint* words", "words[i] += i;");
  for (uint32_t turn = 1; turn <= kTurns; ++turn) {
    kernel.run(kItems, kGroup, {buffer});
    auto* words =
        static_cast<uint32_t*>(clEnqueueMapBuffer(device().queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                  0, sizeof host, 0, nullptr, nullptr, Checked()));
    expect({words, words + kItems}, [&](uint32_t i) { return turn * (i + 1) - 1; });
    for (uint32_t i = 0; i < kItems; ++i) ++words[i];
    check(clEnqueueUnmapMemObject(device().queue, buffer, words, 0, nullptr, nullptr));
  }
}

// Large, or the CPU would do it.
void fill_and_copy() {
  constexpr size_t kWords = 1 << 20;
  constexpr uint32_t kPattern = 0x12345678;
  const Buffer<uint32_t> from(kWords);
  const Buffer<uint32_t> to(kWords);
  check(clEnqueueFillBuffer(device().queue, from, &kPattern, sizeof kPattern, 0, from.bytes(), 0, nullptr,
                            nullptr));
  check(clEnqueueCopyBuffer(device().queue, from, to, 0, 0, to.bytes(), 0, nullptr, nullptr));
  expect(to.read(), [](uint32_t) { return kPattern; });
}

constexpr uint32_t kSide = 128;
static_assert(kSide * kSide == kItems);

// It holds input(), as four bytes to a texel.
Handle<cl_mem> make_image(cl_mem_object_type type, const std::array<size_t, 3>& size) {
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  cl_image_desc description{.image_type = type,
                            .image_width = size[0],
                            .image_height = size[1],
                            .image_depth = size[2],
                            .image_array_size = size[2]};
  std::vector<uint32_t> texels = tabulate(input);
  return Handle(
      clCreateImage(device().context, CL_MEM_COPY_HOST_PTR, &format, &description, texels.data(), Checked()));
}

// `texel` is an expression of `image`, `sampler`, and `i`.
Rung sampling(const char* name, const char* image_type, cl_mem_object_type type, std::array<size_t, 3> size,
              const char* texel, Expected expected) {
  return rung(name, [=, expected = std::move(expected)] {
    const Buffer<uint32_t> out(kItems);
    build(fmt::format("global uint* out, read_only {} image", image_type),
          fmt::format("const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;"
                      "out[i] = as_uint(convert_uchar4_rte({} * 255));",
                      texel))
        .run(kItems, kGroup, {out, make_image(type, size)});
    expect(out.read(), expected);
  });
}

void write_an_image() {
  const std::array<size_t, 3> size{kSide, kSide, 1};
  const std::array<size_t, 3> origin{};
  const Handle image = make_image(CL_MEM_OBJECT_IMAGE2D, size);
  build("write_only image2d_t image",
        "write_imagef(image, (int2)(i % 128, i / 128), convert_float4(as_uchar4(i * 77777)) / 255);")
      .run(kItems, kGroup, {image});
  std::vector<uint32_t> texels(kItems);
  check(clEnqueueReadImage(device().queue, image, CL_TRUE, origin.data(), size.data(), 0, 0, texels.data(), 0,
                           nullptr, nullptr));
  expect(texels, [](uint32_t i) { return i * 77777; });
}

}  // namespace

std::vector<Rung> kernel_rungs() {
  return {
      rung("A kernel that only ends", [] { build("", "").run(1, 1, {}); }),
      computing("Stores", "out[i] = 42;", [](uint32_t) { return 42; }),
      computing("Work-item ids", "out[i] = get_group_id(0) << 16 | l;",
                [](uint32_t i) { return i / kGroup << 16 | i % kGroup; }),
      computing("Loads of words and bytes", "out[i] = in[i ^ 5] + ((global uchar*)in)[4 * i + 1];",
                [](uint32_t i) { return input(i ^ 5) + (input(i) >> 8 & 255); }),
      computing("Stateless pointers", "global uint* volatile p = in; out[i] = p[i];", input),
      computing(
          "Loops and branches",
          "uint s = 0; for (uint n = i % 32 + 1; n != 1; ++s) n = n % 2 ? 3 * n + 1 : n / 2; out[i] = s;",
          collatz_steps),
      computing("Integer multiply and divide", "out[i] = in[i] * in[i] + mul_hi(in[i], i) + in[i] / (i + 1);",
                [](uint32_t i) {
                  return input(i) * input(i) + (uint64_t{input(i)} * i >> 32) + input(i) / (i + 1);
                }),
      computing("64-bit integers", "out[i] = (in[i] * 0x123456789UL + i) >> 24;",
                [](uint32_t i) { return (input(i) * 0x123456789UL + i) >> 24; }),
      computing("Floats and the math unit",
                "const float x = i % 1024 + 1; out[i] = rint(sqrt(x * x) + 3 * x / x + exp2(log2(x)));",
                [](uint32_t i) { return 2 * (i % 1024 + 1) + 3; }),
      computing(
          "Halves", "const half x = i % 32; out[i] = x * x + x;",
          [](uint32_t i) { return i % 32 * (i % 32 + 1); }, "cl_khr_fp16"),
      computing(
          "Doubles", "out[i] = (in[i] + 0.5) * 1024 / 4096;", [](uint32_t i) { return input(i) / 4; },
          "cl_khr_fp64"),
      computing(
          "Scratch space",
          "uint a[64]; for (uint k = 0; k < 64; ++k) a[(k + l) % 64] = in[i] + k; out[i] = a[in[i] >> 26];",
          [](uint32_t i) { return input(i) + ((input(i) >> 26) - i) % 64; }),
      computing("Local memory", "volatile local uint s[64]; s[l] = in[i]; out[i] = s[l];", input),
      computing("Barriers",
                "local uint s[64]; s[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = s[63 - l];",
                [](uint32_t i) { return input(i ^ 63); }),
      computing("All 64 KiB of local memory",
                "local uint s[16384]; s[l * 256 + 255] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = "
                "s[16383 - l * 256];",
                [](uint32_t i) { return input(i ^ 63); }),
      computing("Local atomics",
                "local uint s; if (l == 0) s = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(&s, in[i]); "
                "barrier(CLK_LOCAL_MEM_FENCE); out[i] = s;",
                [](uint32_t i) { return sum_of(i - i % kGroup, kGroup); }),
      computing("Global atomics", "atomic_add(out + i % 16, 1);",
                [](uint32_t i) { return 0xcdcdcdcd + (i < 16 ? kItems / 16 : 0); }),
      computing("Sub-group shuffles", "out[i] = intel_sub_group_shuffle_xor(in[i], 3);",
                [](uint32_t i) { return input(i ^ 3); }),
      computing("Work-group scans", "out[i] = work_group_scan_inclusive_add(in[i]);",
                [](uint32_t i) { return sum_of(i - i % kGroup, i % kGroup + 1); }),
      rung("Launches that depend on each other", chain_launches),
      rung("Mapped buffers", [] { share_memory(false); }),
      rung("Buffers in the program's memory", [] { share_memory(true); }),
      rung("The driver's fills and copies", fill_and_copy),
      sampling("Sampling a tiled image", "image2d_t", CL_MEM_OBJECT_IMAGE2D, {kSide, kSide, 1},
               "read_imagef(image, sampler, (float2)(i % 128, i / 128) + 0.5f)", input),
      sampling("An image's border", "image2d_t", CL_MEM_OBJECT_IMAGE2D, {kSide, kSide, 1},
               "read_imagef(image, sampler, (float2)(i % 128, i / 128) - (float2)(0.5f, -0.5f))",
               [](uint32_t i) { return i % kSide == 0 ? 0 : input(i - 1); }),
      sampling("A 1D array", "image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, {kSide, 1, kSide},
               "read_imagef(image, (int2)(i % 128, i / 128))", input),
      sampling("A 2D array", "image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, {kSide, 2, 64},
               "read_imagef(image, (int4)(i % 128, i / 128 % 2, i / 256, 0))", input),
      sampling("A 3D image", "image3d_t", CL_MEM_OBJECT_IMAGE3D, {kSide, 2, 64},
               "read_imagef(image, (int4)(i % 128, i / 128 % 2, i / 256, 0))", input),
      rung("Writing an image", write_an_image),
  };
}

}  // namespace cruller::self_test
