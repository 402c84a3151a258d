// One description of each format serves both directions: a Coder copies every field to the bits or from them.
#include "gen/isa/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gen/isa/layout.hpp"
#include "gen/isa/validate.hpp"

namespace cruller::gen {
namespace {

using namespace layout;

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
constexpr std::array kThreadControls{0, 1, 2};

template <size_t kSize, class Table, class Column>
constexpr std::array<int, kSize> by_encoding(const Table& table, Column column) {
  std::array<int, kSize> meanings{};
  meanings.fill(-1);
  for (size_t row = 0; row < table.size(); ++row) {
    const int encoding = int{table[row].*column};
    if (encoding >= 0) meanings[encoding] = int(row);
  }
  return meanings;
}
constexpr auto kOpcodeMeanings = by_encoding<128>(kOpcodes, &OpcodeInfo::encoding);
constexpr auto kRegisterTypes = by_encoding<16>(kTypes, &TypeInfo::as_register);
constexpr auto kImmediateTypes = by_encoding<16>(kTypes, &TypeInfo::as_immediate);
constexpr auto kTernaryTypes = by_encoding<8>(kTypes, &TypeInfo::as_ternary);

class Coder {
 public:
  Coder() = default;
  explicit Coder(const NativeInstruction& words) : words_(words), encoding_(false) {}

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
      if (found == meanings.end()) refuse(bits, static_cast<uint64_t>(value));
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

  // A field that follows from the others.
  void implied(Bits bits, uint64_t value) {
    if (encoding_) set(words_, bits, value);
  }

 private:
  [[noreturn]] static void refuse(Bits bits, uint64_t value) {
    throw EncodingError(
        fmt::format("bits {}:{} of an instruction cannot express {}", bits.high, bits.low, value));
  }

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
  coder.number(kAddressSubregister + bits.base, operand.address_subregister);
  operand.address_offset = int16_t(rest - (negative ? kReach : 0));
}

void code_file_and_type(Coder& coder, const OperandBits& bits, Operand& operand) {
  coder.choice(bits.file, operand.file, kFiles);
  coder.choice(bits.type, operand.type, operand.is_immediate() ? kImmediateTypes : kRegisterTypes);
}

void code_destination(Coder& coder, Operand& dst, bool align16) {
  code_file_and_type(coder, kDestination, dst);
  code_location(coder, kDestination, dst, align16);
  if (align16) coder.number(kWriteMask + kDestination.base, dst.write_mask);
  if (align16 || (dst.is_null() && dst.region.horizontal == 0 && coder.encoding())) {
    dst.region.horizontal = 1;
    coder.implied(kDestinationStride + kDestination.base, 1);
  } else {
    coder.choice(kDestinationStride + kDestination.base, dst.region.horizontal,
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

void code_basic(Coder& coder, Instruction& instruction) {
  const unsigned sources = source_count(instruction);
  if (instruction.opcode == Opcode::Wait) {
    // It names the notification register twice, and the destination's stride may be anything.
    coder.implied(kRegister + kDestination.base, instruction.src[0].reg);
    coder.implied(kOffset + kDestination.base, instruction.src[0].offset);
    coder.implied(kDestinationStride + kDestination.base, 1);
  } else {
    code_destination(coder, instruction.dst, instruction.align16);
    if (is_macro(instruction)) coder.implied(kDestinationStride + kDestination.base, 0);
  }
  for (unsigned i = 0; i < sources; ++i) {
    Operand& source = instruction.src[i];
    code_file_and_type(coder, kSources[i], source);
    if (!source.is_immediate()) {
      code_register_source(coder, kSources[i], source, instruction.align16);
    } else if (i + 1 == sources) {
      code_immediate(coder, source, sources == 1);
    } else {
      throw EncodingError("only the last source can be an immediate");
    }
  }
}

void code_ternary_source(Coder& coder, Instruction& instruction, unsigned index) {
  const ternary::SourceBits& bits = ternary::kSources[index];
  Operand& source = instruction.src[index];
  const Type first = instruction.src[0].type;
  if (index != 0) {
    bool is_half = source.type == Type::HF;
    coder.number(bits.is_half, is_half);
    const bool may_mix = first == Type::F || first == Type::HF;
    source.type = !may_mix ? first : is_half ? Type::HF : Type::F;
  }
  bool replicate = source.is_scalar() && !is_macro(instruction);
  coder.number(ternary::kReplicate + bits.base, replicate);
  coder.number(ternary::kSwizzle + bits.base, source.swizzle);
  coder.part(ternary::kDword + bits.base, source.offset, 2);
  coder.part(ternary::kUpperWord + bits.base, source.offset, 1);
  coder.number(ternary::kRegister + bits.base, source.reg);
  coder.number(bits.absolute, source.absolute);
  coder.number(bits.negate, source.negate);
  source.file = RegisterFile::Grf;
  source.region = replicate ? kScalar : Region{4, 4, 1};
}

void code_ternary(Coder& coder, Instruction& instruction) {
  Operand& dst = instruction.dst;
  const auto direct_grf = [](const Operand& operand) { return operand.is_grf() && !operand.indirect; };
  if (coder.encoding() && !(direct_grf(dst) && std::ranges::all_of(instruction.src, direct_grf))) {
    throw EncodingError("a three-source instruction can only name general registers, directly");
  }
  dst.file = RegisterFile::Grf;
  dst.region.horizontal = 1;
  coder.choice(ternary::kDestinationType, dst.type, kTernaryTypes);
  coder.number(ternary::kDestinationRegister, dst.reg);
  coder.number(ternary::kDestinationDword, dst.offset, 4);
  coder.number(ternary::kWriteMask, dst.write_mask);
  coder.choice(ternary::kSourceType, instruction.src[0].type, kTernaryTypes);
  for (unsigned i = 0; i < 3; ++i) code_ternary_source(coder, instruction, i);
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
  code_file_and_type(coder, kSources[0], instruction.src[0]);
  coder.number(kIndirect + kSources[0].base, instruction.src[0].indirect);
  RegisterFile file = instruction.descriptor_in_register ? RegisterFile::Arf : RegisterFile::Immediate;
  coder.choice(kSources[1].file, file, kFiles);
  instruction.descriptor_in_register = file != RegisterFile::Immediate;
  if (instruction.descriptor_in_register) coder.implied(kRegister + kSources[1].base, unsigned(Arf::Address));
  for (unsigned i = 0; i < send::kExtendedFunction.size(); ++i) {
    coder.part(send::kExtendedFunction[i], instruction.extended_descriptor, 28 - 4 * i);
  }
}

void code_split_send(Coder& coder, Instruction& instruction) {
  code_whole_register(coder, send::kDestinationIsGrf, kRegister + kDestination.base, instruction.dst);
  coder.choice(kDestination.type, instruction.dst.type, kRegisterTypes);
  coder.number(kIndirect + kDestination.base, instruction.dst.indirect);
  instruction.src[0].file = RegisterFile::Grf;
  coder.number(kIndirect + kSources[0].base, instruction.src[0].indirect);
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
  coder.number(kRegister + kSources[0].base, instruction.src[0].reg);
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
    code_register_source(coder, kSources[0], pair, false);
    return;
  }
  const bool names_ip = opcode == Opcode::Jmpi || opcode == Opcode::Brd || opcode == Opcode::Brc;
  Operand dst = arf(names_ip ? Arf::Ip : Arf::Null, names_ip && opcode != Opcode::Jmpi ? Type::D : Type::UD,
                    0, 0, kPacked);
  code_destination(coder, dst, false);
  if (opcode == Opcode::Jmpi) coder.implied(kRegister + kSources[0].base, unsigned(Arf::Ip));
}

void code_branch(Coder& coder, Instruction& instruction, unsigned size) {
  const Opcode opcode = instruction.opcode;
  const OpcodeInfo& traits = info(opcode);
  code_branch_operands(coder, instruction);

  const OperandBits& bits =
      kSources[traits.has(kHasUip) || opcode == Opcode::Brd || opcode == Opcode::Ret ? 0 : 1];
  const bool may_use_register = opcode == Opcode::Jmpi || opcode == Opcode::Brd || opcode == Opcode::Brc ||
                                opcode == Opcode::Ret || has_destination(instruction);
  const bool in_register = coder.encoding() ? !instruction.src[0].is_null()
                                            : may_use_register && get(coder.words(), bits.file) == 1;
  if (in_register) {
    code_file_and_type(coder, bits, instruction.src[0]);
    code_register_source(coder, bits, instruction.src[0], false);
    return;
  }
  coder.implied(bits.file, 3);
  coder.implied(bits.type, info(Type::D).as_immediate);
  const int32_t origin = opcode == Opcode::Jmpi ? int32_t(size) : 0;
  instruction.jip -= origin;
  coder.part(kJip, instruction.jip, 0);
  instruction.jip += origin;
  if (traits.has(kHasUip)) coder.part(kUip, instruction.uip, 0);
}

void code_controls(Coder& coder, Instruction& instruction) {
  instruction.align16 = is_align16(instruction);
  coder.number(kAlign16, instruction.align16);
  coder.number(kNoDependencyClear, instruction.no_dependency_clear);
  coder.number(kNoDependencyCheck, instruction.no_dependency_check);
  coder.number(kChannelOffset, instruction.channel_offset, 4);
  coder.choice(kThreadControl, instruction.thread_control, kThreadControls);
  coder.choice(kPredicate, instruction.predicate, kPredicates);
  coder.number(kPredicateInverted, instruction.predicate_inverted);
  coder.choice(kExecSize, instruction.exec_size, kExecSizes);
  coder.number(kBreakpoint, instruction.breakpoint);
  coder.number(kFlag, instruction.flag);
  coder.number(kNoMask, instruction.no_mask);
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
  coder.choice(kOpcode, instruction.opcode, kOpcodeMeanings);
  if (format_of(instruction) == InstructionFormat::Bare) return;
  code_controls(coder, instruction);
  if (is_send(instruction)) return code_send(coder, instruction);
  if (format_of(instruction) == InstructionFormat::Branch) {
    coder.number(kBranchControl, instruction.branch_control);
    return code_branch(coder, instruction, size);
  }
  code_arithmetic_controls(coder, instruction);
  if (format_of(instruction) == InstructionFormat::Ternary) return code_ternary(coder, instruction);
  code_basic(coder, instruction);
}

void append(std::vector<uint8_t>& code, std::span<const uint64_t> words) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  code.insert(code.end(), bytes, bytes + words.size_bytes());
}

}  // namespace

NativeInstruction encode(const Instruction& instruction) {
  Instruction copy = hardware_form(instruction);
  Coder coder;
  code(coder, copy, kNativeBytes);
  return coder.words();
}

DecodedInstruction decode(std::span<const uint8_t> code_bytes) {
  NativeInstruction words{};
  std::copy_n(code_bytes.begin(), std::min(code_bytes.size(), sizeof words),
              reinterpret_cast<uint8_t*>(words.data()));
  DecodedInstruction result{.size = get(words, kCompacted) != 0 ? kCompactBytes : kNativeBytes};
  if (code_bytes.size() < result.size) throw EncodingError("the code ends in the middle of an instruction");
  Coder coder(result.size == kCompactBytes ? expand(words[0]) : words);
  code(coder, result.instruction, result.size);
  return result;
}

std::vector<uint8_t> assemble(std::span<const Instruction> instructions, bool use_compaction) {
  std::vector<uint8_t> code;
  std::vector<int32_t> addresses;
  for (const Instruction& instruction : instructions) {
    if (!addresses.empty() && is_math_hazard(instructions[addresses.size() - 1], instruction))
      append(code, encode({.opcode = Opcode::Nop}));
    addresses.push_back(int32_t(code.size()));
    const NativeInstruction native = encode(instruction);
    const std::optional<uint64_t> compacted = use_compaction ? compact(native) : std::nullopt;
    append(code, compacted ? std::span(&*compacted, 1) : std::span<const uint64_t>(native));
  }
  addresses.push_back(int32_t(code.size()));

  for (size_t i = 0; i < instructions.size(); ++i) {
    const OpcodeInfo& traits = info(instructions[i].opcode);
    if (!traits.has(kHasJip)) continue;
    const auto distance = [&](int32_t target) {
      if (size_t(target) >= addresses.size()) throw EncodingError("a branch's target is not in the kernel");
      return addresses[target] - (instructions[i].opcode == Opcode::Calla ? 0 : addresses[i]);
    };
    Instruction branch = instructions[i];
    branch.jip = distance(branch.jip);
    if (traits.has(kHasUip)) branch.uip = distance(branch.uip);
    std::memcpy(&code[addresses[i]], encode(branch).data(), kNativeBytes);
  }

  return code;
}

}  // namespace cruller::gen
