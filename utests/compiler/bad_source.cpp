// Source that cannot be built gives an error code and a log, and leaves the driver working.
#include <chrono>
#include <cstring>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

void expect_working_compiler() {
  // A cached program would prove nothing, so the source differs in each run.
  const cl_uint value = Random(std::chrono::steady_clock::now().time_since_epoch().count()).below(1 << 30);
  const Buffer<cl_uint> output(1);
  Kernel(program_from_source("kernel void k(global uint* out) { *out = " + std::to_string(value) + "; }"),
         "k")
      .run(1, 1, {output});
  EXPECT_EQ(output.read()[0], value);
}

void expect_failure(const std::string& source, std::initializer_list<const char*> in_log,
                    const std::string& options = "") {
  const Build build = try_build(source, options);
  ASSERT_EQ(build.status, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, build.program, device().id, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  for (const char* text : in_log) {
    EXPECT_TRUE(strcasestr(build.log.c_str(), text)) << "'" << text << "' is not in the log:\n" << build.log;
  }
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clCreateKernel(build.program, "k", &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  expect_working_compiler();
}

// Other drivers give other error codes for these, or crash.
void require_diagnosis() { require(device().is_cruller, "Cruller's promise to diagnose this"); }

}  // namespace

UTEST(compiler_syntax_error_names_its_line) {
  expect_failure("kernel void k(global int* p) {\n  int a = 1;\n  *p = a + missing;\n}\n",
                 {":3:", "missing"});
}

UTEST(compiler_warning_as_error) {
  const std::string source = "kernel void k(global int* p) {\n#warning look here\n  *p = 1;\n}\n";
  EXPECT_EQ(try_build(source).status, CL_SUCCESS);
  expect_failure(source, {":2:", "look here"}, "-Werror");
}

UTEST(compiler_undefined_function) {
  require_diagnosis();
  expect_failure("int absent(int);\nkernel void k(global int* p) {\n  *p = absent(*p);\n}\n", {"absent"});
}

UTEST(compiler_unknown_option) {
  require_diagnosis();
  EXPECT_EQ(try_build("kernel void k() {}", "-cl-no-such-option").status, CL_INVALID_BUILD_OPTIONS);
}

UTEST(compiler_recursion) {
  require_diagnosis();
  expect_failure(
      "int fibonacci(int n) {\n  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);\n}\n"
      "kernel void k(global int* p) { *p = fibonacci(*p); }\n",
      {"recurs", "fibonacci"});
}

UTEST(compiler_unsupported_construct_names_its_line) {
  require_diagnosis();
  expect_failure("kernel void k(global int* p) {\n  *p = 1;\n  __asm__ volatile(\"nop\");\n}\n", {":3:"});
}

UTEST(compiler_too_much_local_memory) {
  require_diagnosis();
  expect_failure(
      "kernel void k(global int* p) {\n  local int big[1 << 20];\n  big[p[0]] = 1;\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n  p[1] = big[p[2]];\n}\n",
      {"local memory"});
}

UTEST(compiler_too_much_private_memory) {
  require_diagnosis();
  expect_failure(
      "kernel void k(global int* p) {\n  int big[1 << 24];\n  big[p[0]] = p[3];\n  big[p[4]] = 2;\n"
      "  p[1] = big[p[2]];\n}\n",
      {"private memory"});
}

// Clang recurses once for each operator, so enough of them overflow any stack.
UTEST(compiler_crash_is_a_build_failure) {
  require_diagnosis();
  expect_failure("kernel void k(global int* p) { *p = " + std::string(2'000'000, '!') + "*p; }", {"error"});
}

}  // namespace cruller::harness
