// What a work-item is told of its place, and of a pointer's address space.
#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {

UTEST(builtin_work_item_queries) {
  const Range global{6, 10, 4};
  const Range local{3, 5, 2};
  const Range offset{7, 1, 100};
  const Buffer<cl_ulong> output(9 * global.count());
  const Kernel kernel = typed_kernel("work_items", "queries", kInt);
  for (const cl_uint d : {0, 1, 2}) {
    kernel.set({output, d});
    kernel.enqueue(global, local, offset);
    expect_each(output.read(), [&](size_t i) {
      const size_t id[] = {i / 9 % 6, i / 9 / 6 % 10, i / 9 / 60};
      const size_t size = local.size[d];
      const size_t linear = id[0] % 3 + id[1] % 5 * 3 + id[2] % 2 * 15;
      return std::array<size_t, 9>{id[d] + offset.size[d], global.size[d], offset.size[d],
                                   id[d] % size,           size,           id[d] / size,
                                   global.size[d] / size,  linear,         3}[i % 9];
    });
  }
}

UTEST(builtin_work_item_queries_beyond_dimensions) {
  const Buffer<cl_ulong> beyond(9);
  typed_kernel("work_items", "queries", kInt).run(1, 1, {beyond, cl_uint{3}});
  expect_equal(beyond.read(), {0, 1, 0, 0, 1, 0, 1, 0, 1});
}

UTEST(builtin_address_space_queries) {
  require("__opencl_c_generic_address_space");
  const Buffer<cl_int> output(3);
  typed_kernel("work_items", "spaces", kInt).run(3, 3, {output});
  expect_equal(output.read(), {0b00001, 0b11010, 0b01100});
}

}  // namespace cruller::builtins
