// Arguments of narrow types can fill the advertised size, as wide ones can.
#include <fmt/core.h>

#include "utests/harness/utest.hpp"

namespace cruller::harness {

UTEST(compiler_narrow_arguments_fill_the_advertised_size) {
  const size_t count = (device().get<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) - sizeof(cl_ulong)) / 32;
  std::string parameters;
  std::string steps;
  for (size_t i = 0; i < count; ++i) {
    parameters += fmt::format(", char16 a{0}, ushort8 b{0}", i);
    steps +=
        fmt::format("sum = sum * 3 + convert_uint16(a{0}) + convert_uint8(b{0}).s0011223344556677;\n", i);
  }
  const Kernel kernel(program_from_source(fmt::format(
                          "kernel void k(global uint16* out{}) {{\nuint16 sum = (uint)get_global_id(0);\n{}"
                          "out[get_global_id(0)] = sum;\n}}",
                          parameters, steps)),
                      "k");

  Random random(1);
  cl_uint first_sums[16] = {};
  cl_uint weight_of_id = 1;
  for (size_t i = 0; i < count; ++i) {
    cl_char bytes[16];
    cl_ushort words[8];
    for (cl_char& byte : bytes) byte = static_cast<cl_char>(random.bits());
    for (cl_ushort& word : words) word = random.bits();
    check(clSetKernelArg(kernel, 1 + 2 * i, sizeof bytes, bytes));
    check(clSetKernelArg(kernel, 2 + 2 * i, sizeof words, words));
    for (size_t k = 0; k < 16; ++k) first_sums[k] = first_sums[k] * 3 + bytes[k] + words[k / 2];
    weight_of_id *= 3;
  }
  constexpr size_t kItems = 3;
  const Buffer<cl_uint> out(16 * kItems);
  kernel.run(kItems, {}, {out});
  expect_each(out.read(), [&](size_t i) -> cl_uint { return first_sums[i % 16] + i / 16 * weight_of_id; });
}

}  // namespace cruller::harness
