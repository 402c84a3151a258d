// One description of each format serves both directions: a Coder copies every field to the bits or from them.
#include "gen/isa/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gen/isa/layout.hpp"
#include "gen/isa/spelling.hpp"

namespace cruller::gen {
namespace {

using namespace layout;

constexpr unsigned kDestinationBase = kGen8.destination.base;

// What each value of a field means; -1 is reserved.
constexpr std::array kExecSizes{1, 2, 4, 8, 16, 32};
constexpr std::array kWidths{1, 2, 4, 8, 16};
constexpr std::array kHorizontalStrides{0, 1, 2, 4};
constexpr std::array kDestinationStrides{-1, 1, 2, 4};
constexpr std::array kVerticalStrides{0,  1,  2,  4,  8,  16, 32, -1,
                                      -1, -1, -1, -1, -1, -1, -1, int{kAddressPerRow}};
constexpr std::array kFiles{int(RegisterFile::Arf), int(RegisterFile::Grf), -1, int(RegisterFile::Immediate)};
constexpr std::array kPredicates{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
constexpr std::array kConditions{0, 1, 2, 3, 4, 5, 6, -1, 8, 9};
constexpr std::array kMathFunctions{-1, 1, 2, 3, 4, 5, 6, 7, -1, 9, 10, 11, 12, 13, 14, 15};
constexpr std::array kThreadControls{0, 1, 2, 3};

constexpr std::array kTernaryVerticalStrides{0, 2, 4, 8};
constexpr std::array kTernaryDestinationStrides{1, 2};

template <Generation kGeneration>
constexpr auto kOpcodeMeanings = [] {
  std::array<int, 128> meanings{};
  meanings.fill(-1);
  for (size_t row = 0; row < kOpcodes.size(); ++row)
    if (has_opcode(kGeneration, Opcode(row))) meanings[kOpcodes[row].encoding] = int(row);
  return meanings;
}();

std::span<const int> opcode_meanings(Generation generation) {
  using enum Generation;
  switch (generation) {
    case Gen7: return kOpcodeMeanings<Gen7>;
    case Gen75: return kOpcodeMeanings<Gen75>;
    case Gen8: return kOpcodeMeanings<Gen8>;
    case Gen9: return kOpcodeMeanings<Gen9>;
    default: return kOpcodeMeanings<Gen11>;
  }
}

using enum Type;
template <Type... kInOrder>
constexpr std::array kMeanings{int(kInOrder)...};
// Gen7's fields are a bit shorter, and reach the start of these lists.
constexpr auto kRegisterTypes = kMeanings<UD, D, UW, W, UB, B, DF, F, UQ, Q, HF>;
constexpr auto kImmediateTypes = kMeanings<UD, D, UW, W, UV, VF, V, F, UQ, Q, DF, HF>;
constexpr auto kTernaryTypes = kMeanings<F, D, UD, DF, HF>;
constexpr auto kGen11RegisterTypes = kMeanings<UD, D, UW, W, UB, B, UQ, Q, HF, F, DF>;
constexpr auto kGen11ImmediateTypes = kMeanings<UD, D, UW, W, UV, V, UQ, Q, HF, F, DF, VF>;
constexpr auto kGen11TernaryIntegers = kMeanings<UD, D, UW, W, UB, B>;
constexpr auto kGen11TernaryFloats = kMeanings<HF, F>;

class Coder {
 public:
  explicit Coder(Generation generation) : generation_(generation) {}
  Coder(Generation generation, const NativeInstruction& words)
      : generation_(generation), words_(words), encoding_(false) {}

  Generation generation() const { return generation_; }
  const Places& places() const { return places_of(generation_); }
  std::span<const int> types(RegisterFile file) const {
    const bool is_immediate = file == RegisterFile::Immediate;
    if (generation_ < Generation::Gen11)
      return is_immediate ? std::span<const int>(kImmediateTypes) : kRegisterTypes;
    return is_immediate ? std::span<const int>(kGen11ImmediateTypes) : kGen11RegisterTypes;
  }

  const NativeInstruction& words() const { return words_; }
  bool encoding() const { return encoding_; }

  // A field that holds `value` in multiples of `unit`.
  template <class T>
  void number(Bits bits, T& value, unsigned unit = 1) {
    if (!encoding_) {
      value = static_cast<T>(get(words_, bits) * unit);
      return;
    }
    const auto raw = static_cast<uint64_t>(value);
    if (raw % unit != 0 || raw / unit > bits.mask()) refuse(bits, raw);
    set(words_, bits, raw / unit);
  }

  template <class T>
  void choice(Bits bits, T& value, std::span<const int> meanings) {
    if (encoding_) {
      const auto found = std::ranges::find(meanings, static_cast<int>(value));
      if (found == meanings.end() || uint64_t(found - meanings.begin()) > bits.mask())
        refuse(bits, static_cast<uint64_t>(value));
      set(words_, bits, found - meanings.begin());
      return;
    }
    const uint64_t raw = get(words_, bits);
    if (raw >= meanings.size() || meanings[raw] < 0) {
      throw EncodingError(
          fmt::format("bits {}:{} of the instruction hold the reserved value {}", bits.high, bits.low, raw));
    }
    value = static_cast<T>(meanings[raw]);
  }

  // Bits `low` and up of `value`, which other fields share.
  template <class T>
  void part(Bits bits, T& value, unsigned low) {
    if (encoding_) {
      set(words_, bits, static_cast<uint64_t>(value) >> low);
    } else {
      value = static_cast<T>((value & ~(bits.mask() << low)) | get(words_, bits) << low);
    }
  }

  // A signed field, in multiples of `unit`.
  void distance(Bits bits, int32_t& value, int unit) {
    const unsigned unused = 64 - bits.width();
    if (encoding_) set(words_, bits, uint64_t(value / unit));
    const auto held = int32_t((int64_t(get(words_, bits) << unused) >> unused) * unit);
    if (encoding_ && held != value)
      throw BranchTooFar(fmt::format("a branch cannot reach {} bytes on this GPU", value));
    value = held;
  }

  // A field that follows from the others.
  void implied(Bits bits, uint64_t value) {
    if (encoding_) set(words_, bits, value);
  }

 private:
  [[noreturn]] static void refuse(Bits bits, uint64_t value) {
    throw EncodingError(
        fmt::format("bits {}:{} of an instruction cannot express {}", bits.high, bits.low, value));
  }

  Generation generation_;
  NativeInstruction words_{};
  bool encoding_ = true;
};

void code_location(Coder& coder, const OperandBits& bits, Operand& operand, bool align16) {
  coder.number(kIndirect + bits.base, operand.indirect);
  if (!operand.indirect) {
    coder.number(kRegister + bits.base, operand.reg);
    coder.number((align16 ? kOffset16 : kOffset) + bits.base, operand.offset, align16 ? 16 : 1);
    return;
  }
  if (align16) throw EncodingError("indirect addressing in Align16 mode is not supported");
  constexpr int kReach = 512;
  bool negative = operand.address_offset < 0;
  int rest = operand.address_offset + (negative ? kReach : 0);
  coder.number(bits.address_sign, negative);
  coder.number(kAddressOffset + bits.base, rest);
  coder.number(coder.places().address_subregister + bits.base, operand.address_subregister);
  operand.address_offset = int16_t(rest - (negative ? kReach : 0));
}

void code_file_and_type(Coder& coder, const OperandBits& bits, Operand& operand) {
  coder.choice(bits.file, operand.file, kFiles);
  coder.choice(bits.type, operand.type, coder.types(operand.file));
}

void code_destination(Coder& coder, Operand& dst, bool align16) {
  code_file_and_type(coder, coder.places().destination, dst);
  code_location(coder, coder.places().destination, dst, align16);
  if (align16) coder.number(kWriteMask + kDestinationBase, dst.write_mask);
  if (align16 || (dst.is_null() && dst.region.horizontal == 0 && coder.encoding())) {
    dst.region.horizontal = 1;
    coder.implied(kDestinationStride + kDestinationBase, 1);
  } else {
    coder.choice(kDestinationStride + kDestinationBase, dst.region.horizontal,
                 dst.is_null() ? kHorizontalStrides : kDestinationStrides);
  }
}

void code_immediate(Coder& coder, Operand& source, bool alone) {
  const bool word = size_of(source.type) == 2 && !is_vector(source.type);
  if (size_of(source.type) == 8 && !alone) throw EncodingError("a 64-bit immediate must be the only source");
  if (word) {
    coder.number(Bits{111, 96}, source.immediate);
    coder.implied(Bits{127, 112}, source.immediate);
  } else {
    coder.number(size_of(source.type) == 8 ? kImmediate64 : kImmediate32, source.immediate);
  }
}

void code_register_source(Coder& coder, const OperandBits& bits, Operand& source, bool align16) {
  code_location(coder, bits, source, align16);
  coder.number(kAbsolute + bits.base, source.absolute);
  coder.number(kNegate + bits.base, source.negate);
  if (align16) {
    source.region = {std::min<uint8_t>(source.region.vertical, 4), 4, 1};
    coder.part(kSwizzle[0] + bits.base, source.swizzle, 4);
    coder.part(kSwizzle[1] + bits.base, source.swizzle, 0);
  } else {
    coder.choice(kWidth + bits.base, source.region.width, kWidths);
    coder.choice(kHorizontal + bits.base, source.region.horizontal, kHorizontalStrides);
  }
  coder.choice(kVertical + bits.base, source.region.vertical, kVerticalStrides);
}

// The immediate is typed F, and takes the place of the flag.
void code_double_immediate(Coder& coder, Instruction& instruction) {
  const OperandBits& bits = coder.places().sources[0];
  Operand as_typed = immediate(F, 0);
  code_file_and_type(coder, bits, as_typed);
  instruction.src[0] = immediate(DF, instruction.src[0].immediate);
  coder.number(kImmediate64, instruction.src[0].immediate);
  instruction.flag = 0;
}

void code_basic(Coder& coder, Instruction& instruction) {
  const unsigned sources = source_count(instruction);
  if (instruction.opcode == Opcode::Wait) {
    // It names the notification register twice, and the destination's stride may be anything.
    coder.implied(kRegister + kDestinationBase, instruction.src[0].reg);
    coder.implied(kOffset + kDestinationBase, instruction.src[0].offset);
    coder.implied(kDestinationStride + kDestinationBase, 1);
  } else {
    code_destination(coder, instruction.dst, instruction.align16);
    if (is_macro(instruction)) coder.implied(kDestinationStride + kDestinationBase, 0);
  }
  if (instruction.opcode == Opcode::Dim) return code_double_immediate(coder, instruction);
  for (unsigned i = 0; i < sources; ++i) {
    Operand& source = instruction.src[i];
    code_file_and_type(coder, coder.places().sources[i], source);
    if (!source.is_immediate()) {
      code_register_source(coder, coder.places().sources[i], source, instruction.align16);
    } else if (i + 1 == sources) {
      code_immediate(coder, source, sources == 1);
    } else {
      throw EncodingError("only the last source can be an immediate");
    }
  }
}

void code_ternary_modifiers(Coder& coder, Instruction& instruction) {
  for (unsigned i = 0; i < 3; ++i) {
    coder.number(coder.places().ternary_absolute + 2 * i, instruction.src[i].absolute);
    coder.number(coder.places().ternary_absolute + (2 * i + 1), instruction.src[i].negate);
  }
}

void code_ternary_source(Coder& coder, Instruction& instruction, unsigned index) {
  const unsigned base = ternary::kSourceBases[index];
  const bool has_halves = coder.generation() >= Generation::Gen8;
  Operand& source = instruction.src[index];
  const Type first = instruction.src[0].type;
  if (index != 0) {
    bool is_half = source.type == Type::HF;
    if (has_halves) coder.number(ternary::kIsHalf[index], is_half);
    const bool may_mix = first == Type::F || first == Type::HF;
    source.type = !may_mix ? first : is_half ? Type::HF : Type::F;
  }
  bool replicate = source.is_scalar() && !is_macro(instruction);
  coder.number(ternary::kReplicate + base, replicate);
  coder.number(ternary::kSwizzle + base, source.swizzle);
  coder.part(ternary::kDword + base, source.offset, 2);
  if (has_halves) coder.part(ternary::kUpperWord + base, source.offset, 1);
  coder.number(ternary::kRegister + base, source.reg);

  source.file = RegisterFile::Grf;
  source.region = replicate ? kScalar : Region{4, 4, 1};
}

void code_align16_ternary(Coder& coder, Instruction& instruction) {
  Operand& dst = instruction.dst;
  const auto direct_grf = [](const Operand& operand) { return operand.is_grf() && !operand.indirect; };
  if (coder.encoding() && !(direct_grf(dst) && std::ranges::all_of(instruction.src, direct_grf))) {
    throw EncodingError("a three-source instruction can only name general registers, directly");
  }
  dst.file = RegisterFile::Grf;
  dst.region.horizontal = 1;
  coder.choice(coder.places().ternary_destination_type, dst.type, kTernaryTypes);
  coder.number(ternary::kDestinationRegister, dst.reg);
  coder.number(ternary::kDestinationDword, dst.offset, 4);
  coder.number(ternary::kWriteMask, dst.write_mask);
  coder.choice(coder.places().ternary_source_type, instruction.src[0].type, kTernaryTypes);
  for (unsigned i = 0; i < 3; ++i) code_ternary_source(coder, instruction, i);
}

// One bit tells a general register from the only other thing that an operand can be.
void code_ternary_file(Coder& coder, Bits bit, Operand& operand, RegisterFile other) {
  coder.choice(bit, operand.file, std::array{int(RegisterFile::Grf), int(other)});
  if (operand.indirect) throw EncodingError("a three-source instruction has no indirect operand");
}

void code_align1_ternary_source(Coder& coder, Operand& source, unsigned index, std::span<const int> types) {
  const unsigned base = ternary::kSourceBases[index];
  code_ternary_file(coder, align1_ternary::kIsNotGrf + index, source,
                    index == 1 ? RegisterFile::Arf : RegisterFile::Immediate);
  coder.choice(align1_ternary::kType + base, source.type, types);
  if (source.is_immediate()) {
    if (size_of(source.type) != 2)
      throw EncodingError("the immediate of a three-source instruction has 16 bits");
    return coder.number(align1_ternary::kImmediate + base, source.immediate);
  }
  coder.number(ternary::kRegister + base, source.reg);
  coder.number(align1_ternary::kOffset + base, source.offset);
  Region& region = source.region;
  if (index == 2)
    return coder.choice(align1_ternary::kHorizontal + base, region.vertical, kHorizontalStrides);
  coder.choice(align1_ternary::kVertical + base, region.vertical, kTernaryVerticalStrides);
  coder.choice(align1_ternary::kHorizontal + base, region.horizontal, kHorizontalStrides);
  region.width = std::max(region.vertical / std::max<int>(region.horizontal, 1), 1);
}

void code_align1_ternary(Coder& coder, Instruction& instruction) {
  Operand& dst = instruction.dst;
  bool floating = is_float(dst.type);
  coder.number(align1_ternary::kIsFloat, floating);
  const std::span<const int> types =
      floating ? std::span<const int>(kGen11TernaryFloats) : kGen11TernaryIntegers;
  code_ternary_file(coder, align1_ternary::kDestinationIsAccumulator, dst, RegisterFile::Arf);
  coder.choice(coder.places().ternary_destination_type, dst.type, types);
  coder.number(ternary::kDestinationRegister, dst.reg);
  coder.number(align1_ternary::kDestinationQword, dst.offset, 8);
  coder.choice(align1_ternary::kDestinationStride, dst.region.horizontal, kTernaryDestinationStrides);
  for (unsigned i = 0; i < 3; ++i) code_align1_ternary_source(coder, instruction.src[i], i, types);
}

void code_ternary(Coder& coder, Instruction& instruction) {
  code_ternary_modifiers(coder, instruction);
  if (coder.generation() >= Generation::Gen11 && !instruction.align16)
    return code_align1_ternary(coder, instruction);
  if (!instruction.align16) throw EncodingError("a three-source instruction must be Align16 on this GPU");
  code_align16_ternary(coder, instruction);
}

// Where an operand's file takes one bit.
void code_whole_register(Coder& coder, Bits is_grf_bit, Bits number, Operand& operand) {
  bool is_grf = operand.is_grf();
  coder.number(is_grf_bit, is_grf);
  coder.number(number, operand.reg);
  operand.file = is_grf ? RegisterFile::Grf : RegisterFile::Arf;
}

void code_plain_send(Coder& coder, Instruction& instruction) {
  code_destination(coder, instruction.dst, false);
  code_file_and_type(coder, coder.places().sources[0], instruction.src[0]);
  coder.number(kIndirect + coder.places().sources[0].base, instruction.src[0].indirect);
  RegisterFile file = instruction.descriptor_in_register ? RegisterFile::Arf : RegisterFile::Immediate;
  coder.choice(coder.places().sources[1].file, file, kFiles);
  instruction.descriptor_in_register = file != RegisterFile::Immediate;
  if (instruction.descriptor_in_register)
    coder.implied(kRegister + coder.places().sources[1].base, unsigned(Arf::Address));
  if (coder.generation() < Generation::Gen8 && coder.encoding()) {
    // Later generations have no such region.
    Operand payload = grf(instruction.src[0].reg, UD);
    code_register_source(coder, coder.places().sources[0], payload, false);
  }
  if (coder.generation() < Generation::Gen9) return;
  for (unsigned i = 0; i < send::kExtendedFunction.size(); ++i) {
    coder.part(send::kExtendedFunction[i], instruction.extended_descriptor, 28 - 4 * i);
  }
}

void code_split_send(Coder& coder, Instruction& instruction) {
  code_whole_register(coder, send::kDestinationIsGrf, kRegister + kDestinationBase, instruction.dst);
  coder.choice(coder.places().destination.type, instruction.dst.type, coder.types(RegisterFile::Grf));
  coder.number(kIndirect + kDestinationBase, instruction.dst.indirect);
  instruction.src[0].file = RegisterFile::Grf;
  coder.number(kIndirect + coder.places().sources[0].base, instruction.src[0].indirect);
  code_whole_register(coder, send::kDataIsGrf, send::kDataRegister, instruction.src[1]);
  coder.number(send::kDescriptorInRegister, instruction.descriptor_in_register);
  coder.number(send::kExtendedInRegister, instruction.extended_descriptor_in_register);
  if (instruction.extended_descriptor_in_register) {
    coder.number(send::kExtendedSubregister, instruction.extended_descriptor_subregister);
  } else {
    coder.part(send::kDataLength, instruction.extended_descriptor, 6);
    coder.part(send::kSplitExtendedFunction, instruction.extended_descriptor, 16);
  }
}

void code_send(Coder& coder, Instruction& instruction) {
  coder.number(kFunction, instruction.shared_function);
  coder.number(kRegister + coder.places().sources[0].base, instruction.src[0].reg);
  if (format_of(instruction) == InstructionFormat::Send) {
    code_plain_send(coder, instruction);
  } else {
    code_split_send(coder, instruction);
  }
  if (!instruction.descriptor_in_register) coder.number(send::kDescriptor, instruction.descriptor);
  coder.number(send::kEndOfThread, instruction.end_of_thread);
}

// The operands that a branch must name although they say nothing.
void code_branch_operands(Coder& coder, Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (has_destination(instruction)) code_destination(coder, instruction.dst, false);
  if (!coder.encoding()) return;
  if (has_destination(instruction)) {
    Operand pair{.region = {2, 2, 1}};
    code_register_source(coder, coder.places().sources[0], pair, false);
    return;
  }
  const bool names_ip = opcode == Opcode::Jmpi || opcode == Opcode::Brd || opcode == Opcode::Brc;
  const bool is_gen7 = coder.generation() < Generation::Gen8;
  const bool is_signed = opcode != Opcode::Jmpi && (names_ip || is_gen7);
  Operand dst = arf(names_ip ? Arf::Ip : Arf::Null, is_signed ? D : UD, 0, 0, kPacked);
  code_destination(coder, dst, false);
  if (opcode == Opcode::Jmpi) coder.implied(kRegister + coder.places().sources[0].base, unsigned(Arf::Ip));
  if (is_gen7 && is_signed) code_file_and_type(coder, coder.places().sources[0], dst);
}

// Gen7 counts eight bytes in 16 bits, except in Haswell's jmpi and calls.
bool has_short_distances(Generation generation, const Instruction& branch) {
  const bool is_far = branch.opcode == Opcode::Jmpi || has_destination(branch);
  return generation < (is_far ? Generation::Gen75 : Generation::Gen8);
}

void code_branch(Coder& coder, Instruction& instruction, unsigned size) {
  const Opcode opcode = instruction.opcode;
  const OpcodeInfo& traits = info(opcode);
  code_branch_operands(coder, instruction);

  const bool is_short = has_short_distances(coder.generation(), instruction);
  const OperandBits& bits =
      coder.places().sources
          [opcode == Opcode::Ret || (!is_short && (traits.has(kHasUip) || opcode == Opcode::Brd)) ? 0 : 1];
  const bool may_use_register = opcode == Opcode::Jmpi || opcode == Opcode::Brd || opcode == Opcode::Brc ||
                                opcode == Opcode::Ret || has_destination(instruction);
  const bool in_register = coder.encoding() ? !instruction.src[0].is_null()
                                            : may_use_register && get(coder.words(), bits.file) == 1;
  if (in_register) {
    code_file_and_type(coder, bits, instruction.src[0]);
    code_register_source(coder, bits, instruction.src[0], false);
    return;
  }
  // The types that Mesa gives them, in src/intel/compiler/elk/elk_eu_emit.c.
  const bool is_word = is_short && ((opcode >= Opcode::Brd && opcode <= Opcode::While));
  Operand as_typed = immediate(is_word ? W : D, 0);
  if (coder.encoding()) code_file_and_type(coder, bits, as_typed);
  const int unit = is_short ? kCompactBytes : 1;
  const uint32_t origin = opcode == Opcode::Jmpi ? size : 0;
  auto jip = int32_t(instruction.jip - origin);
  coder.distance(is_short ? kGen7.jip : kGen8.jip, jip, unit);
  instruction.jip = int32_t(jip + origin);
  if (is_short && opcode == Opcode::Else) {
    instruction.uip = instruction.jip;
  } else if (traits.has(kHasUip)) {
    coder.distance(coder.places().uip, instruction.uip, unit);
  }
}

void code_controls(Coder& coder, Instruction& instruction) {
  instruction.align16 = is_align16(instruction);
  coder.number(kAlign16, instruction.align16);
  const Places& places = coder.places();
  coder.number(places.no_dependency_clear, instruction.no_dependency_clear);
  coder.number(places.no_dependency_check, instruction.no_dependency_check);
  if (instruction.channel_offset % 4 != 0 || instruction.channel_offset >= 32)
    throw EncodingError("channels start at 0, 4, 8 ... 28");
  coder.part(kQuarter, instruction.channel_offset, 3);
  coder.part(places.nibble, instruction.channel_offset, 2);
  coder.choice(kThreadControl, instruction.thread_control,
               std::span(kThreadControls).first(coder.generation() < Generation::Gen11 ? 3 : 4));
  coder.choice(kPredicate, instruction.predicate, kPredicates);
  coder.number(kPredicateInverted, instruction.predicate_inverted);
  coder.choice(kExecSize, instruction.exec_size, kExecSizes);
  coder.number(kBreakpoint, instruction.breakpoint);
  coder.number(format_of(instruction) == InstructionFormat::Ternary ? places.ternary_flag : places.flag,
               instruction.flag);
  coder.number(places.no_mask, instruction.no_mask);
}

void code_arithmetic_controls(Coder& coder, Instruction& instruction) {
  if (instruction.opcode == Opcode::Math) {
    coder.choice(kFunction, instruction.function, kMathFunctions);
  } else {
    coder.choice(kFunction, instruction.condition, kConditions);
  }
  coder.number(kAccumulatorWrite, instruction.accumulator_write);
  coder.number(kSaturate, instruction.saturate);
}

void code(Coder& coder, Instruction& instruction, unsigned size) {
  coder.choice(kOpcode, instruction.opcode, opcode_meanings(coder.generation()));
  if (format_of(instruction) == InstructionFormat::Bare) return;
  code_controls(coder, instruction);
  if (is_send(instruction)) return code_send(coder, instruction);
  if (format_of(instruction) == InstructionFormat::Branch) {
    if (coder.generation() >= Generation::Gen8) coder.number(kBranchControl, instruction.branch_control);
    return code_branch(coder, instruction, size);
  }
  code_arithmetic_controls(coder, instruction);
  if (format_of(instruction) == InstructionFormat::Ternary) return code_ternary(coder, instruction);
  code_basic(coder, instruction);
}

}  // namespace

NativeInstruction encode(const Traits& traits, const Instruction& instruction) {
  Instruction copy = spelled(traits, hardware_form(traits, instruction));
  Coder coder(traits.generation);
  code(coder, copy, kNativeBytes);
  return coder.words();
}

DecodedInstruction decode(const Traits& traits, std::span<const uint8_t> code_bytes) {
  NativeInstruction words{};
  std::copy_n(code_bytes.begin(), std::min(code_bytes.size(), sizeof words),
              reinterpret_cast<uint8_t*>(words.data()));
  DecodedInstruction result{.size = get(words, kCompacted) != 0 ? kCompactBytes : kNativeBytes};
  if (code_bytes.size() < result.size) throw EncodingError("the code ends in the middle of an instruction");
  Coder coder(traits.generation, result.size == kCompactBytes ? expand(traits.generation, words[0]) : words);
  code(coder, result.instruction, result.size);
  result.instruction = meant(traits, result.instruction);
  return result;
}

}  // namespace cruller::gen
