// The front end through `compile`, up to validated Cruller IR. What kernels compute is the utests' business.
#include "backend/compile.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "backend/frontend/frontend.hpp"
#include "cruller/language.hpp"
#include "gen/device.hpp"

namespace cruller {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

CompileReply build(std::vector<Unit> units, CompileGoal goal = CompileGoal::Executable) {
  return compile({.pci_id = gen::find_device("skl")->pci_id, .goal = goal, .units = std::move(units)},
                 Stage::Ir);
}

std::string ir_of(const std::string& source, const std::string& options = "") {
  const CompileReply reply = build({{.source = source, .options = options}});
  EXPECT_EQ(reply.status, CompileStatus::Success) << source;
  EXPECT_EQ(reply.log, "");
  return reply.dump;
}

std::string failure_of(const std::string& source, const std::string& options = "") {
  const CompileReply reply = build({{.source = source, .options = options}});
  EXPECT_EQ(reply.status, CompileStatus::Failure) << source;
  return reply.log;
}

frontend::Program program_of(const std::string& source, const std::string& options = "") {
  Unit unit{.source = source, .options = options};
  frontend::Report report;
  return frontend::translate({&unit, 1}, false, report, {});
}

TEST(Frontend, AVectorMovesInOneAccess) {
  EXPECT_THAT(
      ir_of("kernel void k(global uint4* d, constant uint4* s) { *d = *s; }"),
      testing::ContainsRegex("i32, .*i32, .*i32, .*i32 = load %[0-9]+ space=global align=16 invariant=1"));
}

TEST(Frontend, StructureArgumentsStayInThePayloadUnlessIndexed) {
  const std::string source =
      "typedef struct { int a; int b[9]; } S; kernel void k(global int* d, S s) { *d = s.b[I]; }";
  EXPECT_THAT(ir_of(source, "-DI=2"),
              AllOf(HasSubstr("argument_bytes index=1 offset=12"), Not(HasSubstr("load"))));
  EXPECT_THAT(ir_of(source, "-DI=*d"), AllOf(HasSubstr("argument_copy"), Not(HasSubstr("private"))));
}

TEST(Frontend, GenericPointersBranchOnlyWhereTheyMust) {
  const std::string source = R"(
    int get(int* p) { return *p; }
    kernel void k(global int* g, local int* l) { g[1] = get(POINTER); })";
  EXPECT_THAT(ir_of(source, "-cl-std=CL3.0 -DPOINTER=l"),
              AllOf(HasSubstr("space=local"), Not(HasSubstr("branch"))));
  EXPECT_THAT(ir_of(source, "-cl-std=CL3.0 -DPOINTER=*g?(int*)l:(int*)g+5"),
              AllOf(HasSubstr("space=local"), HasSubstr("branch"), Not(HasSubstr("private"))));
}

TEST(Frontend, ARequiredGroupSizeIsAConstant) {
  EXPECT_THAT(ir_of(R"(__attribute__((reqd_work_group_size(24, 1, 1)))
                       kernel void k(global int* d) { *d = get_local_size(0) + get_local_id(1); })"),
              HasSubstr(", 24:i32 space=global"));
}

TEST(Frontend, LoopsWithTwoEntriesBecomeValid) {
  EXPECT_THAT(
      ir_of("kernel void k(volatile global int* d) { if (*d) goto b; a: d[1]++; b: if (d[2]--) goto a; }"),
      HasSubstr("branch"));
}

TEST(Frontend, ArraysThatAreNeverLiveTogetherShareMemory) {
  const frontend::Program program = program_of(R"(
    int f(global int* d) { int a[1000]; for (int i = 0; i < *d; ++i) a[i] = d[i]; return a[d[1]]; }
    kernel void k(global int* d) { d[2] = f(d); d[3] = f(d + 9); })");
  EXPECT_EQ(program.kernels.at(0).private_bytes, 4000);
}

TEST(Frontend, SmallArraysStayInRegisters) {
  for (const char* body :
       {"int a[4] = {d[1], d[2], d[3], d[4]}; a[d[5]] += 7; *d = a[d[6]];",
        "int a[60]; for (int i = 0; i < 60; ++i) a[i] = d[i]; for (int i = 0; i < 60; ++i) d[i] = a[59 - i];",
        "int a[40]; for (int i = 0; i < 40; ++i) a[i] = d[i]; for (int i = 0; i < 10 && i < *d; ++i) d[i + "
        "1] = a[4 * i];"}) {
    EXPECT_THAT(ir_of(fmt::format("kernel void k(global int* d) {{ {} }}", body)), Not(HasSubstr("private")))
        << body;
  }
}

TEST(Frontend, RestrictDoesNotCarryAValueAcrossABarrier) {
  EXPECT_THAT(ir_of(R"(kernel void k(global int* d, local int* restrict l) {
                         if (get_local_id(0) == 0) *l = 1;
                         d[0] = l[1];
                         barrier(CLK_LOCAL_MEM_FENCE);
                         d[1] = l[1];
                       })"),
              testing::ContainsRegex("barrier.*load"));
}

TEST(Frontend, OnlyUnwrittenRestrictBuffersAreInvariant) {
  const std::string source = "kernel void k(global int* d, global int* restrict s) { TARGET[*d] = s[7]; }";
  EXPECT_THAT(ir_of(source, "-DTARGET=d"), HasSubstr("invariant"));
  EXPECT_THAT(ir_of(source, "-DTARGET=s"), Not(HasSubstr("invariant")));
}

TEST(Frontend, EasyLongDivisionsNeedNoLoop) {
  EXPECT_THAT(ir_of("kernel void k(global long* d, int n) { d[0] = get_group_id(0) % n; d[1] /= -7; d[2] = "
                    "(ulong)d[2] % 10; }"),
              Not(HasSubstr("branch")));
}

TEST(Frontend, ShortBranchesBecomeSelects) {
  const std::string source = R"(
    int f(int x) { if (x == 0) return 5; else if (x == 1) return x << 9 | 3; else if (x == 2) return LAST; return x; }
    kernel void k(global int* d) { d[0] = f(d[0]); d[1] = f(d[1]); })";
  EXPECT_THAT(ir_of(source, "-DLAST=7"), Not(HasSubstr("branch")));
  EXPECT_THAT(ir_of("constant int t[2] = {1, 2};" + source, R"(-DLAST="*(volatile constant int*)t")"),
              HasSubstr("branch"));
}

TEST(Frontend, AConstantDivisorIsInvertedUnlessDivisionMustBeExact) {
  const std::string source = "kernel void k(global float* d, float x) { *d = x > 0 ? x / 10 : 1; }";
  EXPECT_THAT(ir_of(source), HasSubstr("0x3dcccccd:f32"));
  EXPECT_THAT(ir_of(source, "-cl-fp32-correctly-rounded-divide-sqrt"), Not(HasSubstr("0x3dcccccd:f32")));
}

TEST(Frontend, SignaturesDescribeTheSource) {
  const frontend::Program program = program_of(R"(
    __attribute__((reqd_work_group_size(2, 3, 4), vec_type_hint(uint4), intel_reqd_sub_group_size(8)))
    kernel void k(global const float* restrict a, local long16* b, float3 c, write_only image3d_t d, sampler_t e) {})");
  const KernelSignature& signature = program.kernels.at(0).signature;
  EXPECT_EQ(signature.attributes,
            "reqd_work_group_size(2,3,4) intel_reqd_sub_group_size(8) vec_type_hint(uint4)");
  EXPECT_THAT(signature.required_group_size, ElementsAre(2, 3, 4));
  EXPECT_TRUE(signature.uniform_groups);
  const std::vector<Argument>& arguments = signature.arguments;
  ASSERT_EQ(arguments.size(), 5);
  EXPECT_EQ(arguments[0].type_name + " " + arguments[0].type_qualifiers + " " + arguments[0].name,
            "float* restrict const a");
  EXPECT_EQ(arguments[1].alignment, 128);
  EXPECT_EQ(arguments[2].size, 16);
  EXPECT_EQ(arguments[3].shape, ImageShape::Image3D);
  EXPECT_EQ(arguments[3].access, Access::WriteOnly);
  EXPECT_EQ(arguments[4].kind, ArgumentKind::Sampler);
  EXPECT_FALSE(program_of("kernel void k() {}", "-cl-std=CL3.0").kernels.at(0).signature.uniform_groups);
}

TEST(Frontend, PointersInDataAreRelocated) {
  const Executable executable = program_of(R"(
    global int table[3] = {7, 8, 9};
    global int* global chosen = &table[2];
    kernel void k(global int* d) { *d = *chosen; })",
                                           "-cl-std=CL3.0")
                                    .executable;
  EXPECT_EQ(executable.variable_bytes, 20);
  ASSERT_EQ(executable.relocations.size(), 1);
  uint64_t target = 0;
  std::memcpy(&target, &executable.data.at(executable.relocations[0].offset), sizeof target);
  EXPECT_EQ(executable.data.at(target), 9);
}

TEST(Frontend, AConstantSamplerWithStrayBitsIsNoArgument) {
  EXPECT_THAT(ir_of(R"(kernel void k(global float4* d, read_only image2d_t image) {
                         const sampler_t sampler = 0x80000012;
                         *d = read_imagef(image, sampler, d->xy);
                       })"),
              HasSubstr("sampler constant 18"));
}

TEST(Frontend, EveryListedNameIsAMacro) {
  std::string checks;
  const auto require = [&](std::string_view name) {
    checks += fmt::format("#ifndef {0}\n#error {0}\n#endif\n", name);
  };
  for (const std::string_view name : kLanguageExtensions) {
    require(name);
    checks += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", name);
  }
  for (const char* version : {"1.0", "1.1", "1.2", "2.0"})
    ir_of(checks, fmt::format("-Werror -cl-std=CL{}", version));
  for (const std::string_view name : kLanguageFeatures) require(name);
  ir_of(checks, "-Werror -cl-std=CL3.0");
}

TEST(Frontend, NoLanguageVersionClaimsDeviceEnqueue) {
  for (const char* version : {"1.2", "2.0", "3.0"})
    ir_of("#ifdef __opencl_c_device_enqueue\n#error\n#endif\n", fmt::format("-cl-std=CL{}", version));
}

TEST(Frontend, CollectivesNeedNoOption) {
  EXPECT_THAT(ir_of(R"(kernel void k(global int* d) {
                         d[get_local_linear_id()] = work_group_reduce_add(*d) + intel_sub_group_shuffle(d[1], get_sub_group_id());
                       })"),
              AllOf(HasSubstr("reduce.add"), HasSubstr("shuffle")));
}

TEST(Frontend, CtzNeedsNoOption) {
  EXPECT_THAT(ir_of("kernel void k(global int* d) { *d = ctz(*d); }"), HasSubstr("= ctz"));
}

TEST(Frontend, AProgramsOwnFunctionHidesABuiltin) {
  for (const char* name :
       {"work_group_reduce_add", "sub_group_broadcast", "get_sub_group_id", "get_local_linear_id", "clamp"}) {
    EXPECT_THAT(
        ir_of(fmt::format(
            "int {0}(int x) {{ return x + 2; }} kernel void k(global int* d) {{ *d = {0}(40); }}", name)),
        HasSubstr("42:i32"));
  }
}

TEST(Frontend, AnOverloadAddsToABuiltin) {
  EXPECT_THAT(ir_of(R"(typedef struct { int x; } S;
                       __attribute__((overloadable)) int max(S a, S b) { return max(a.x, b.x); }
                       kernel void k(global int* d) { *d = max((S){1}, (S){40}) + max(1, 2); })"),
              HasSubstr("42:i32"));
}

TEST(Frontend, SourceFromWindowsBuilds) {
  EXPECT_THAT(
      ir_of("\xEF\xBB\xBF// caf\xE9\r\n#define X \\\r\n 42\r\nkernel void k(global int* d) { *d = X; }\r\n"),
      HasSubstr("42:i32"));
}

TEST(Frontend, FailuresNameTheCauseAndTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"kernel void k() {\n oops; }", ":2:2: error: use of undeclared identifier 'oops'"},
      {"int f(int);\nkernel void k(global int* d) {\n *d = f(1); }",
       ":3: error: call to undefined function 'f'"},
      {"int g(int); int f(int x) { return g(x); }\nint g(int x) { return f(x); } kernel void k(global int* "
       "d) { *d = f(1); }",
       ":2: error: recursive call to 'f'"},
      {"extern constant int x;\nkernel void k(global int* d) { *d = x; }",
       ":2: error: use of undefined variable 'x'"},
      {"\nkernel void k(global int* d) { local int a[20000]; a[*d] = 1; }",
       ":2: error: kernel 'k' needs at least 80000 bytes of local"},
      {"\nkernel void k(global int* d) { int a[99999]; a[*d] = 1; *d = a[3]; }", "bytes of private memory"},
      {"kernel void k() {\n __asm__ volatile(\"nop\"); }", ":2: error: inline assembly"},
      {"\n__attribute__((intel_reqd_sub_group_size(4))) kernel void k() {}",
       ":2: error: intel_reqd_sub_group_size must be one of 8, 16, 32"},
      {"kernel void k(local long* l) {\n __sync_fetch_and_add(l, 1); }", ":2: error: this 64-bit atomic"},
      {"#include \"<source>\"", "nested too deeply"},
  };
  for (const auto& [source, message] : cases) EXPECT_THAT(failure_of(source), HasSubstr(message));
}

TEST(Frontend, ExplodingMacrosAreStopped) {
  std::string source = "#define M0\n";
  for (int i = 0; i < 60; ++i) source += fmt::format("#define M{1} M{0} M{0}\n", i, i + 1);
  EXPECT_THAT(failure_of(source + "M60"),
              HasSubstr(":62:1: fatal error: the source and its macros make more than"));
}

TEST(Frontend, WarningsFollowTheOptions) {
  const std::string source = "kernel void k(global int* d) { global float* f = d; *f = 0 < *d < 2; }";
  const CompileReply reply = build({{.source = source}});
  EXPECT_EQ(reply.status, CompileStatus::Success);
  EXPECT_THAT(reply.log, HasSubstr("warning: incompatible pointer types"));
  ir_of(source, "-w");
  EXPECT_THAT(failure_of("#warning mind\n", "-Werror"), HasSubstr("error: mind"));
  EXPECT_THAT(failure_of("#pragma OPENCL EXTENSION made_up : enable\n", "-Werror"), HasSubstr("made_up"));
  EXPECT_EQ(build({{.options = "-nonsense"}}).status, CompileStatus::InvalidOptions);
}

TEST(Frontend, UnitsLink) {
  const Unit caller{.source = "int f(void); kernel void k(global int* d) { *d = f(); }"};
  const Unit callee{.source = "#include <a/b.h>\nint f(void) { return X; }",
                    .headers = {{"a/b.h", "#define X 42"}}};
  EXPECT_EQ(build({caller}, CompileGoal::Check).status, CompileStatus::Success);
  EXPECT_THAT(build({caller, callee}).dump, HasSubstr("42:i32"));
  EXPECT_THAT(build({caller, callee, callee}).log, HasSubstr("multiply defined"));
}

TEST(Frontend, ASealedUnitNeedsNoDisk) {
  std::string pattern = fs::temp_directory_path() / "cruller frontend.XXXXXX";
  const fs::path folder = mkdtemp(pattern.data());
  fs::create_directory(folder / "empty");
  std::ofstream(folder / "a.h") << "#pragma once\nconstant int x = 42;";
  const CompileReply first = build({{.source = R"(#include "../a.h"
                                                  #include "a.h"
                                                  kernel void k(global int* d) { *d = x; })",
                                     .options = "-I absent -I empty",
                                     .working_directory = folder}});
  fs::remove_all(folder);
  EXPECT_THAT(first.dump, HasSubstr("42:i32")) << first.log;
  EXPECT_THAT(first.missing_files, Contains(folder / "absent/a.h"));
  EXPECT_EQ(build(first.units).dump, first.dump);
}

}  // namespace
}  // namespace cruller
