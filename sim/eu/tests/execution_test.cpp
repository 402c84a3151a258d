// Small kernels with answers worked out by hand: instructions, control flow, messages, rules and timing.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "gen/isa/tests/iga.hpp"
#include "sim/eu/tests/rig.hpp"
#include "sim/fault.hpp"

namespace cruller::sim::eu {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kKeepDenormals = "(W) mov (1) cr0.0<1>:ud 0x4C0:uw {Switch}\n";

class Eu : public testing::Test {
 protected:
  std::vector<uint32_t> dwords(unsigned reg, unsigned count) const {
    return rig.result<uint32_t>(reg, count);
  }
  void number_the_buffer() {
    std::iota(reinterpret_cast<uint32_t*>(rig.memory.data()), reinterpret_cast<uint32_t*>(&rig.memory[4096]),
              1000);
  }

  Rig rig;
};

TEST_F(Eu, IntegerInstructions) {
  // Each has up to three dwords in r4.0 to r4.2, as `a`, `b` and `c`.
  const std::tuple<const char*, std::array<uint32_t, 3>, uint32_t> cases[] = {
      {"add (1) (sat)r10.0<1>:d {a}d {b}d", {0x7FFFFFFF, 1}, 0x7FFFFFFF},
      {"add (1) (sat)r10.0<1>:ud {a}ud -{b}ud", {1, 2}, 0},
      {"avg (1) r10.0<1>:ud {a}ud {b}ud", {~0U, ~0U - 1}, ~0U},
      {"asr (1) r10.0<1>:d {a}d {b}d", {0x80000000, 36}, 0xF8000000},
      {"shr (1) r10.0<1>:d {a}d {b}d", {0x80000000, 4}, 0x08000000},
      {"and (1) r10.0<1>:d {a}d ~{b}d", {0xFF, 0x0F}, 0xF0},
      {"sel (1) (lt)f0.0 r10.0<1>:d {a}ud {b}d", {1, ~0U}, ~0U},
      {"lzd (1) r10.0<1>:ud {a}ud", {0}, 32},
      {"fbh (1) r10.0<1>:ud {a}d", {0xFFFF0000}, 16},
      {"fbl (1) r10.0<1>:ud {a}ud", {0}, ~0U},
      {"cbit (1) r10.0<1>:ud {a}ud", {0xF0F1}, 9},
      {"bfrev (1) r10.0<1>:ud {a}ud", {6}, 0x60000000},
      {"bfi1 (1) r10.0<1>:ud {a}ud {b}ud", {4, 8}, 0xF00},
      {"(W) bfi2 (1) r10.0<1>:ud r4.0<0;0>:ud r4.1<0;0>:ud r4.2<0>:ud", {0xF00, 0x35, 0x1234}, 0x1534},
      {"(W) bfe (1) r10.0<1>:d r4.0<0;0>:d r4.1<0;0>:d r4.2<0>:d", {4, 8, 0x1934}, 0xFFFFFFF9},
      {"math.irem (1) r10.0<1>:d {a}d {b}d", {-7U, 2}, -1U},
      {"math.idiv (1) r9.0<1>:d {a}d {b}d", {7, -4U}, 3},
      {"mul (1) acc0.0<1>:d {a}d r4.2<0;1,0>:uw\nmach (1) r10.0<1>:d {a}d {b}d {{AccWrEn}}",
       {-0x12345678U, 0x7654321F},
       0xF795E367},
      {"addc (1) r9.0<1>:ud {a}ud {b}ud {{AccWrEn}}\nmov (1) r10.0<1>:ud acc0.0<0;1,0>:ud", {~0U, 1}, 1},
      {"subb (1) r9.0<1>:ud {a}ud {b}ud {{AccWrEn}}\nmov (1) r10.0<1>:ud acc0.0<0;1,0>:ud", {1, 2}, 1},
      {"mov (1) acc0.0<1>:w {a}w\nmac (1) r10.0<1>:d r4.2<0;1,0>:w r4.2<0;1,0>:w", {5, 300}, 90005},
      {"sad2 (2) r10.0<1>:w r4.0<2;2,1>:ub r4.4<2;2,1>:ub\nmov (1) r10.1<1>:w 0:w", {0x0109, 0x0402}, 10},
      {"mov (1) r10.0<1>:d {a}f", {0x7FC00000}, 0},
      {"mov (1) r10.0<1>:ud {a}f", {0xBF800000}, 0},
      {"mov (1) r10.0<1>:d {a}f", {0x4F000000}, 0x7FFFFFFF},
  };
  for (const auto& [text, values, expected] : cases) {
    std::string kernel;
    for (unsigned i = 0; i < 3; ++i) kernel += fmt::format("mov (1) r4.{}<1>:ud {}:ud\n", i, values[i]);
    rig.run(kernel +
            fmt::format(fmt::runtime(text), fmt::arg("a", "r4.0<0;1,0>:"), fmt::arg("b", "r4.1<0;1,0>:")));
    EXPECT_EQ(dwords(10, 1)[0], expected) << text;
  }
}

TEST_F(Eu, AVectorImmediateLiesOverTheDestination) {
  enforce_advisory_rules(false);
  rig.run("mov (4) r10.0<1>:ud 0xC080400:uv\nmov (4) r11.0<1>:w 0xF810:v");
  EXPECT_THAT(dwords(10, 4), ElementsAre(0, 4, 8, 12));
  EXPECT_THAT(rig.result<int16_t>(11, 4), ElementsAre(0, 1, -8, -1));
}

TEST_F(Eu, FloatInstructions) {
  rig.run(R"(
    mov (16) r4.0<1>:f r1.0<8;8,1>:d
    mov (4) r6.0<1>:f 0x48403038:vf
    dp4 (4) r10.0<1>:f r4.0<4;4,1>:f r6.0<4;4,1>:f
    dph (4) r11.0<1>:f r4.0<4;4,1>:f r6.0<4;4,1>:f
    line (8) r12.0<1>:f r6.0<0;1,0>:f r4.0<8;8,1>:f
    pln (8) r13.0<1>:f r6.0<0;1,0>:f r4.0<8;8,1>:f
    lrp (4) r14.0<1>:f r6.0<0;0>:f r4.0<2;1>:f r6.2<0>:f
    frc (1) r15.0<1>:f -1.25:f
    rnde (1) r15.1<1>:f 2.5:f
    mov (1) r7.0<1>:f qnan(0x0):f
    sel (1) (lt)f0.0 r15.2<1>:f r6.1<0;1,0>:f r7.0<0;1,0>:f
    mov (1) (sat)r15.3<1>:f r7.0<0;1,0>:f
  )");  // r6 is 1.5, 1, 2, 3
  EXPECT_THAT(rig.result<float>(10, 4), Each(14));
  EXPECT_THAT(rig.result<float>(11, 4), Each(8));
  EXPECT_THAT(rig.result<float>(12, 3), ElementsAre(3, 4.5, 6));
  EXPECT_THAT(rig.result<float>(13, 3), ElementsAre(11, 13.5, 16));
  EXPECT_THAT(rig.result<float>(14, 3), ElementsAre(-1, 0.5, 2));
  EXPECT_THAT(rig.result<float>(15, 4), ElementsAre(0.75, 2, 1, 0));
}

TEST_F(Eu, ControlRegisterChoosesRoundingAndDenormals) {
  const auto under = [&](unsigned control) {
    rig.run(fmt::format(R"(
      mov (1) r4.0<1>:f -1.0:f
      mov (1) r4.1<1>:ud 2:ud
      mov (1) cr0.0<1>:ud {}:uw {{Switch}}
      add (1) r10.0<1>:f r4.0<0;1,0>:f -1e-10:f
      mov (1) r10.1<1>:f 0x1000003:d
      mov (1) r10.2<1>:ud 0:ud
      mov (1) r10.4<1>:hf 70000.0:f
      mul (1) r10.3<1>:f r4.1<0;1,0>:f 2.0:f)",
                        control));
    return dwords(10, 4);
  };
  EXPECT_THAT(under(0x4C0), ElementsAre(0xBF800000, 0x4B800002, 0x7C00, 4));
  EXPECT_THAT(under(0x010), ElementsAre(0xBF800000, 0x4B800002, 0x7C00, 0));
  EXPECT_THAT(under(0x0A0), ElementsAre(0xBF800001, 0x4B800001, 0x7BFF, 4));
  EXPECT_THAT(under(0x030), ElementsAre(0xBF800000, 0x4B800001, 0x7BFF, 0));
}

// The sequence is that of Intel's compiler.
TEST_F(Eu, MacroDivisionIsCorrectlyRounded) {
  const std::array<double, 8> operands{
      1, 0x1.fffffffffffffp1000, 0x1p-1060, 5, 0x1.fffffffffffffp-1, 0x1.0000000000001p-20, 7, 0};
  std::memcpy(rig.memory.data(), operands.data(), sizeof operands);
  rig.run(kKeepDenormals + std::string(R"(
    (W) mov (8) r3.0<1>:ud 0:ud
    (W) send (16) r4 r3 0xA 0x02280300
    mov (4) r6.0<1>:df 0.0:df
    mov (4) r7.0<1>:df 1.0:df
    math.invm (4) (eo)f0.0 r10.mme0:df r4.nomme:df r5.nomme:df
    (~f0.0) if (4) done done
    madm (4) r30.mme1:df r6.nomme:df r4.nomme:df r10.mme0:df
    madm (4) r31.mme2:df r7.nomme:df -r5.nomme:df r10.mme0:df
    madm (4) r32.mme3:df r4.nomme:df -r5.nomme:df r30.mme1:df
    madm (4) r33.mme4:df r10.mme0:df r31.mme2:df r10.mme0:df
    madm (4) r34.mme5:df r7.nomme:df -r5.nomme:df r33.mme4:df
    madm (4) r10.mme6:df r10.mme0:df r31.mme2:df r33.mme4:df
    madm (4) r30.mme7:df r30.mme1:df r32.mme3:df r33.mme4:df
    madm (4) r33.mme0:df r33.mme4:df r10.mme6:df r34.mme5:df
    madm (4) r32.mme1:df r4.nomme:df -r5.nomme:df r30.mme7:df
    madm (4) r10.nomme:df r30.mme7:df r32.mme1:df r33.mme0:df
    done: endif (4) after
    after:)"));
  for (unsigned i = 0; i < 4; ++i) EXPECT_EQ(rig.result<double>(10, 4)[i], operands[i] / operands[4 + i]);
}

TEST_F(Eu, IndirectAddressing) {
  rig.run(R"(
    mul (8) a0.0<1>:uw r1.0<16;8,2>:uw -4:w
    add (8) a0.0<1>:uw a0.0<8;8,1>:uw 92:uw
    mov (8) r10.0<1>:d r[a0.0]<1,0>:d
    mov (4) r[a0.7,288]<2>:d r[a0.7,-32]<4;4,1>:d
    mov (8) r12.0<1>:d 9:w
    smov (8) r[a0.7,320]<1>:d r1.0<8;8,1>:d 0x6:uw)");
  EXPECT_THAT(dwords(10, 8), ElementsAre(15, 14, 13, 12, 11, 10, 9, 8));
  EXPECT_THAT(dwords(11, 5), ElementsAre(0, testing::_, 1, testing::_, 2));
  EXPECT_THAT(dwords(12, 4), ElementsAre(9, 1, 2, 9));
}

TEST_F(Eu, StructuredLoop) {
  // for (i = 1; i <= 6; ++i) { if (i == 2) continue; if (i > lane) break; else sum += i; }
  const Statistics statistics = rig.run(R"(
    mov (16) r10.0<1>:d 0:w
    mov (16) r12.0<1>:d 0:w
    loop: add (16) r12.0<1>:d r12.0<8;8,1>:d 1:w
    cmp (16) (eq)f0.0 null<1>:d r12.0<8;8,1>:d 2:w
    (f0.0) cont (16) test test
    cmp (16) (gt)f0.0 null<1>:d r12.0<8;8,1>:d r1.0<8;8,1>:d
    (f0.0) if (16) otherwise end
    break (16) skip again
    skip: else (16) end end
    otherwise: add (16) r10.0<1>:d r10.0<8;8,1>:d r12.0<8;8,1>:d
    end: endif (16) test
    test: cmp (16) (lt)f0.0 null<1>:d r12.0<8;8,1>:d 6:w
    again: (f0.0) while (16) loop)");
  EXPECT_THAT(dwords(10, 8), ElementsAre(0, 1, 1, 4, 8, 13, 19, 19));
  EXPECT_EQ(statistics.instructions, 2 + (11 + 5 + 4 * 11) + 18);
}

TEST_F(Eu, GotoSendsFalseLanesForwardAndTrueLanesBack) {
  rig.dispatch.right_mask = 0x7F;
  rig.run(R"(
    (W) mov (8) r10.0<1>:d 0:w
    cmp (16) (ne)f0.0 null<1>:d r1.0<8;8,1>:d 3:w
    (f0.0) goto (16) exit last
    loop: add (16) r10.0<1>:d r10.0<8;8,1>:d 1:w
    cmp (16) (lt)f1.0 null<1>:d r10.0<8;8,1>:d r1.0<8;8,1>:d
    (f1.0) goto.b (16) exit loop
    exit: join (16) last
    add (16) r10.0<1>:d r10.0<8;8,1>:d 10:w
    last: join (16) after
    after: add (16) r10.0<1>:d r10.0<8;8,1>:d 100:w)");
  EXPECT_THAT(dwords(10, 8), ElementsAre(111, 111, 112, 100, 114, 115, 116, 0));
}

TEST_F(Eu, CallsAndIndexedJumps) {
  rig.run(R"(
    mov (16) r10.0<1>:d r1.0<8;8,1>:d
    (W) mov (1) r4.0<1>:d 16:w
    (W) jmpi r4.0
    mov (16) r10.0<1>:d 0:w
    cmp (16) (gt)f0.0 null<1>:d r1.0<8;8,1>:d 0:w
    (f0.0) call (16) r5.0 subroutine {Switch}
    add (16) r10.0<1>:d r10.0<8;8,1>:d 100:w
    subroutine: add (16) r10.0<1>:d r10.0<8;8,1>:d 10:w
    cmp (16) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 2:w
    (f0.0) ret (16) r5.0
    add (16) r10.0<1>:d r10.0<8;8,1>:d 10:w
    ret (16) r5.0)");
  EXPECT_THAT(dwords(10, 4), ElementsAre(100, 121, 112, 123));
}

TEST_F(Eu, ReadsPastASurfaceAreZeroAndCounted) {
  std::ranges::fill(rig.memory, 1);
  const Statistics statistics = rig.run(fmt::format(R"(
    shl (8) r4.0<1>:d r1.0<8;8,1>:d 2:w
    add (8) r4.0<1>:d r4.0<8;8,1>:d {}:d
    send (8) r10 r4 0xC 0x02206C00)",
                                                    Rig::kSurfaceBytes - 8));
  EXPECT_THAT(dwords(10, 3), ElementsAre(0x01010101, 0x01010101, 0));
  EXPECT_THAT(dwords(11, 2), ElementsAre(0x01010101, 0));
  EXPECT_EQ(statistics.out_of_bounds, 7);
  EXPECT_EQ(statistics.messages, 6);
}

TEST_F(Eu, BlocksScratchAndBytes) {
  number_the_buffer();
  rig.dispatch.scratch_offset = 4096;
  rig.dispatch.scratch_bytes_per_thread = 1024;
  rig.dispatch.right_mask = 0b101;
  rig.run(R"(
    (W) mov (1) r4.2<1>:ud 12:ud
    (W) send (8) r10 r4 0xA 0x02184200
    (W) send (8) r11 r4 0x9 0x02180200
    (W) sends (8) null:ud r0 r10 0x4A 0x020F0003
    sends (8) null:ud r0 r1 0x4A 0x020F0003
    (W) send (8) r12 r0 0xA 0x021D0003
    send (8) r13 r1 0xA 0x02110000)");
  EXPECT_THAT(dwords(10, 2), ElementsAre(1003, 1004));
  EXPECT_THAT(dwords(11, 2), ElementsAre(1048, 1049));
  EXPECT_THAT(dwords(12, 4), ElementsAre(0, 1004, 2, 1006));
  EXPECT_THAT(rig.result<uint8_t>(13, 2), ElementsAre(1000 % 256, testing::Ne(0)));
}

TEST_F(Eu, AtomicsFromEveryCoreAddUp) {
  rig.dispatch.end_group = {50, 20, 10};
  rig.dispatch.first_group = {0, 0, 1};
  const Statistics statistics = rig.run(R"(
    mov (16) r4.0<1>:d 0:w
    sends (16) null:ud r4 r1 0x8C 0x04008700
    mov (8) r4.0<1>:d 4:w
    mov (8) r5.0<1>:d r0.7<0;1,0>:d
    sends (8) null:ud r4 r5 0x4C 0x02009A00)");
  EXPECT_EQ(statistics.threads, 9000);
  EXPECT_THAT(rig.elements<uint32_t>(0, 2), ElementsAre(9000 * 120, 9));
}

TEST_F(Eu, ImageMessagesCarryTheirParametersInOrder) {
  number_the_buffer();
  rig.run(R"(
    mov (8) r30.0<1>:d 0x2000:w
    mov (8) r31.0<1>:d 1:w
    mov (8) r32.0<1>:d 2:w
    mov (8) r33.0<1>:d 3:w
    send (8) r10 r30 0x2 0x083A7000
    send (8) r13 r31 0x2 0x06422000
    send (8) r17 r31 0xC 0x04115D00
    mov (8) r4.0<1>:d 4:w
    mov (1) r4.2<1>:d 0x10002:d
    send (8) r18 r4 0xC 0x02190000
    sends (8) null:ud r1 r32 0x4C 0x02035B00)");
  const auto first_of = [&](unsigned reg) { return dwords(reg, 1)[0]; };
  EXPECT_THAT((std::array{first_of(10), first_of(11), first_of(12)}), ElementsAre(1, 0, 3));
  EXPECT_THAT((std::array{first_of(13), first_of(14), first_of(15), first_of(16)}), ElementsAre(2, 3, 0, 1));
  EXPECT_EQ(first_of(17), 2);
  EXPECT_THAT(rig.result<uint16_t>(18, 3), ElementsAre(1065, testing::_, 1081));
  EXPECT_THAT(rig.elements<uint32_t>(16, 4), ElementsAre(1004, 1005, 2, 1007));
}

// Each thread puts its index in SLM and copies its neighbour's to the buffer.
std::string neighbours(const std::string& between) {
  return R"(
    shl (1) r4.0<1>:d r3.0<0;1,0>:d 2:w
    sends (1) null:ud r4 r3 0x4C 0x02026EFE
  )" + between +
         R"(
    xor (1) r5.0<1>:d r4.0<0;1,0>:d 0x10000004:d
    send (1) r6 r5 0xC 0x02106EFE
    sends (1) null:ud r4 r6 0x4C 0x02026E00)";
}

TEST_F(Eu, BarriersOrderThreadsUnderEverySeed) {
  rig.dispatch.threads_per_group = 4;
  rig.dispatch.slm_bytes = 1024;
  rig.dispatch.barrier_enabled = true;
  std::set<std::vector<uint32_t>> raced;
  for (rig.options.seed = 0; rig.options.seed < 6; ++rig.options.seed) {
    rig.run(neighbours(barrier()));
    EXPECT_THAT(rig.elements<uint32_t>(0, 4), ElementsAre(1, 0, 3, 2));
    rig.run(neighbours(""));
    const std::vector<uint32_t> outcome = rig.elements<uint32_t>(0, 4);
    rig.run(neighbours(""));
    EXPECT_EQ(rig.elements<uint32_t>(0, 4), outcome);
    raced.insert({outcome[0] == 1, outcome[1] == 0, outcome[2] == 3, outcome[3] == 2});
  }
  EXPECT_GT(raced.size(), 1);
}

TEST_F(Eu, RegistersSlmAndScratchStartAsGarbage) {
  rig.dispatch.slm_bytes = 1024;
  rig.dispatch.scratch_bytes_per_thread = 1024;
  const std::string kernel =
      "shl (8) r4.0<1>:d r1.0<8;8,1>:d 2:w\nsend (8) r11 r4 0xC 0x02106EFE\nsend (8) r12 r0 0xA 0x021D0000";
  rig.run(kernel);
  const std::vector<uint32_t> first = dwords(10, 24);
  EXPECT_THAT(first, Each(testing::Gt(0xFFFFU)));
  rig.options.seed = 5;
  rig.run(kernel);
  EXPECT_NE(dwords(10, 24), first);
}

TEST_F(Eu, AnEndlessKernelCanBeCancelled) {
  std::atomic<bool> cancel = false;
  rig.options.cancel = &cancel;
  const std::jthread watchdog([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    cancel = true;
  });
  EXPECT_TRUE(rig.run("again: (W) jmpi again").cancelled);
}

TEST_F(Eu, AChildForkedDuringATranslationCanRunKernels) {
  std::string moves;
  for (unsigned i = 0; i < 1000; ++i) moves += "mov (8) r10.0<1>:ud 0x12345678:ud\n";
  const std::vector<uint8_t> code =
      gen::iga::assemble(*rig.dispatch.device, moves + "(W) send (8) null r127 0x27 0x02000010 {EOT}\n");
  std::atomic<uint32_t> runs = 0;
  const std::jthread engine([&](const std::stop_token& stop) {
    Rig other;
    for (std::vector<uint8_t> fresh = code; !stop.stop_requested(); ++runs) {
      // The first immediate: a kernel that was seen before is not translated again.
      fresh[12] = uint8_t(runs);
      other.run_code(fresh);
    }
  });
  for (uint32_t i = 1; i <= 3; ++i) {
    while (runs < i) std::this_thread::yield();
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(rig.run_code(code).threads == 1 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST_F(Eu, EachRuleIsReported) {
  rig.dispatch.threads_per_group = 2;
  rig.dispatch.barrier_enabled = true;
  const std::string second_thread_skips =
      "(W) cmp (1) (eq)f0.0 null<1>:d r3.0<0;1,0>:d 1:w\n(W&f0.0) jmpi skip\n";
  const std::string most_lanes_skip =
      "cmp (16) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 0:w\n(f0.0) goto (16) skip skip\n";
  const std::tuple<const char*, std::string, bool> cases[] = {
      {"unknown-instruction", "illegal", false},
      {"row-crosses-register", "mov (8) r2.0<1>:d r3.1<8;8,1>:d", false},
      {"not-modelled", "mov (1) cr0.0<1>:ud 1:uw {Switch}", false},
      {"indirect-address", "mov (1) a0.0<1>:uw 4096:uw\nmov (1) r2.0<1>:d r[a0.0]<0;1,0>:d", false},
      {"branch-target", "mov (1) r4.0<1>:d 4:w\n(W) jmpi r4.0", false},
      {"no-end-of-thread", "call (16) r5.0 subroutine {Switch}\nsubroutine: ret (8) r5.0", false},
      {"unknown-message", "send (8) null r4 0x6 0x02000000", false},
      {"message-length", "send (8) r10 r4 0xC 0x02206E00", false},
      {"unmapped-access", "mov (8) r4.0<1>:q 64:w\nsend (8) r10 r4 0xC 0x041401FF", false},
      {"read-only-write", "mov (8) r4.0<1>:q 0x200000000:q\nsends (8) null:ud r4 r1 0x4C 0x040681FF", false},
      {"slm-not-allocated", "mov (8) r4.0<1>:d 0:w\nsend (8) r10 r4 0xC 0x02106EFE", false},
      {"scratch-range", "send (8) r12 r0 0xA 0x021D0000", false},
      {"media-block-size", "mov (8) r4.0<1>:d 0x1001F:d\nsend (8) r18 r4 0xC 0x02190000", false},
      {"barrier-id", "mov (8) r4.0<1>:d 0:w\n(W) send (1) null r4 0x3 0x02000004", false},
      {"barrier-hang", second_thread_skips + barrier() + "skip:", false},
      {"divergent-barrier", most_lanes_skip + barrier() + "skip: join (16) skip", true},
      {"divergent-barrier",
       second_thread_skips + barrier() + "(W) jmpi end\nskip:" + barrier() + "end:", true},
      {"lanes-left-waiting", most_lanes_skip + "(W) jmpi end\nskip: join (16) end\nend:", true},
      {"math-hazard", "math.pow (1) r4.0<1>:f r5.0<0;1,0>:f 2.0:f\nmov (16) r10.0<1>:d 0:w", true},
      {"misaligned-access", "send (8) r10 r1 0xC 0x02106E00", true},
      {"unread-flag", "cmp (16) (eq)f1.0 null<1>:d r1.0<8;8,1>:d 0:w", true},
  };
  for (const auto& [rule, kernel, advisory] : cases) {
    enforce_advisory_rules(true);
    EXPECT_THAT(rig.fault(kernel), AllOf(HasSubstr(rule), HasSubstr("source: "),
                                         HasSubstr("instruction: 0x10"), HasSubstr("group: (0, 0, 0)")));
    enforce_advisory_rules(false);
    EXPECT_EQ(rig.fault(kernel).empty(), advisory) << rule;
  }
}

TEST_F(Eu, TheDispatchsOwnRulesAreReported) {
  EXPECT_THAT(rig.fault(barrier()), HasSubstr("barrier-not-enabled"));
  rig.code_padding = 0;
  EXPECT_THAT(rig.fault("nop"), HasSubstr("instruction-prefetch"));
  rig.dispatch.kernel_offset = 1 << 20;
  EXPECT_THAT(rig.fault("nop"), HasSubstr("kernel-not-mapped"));
}

TEST_F(Eu, AReportNamesTheLaneAndTheAddress) {
  EXPECT_THAT(rig.fault(R"(
    mov (8) r4.0<1>:q 0x100000000:q
    mov (1) r5.1<1>:q 0xBAD0:uw
    send (8|M8) r10 r4 0xC 0x041401FF)"),
              AllOf(HasSubstr("lane: 13"), HasSubstr("address: 0xbad0"), HasSubstr("dword read simd8")));
}

TEST_F(Eu, OnlyFormsThatRanAreLogged) {
  rig.options.log_forms = true;
  const std::set<std::string> forms =
      rig.run("(W) jmpi end\nfrc (1) r10.0<1>:f 1.0:f\nend: mov (8) (sat)r10.0<2>:w -r1.0<8;8,1>:d").forms;
  EXPECT_THAT(forms, testing::IsSupersetOf({"instruction mov w<d", "destination grf stride 2",
                                            "control saturate integer", "source negate integer",
                                            "message block write x8 surface"}));
  EXPECT_THAT(forms, Each(testing::Not(HasSubstr("frc"))));
}

class Timing : public Eu {
 protected:
  // What 400 more rounds of `body` add to a dispatch of `threads` threads.
  double cycles_per_round(const std::string& setup, const std::string& body, unsigned threads = 168) {
    rig.options.timing = true;
    rig.dispatch.end_group[0] = threads;
    const auto cycles = [&](unsigned rounds) {
      std::string kernel = kKeepDenormals + setup + '\n';
      for (unsigned i = 0; i < rounds; ++i) kernel += body + '\n';
      return double(rig.run(kernel).cycles);
    };
    return (cycles(800) - cycles(400)) / 400;
  }
};

TEST_F(Timing, SevenThreadsHideADependentChain) {
  const std::string mad = "mad (16) r10.0<1>:f r10.0<2;1>:f r12.0<2;1>:f r15.0<1>:f";
  EXPECT_NEAR(cycles_per_round("", mad, 24), 12, 0.1);
  EXPECT_NEAR(cycles_per_round("", mad), 7 * 2, 0.1);  // 8 lanes a clock
}

TEST_F(Timing, RatesFollowTheType) {
  EXPECT_NEAR(cycles_per_round("", "add (16) r10.0<1>:hf r12.0<16;16,1>:hf r13.0<16;16,1>:hf {NoDDChk}"),
              7 * 1, 0.1);
  EXPECT_NEAR(cycles_per_round("", "add (8) r10.0<1>:df r12.0<4;4,1>:df r14.0<4;4,1>:df"), 7 * 4, 0.1);
  EXPECT_NEAR(cycles_per_round("", "math.sqt (16) r10.0<1>:f r12.0<8;8,1>:f"), 7 * 8, 0.1);
}

TEST_F(Timing, MemoryCostsWhatItTouches) {
  const auto load = [&](unsigned shift, const char* surface) {
    return cycles_per_round(fmt::format("shl (16) r4.0<1>:d r1.0<8;8,1>:d {}:w", shift),
                            fmt::format("send (16) r10 r4 0xC 0x04205E{}", surface));
  };
  rig.dispatch.slm_bytes = 1024;
  EXPECT_GT(load(6, "00"), 5 * load(2, "00"));
  EXPECT_GT(load(2, "01"), 2 * load(2, "00"));
  EXPECT_GT(load(6, "FE"), 10 * load(2, "FE"));
}

TEST_F(Timing, TheProfileCountsEachLine) {
  rig.options.profile = true;
  rig.dispatch.end_group[0] = 3;
  const Statistics statistics =
      rig.run("shl (16) r4.0<1>:d r1.0<8;8,1>:d 4:w\nsend (16) r10 r4 0xC 0x04205E00");
  EXPECT_EQ(statistics.cache_lines, 3 * (4 + 8));
  EXPECT_THAT(statistics.profile, testing::ContainsRegex(" 3 +24 +12 +16 +send"));
}

}  // namespace
}  // namespace cruller::sim::eu
