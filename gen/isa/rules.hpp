// What the restrictions ask about an instruction. Only validate.cpp and generation_rules.cpp include this.
#pragma once

#include <algorithm>

#include "gen/isa/validate.hpp"

namespace cruller::gen::rules {

// Those that hold for some parts only.
std::span<const InstructionRule> generation_rules();

using I = const Instruction&;
using O = const Operand&;

constexpr std::string_view kRegions = "BXT PRM vol. 6, Register Region Restrictions";
constexpr std::string_view kAccumulators = "BXT PRM vol. 6, Accumulator Registers";
constexpr std::string_view kReference = "IVB PRM vol. 4 part 3, chapter 6 (Instruction Set Reference)";
constexpr std::string_view kExecutionTypes = "IVB PRM vol. 4 part 3, 3.3.8";
constexpr std::string_view kMesa = "Mesa, src/intel/compiler/gen/gen_validate.cpp";

inline bool is_ternary(I i) { return format_of(i) == InstructionFormat::Ternary; }
inline bool is_align1_alu(I i) { return is_alu(i) && !is_align16(i); }
inline bool is_direct_grf(O o) { return o.is_grf() && !o.indirect; }
inline bool is_dword_integer(O o) { return o.type == Type::D || o.type == Type::UD; }
inline bool is_byte(O o) { return size_of(o.type) == 1; }
inline bool is_accumulator(O o) { return o.is(Arf::Accumulator); }
inline bool has_modifier(O o) { return o.negate || o.absolute; }
inline bool is_integer_division(I i) {
  return i.function >= MathFunction::IntDivide && i.function <= MathFunction::IntRemainder;
}

template <class Test>
bool any_source(I i, Test test) {
  return is_alu(i) && std::any_of(i.src.begin(), i.src.begin() + data_source_count(i), test);
}
template <class Test>
bool any_operand(I i, Test test) {
  return any_source(i, test) || (is_alu(i) && test(i.dst));
}
// The register sources of an Align1 instruction.
template <class Test>
bool any_region(I i, Test test) {
  return !is_align16(i) && !is_ternary(i) &&
         any_source(i, [&](O o) { return !o.is_immediate() && test(o.region); });
}
inline bool has_type(I i, Type type) {
  return any_operand(i, [&](O o) { return o.type == type; });
}

inline bool is_mixed_float(I i) { return has_type(i, Type::F) && has_type(i, Type::HF); }
inline unsigned destination_stride(I i) { return destination_element_offset(i, 1); }

inline bool is_raw_move(I i) {
  const Operand& source = i.src[0];
  return i.opcode == Opcode::Mov && !i.saturate && !has_modifier(source) && !is_vector(source.type) &&
         size_of(source.type) == size_of(i.dst.type) && is_float(source.type) == is_float(i.dst.type);
}

// One past the last byte, from the start of the operand's register.
inline unsigned source_end(I i, O o) {
  unsigned last = 0;
  for (unsigned lane = 0; lane < i.exec_size; ++lane)
    last = std::max(last, source_element_offset(i, o, lane));
  return o.offset + last + size_of(o.type);
}
inline unsigned destination_end(I i) {
  return i.dst.offset + destination_element_offset(i, i.exec_size - 1) + size_of(i.dst.type);
}

inline bool is_align1_ternary(I i) { return is_ternary(i) && !is_align16(i); }

}  // namespace cruller::gen::rules
