#include <gmock/gmock.h>

#include <map>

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

std::vector<Instruction> decode_all(std::span<const uint8_t> code) {
  std::vector<Instruction> instructions;
  while (!code.empty()) {
    const DecodedInstruction decoded = decode(code);
    instructions.push_back(decoded.instruction);
    code = code.subspan(decoded.size);
  }
  return instructions;
}

Instruction parse(const std::string& text) { return decode(iga::assemble(text)).instruction; }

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

TEST(Encoding, RareFormsGetTheBitsThatIgaGivesThem) {
  const std::vector<uint8_t> code = iga::assemble(kRareForms);
  EXPECT_THAT(iga::check(code, false), IsEmpty());
  const auto* words = reinterpret_cast<const uint64_t*>(code.data());
  for (const Instruction& instruction : decode_all(code)) {
    EXPECT_EQ(encode(instruction), (NativeInstruction{words[0], words[1]})) << to_string(instruction);
    words += 2;
  }
}

TEST(Encoding, IgaReadsRandomInstructionsAsTheyWereMeant) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::vector<Instruction> instructions(5000);
  std::string meant;
  for (Instruction& instruction : instructions) {
    instruction = random_instruction(random);
    meant += to_string(instruction) + '\n';
  }
  const std::vector<uint8_t> native = assemble(instructions, false);
  const std::vector<std::string> ours = iga::instruction_lines(meant);
  std::vector<std::string> theirs = iga::instruction_lines(iga::disassemble(native));
  std::erase(theirs, "nop");
  ASSERT_EQ(ours.size(), theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(ours[i], theirs[i]);

  const std::vector<uint8_t> compacted = assemble(instructions);
  EXPECT_LT(compacted.size(), native.size());
  EXPECT_THAT(iga::check(compacted), IsEmpty());
  EXPECT_TRUE(decode_all(compacted) == decode_all(native));
}

TEST(Encoding, EveryCompactFormExpandsAsIgaExpandsIt) {
  std::vector<uint64_t> words;
  for (uint64_t index = 0; index < 32; ++index) {
    constexpr uint64_t kAdd = 0x0302'0100'2000'0040 | 11 << 8 | 18 << 13;
    const uint64_t controls = (kAdd & ~(31 << 8)) | index << 8;
    if ((expand(controls)[0] >> 8 & 1) == 0) words.push_back(controls);  // iga64 shows no Align16
    if ((expand(kAdd | index << 18)[1] & 0x3'0000'0003) == 0 &&
        (expand(kAdd | index << 18)[0] >> 48 & 3) == 0)
      words.push_back(kAdd | index << 18);
    if ((expand(kAdd | index << 30)[1] >> 15 & 1) == 0) words.push_back(kAdd | index << 30);
  }
  const std::span code(reinterpret_cast<const uint8_t*>(words.data()), words.size() * 8);
  EXPECT_EQ(iga::instruction_lines(disassemble(code)), iga::instruction_lines(iga::disassemble(code)));
}

TEST(Encoding, BranchDistancesCountCompactedInstructions) {
  const Instruction move{
      .opcode = Opcode::Mov, .exec_size = 8, .dst = grf(2, Type::F), .src = {grf(3, Type::F)}};
  const std::vector<Instruction> kernel{
      {.opcode = Opcode::Jmpi, .no_mask = true, .jip = 2},
      move,
      {.opcode = Opcode::Goto, .exec_size = 8, .jip = 3, .uip = 1, .branch_control = true}};
  EXPECT_THAT(iga::instruction_lines(iga::disassemble(assemble(kernel))),
              testing::ElementsAre("(W) jmpi L24", HasSubstr("Compacted"), "goto.b (8|M0) L40 L16"));
}

TEST(Encoding, ANopPartsADivisionFromAWideWrite) {
  const Instruction divide = parse("math.fdiv (8) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f");
  const std::vector kernel{divide, parse("mov (8) r6.0<1>:d 0:w"), divide, parse("mov (16) r6.0<1>:d 0:w")};
  EXPECT_THAT(
      iga::instruction_lines(disassemble(assemble(kernel))),
      testing::ElementsAre(HasSubstr("fdiv"), HasSubstr("mov"), HasSubstr("fdiv"), "nop", HasSubstr("mov")));
}

TEST(Encoding, RefusesWhatNoFieldHolds) {
  EXPECT_THROW(
      encode({.opcode = Opcode::Mov, .exec_size = 3, .dst = grf(2, Type::F), .src = {grf(3, Type::F)}}),
      EncodingError);
  EXPECT_THROW(
      encode({.opcode = Opcode::Mov, .dst = grf(2, Type::F), .src = {indirect(0, 512, Type::F, kScalar)}}),
      EncodingError);
  EXPECT_THROW(encode({.opcode = Opcode::Mov, .dst = grf(2, Type::B), .src = {immediate(Type::B, 1)}}),
               EncodingError);
  EXPECT_THROW(assemble(std::vector<Instruction>{{.opcode = Opcode::Join, .jip = 2}}), EncodingError);
}

TEST(Encoding, RandomBytesAreAnInstructionOrAnError) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  unsigned decoded = 0;
  for (unsigned i = 0; i < 20000; ++i) {
    const NativeInstruction words{random(), random()};
    try {
      const Instruction instruction =
          decode({reinterpret_cast<const uint8_t*>(words.data()), sizeof words}).instruction;
      find_broken_rule(instruction);
      decoded += to_string(instruction).empty() ? 0 : 1;
    } catch (const EncodingError& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(decoded, 1000U);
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
      {"destination-stride", changed(kAdd, [](Instruction& i) { i.dst.region.horizontal = 0; })},
      {"row-crosses-register", parse("mov (8) r2.0<1>:d r3.1<8;8,1>:d")},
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
      {"send-registers", make_send({}, 16, 121, 2)},
      {"end-of-thread-payload", make_send({.kind = MessageKind::EndOfThread}, 8, 0, 111)},
      {"split-send-overlap", make_send({.kind = MessageKind::UntypedWrite}, 16, 0, 10, 11)},
      {"response-in-r127", make_send({}, 16, 120, 120)},
  };
  for (const InstructionRule& rule : instruction_rules()) {
    ASSERT_TRUE(examples.contains(rule.name)) << rule.name;
    const InstructionRule* found = find_broken_rule(examples.at(rule.name));
    EXPECT_EQ(found != nullptr ? found->name : "none", rule.name);
    EXPECT_EQ(find_broken_rule(examples.at(rule.name), false) == nullptr, rule.advisory) << rule.name;
  }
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
    const Instruction send = make_send(each.message, 8, 10, 112, 120);
    EXPECT_EQ(send.descriptor, each.descriptor) << to_string(each.message);
    EXPECT_EQ(send.extended_descriptor | unsigned(send.shared_function), each.extended)
        << to_string(each.message);
    const unsigned length = message_length(each.descriptor) + extended_message_length(each.extended);
    EXPECT_TRUE(decode_message(send.shared_function, each.descriptor, length) == each.message)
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
    EXPECT_THAT(iga::disassemble(assemble(std::vector{make_send(message, 16, 10, 30, 50)})),
                HasSubstr(words));
  }
}

TEST(Messages, RefusesWhatTheHardwareLacks) {
  using enum MessageKind;
  for (const Message& message :
       {Message{.kind = Atomic, .a64 = true}, Message{.kind = ByteRead, .count = 8}, Message{.channels = 0},
        Message{.a64 = true, .header = true}, Message{.kind = ScratchRead, .scratch_offset = 4096}}) {
    EXPECT_THROW(make_send(message, 16, 10, 30), EncodingError) << to_string(message);
  }
}

}  // namespace
}  // namespace cruller::gen
