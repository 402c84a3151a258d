// Programs: building, linking and binaries, and what a program needs of the runtime.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

using Program = Handle<cl_program>;

Program from_source(const char* source) {
  return Program(clCreateProgramWithSource(device().context, 1, &source, nullptr, Checked()));
}

Program compiled(const char* source) {
  Program program = from_source(source);
  check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  return program;
}

Program linked(const std::vector<cl_program>& inputs, const char* options = "") {
  return Program(clLinkProgram(device().context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr,
                               nullptr, Checked()));
}

Bytes binary_of(cl_program program) {
  Bytes binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  uint8_t* place = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
  return binary;
}

Program from_binary(const Bytes& binary, cl_int* error) {
  const size_t size = binary.size();
  const uint8_t* data = binary.data();
  return Program(clCreateProgramWithBinary(device().context, 1, &device().id, &size, &data, nullptr, error));
}

cl_program_binary_type type_of(cl_program program) {
  return info<cl_program_binary_type>(clGetProgramBuildInfo, program, device().id, CL_PROGRAM_BINARY_TYPE);
}

cl_uint result_of(cl_program program) {
  const Buffer<cl_uint> result(1);
  Kernel(program, "answer").run(1, 1, {result});
  return result.read()[0];
}

}  // namespace

UTEST(runtime_compile_and_link) {
  const Program header = from_source("#define BASE 40\nuint two(void);\nuint one(void);\n");
  const Program main = from_source(
      "#include \"lib/answer.h\"\nkernel void answer(global uint* p) { *p = BASE + two() + EXTRA; }");
  const char* name = "lib/answer.h";
  check(clCompileProgram(main, 0, nullptr, "-DEXTRA=100", 1, &header.get(), &name, nullptr, nullptr));
  EXPECT_EQ(type_of(main), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  const Program library = linked({compiled("uint one(void); uint two(void) { return one() + one(); }"),
                                  compiled("uint one(void) { return 1; }")},
                                 "-create-library");
  EXPECT_EQ(type_of(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(result_of(linked({main, library})), 142);
  EXPECT_EQ(result_of(linked(
                {from_binary(binary_of(main), Checked()), from_binary(binary_of(library), Checked())})),
            142);

  cl_int error = CL_SUCCESS;
  const Program broken(
      clLinkProgram(device().context, 0, nullptr, "", 1, &main.get(), nullptr, nullptr, &error));
  EXPECT_EQ(error, CL_LINK_PROGRAM_FAILURE);
  if (broken) {
    EXPECT_NE(info<std::string>(clGetProgramBuildInfo, broken, device().id, CL_PROGRAM_BUILD_LOG).find("two"),
              std::string::npos);
  }
}

UTEST(runtime_program_binaries) {
  const Bytes binary =
      binary_of(program_from_source("kernel void answer(global uint* p) { *p = N; }", "-DN=42"));
  const Program program = from_binary(binary, Checked());
  EXPECT_EQ(type_of(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(result_of(program), 42);
  if (!device().is_cruller) return;

  EXPECT_EQ(binary_of(program), binary);
  Random random;
  for (int round = 0; round < 200; ++round) {
    Bytes damaged = binary;
    const size_t at = round < 64 ? round / 2 : random.below(binary.size());
    if (round % 2 == 0) {
      damaged[at] ^= 1 << random.below(8);
    } else {
      damaged.resize(at + 1 < binary.size() ? at + 1 : at);
    }
    cl_int error = CL_SUCCESS;
    EXPECT_FALSE(from_binary(damaged, &error));
    ASSERT_EQ(error, CL_INVALID_BINARY) << "at byte " << at;
  }
}

UTEST(runtime_rebuild) {
  const Program program = from_source("kernel void answer(global uint* p) { *p = N; }");
  std::atomic<int> builds = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<std::atomic<int>*>(counter); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(error_of(clCreateKernel, program.get(), "answer"), CL_INVALID_PROGRAM_EXECUTABLE);
  check(clBuildProgram(program, 0, nullptr, "-DN=1", count, &builds));
  ASSERT_TRUE(eventually([&] { return builds == 1; }));
  {
    const Kernel kernel(program, "answer");
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-DN=3", nullptr, nullptr), CL_INVALID_OPERATION);
  }
  EXPECT_EQ(result_of(program), 1);
  check(clUnloadPlatformCompiler(device().platform));
  check(clBuildProgram(program, 0, nullptr, "-DN=2", nullptr, nullptr));
  EXPECT_EQ(result_of(program), 2);
  EXPECT_EQ(info<std::string>(clGetProgramBuildInfo, program, device().id, CL_PROGRAM_BUILD_OPTIONS),
            "-DN=2");
}

UTEST(runtime_program_variables_last_between_launches) {
  require("__opencl_c_program_scope_global_variables");
  const Build build = try_build(R"(
    global uint counts[2] = {5, 40};
    global uint* global current = &counts[1];
    kernel void answer(global uint* p) { *p = ++*current; })",
                                "-cl-std=CL3.0");
  ASSERT_EQ(build.status, CL_SUCCESS) << build.log;
  EXPECT_EQ(result_of(build.program), 41);
  EXPECT_EQ(result_of(build.program), 42);
  EXPECT_GE(info<size_t>(clGetProgramBuildInfo, build.program, device().id,
                         CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
            8 + device().get<cl_uint>(CL_DEVICE_ADDRESS_BITS) / 8);
}

UTEST(runtime_atomics_of_all_devices) {
  require("__opencl_c_atomic_scope_all_devices");
  const Kernel kernel(program_from_source(R"(
    kernel void k(global atomic_uint* sum) {
      atomic_fetch_add_explicit(sum, get_global_id(0), memory_order_seq_cst, memory_scope_all_devices);
    })",
                                          "-cl-std=CL3.0"),
                      "k");
  const Buffer sum(Words{0});
  kernel.run(1000, {}, {sum});
  EXPECT_EQ(sum.read()[0], 499500);
}

UTEST(runtime_printf) {
  const Kernel kernel(program_from_source(R"(
    kernel void k(int n) { printf("%d %s %5.2f %#v2hx|%c%%\n", n, "text", 1.5f, (ushort2)(10, 255), 'z'); })"),
                      "k");
  testing::internal::CaptureStdout();
  for (const int n : {-1, 2}) {
    kernel.set({n});
    kernel.enqueue(1, 1);
  }
  check(clFinish(device().queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-1 text  1.50 0xa,0xff|z%\n2 text  1.50 0xa,0xff|z%\n");
}

}  // namespace cruller::harness
