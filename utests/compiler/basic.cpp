// Work-item functions, arguments and the plainest kernels.
#include "utests/harness/utest.hpp"

namespace cruller::harness {

UTEST(compiler_vector_add) {
  Random random;
  const auto a = random.values<float>(1000, -100, 100);
  const auto b = random.values<float>(1000, -100, 100);
  const Buffer<float> sum(a.size());
  Kernel("vector_add.cl", "vector_add").run(a.size(), {}, {Buffer(a), Buffer(b), sum});
  expect_each(sum.read(), [&](size_t i) { return a[i] + b[i]; });
}

}  // namespace cruller::harness
