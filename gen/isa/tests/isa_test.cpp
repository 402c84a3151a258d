#include <gmock/gmock.h>

#include <map>
#include <regex>
#include <sstream>

#include "gen/isa/disassemble.hpp"
#include "gen/isa/encoding.hpp"
#include "gen/isa/message.hpp"
#include "gen/isa/tests/iga.hpp"
#include "gen/isa/tests/random_instruction.hpp"
#include "gen/isa/validate.hpp"

namespace cruller::gen {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const Traits& gpu(std::string_view name) { return *find_device(name); }
const Traits& skylake() { return gpu("skl"); }

std::vector<Instruction> decode_all(const Traits& traits, std::span<const uint8_t> code) {
  std::vector<Instruction> instructions;
  while (!code.empty()) {
    const DecodedInstruction decoded = decode(traits, code);
    instructions.push_back(decoded.instruction);
    code = code.subspan(decoded.size);
  }
  return instructions;
}

Instruction parse(const std::string& text, const Traits& traits = skylake()) {
  return decode(traits, iga::assemble(traits, text)).instruction;
}

class EachGpu : public testing::TestWithParam<const char*> {
 protected:
  const Traits& traits_ = gpu(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Encoding, EachGpu, testing::Values("ivb", "hsw", "bdw", "chv", "skl", "bxt", "icl"),
                         [](const auto& each) { return each.param; });

// What the random instructions leave out.
constexpr const char* kRareForms = R"(
top:
(W&f0.0) jmpi middle
(W) jmpi r3.0
(f0.0) if (16|M0) middle end
else (16|M0) middle end
endif (16|M0) middle
(f0.0) while (16|M0) top
(f0.0) break (16|M0) middle end
(f0.0) cont (16|M0) middle end
(f0.0) halt (16|M0) middle end
(~f1.0) goto (32|M0) middle end
(f0.1) goto.b (16|M16) middle top
join (16|M0) middle
call (16|M0) r4.0 middle
call (16|M0) r4.2 r5.0
calla (16|M0) r4.0 middle
ret (16|M0) r4.0
brd (16|M0) middle
brc (16|M0) middle end
(W) wait n0.0<0;1,0>:ud
nop
middle:
send (16|M0) r124:w r112 0xC 0x04205EFE
send (16|M0) r124:w r112 0x2 a0.0
(W) send (8|M0) null r112 0x27 0x02000010 {EOT}
sends (8|M8) null:ud r115 r2 0x4C 0x02026EFF
sends (8|M0) r7:d r115 r2 a0.2 a0.0
end:
and (8|M0) (ov)f1.1 r2.0<1>:w ~r3.0<8;8,1>:w r[a0.3,-6]<8;8,1>:w {NoDDClr,NoDDChk,Atomic}
(W&~f0.1.anyv) add (8|M0) r[a0.1,34]<2>:w -(abs)r3.0<8;8,1>:w r4.0<8;8,1>:w
mov (16|M0) r2.0<1>:f r[a0.0,-512]<1,0>:f
math.invm (4|M0) (eo)f0.0 r2.mme0:df r3.nomme:df r4.nomme:df
math.rsqtm (8|M0) (eo)f1.0 r2.mme1:f r3.nomme:f
madm (4|M4) r2.mme3:df r3.nomme:df -r4.mme1:df r5.mme7:df
math.idiv (8|M0) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d
smov (16|M0) r[a0.1]<1>:f r114.1<0;1,0>:f 0x2:uw
movi (8|M0) r2.0<1>:d r[a0.0]<8;8,1>:d
pln (8|M0) r2.0<1>:f r3.0<0;1,0>:f r4.0<8;8,1>:f
dp4 (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f
(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {Switch}
mov (1|M0) r2.0<1>:ud ce<0;1,0>:ud
mov (1|M0) r2.0<1>:ud sr0.2<0;1,0>:ud
mov (1|M0) r2.0<1>:ud tm0.1<0;1,0>:ud
mov (1|M0) a0.3<1>:uw f0.1<0;1,0>:uw
)";

// Those lines that the GPU has.
std::string rare_forms(const Traits& traits) {
  const bool is_gen7 = traits.generation < Generation::Gen8;
  const char* missing = is_gen7 ? "goto|join|else|brc|brd|jmpi r|call .* r5|sends|smov|mme|ce<"
                        : traits.generation == Generation::Gen8 ? "sends"
                        : traits.has_align16                    ? "^$"
                                                                : "mme|movi|pln|dp4";
  std::string text = is_gen7 ? "else (16|M0) middle\nf32to16 (8|M0) r2.0<2>:w r3.0<8;8,1>:f\nf16to32 (8|M0) "
                               "r2.0<1>:f r3.0<8;8,1>:w\n"
                             : "";
  if (traits.generation >= Generation::Gen11) text += "send (8|M0) r4:f r2 0xC 0x02106E00 {NoPreempt}\n";
  std::istringstream lines(kRareForms);
  const std::regex pattern(missing);
  for (std::string line; std::getline(lines, line);)
    text += std::regex_search(line, pattern) ? "" : line + '\n';
  return text;
}

TEST(Encoding, RareFormsGetTheBitsThatIgaGivesThem) {
  for (const char* name : {"hsw", "bdw", "skl", "icl"}) {
    const Traits& traits = gpu(name);
    const std::vector<uint8_t> code = iga::assemble(traits, rare_forms(traits));
    EXPECT_THAT(iga::instruction_lines(disassemble(traits, code)),
                testing::ElementsAreArray(iga::instruction_lines(iga::disassemble(traits, code))))
        << name;
    std::vector<NativeInstruction> ours;
    const auto* words = reinterpret_cast<const uint64_t*>(code.data());
    for (const Instruction& instruction : decode_all(traits, code)) {
      ours.push_back(encode(traits, instruction));
      // Fields that say nothing need not be filled alike.
      const bool is_plain = !is_send(instruction) && !(format_of(instruction) == InstructionFormat::Branch &&
                                                       has_destination(instruction));
      if (traits.generation == Generation::Gen9 || (traits.generation >= Generation::Gen8 && is_plain)) {
        EXPECT_EQ(ours.back(), (NativeInstruction{words[0], words[1]}))
            << name << to_string(traits, instruction);
      }
      words += 2;
    }
    const std::span again(reinterpret_cast<const uint8_t*>(ours.data()), code.size());
    EXPECT_THAT(iga::instruction_lines(iga::disassemble(traits, again)),
                testing::ElementsAreArray(iga::instruction_lines(disassemble(traits, again))))
        << name;
    EXPECT_THAT(iga::instruction_lines(disassemble(traits, again)),
                testing::ElementsAreArray(iga::instruction_lines(disassemble(traits, code))))
        << name;
  }
}

TEST_P(EachGpu, RandomInstructionsAreReadAsTheyWereMeant) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::vector<Instruction> instructions(2500);
  std::string meant;
  for (Instruction& instruction : instructions) {
    instruction = random_instruction(traits_, random);
    meant += to_string(traits_, iga::as_shown(traits_, hardware_form(traits_, instruction))) + '\n';
  }
  const std::vector<uint8_t> native = assemble(traits_, instructions, false);
  const std::vector<std::string> ours = iga::instruction_lines(meant);
  std::vector<std::string> theirs = iga::instruction_lines(
      iga::knows(traits_) ? iga::disassemble(traits_, native) : disassemble(traits_, native));
  std::erase(theirs, "nop");
  ASSERT_EQ(ours.size(), theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(ours[i], theirs[i]);

  const std::vector<uint8_t> compacted = assemble(traits_, instructions);
  EXPECT_LT(compacted.size(), native.size());
  EXPECT_THAT(iga::check(traits_, compacted), IsEmpty());
  EXPECT_TRUE(decode_all(traits_, compacted) == decode_all(traits_, native));
}

TEST(Encoding, EveryCompactFormExpandsAsIgaExpandsIt) {
  for (const char* name : {"hsw", "bdw", "skl", "icl"}) {
    const Traits& traits = gpu(name);
    const auto expanded = [&](uint64_t word) { return expand(traits.generation, word); };
    std::vector<uint64_t> words;
    for (uint64_t index = 0; index < 32; ++index) {
      constexpr uint64_t kAdd = 0x0302'0100'2000'0040 | 11 << 8 | 18 << 13;
      const uint64_t controls = (kAdd & ~(31 << 8)) | index << 8;
      if ((expanded(controls)[0] >> 8 & 1) == 0) words.push_back(controls);  // iga64 shows no Align16
      if ((expanded(kAdd | index << 18)[1] & 0x3'0000'0003) == 0 &&
          (expanded(kAdd | index << 18)[0] >> 48 & 3) == 0)
        words.push_back(kAdd | index << 18);
      if ((expanded(kAdd | index << 30)[1] >> 15 & 1) == 0) words.push_back(kAdd | index << 30);
    }
    const std::span code(reinterpret_cast<const uint8_t*>(words.data()), words.size() * 8);
    EXPECT_THAT(iga::instruction_lines(disassemble(traits, code)),
                testing::ElementsAreArray(iga::instruction_lines(iga::disassemble(traits, code))))
        << name;
  }
}

// The test above leaves out what our own table calls misaligned, so it misses a wrong entry of that kind.
TEST(Encoding, TheOffsetOfASixthDwordCompactsAsIgaHasIt) {
  const std::vector kernel{parse("add (8) r2.0<1>:d r3.5<0;1,0>:d r4.0<8;8,1>:d")};
  for (const char* name : {"hsw", "bdw", "skl", "icl"}) {
    EXPECT_THAT(iga::instruction_lines(iga::disassemble(gpu(name), assemble(gpu(name), kernel))),
                testing::ElementsAre(testing::AllOf(HasSubstr("r3.5<"), HasSubstr("Compacted"))))
        << name;
  }
}

// iga64 does not know Ivy Bridge, so these are as Mesa's assembler and the manual's examples have them.
TEST(Encoding, IvyBridgeCountsEightBytesAndPairsOfChannels) {
  const Traits& ivb = gpu("ivb");
  EXPECT_EQ(encode(ivb, {.opcode = Opcode::If,
                         .exec_size = 8,
                         .predicate = Predicate::Normal,
                         .predicate_inverted = true,
                         .jip = 16,
                         .uip = 96}),
            (NativeInstruction{0x20003c8400710022, 0x000c000200000000}));
  EXPECT_EQ(encode(ivb, {.opcode = Opcode::Jmpi, .no_mask = true, .jip = 0})[1] >> 32, 0xFFFEU);
  EXPECT_THROW(encode(ivb, {.opcode = Opcode::Endif, .jip = 1 << 18}), EncodingError);

  const auto move = [](Operand dst, Operand source) {
    return Instruction{.opcode = Opcode::Mov, .exec_size = 4, .dst = dst, .src = {source}};
  };
  const std::vector kernel{move(grf(10, Type::DF), grf(11, Type::DF, 0, {4, 4, 1})),
                           move(grf(10, Type::DF), grf(11, Type::DF, 8, kScalar)),
                           move(grf(10, Type::DF), grf(11, Type::F, 0, {4, 4, 1})),
                           move(grf(10, Type::F, 0, {0, 1, 2}), grf(11, Type::DF, 0, {4, 4, 1}))};
  EXPECT_THAT(
      iga::instruction_lines(disassemble(ivb, assemble(ivb, kernel, false))),
      testing::ElementsAre("mov (8|M0) r10.0<1>:df r11.0<8;8,1>:df", "mov (8|M0) r10.0<1>:df r11.1<0;2,1>:df",
                           "mov (8|M0) r10.0<1>:df r11.0<1;2,0>:f", "mov (8|M0) r10.0<1>:f r11.0<8;8,1>:df"));
}

TEST(Encoding, HaswellMovesADoubleImmediateWithDim) {
  const NativeInstruction from_mesa{0x204173f90040030a, 0x3ff0000000000000};
  const Instruction move =
      decode(gpu("hsw"), {reinterpret_cast<const uint8_t*>(from_mesa.data()), sizeof from_mesa}).instruction;
  EXPECT_EQ(move.opcode, Opcode::Mov);
  EXPECT_EQ(move.src[0], immediate(Type::DF, from_mesa[1]));
  EXPECT_EQ(encode(gpu("hsw"), move)[0] & 0x3FF'FFFF'FFFF, from_mesa[0] & 0x3FF'FFFF'FFFF);
}

TEST(Encoding, BranchDistancesCountCompactedInstructions) {
  const Instruction move{
      .opcode = Opcode::Mov, .exec_size = 8, .dst = grf(2, Type::F), .src = {grf(3, Type::F)}};
  const std::vector<Instruction> kernel{
      {.opcode = Opcode::Jmpi, .no_mask = true, .jip = 2},
      move,
      {.opcode = Opcode::Goto, .exec_size = 8, .jip = 3, .uip = 1, .branch_control = true}};
  EXPECT_THAT(iga::instruction_lines(iga::disassemble(skylake(), assemble(skylake(), kernel))),
              testing::ElementsAre("(W) jmpi L24", HasSubstr("Compacted"), "goto.b (8|M0) L40 L16"));
}

TEST(Encoding, ANopPartsADivisionFromAWideWrite) {
  const Instruction divide = parse("math.fdiv (8) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f");
  const std::vector kernel{divide, parse("mov (8) r6.0<1>:d 0:w"), divide, parse("mov (16) r6.0<1>:d 0:w")};
  EXPECT_THAT(
      iga::instruction_lines(disassemble(skylake(), assemble(skylake(), kernel))),
      testing::ElementsAre(HasSubstr("fdiv"), HasSubstr("mov"), HasSubstr("fdiv"), "nop", HasSubstr("mov")));
}

TEST(Encoding, RefusesWhatNoFieldHolds) {
  EXPECT_THROW(
      encode(skylake(),
             {.opcode = Opcode::Mov, .exec_size = 3, .dst = grf(2, Type::F), .src = {grf(3, Type::F)}}),
      EncodingError);
  EXPECT_THROW(
      encode(skylake(),
             {.opcode = Opcode::Mov, .dst = grf(2, Type::F), .src = {indirect(0, 512, Type::F, kScalar)}}),
      EncodingError);
  EXPECT_THROW(
      encode(skylake(), {.opcode = Opcode::Mov, .dst = grf(2, Type::B), .src = {immediate(Type::B, 1)}}),
      EncodingError);
  EXPECT_THROW(assemble(skylake(), std::vector<Instruction>{{.opcode = Opcode::Join, .jip = 2}}),
               EncodingError);
}

TEST_P(EachGpu, RandomBytesAreAnInstructionOrAnError) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  unsigned decoded = 0;
  for (unsigned i = 0; i < 20000; ++i) {
    const NativeInstruction words{random(), random()};
    try {
      const Instruction instruction =
          decode(traits_, {reinterpret_cast<const uint8_t*>(words.data()), sizeof words}).instruction;
      find_broken_rule(traits_, instruction);
      decoded += to_string(traits_, instruction).empty() ? 0 : 1;
    } catch (const EncodingError& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(decoded, 500U);
}

TEST(Validation, EachRuleCatchesItsExample) {
  const auto changed = [](const char* text, void (*change)(Instruction&)) {
    Instruction instruction = parse(text);
    change(instruction);
    return instruction;
  };
  constexpr const char* kAdd = "add (8) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d";
  constexpr const char* kMad = "mad (8) r2.0<1>:f r3.0<2;1>:f r4.0<2;1>:f r5.0<1>:f";
  const std::map<std::string_view, Instruction> examples{
      {"channel-range", changed(kAdd, [](Instruction& i) { i.channel_offset = 4; })},
      {"flag-range", parse("(f0.1) mov (32) r2.0<1>:w 0:w")},
      {"null-source", parse("mov (8) r2.0<1>:d null<8;8,1>:d")},
      {"immediate-place", changed(kAdd, [](Instruction& i) { i.src[0] = immediate(Type::D, 1); })},
      {"arf-in-src1", changed(kAdd, [](Instruction& i) { i.src[1] = flag_register(0); })},
      {"ternary-operands", changed(kMad, [](Instruction& i) { i.src[1].offset = 4; })},
      {"ternary-types", changed(kMad, [](Instruction& i) { i.dst.type = Type::DF; })},
      {"element-alignment", changed(kAdd, [](Instruction& i) { i.dst.offset = 2; })},
      {"operand-width", parse("mov (16) r2.0<1>:q 0:w")},
      {"region-width", changed(kAdd, [](Instruction& i) { i.exec_size = 4; })},
      {"region-one-row", parse("mov (4) r2.0<1>:d r3.0<8;4,1>:d")},
      {"region-one-column", parse("mov (4) r2.0<1>:d r3.0<1;1,1>:d")},
      {"region-scalar", parse("mov (4) r2.0<1>:d r3.0<0;4,0>:d")},
      {"single-channel-region",
       changed("mov (1) r2.0<1>:d r3.0<0;1,0>:d", [](Instruction& i) { i.src[0].region = {8, 8, 1}; })},
      {"single-channel-ternary", changed(kMad, [](Instruction& i) { i.exec_size = 1; })},
      {"wide-jump", {.opcode = Opcode::Jmpi, .exec_size = 16, .no_mask = true}},
      {"destination-stride", changed(kAdd, [](Instruction& i) { i.dst.region.horizontal = 0; })},
      {"row-crosses-register", parse("mov (8) r2.0<1>:d r3.1<8;8,1>:d")},
      {"carry-sources", parse("addc (8) r2.0<1>:ud r3.0<8;8,1>:ud r4.0<8;8,1>:w {AccWrEn}")},
      {"unsigned-abs", parse("mov (8) r2.0<1>:ud (abs)r3.0<8;8,1>:ud")},
      {"operand-span", parse("mov (16) r2.1<1>:d 0:w")},
      {"register-range", parse("mov (16) r127.0<1>:d 0:w")},
      {"indirect-mode", parse("mov (32) r2.0<1>:w r[a0.0]<1,0>:w")},
      {"mixed-sources", parse("add (8) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:d")},
      {"opcode-types", parse("rndd (4) r2.0<1>:df r3.0<4;4,1>:df")},
      {"packed-byte-destination", parse("mov (8) r2.0<1>:b r3.0<8;8,1>:w")},
      {"64-bit-conversion", parse("mov (8) r2.0<1>:q r3.0<8;8,1>:b")},
      {"half-integer-conversion", parse("mov (8) r2.0<1>:hf r3.0<8;8,1>:w")},
      {"narrow-destination", parse("mov (8) r2.0<1>:w r3.0<8;8,1>:d")},
      {"sparse-narrow-destination", parse("mov (8) r2.0<4>:b r3.0<8;8,1>:w")},
      {"mixed-float-width", parse("add (16) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:hf")},
      {"packed-half-destination", parse("mov (16) r2.0<1>:hf r4.0<8;8,1>:f")},
      {"vector-immediate", parse("mov (8) r2.1<1>:w 0x76543210:v")},
      {"modifier", changed(kAdd, [](Instruction& i) { i.opcode = Opcode::And, i.saturate = true; })},
      {"condition", changed(kAdd, [](Instruction& i) { i.opcode = Opcode::Sel; })},
      {"integer-multiply", parse("mul (8) r2.0<1>:d r3.0<8;8,1>:w r4.0<8;8,1>:d")},
      {"math-operands", parse("math.iqot (16) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d")},
      {"accumulator", parse("addc (16) r2.0<1>:ud r4.0<8;8,1>:ud r6.0<8;8,1>:ud {AccWrEn}")},
      {"control-register-switch", changed("mov (1) cr0.0<1>:ud 0:uw {Switch}",
                                          [](Instruction& i) { i.thread_control = ThreadControl::Normal; })},
      {"mach-modifier", parse("mach (8) r2.0<1>:d r4.0<8;8,1>:d -r6.0<8;8,1>:d {AccWrEn}")},
      {"call-switch", parse("call (16) r4.0 r5.0")},
      {"branch-form", {.opcode = Opcode::Jmpi}},
      {"send-registers", make_send(skylake(), {}, 16, 121, 2)},
      {"end-of-thread-payload", make_send(skylake(), {.kind = MessageKind::EndOfThread}, 8, 0, 111)},
      {"split-send-overlap", make_send(skylake(), {.kind = MessageKind::UntypedWrite}, 16, 0, 10, 11)},
      {"response-in-r127", make_send(skylake(), {}, 16, 120, 120)},
  };
  const auto on = [](const char* name, const char* text) { return std::pair{name, parse(text)}; };
  const auto on_gen11 = [](const char* text) { return std::pair{"icl", parse(text, gpu("icl"))}; };
  // The rules of some parts only. Most of these instructions are right on Skylake.
  const std::map<std::string_view, std::pair<const char*, Instruction>> elsewhere{
      {"no-int64", on("icl", "mov (8) r2.0<1>:q 0:w")},
      {"no-double", on("icl", "mov (8) r2.0<1>:df 0:w")},
      {"no-half", on("hsw", "mov (8) r2.0<1>:hf r4.0<8;8,1>:f")},
      {"no-half-math", on("bdw", "math.inv (8) r2.0<1>:hf r4.0<8;8,1>:hf")},
      {"no-mixed-float", on("bdw", "add (8) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:hf")},
      {"no-ieee-macros", on("icl", "math.rsqtm (8|M0) (eo)f1.0 r2.mme1:f r3.nomme:f")},
      {"no-64-bit-immediate", on("ivb", "mov (4) r2.0<1>:df 0x1:df")},
      {"no-dword-multiply", on("icl", "mul (8) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d")},
      {"no-align16", on("icl", kMad)},
      {"mach-accumulator", on("skl", "mach (8) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d")},
      {"64-bit-region", on("glk", "mov (8) r2.0<1>:q r4.0<8;8,1>:d")},
      {"64-bit-operand", on("chv", "mov (1) r2.0<1>:q r[a0.0]<0;1,0>:q")},
      {"align1-ternary", on_gen11("mad (8) r2.0<1>:w 1:w r4.0<8;1>:w 2:w")},
      {"byte-in-src1", on("icl", "add (8) r2.0<1>:w r3.0<8;8,1>:w r4.0<8;8,1>:b")},
      {"channel-enable-register", on("hsw", "mov (1) r2.0<1>:ud ce<0;1,0>:ud")},
      {"uneven-registers", on("bdw", "mov (8) r2.2<1>:d 0:w")},
      {"uneven-owords", on("bdw", "mov (4) r2.1<1>:d r4.0<4;1,0>:d")},
      {"ternary-halves", on("bdw", "mad (8) r2.0<1>:hf r3.0<2;1>:hf r4.1<0;0>:hf r5.0<1>:hf")},
      {"quotient-and-remainder", on("bdw", "math.idiv (8) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d")},
      {"source-halves", on("hsw", "mov (16) r2.0<1>:d r4.0<16;16,1>:ub")},
      {"packed-words-in-src1", on("hsw", "add (16) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:w")},
      {"second-half-mask", on("hsw", "mov (32) r2.0<1>:w 0:w")},
      {"simd32-flags", on("hsw", "(W) add (32) (eq)f0.0 r2.0<1>:w r4.0<16;16,1>:w 1:w")},
      {"word-destination", on("hsw", "mov (8) r2.1<2>:w r4.0<8;8,1>:d")},
      {"flag-destination", on("hsw", "(W) mov (1) f0.1<2>:uw 0:ud")},
      {"address-count", on("hsw", "mov (16) r2.0<1>:w r[a0.0]<1,0>:w")},
      {"comparison-destination", on("hsw", "cmp (8) (eq)f0.0 null<1>:d r4.0<8;8,1>:d 0:w")},
      {"math-immediate", on("hsw", "math.pow (8) r2.0<1>:f r4.0<8;8,1>:f 2.0:f")},
      {"converting-condition", on("hsw", "mov (8) (eq)f0.0 r2.0<1>:f r4.0<8;8,1>:d")},
      {"logic-modifier", on("hsw", "and (8) r2.0<1>:d ~r4.0<8;8,1>:d 1:w")},
      {"truncated-factor", on("hsw", "mul (8) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d")},
      {"wide-bit-field", on("hsw", "bfi1 (16) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d")},
      {"paired-doubles", on("ivb", "mov (8) r2.0<1>:df r4.0<4;4,1>:df")},
      {"wide-align16", on("ivb", "mad (16) r2.0<1>:f r4.0<2;1>:f r6.0<2;1>:f r8.0<1>:f")},
      {"wide-comparison", on("ivb", "cmp (16) (eq)f0.0 r2.0<1>:d r4.0<8;8,1>:d 0:w")},
      {"wide-accumulator", on("ivb", "mov (16) acc0.0<1>:f r4.0<8;8,1>:f")},
      {"second-accumulator", on("ivb", "mach (8|M8) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d {AccWrEn}")},
  };
  for (const std::span<const InstructionRule> table : instruction_rules()) {
    for (const InstructionRule& rule : table) {
      ASSERT_TRUE(examples.contains(rule.name) || elsewhere.contains(rule.name)) << rule.name;
      const auto [name, example] =
          examples.contains(rule.name) ? std::pair{"skl", examples.at(rule.name)} : elsewhere.at(rule.name);
      const InstructionRule* found = find_broken_rule(gpu(name), example);
      EXPECT_EQ(found != nullptr ? found->name : "none", rule.name);
      EXPECT_EQ(find_broken_rule(gpu(name), example, false) == nullptr, rule.advisory) << rule.name;
    }
  }
  EXPECT_EQ(find_broken_rule(gpu("hsw"), {.opcode = Opcode::Join})->name, "missing-opcode");
}

TEST(Messages, DescriptorsAreThoseOfIntelsCompiler) {
  using enum MessageKind;
  struct Case {
    Message message;
    uint32_t extended;
    uint32_t descriptor;
  };
  // As ocloc 22.43 emits them for Skylake.
  const Case cases[] = {
      {{.kind = UntypedRead, .surface = kSurfaceSlm, .channels = 1}, 0x00C, 0x04205EFE},
      {{.kind = UntypedWrite, .simd = 8, .surface = kSurfaceStateless, .channels = 1}, 0x04C, 0x02026EFF},
      {{.kind = UntypedRead, .surface = kSurfaceStateless, .a64 = true, .channels = 7}, 0x00C, 0x086458FF},
      {{.kind = ByteRead, .simd = 8, .surface = kSurfaceSlm, .count = 4}, 0x00A, 0x021108FE},
      {{.kind = ByteWrite, .surface = 1, .count = 2}, 0x08A, 0x04030501},
      {{.kind = DwordRead, .simd = 8, .surface = kSurfaceStateless, .a64 = true}, 0x00C, 0x041401FF},
      {{.kind = DwordWrite, .surface = kSurfaceStateless, .a64 = true}, 0x08C, 0x080691FF},
      {{.kind = Atomic, .simd = 8, .surface = kSurfaceStateless, .a64 = true, .returns = true},
       0x04C,
       0x0414A7FF},
      {{.kind = Atomic, .surface = kSurfaceSlm, .atomic = AtomicOperation::Increment}, 0x00C, 0x040085FE},
      {{.kind = UnalignedBlockRead, .simd = 8, .surface = 0x17}, 0x00A, 0x02184017},
      {{.kind = UnalignedBlockRead, .simd = 8, .surface = kSurfaceStateless, .a64 = true}, 0x00C, 0x021D08FF},
      {{.kind = ScratchWrite, .simd = 8, .scratch_offset = 12}, 0x04A, 0x020F000C},
      {{.kind = ScratchRead, .simd = 8, .count = 2, .dword_mask = false}, 0x00A, 0x022C1000},
      {{.kind = Barrier, .simd = 8}, 0x003, 0x02000004},
      {{.kind = EndOfThread, .simd = 8}, 0x007, 0x02000010},
  };
  for (const Case& each : cases) {
    const Instruction send = make_send(skylake(), each.message, 8, 10, 112, 120);
    EXPECT_EQ(send.descriptor, each.descriptor) << to_string(each.message);
    EXPECT_EQ(send.extended_descriptor | unsigned(send.shared_function), each.extended)
        << to_string(each.message);
    const unsigned length = message_length(each.descriptor) + extended_message_length(each.extended);
    EXPECT_TRUE(decode_message(skylake(), send.shared_function, each.descriptor, length) == each.message)
        << to_string(each.message);
  }
}

TEST(Messages, IgaExplainsTheOthersAlike) {
  using enum MessageKind;
  const std::pair<Message, const char*> cases[] = {
      {{.kind = QwordWrite, .simd = 8, .surface = kSurfaceStateless, .a64 = true},
       "wr:2+2, rd:0; hdc.dc1; a64 qword scattering write"},
      {{.kind = DwordRead}, "wr:2+0, rd:2; hdc.dc0; dword gathering read"},
      {{.kind = Atomic, .atomic = AtomicOperation::FloatMin, .returns = true}, "float atomic min"},
      {{.kind = Atomic,
        .simd = 8,
        .surface = kSurfaceStateless,
        .a64 = true,
        .atomic = AtomicOperation::CompareWrite,
        .wide = true},
       "wr:2+4, rd:0; hdc.dc1; untyped a64 atomic int64 integer compare and swap"},
      {{.kind = BlockWrite, .count = 8}, "wr:1h+4, rd:0; hdc.dc0; oword block write x8"},
      {{.kind = BlockRead, .count = 4, .constant_cache = true}, "constant oword block read x4"},
      {{.kind = TypedRead, .channels = 3, .count = 2, .high_half = true},
       "typed surface read (high slot group) with xy"},
      {{.kind = TypedAtomic, .atomic = AtomicOperation::Xor}, "typed atomic 32-bit integer logical XOR"},
      {{.kind = MediaWrite, .count = 2}, "media block write"},
      {{.kind = Fence, .returns = true}, "synchronized global fence"},
      {{.kind = Sampler, .count = 2, .sampler_operation = SamplerOperation::LoadLodZero},
       "wr:4+0, rd:8; sampler; simd16 sample load with lod forced to 0"},
  };
  for (const auto& [message, words] : cases) {
    EXPECT_THAT(
        iga::disassemble(skylake(),
                         assemble(skylake(), std::vector{make_send(skylake(), message, 16, 10, 30, 50)})),
        HasSubstr(words));
  }
}

TEST(Messages, IvyBridgeHasOneDataPortAndARenderCache) {
  using enum MessageKind;
  // By the fields of Mesa's elk_eu.h.
  const std::tuple<Message, SharedFunction, uint32_t> cases[] = {
      {{.kind = UntypedRead, .surface = 2, .channels = 1}, SharedFunction::DataPort0, 0x04215E02},
      {{.kind = UntypedWrite, .simd = 8, .surface = 2, .channels = 1}, SharedFunction::DataPort0, 0x04036E02},
      {{.kind = Atomic, .simd = 8, .returns = true}, SharedFunction::DataPort0, 0x0411B700},
      {{.kind = TypedWrite, .simd = 8, .count = 2, .header = true, .high_half = true},
       SharedFunction::RenderCache,
       0x0E0B6000},
      {{.kind = Fence, .simd = 8, .returns = true, .render_cache = true},
       SharedFunction::RenderCache,
       0x0219E000},
      {{.kind = ScratchRead, .simd = 8, .count = 4}, SharedFunction::DataPort0, 0x024D3000},
  };
  for (const auto& [message, function, descriptor] : cases) {
    const Instruction send = make_send(gpu("ivb"), message, 8, 10, 112);
    EXPECT_EQ(send.shared_function, function) << to_string(message);
    EXPECT_EQ(send.descriptor, descriptor) << to_string(message);
    EXPECT_TRUE(decode_message(gpu("ivb"), function, descriptor, message_length(descriptor)) == message)
        << to_string(message);
  }
}

TEST(Messages, EachGenerationLacksSome) {
  using enum MessageKind;
  const std::pair<const char*, Message> missing[] = {
      {"hsw", {.simd = 8, .a64 = true}},
      {"hsw", {.kind = ScratchRead, .count = 8}},
      {"bdw", {.a64 = true}},
      {"bdw", {.kind = TypedRead}},
      {"bdw", {.kind = Sampler}},
      {"bdw", {.kind = Atomic, .atomic = AtomicOperation::FloatMax}},
      {"icl", {.kind = TypedRead, .header = true}},
  };
  for (const auto& [name, message] : missing) {
    EXPECT_TRUE(has_message(skylake(), message)) << to_string(message);
    EXPECT_FALSE(has_message(gpu(name), message)) << name << ' ' << to_string(message);
  }
  EXPECT_THROW(make_send(gpu("bdw"), {.kind = UntypedWrite}, 16, 0, 30, 50), EncodingError);
}

TEST(Messages, RefusesWhatTheHardwareLacks) {
  using enum MessageKind;
  for (const Message& message :
       {Message{.kind = Atomic, .a64 = true}, Message{.kind = ByteRead, .count = 8}, Message{.channels = 0},
        Message{.a64 = true, .header = true}, Message{.kind = ScratchRead, .scratch_offset = 4096}}) {
    EXPECT_THROW(make_send(skylake(), message, 16, 10, 30), EncodingError) << to_string(message);
  }
}

}  // namespace
}  // namespace cruller::gen
