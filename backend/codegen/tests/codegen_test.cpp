// The shape of the code. The utests and the fuzzer check what it computes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backend/codegen/generate.hpp"
#include "backend/error.hpp"
#include "backend/ir/text.hpp"
#include "gen/isa/disassemble.hpp"

namespace cruller::codegen {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Kernel compile(const std::string& body, Options options = {}, const std::string& attributes = "") {
  options.validate = true;
  std::string dump;
  return generate(ir::parse("kernel k " + attributes + "\nb0:\n" + body), *gen::find_device("skl"), options,
                  dump);
}

std::string assembly(const std::string& body) {
  return gen::disassemble(*gen::find_device("skl"), compile(body, {.simd_width = 16}).code);
}

// Loads `count` values that must all be live across a barrier.
std::string holding(unsigned count) {
  std::string loads = "%0:i32 = lane_id\n";
  std::string stores;
  for (unsigned i = 1; i <= count; ++i) {
    loads += fmt::format("%{}:i32 = load %0 space=local align=4 volatile=1\n", i);
    stores += fmt::format("store %0, %{} space=local align=4 volatile=1\n", i);
  }
  return loads + "barrier\n" + stores + "return";
}

TEST(Width, FollowsPressureAndSpillsOnlyAtTheNarrowest) {
  for (const auto& [values, width] : {std::pair(10U, 32U), {40, 16}, {110, 8}}) {
    const Kernel kernel = compile(holding(values));
    EXPECT_EQ(kernel.simd_width, width);
    EXPECT_EQ(kernel.scratch_bytes, 0U);
  }
  const Kernel spilling = compile(holding(200));
  EXPECT_EQ(spilling.simd_width, 8U);
  EXPECT_THAT(spilling.statistics.spills, testing::AllOf(testing::Ge(200U - 127), testing::Le(90U)));
  EXPECT_EQ(spilling.statistics.fills, spilling.statistics.spills);
}

TEST(Width, IsARowOfTheGroupInAKernelThatShuffles) {
  const auto width = [](const std::string& operation, uint32_t row) {
    ir::Function function = ir::parse("kernel k\nb0:\n%0:i32 = local_id\n%1:i32 = " + operation +
                                      " %0, 3:i32\nstore %0, %1 space=local align=4\nreturn");
    function.signature.required_group_size = {row, 4, 1};
    std::string dump;
    return generate(function, *gen::find_device("skl"), {}, dump).simd_width;
  };
  EXPECT_EQ(width("shuffle", 8), 8U);
  EXPECT_EQ(width("shuffle", 16), 16U);
  EXPECT_EQ(width("shuffle", 64), 16U);
  EXPECT_EQ(width("add", 8), 32U);
}

TEST(Spills, SucceedAtAnyPressure) {
  EXPECT_GE(compile(holding(900), {.simd_width = 32}).scratch_bytes, (900U - 32) * 128);
  EXPECT_GT(compile(holding(10), {.force_spills = true}).statistics.spills, 0U);
}

TEST(Limits, AreNamed) {
  EXPECT_THAT([] { compile(holding(1200), {.simd_width = 32}); },
              testing::ThrowsMessage<CompileError>(HasSubstr("kernel k: it would spill more")));
  EXPECT_THAT([] { compile("return", {}, "private=1000000"); },
              testing::ThrowsMessage<CompileError>(HasSubstr("private memory")));
  const std::string sampling = R"(
    %0:f32, %1:f32, %2:f32, %3:f32 = sample 16:i32, 0:f32
    store 0:i32, %0 space=local align=4
    return)";
  EXPECT_THAT([&] { compile(sampling); },
              testing::ThrowsMessage<CompileError>(HasSubstr("more than 16 samplers")));
}

TEST(Payload, HoldsOnlyWhatIsRead) {
  const Kernel kernel = compile(R"(
    %0:i32 = local_id index=1
    %1:i32 = local_id index=2
    %2:i64 = input.argument_bytes index=5
    %3:i32 = extract %2 index=1
    store %0, %3 space=local align=4
    return)",
                                {.simd_width = 32});
  ASSERT_EQ(kernel.thread_inputs.size(), 1U);
  EXPECT_EQ(kernel.thread_inputs[0].kind, ThreadInputKind::LocalIdY);
  EXPECT_EQ(kernel.thread_block_bytes, 64U);
  ASSERT_EQ(kernel.inputs.size(), 1U);
  EXPECT_EQ(std::tie(kernel.inputs[0].index, kernel.inputs[0].source_offset, kernel.inputs[0].size),
            std::tuple(5U, 4U, 4U));
}

std::string branching_on(const std::string& source) {
  return assembly("%0:i32 = " + source + R"(
    %1:i32 = mul %0, %0
    %2:bool = icmp.lt %1, 9:i32
    branch %2 -> b1, b2
  b1: <- b0
    store %0, %1 space=local align=4
    jump -> b2
  b2: <- b0, b1
    return)");
}

TEST(Uniforms, TakeScalarInstructionsAndPlainJumps) {
  EXPECT_THAT(branching_on("group_id"),
              testing::AllOf(HasSubstr("mul (1|M0)"), HasSubstr("jmpi"), Not(HasSubstr("(16|"))));
  EXPECT_THAT(branching_on("local_id"),
              testing::AllOf(HasSubstr("mul (16|M0)"), HasSubstr("goto"), HasSubstr("join")));
}

TEST(Coalescing, LeavesNoMoveBetweenALoadAndAStoreOrAroundALoop) {
  const std::string code = assembly(R"(
    %0:i32 = local_id
    jump -> b1
  b1: <- b0, b1
    %1:i32 = phi %0, %6
    %2:f32, %3:f32, %4:f32, %5:f32 = load %1 space=local align=16
    barrier
    store %1, %2, %3, %4, %5 space=local align=16
    %6:i32 = add %1, 256:i32
    jump -> b1)");
  EXPECT_THAT(code.substr(code.find("untyped read")), Not(HasSubstr("mov (16")));
}

TEST(Modifiers, TakeNoInstructionOfTheirOwn) {
  EXPECT_THAT(assembly(R"(
    %0:i32 = local_id
    %1:f32 = bitcast %0
    %2:f32 = fabs %1
    %3:f32 = fneg %2
    %4:f32 = fmax %3, 0x0:f32
    %5:f32 = fmin %4, 0x3f800000:f32
    store %0, %5 space=local align=4
    return)"),
              testing::AllOf(ContainsRegex(R"(\(sat\)r[^ ]* *-\(abs\)r)"), Not(HasSubstr("sel"))));
}

TEST(Fields, OfWholeBytesAreReadInPlace) {
  EXPECT_THAT(assembly(R"(
    %0:i32 = local_id
    %1:i32 = load %0 space=local align=4
    %2:i32 = lshr %1, 16:i32
    %3:i32 = and %2, 255:i32
    %4:f32 = utof %3
    store %0, %4 space=local align=4
    return)"),
              testing::AllOf(ContainsRegex(R"(:f *r[0-9]*\.2<4;1,0>:ub)"), Not(HasSubstr("shr"))));
}

TEST(Fusing, SaturatesAtTheSource) {
  EXPECT_THAT(assembly(R"(
    %0:i32 = local_id
    %1:f32 = bitcast %0
    %2:f32 = fmul %1, %1
    %3:f32 = fmax %2, 0x0:f32
    %4:f32 = fmin %3, 0x3f800000:f32
    store %0, %4 space=local align=4
    return)"),
              ContainsRegex(R"(mul \(16\|M0\) *\(sat\))"));
}

TEST(Fusing, PredicatesInThePlaceOfASelect) {
  EXPECT_THAT(assembly(R"(
    %0:i32 = local_id
    %1:i32 = load %0 space=local align=4
    %2:bool = icmp.lt %0, 5:i32
    %3:i32 = add %1, 7:i32
    %4:i32 = select %2, %1, %3
    store %0, %4 space=local align=4
    return)"),
              testing::AllOf(ContainsRegex(R"(\(~f[01]\.[01]\) *add \(16)"), Not(HasSubstr("sel"))));
}

TEST(Fusing, ComputesATexelInItsPayload) {
  EXPECT_THAT(assembly(R"(
    %0:i32 = local_id
    %1:i32 = xor %0, 1:i32
    image_store %1, 0:i32, 0:i32, 0:i32, %0
    return)"),
              testing::AllOf(HasSubstr("xor (8|M0)"), HasSubstr("xor (8|M8)"), Not(HasSubstr("xor (16"))));
}

TEST(DenormalMode, IsSetOnlyForFloats) {
  const auto storing = [](const std::string& operation) {
    return assembly("%0:i32 = local_id\n%1:" + operation + "\nstore %0, %1 space=local align=4\nreturn");
  };
  EXPECT_THAT(storing("f32 = utof %0"), HasSubstr("cr0"));
  EXPECT_THAT(storing("i32 = mul %0, %0"), Not(HasSubstr("cr0")));
}

TEST(IvyBridge, KeepsPrivateMemoryOutOfItsSmallScratchSpace) {
  std::string dump;
  const Kernel kernel = generate(ir::parse(R"(kernel k private=4096 granule=4 pointer=32
    b0:
      %0:i32 = local_id
      store %0, %0 space=private align=4 volatile=1
      return)"),
                                 *gen::find_device("ivb"), {.validate = true}, dump);
  EXPECT_EQ(kernel.scratch_bytes, 0U);
  ASSERT_EQ(kernel.inputs.size(), 1U);
  EXPECT_EQ(kernel.inputs[0].kind, InputKind::StackAddress);
  EXPECT_EQ(kernel.inputs[0].index, 4096 * kernel.simd_width);
}

TEST(Options, ComeFromDebugWords) {
  const Options options = Options::from_debug_words("errors,simd8,spill,,asm");
  EXPECT_EQ(std::tie(options.simd_width, options.force_spills, options.dump_assembly, options.dump_ir),
            std::tuple(8U, true, true, false));
}

}  // namespace
}  // namespace cruller::codegen
