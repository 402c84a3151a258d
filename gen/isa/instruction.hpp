// One instruction of the execution units, decoded.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "gen/device.hpp"
#include "gen/isa/opcodes.hpp"

namespace cruller::gen {

constexpr unsigned kFirstEndOfThreadRegister = 112;

enum class RegisterFile : uint8_t { Arf, Grf, Immediate };

// The high four bits of an architecture register's number; the low four count within the kind (f1, acc1).
enum class Arf : uint8_t {
  Null = 0x00,
  Address = 0x10,
  Accumulator = 0x20,
  Flag = 0x30,
  ChannelEnable = 0x40,
  StackPointer = 0x60,
  State = 0x70,
  Control = 0x80,
  Notification = 0x90,
  Ip = 0xA0,
  ThreadDependency = 0xB0,
  Timestamp = 0xC0,
};

// Fields of cr0.0.
constexpr uint32_t kControlAlternateFloat = 1 << 0;
constexpr uint32_t kControlSingleProgramFlow = 1 << 2;
constexpr unsigned kControlRoundingShift = 4;  // two bits of RoundingMode
constexpr uint32_t kControlDoubleDenormals = 1 << 6;
constexpr uint32_t kControlFloatDenormals = 1 << 7;
constexpr uint32_t kControlHalfDenormals = 1 << 10;
enum class RoundingMode : uint8_t { NearestEven, Up, Down, Zero };

// <vertical;width,horizontal>, in elements. A destination has only the horizontal stride.
struct Region {
  uint8_t vertical = 0;
  uint8_t width = 1;
  uint8_t horizontal = 0;

  bool operator==(const Region&) const = default;
};
constexpr Region kScalar{0, 1, 0};
constexpr Region kPacked{8, 8, 1};
// As the vertical stride of an indirect source: each row has an address subregister of its own (Vx1, VxH).
constexpr uint8_t kAddressPerRow = 0xFF;

constexpr uint8_t kIdentitySwizzle = 0xE4;
// madm, invm and rsqtm name one of acc2..acc9 (0..7) in the place of a swizzle or write mask.
constexpr uint8_t kNoMacroAccumulator = 8;

struct Operand {
  RegisterFile file = RegisterFile::Arf;
  Type type = Type::UD;
  uint8_t reg = 0;
  uint8_t offset = 0;  // in bytes from the register's start
  Region region{};
  bool negate = false;
  bool absolute = false;

  // r[a0.address_subregister, address_offset]; the address counts bytes from r0.
  bool indirect = false;
  uint8_t address_subregister = 0;
  int16_t address_offset = 0;

  // Align16 alone.
  uint8_t swizzle = kIdentitySwizzle;
  uint8_t write_mask = 0xF;

  uint64_t immediate = 0;  // the bits of one element, zero-extended

  constexpr bool is_grf() const { return file == RegisterFile::Grf; }
  constexpr bool is_immediate() const { return file == RegisterFile::Immediate; }
  constexpr bool is(Arf kind) const { return file == RegisterFile::Arf && (reg & 0xF0) == uint8_t(kind); }
  constexpr bool is_null() const { return is(Arf::Null); }
  constexpr bool is_scalar() const {
    return is_immediate() ? !is_vector(type) : region.vertical == 0 && region.horizontal == 0;
  }
  constexpr unsigned byte_address() const { return reg * kRegisterBytes + offset; }
  bool operator==(const Operand&) const = default;
};

// `offset` counts bytes and may reach past the register.
constexpr Operand grf(unsigned reg, Type type, unsigned offset = 0, Region region = kPacked) {
  return {.file = RegisterFile::Grf,
          .type = type,
          .reg = uint8_t(reg + offset / kRegisterBytes),
          .offset = uint8_t(offset % kRegisterBytes),
          .region = region};
}
constexpr Operand arf(Arf kind, Type type, unsigned number = 0, unsigned offset = 0,
                      Region region = kScalar) {
  return {.type = type, .reg = uint8_t(unsigned(kind) | number), .offset = uint8_t(offset), .region = region};
}
constexpr Operand null_register(Type type = Type::UD) { return arf(Arf::Null, type, 0, 0, kPacked); }
// `flag` counts 16-bit flags as Instruction::flag does.
constexpr Operand flag_register(unsigned flag, Type type = Type::UW) {
  return arf(Arf::Flag, type, flag / 2, flag % 2 * 2);
}
constexpr Operand indirect(unsigned address_subregister, int offset, Type type, Region region) {
  return {.file = RegisterFile::Grf,
          .type = type,
          .region = region,
          .indirect = true,
          .address_subregister = uint8_t(address_subregister),
          .address_offset = int16_t(offset)};
}
constexpr Operand immediate(Type type, uint64_t bits) {
  const unsigned unused = is_vector(type) ? 32 : 64 - 8 * size_of(type);
  return {.file = RegisterFile::Immediate, .type = type, .immediate = bits << unused >> unused};
}

// The enumerators below have the hardware's values.
enum class Predicate : uint8_t {
  None,
  Normal,
  AnyV,
  AllV,
  Any2H,
  All2H,
  Any4H,
  All4H,
  Any8H,
  All8H,
  Any16H,
  All16H,
  Any32H,
  All32H
};
enum class Condition : uint8_t {
  None,
  Equal,
  NotEqual,
  Greater,
  GreaterEqual,
  Less,
  LessEqual,
  Overflow = 8,
  Unordered
};
enum class MathFunction : uint8_t {
  None,
  Inv,
  Log,
  Exp,
  Sqrt,
  Rsqrt,
  Sin,
  Cos,
  Divide = 9,
  Pow,
  IntDivide,
  IntQuotient,
  IntRemainder,
  InvMacro,
  RsqrtMacro
};
enum class ThreadControl : uint8_t { Normal, Atomic, Switch, NoPreempt };  // The last is Gen11's.
enum class SharedFunction : uint8_t {
  Null = 0,
  Sampler = 2,
  Gateway = 3,
  DataPort2 = 4,
  RenderCache = 5,
  Urb = 6,
  ThreadSpawner = 7,
  ConstantCache = 9,
  DataPort0 = 10,
  DataPort1 = 12
};

// Three-source instructions are Align16 before Gen11: hardware_form() sets `align16`. Each source is then a
// GRF that is scalar (not for DF) or packed from a 16-byte boundary, and an execution size of 1 needs NoMask
// and neither predicate nor condition. On Gen11 they are Align1: sources have any even stride, the first or
// last may be a 16-bit immediate, and the destination starts at a multiple of 8 bytes.
//
// Sizes, regions and distances mean the same on every generation; encode() and decode() translate.
struct Instruction {
  Opcode opcode = Opcode::Nop;
  uint8_t exec_size = 1;
  uint8_t channel_offset = 0;  // the first bit of the execution mask and the flags: 0, 4, 8 ... 28
  bool no_mask = false;

  Predicate predicate = Predicate::None;
  bool predicate_inverted = false;
  Condition condition = Condition::None;
  uint8_t flag = 0;  // of the predicate and the condition: f0.0, f0.1, f1.0, f1.1

  bool saturate = false;
  bool accumulator_write = false;
  bool align16 = false;
  bool no_dependency_clear = false;
  bool no_dependency_check = false;
  bool breakpoint = false;
  ThreadControl thread_control = ThreadControl::Normal;
  MathFunction function = MathFunction::None;

  Operand dst{};
  std::array<Operand, 3> src{};

  // Bytes from the start of this instruction, for jmpi too; calla's is from the instruction base. A jmpi,
  // call, brd or brc whose src[0] is not null takes its target from there.
  int32_t jip = 0;
  int32_t uip = 0;
  // Set, a goto sends the lanes whose predicate holds to UIP, and the rest wait at the next instruction.
  // Clear, see forward_goto_takes_true_lanes().
  bool branch_control = false;

  // gen/isa/message.hpp builds and reads these.
  SharedFunction shared_function = SharedFunction::Null;
  bool end_of_thread = false;
  bool descriptor_in_register = false;  // a0.0
  bool extended_descriptor_in_register = false;
  uint8_t extended_descriptor_subregister = 0;  // the dword of a0
  uint32_t descriptor = 0;
  uint32_t extended_descriptor = 0;  // without the shared function and the end of thread

  bool operator==(const Instruction&) const = default;
};

constexpr InstructionFormat format_of(const Instruction& instruction) {
  return info(instruction.opcode).format;
}
constexpr bool is_send(const Instruction& instruction) {
  return format_of(instruction) == InstructionFormat::Send ||
         format_of(instruction) == InstructionFormat::SplitSend;
}
// Neither a message, a branch, a wait nor a nop.
constexpr bool is_alu(const Instruction& instruction) {
  return format_of(instruction) == InstructionFormat::Ternary ||
         (format_of(instruction) == InstructionFormat::Basic && instruction.opcode != Opcode::Wait);
}
constexpr bool is_comparison(const Instruction& instruction) {
  return instruction.opcode == Opcode::Cmp || instruction.opcode == Opcode::Cmpn;
}
// The condition of sel and csel only chooses a source.
constexpr bool condition_sets_flag(const Instruction& instruction) {
  return instruction.condition != Condition::None && instruction.opcode != Opcode::Sel &&
         instruction.opcode != Opcode::Csel;
}
constexpr bool is_macro(const Instruction& instruction) {
  return instruction.opcode == Opcode::Madm || instruction.function >= MathFunction::InvMacro;
}
constexpr bool is_align16(const Instruction& instruction) {
  return instruction.align16 || is_macro(instruction);
}

// Whether the lanes that a forward goto sends to wait at UIP are those whose predicate holds, or the others
// (Intel Graphics Compiler, visa/HWCaps.inc, gotoJumpOnTrue).
constexpr bool forward_goto_takes_true_lanes(const Traits& traits) {
  return traits.generation >= Generation::Gen11;
}

// How many of `src` an instruction reads.
unsigned source_count(const Instruction& instruction);
// The same without the second source of smov, which is a lane mask.
unsigned data_source_count(const Instruction& instruction);
bool has_destination(const Instruction& instruction);

// The type that the sources are brought to before the operation (IVB PRM vol. 4 part 3, 3.3.8).
Type execution_type(const Instruction& instruction);

// Where a lane's element lies, in bytes from the operand's first.
unsigned source_element_offset(const Instruction& instruction, const Operand& source, unsigned lane);
unsigned destination_element_offset(const Instruction& instruction, unsigned lane);

// The lanes that an Align16 destination's write mask lets through.
uint32_t write_mask_lanes(const Instruction& instruction);

// Fills in what follows from the rest: the mode and regions of a three-source instruction (in Align16 a
// scalar one becomes one of four channels, or two for DF, with a write mask), a scalar destination's stride,
// and on Gen7 the Switch of a comparison without a destination.
Instruction hardware_form(const Traits& traits, Instruction instruction);

// The distance in elements between neighbouring lanes, if it is the same everywhere.
constexpr std::optional<unsigned> even_stride(Region region, unsigned exec_size) {
  if (region.width == 1) return region.vertical;
  if (region.width >= exec_size || region.vertical == region.width * region.horizontal)
    return region.horizontal;
  return std::nullopt;
}

}  // namespace cruller::gen
