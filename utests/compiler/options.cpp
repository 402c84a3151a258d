// Build options and source text as applications really pass them.
#include <cmath>
#include <fstream>

#include "utests/harness/temporary_folder.hpp"
#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

// The value of `expression` after `prelude`.
cl_int evaluate(const std::string& prelude, const std::string& expression, const std::string& options) {
  const Buffer<cl_int> output(1);
  const std::string source = prelude + "kernel void k(global int* out) { *out = " + expression + "; }";
  Kernel(program_from_source(source, options), "k").run(1, 1, {output});
  return output.read()[0];
}

}  // namespace

UTEST(compiler_option_defines) { EXPECT_EQ(evaluate("", "A + B + C", " -D A=100  -DB=20 -DC "), 121); }

UTEST(compiler_option_quoted_include_path) {
  const TemporaryFolder folder("utest headers");
  std::ofstream(folder.path() + "/answer.h") << "#define ANSWER 42\n";
  EXPECT_EQ(evaluate("#include \"answer.h\"\n", "ANSWER", "-I \"" + folder.path() + "\""), 42);
}

UTEST(compiler_option_language_version) {
  EXPECT_EQ(evaluate("", "__OPENCL_C_VERSION__", "-cl-std=CL1.2"), 120);
  EXPECT_EQ(evaluate("", "__OPENCL_C_VERSION__", "-cl-std=CL3.0"), 300);
}

UTEST(compiler_option_single_precision_constant) {
  require("cl_khr_fp64");
  EXPECT_EQ(evaluate("", "sizeof(1.0)", ""), 8);
  EXPECT_EQ(evaluate("", "sizeof(1.0)", "-cl-single-precision-constant"), 4);
}

UTEST(compiler_options_keep_the_result) {
  const std::string source = R"(
    float term(float x, int k) { return sqrt(x) / (k + 1) + x * k; }
    kernel void k(global const float* in, global float* out) {
      float terms[4], sum = 0;
      for (int k = 0; k < 4; ++k) terms[k] = term(in[get_global_id(0)], k);
      for (int k = 0; k <= get_global_id(0) % 4; ++k) sum += terms[k];
      out[get_global_id(0)] = sum;
    })";
  const auto input = Random().values<float>(40, 1, 9);
  for (const char* options :
       {"-cl-opt-disable", "-g -w -cl-kernel-arg-info", "-cl-mad-enable -cl-no-signed-zeros",
        "-cl-denorms-are-zero", "-cl-finite-math-only", "-cl-unsafe-math-optimizations",
        "-cl-fast-relaxed-math", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-std=CL1.1",
        "-cl-std=CL3.0 -cl-uniform-work-group-size"}) {
    const Buffer<float> output(input.size());
    Kernel(program_from_source(source, options), "k").run(input.size(), {}, {Buffer(input), output});
    const std::vector<float> results = output.read();
    for (size_t i = 0; i < input.size(); ++i) {
      double sum = 0;
      for (size_t k = 0; k <= i % 4; ++k) sum += std::sqrt(double{input[i]}) / (k + 1) + double{input[i]} * k;
      ASSERT_NEAR(results[i], sum, 1e-5 * sum) << options;
    }
  }
}

UTEST(compiler_source_with_carriage_returns_and_unicode) {
  EXPECT_EQ(
      evaluate("\xEF\xBB\xBF// Gr\xC3\xB6\xC3\x9F\x65, and in Latin-1: \xE9\r\n#define SUM 1 + \\\r\n 2\r\n",
               "SUM", ""),
      3);
}

}  // namespace cruller::harness
