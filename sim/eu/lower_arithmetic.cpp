// Brings the sources to a working type that gives the exact result, computes in it, and converts for the
// destination. alu.cpp defines the results, and tests/vector_test.cpp holds the two together.
#include <algorithm>

#include "sim/eu/alu.hpp"
#include "sim/eu/lowering.hpp"
#include "sim/eu/numbers.hpp"
#include "sim/eu/op_builder.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Arf;
using gen::Condition;
using gen::Instruction;
using gen::Opcode;
using gen::Operand;
using gen::Type;
using vector::Primitive;

class ArithmeticLowering {
 public:
  ArithmeticLowering(const Step& step, const gen::Traits& traits, OpBuilder& builder)
      : step_(step),
        instruction_(step.instruction),
        opcode_(instruction_.opcode),
        sources_(instruction_.src.data(), data_source_count(instruction_)),
        flushes_(!traits.has_float_denormals &&
                 (opcode_ != Opcode::Mov || instruction_.dst.type == sources_[0].type)),
        builder_(builder) {}

  void lower() {
    const Operand& first = instruction_.src[0];
    const bool carries = opcode_ == Opcode::Addc || opcode_ == Opcode::Subb || opcode_ == Opcode::Mach;
    if (instruction_.exec_size > 16 || is_macro(instruction_) ||
        (instruction_.accumulator_write && !carries) || first.is(Arf::Ip) || first.is(Arf::Timestamp) ||
        (opcode_ == Opcode::Smov && !instruction_.src[1].is_immediate())) {
      return builder_.fail();
    }
    builder_.evaluate_predicate();
    if (copies_bits(instruction_)) {
      const Value value = builder_.source(0);
      builder_.write_destination(
          opcode_ == Opcode::Sel ? builder_.apply(Primitive::Select, value, builder_.source(1)) : value);
    } else if (opcode_ == Opcode::Cmp) {
      lower_comparison();
    } else if (carries) {
      lower_with_carry();
    } else {
      finish(is_float(first.type) ? float_result() : integer_result());
    }
  }

 private:
  Value apply(Primitive primitive, Value a, Value b = {}, Value c = {}) {
    return builder_.apply(primitive, a, b, c);
  }
  Value failure() {
    builder_.fail();
    return constant(instruction_.dst.type, 0);
  }

  Value flushed(Value value) {
    if (!flushes_ || value.type != Type::F) return value;
    if (value.kind != SourceKind::Immediate) return apply(Primitive::Flush, value);
    return constant(Type::F, float_bits(Type::F, eu::flushed(Type::F, float_value(Type::F, value.bits))));
  }

  Value read(unsigned index, Type type, bool with_negation = true) {
    const Value value = modified(index, type, with_negation);
    return reads_low_word(step_, index) ? apply(Primitive::And, value, constant(type, 0xFFFF)) : value;
  }

  Value modified(unsigned index, Type type, bool with_negation) {
    const Operand& source = sources_[index];
    Value value = builder_.convert(flushed(builder_.source(index)), type);
    const bool negate = source.negate && with_negation;
    if (is_float(type)) {
      const uint64_t sign = uint64_t{1} << (8 * size_of(type) - 1);
      if (source.absolute)
        return negate ? apply(Primitive::Or, value, constant(type, sign))
                      : apply(Primitive::And, value, constant(type, ~sign));
      return negate ? apply(Primitive::Xor, value, constant(type, sign)) : value;
    }
    if (source.absolute && is_signed(source.type)) {
      value = retyped(value, integer_type(size_of(type), true));
      value = retyped(
          apply(Primitive::Maximum, value, apply(Primitive::Subtract, constant(value.type, 0), value)), type);
    }
    if (!negate) return value;
    return negation_inverts(step_) ? apply(Primitive::Xor, value, constant(type, ~uint64_t{0}))
                                   : apply(Primitive::Subtract, constant(type, 0), value);
  }

  Value binary(Primitive primitive, Type type) {
    const Value a = read(0, type);
    return apply(primitive, a, read(1, type));
  }

  Value add(Type type) {
    const unsigned last = sources_[0].negate ? 0 : 1;
    const Value a = read(1 - last, type);
    return apply(sources_[last].negate ? Primitive::Subtract : Primitive::Add, a, read(last, type, false));
  }

  Value select(Type type) {
    switch (instruction_.condition) {
      case Condition::None: return binary(Primitive::Select, type);
      case Condition::Less: return binary(Primitive::Minimum, type);
      case Condition::GreaterEqual: return binary(Primitive::Maximum, type);
      case Condition::LessEqual:
      case Condition::Greater: {
        // These differ from the two above only in which source wins a tie.
        const Value a = read(0, type);
        return apply(instruction_.condition == Condition::Greater ? Primitive::Maximum : Primitive::Minimum,
                     read(1, type), a);
      }
      default: return failure();
    }
  }

  // The narrowest type of at least a dword that holds the value of every source, with `spare` bits left over.
  Type exact_type(unsigned spare = 0) {
    unsigned magnitude_bits = 0;
    bool negative = false;
    for (const Operand& source : sources_) {
      const bool known_positive = source.is_immediate() && !is_vector(source.type) &&
                                  integer_value(source.type, source.immediate) >= 0;
      const bool modified = source.negate || source.absolute;
      negative |= source.negate || (is_signed(source.type) && !known_positive);
      magnitude_bits =
          std::max(magnitude_bits,
                   known_positive ? unsigned(std::bit_width(source.immediate))
                                  : 8 * size_of(source.type) - (is_signed(source.type) && !modified ? 1 : 0));
    }
    const unsigned bits = magnitude_bits + spare;
    if (bits + (negative ? 1 : 0) > 64) builder_.fail();
    return bits < 32 ? Type::D : bits == 32 && !negative ? Type::UD : bits < 64 ? Type::Q : Type::UQ;
  }

  // A type that gives the right low bits.
  Type wrapping_type() const {
    const bool to_accumulator = instruction_.dst.is(Arf::Accumulator);
    unsigned size = to_accumulator ? 8 : std::max(size_of(instruction_.dst.type), 2U);
    for (const Operand& source : sources_)
      size = std::max(size, source.absolute         ? std::max(size_of(source.type), 4U)
                            : source.is_immediate() ? 2
                                                    : size_of(source.type));
    return integer_type(size);
  }

  Value shift() {
    const Operand& source = sources_[0];
    const bool wide = size_of(source.type) == 8 || size_of(instruction_.dst.type) == 8;
    if (instruction_.dst.is(Arf::Accumulator) ||
        (opcode_ != Opcode::Shl && (source.negate || source.absolute)))
      return failure();
    const Type type = integer_type(wide ? 8 : 4, opcode_ == Opcode::Asr && is_signed(source.type));
    const Value value =
        opcode_ == Opcode::Shr
            ? builder_.convert(retyped(builder_.source(0), integer_type(size_of(source.type))), type)
            : read(0, type);
    return apply(opcode_ == Opcode::Shl ? Primitive::ShiftLeft : Primitive::ShiftRight, value, read(1, type));
  }

  Value rotate() {
    if (size_of(sources_[0].type) != 4 || instruction_.dst.is(Arf::Accumulator)) return failure();
    const Value value = read(0, Type::UD);
    const Value count = read(1, Type::UD);
    const Value rest = apply(Primitive::Subtract, constant(Type::UD, 0), count);
    const Value high = apply(Primitive::ShiftLeft, value, opcode_ == Opcode::Rol ? count : rest);
    return apply(Primitive::Or, high,
                 apply(Primitive::ShiftRight, value, opcode_ == Opcode::Rol ? rest : count));
  }

  Value multiply_add(Type type) {
    const Value factor = read(1, type);
    const Value product = apply(Primitive::Multiply, factor, read(2, type));
    return apply(Primitive::Add, product, read(0, type));
  }

  Value average() {
    const Type type = exact_type(2);
    const Value one = constant(type, 1);
    return apply(Primitive::ShiftRight, apply(Primitive::Add, add(type), one), one);
  }

  Value fraction(Type type) {
    const Value value = read(0, type);
    const Value rest = apply(Primitive::Subtract, value, apply(Primitive::RoundDown, value));
    // A comparison rather than a minimum, so that NaN stays.
    const Value below_one = constant(type, float_bits(type, 1 - 0x1p-24));
    builder_.compare(Condition::Greater, rest, below_one, false);
    return apply(Primitive::Select, below_one, rest);
  }

  Value integer_result() {
    const Operand& source = sources_[0];
    const bool moves = opcode_ == Opcode::Mov || opcode_ == Opcode::Movi || opcode_ == Opcode::Smov;
    const bool exact = instruction_.saturate || is_float(instruction_.dst.type);
    if (moves && !instruction_.saturate && !source.negate && !source.absolute) return builder_.source(0);
    if (moves) return read(0, exact ? exact_type() : wrapping_type());
    if (opcode_ == Opcode::Add) return add(exact ? exact_type(1) : wrapping_type());
    if (opcode_ == Opcode::Sel)
      return select(exact || instruction_.condition != Condition::None ? exact_type() : wrapping_type());
    if (exact) return failure();
    switch (opcode_) {
      case Opcode::Mul: return binary(Primitive::Multiply, wrapping_type());
      case Opcode::And: return binary(Primitive::And, wrapping_type());
      case Opcode::Or: return binary(Primitive::Or, wrapping_type());
      case Opcode::Xor: return binary(Primitive::Xor, wrapping_type());
      case Opcode::Not:
        return apply(Primitive::Xor, read(0, wrapping_type()), constant(wrapping_type(), ~uint64_t{0}));
      case Opcode::Shl:
      case Opcode::Shr:
      case Opcode::Asr: return shift();
      case Opcode::Ror:
      case Opcode::Rol: return rotate();
      case Opcode::Mad: return multiply_add(wrapping_type());
      case Opcode::Avg: return average();
      case Opcode::Lzd: return apply(Primitive::LeadingZeros, read(0, Type::UD));
      case Opcode::Cbit: return apply(Primitive::CountBits, read(0, Type::UD));
      case Opcode::Math:
        return instruction_.function == gen::MathFunction::IntDivide ? failure() : math(source.type);
      default: return failure();
    }
  }

  Value math(Type type) {
    const Value a = read(0, type);
    return builder_.math(a, sources_.size() > 1 ? read(1, type) : Value{});
  }

  // Halves are computed as floats, which round to the same half. For mad only doubles do.
  Type float_type() const {
    const Type type = execution_type(instruction_);
    return type != Type::HF ? type : opcode_ == Opcode::Mad ? Type::DF : Type::F;
  }

  Value float_result() {
    const Type type = float_type();
    if (execution_type(instruction_) == Type::HF && !is_float(instruction_.dst.type) &&
        opcode_ != Opcode::Mov)
      return failure();
    switch (opcode_) {
      case Opcode::Mov: return read(0, type);
      case Opcode::Sel: return select(type);
      case Opcode::Add: return add(type);
      case Opcode::Mul: return binary(Primitive::Multiply, type);
      case Opcode::Frc: return fraction(type);
      case Opcode::Rndu: return apply(Primitive::RoundUp, read(0, type));
      case Opcode::Rndd: return apply(Primitive::RoundDown, read(0, type));
      case Opcode::Rnde: return apply(Primitive::RoundEven, read(0, type));
      case Opcode::Rndz: return apply(Primitive::RoundZero, read(0, type));
      case Opcode::Math: return math(type);
      case Opcode::Csel:
        builder_.compare(instruction_.condition, read(2, type), constant(type, 0), false);
        return binary(Primitive::Select, type);
      case Opcode::Mad: {
        const Value addend = read(0, type);
        const Value factor = read(1, type);
        return apply(Primitive::MultiplyAdd, addend, factor, read(2, type));
      }
      default: return failure();
    }
  }

  Value saturated(Value value) {
    const Type type = value.type;
    const Type to = instruction_.dst.type;
    if (is_float(to)) {
      if (!is_float(type)) value = builder_.convert(value, to == Type::HF ? Type::F : to);
      // With the constant first, NaN and -0 become +0.
      return apply(Primitive::Minimum, apply(Primitive::Maximum, constant(value.type, 0), value),
                   constant(value.type, float_bits(value.type, 1)));
    }
    if (is_float(type)) return value;
    const auto limit = [&](Integer extreme) {
      return constant(type, uint64_t(clamp_to(type, clamp_to(to, extreme))));
    };
    return apply(Primitive::Minimum, apply(Primitive::Maximum, value, limit(INT64_MIN)), limit(UINT64_MAX));
  }

  void finish(Value value) {
    const Operand& dst = instruction_.dst;
    if (instruction_.saturate) value = saturated(value);
    const Value result = flushed(
        builder_.convert(value, dst.is(Arf::Accumulator) && !is_float(dst.type) ? Type::Q : dst.type));
    if (dst.is(Arf::Accumulator) && is_float(value.type) && !is_float(dst.type)) builder_.fail();
    if (condition_sets_flag(instruction_)) {
      const Type compared = size_of(dst.type) >= 4 ? dst.type : is_float(dst.type) ? Type::F : Type::D;
      builder_.compare(instruction_.condition, builder_.convert(builder_.convert(result, dst.type), compared),
                       constant(compared, 0), true);
    }
    builder_.write_destination(result);
  }

  void lower_comparison() {
    const Type type = is_float(sources_[0].type) ? float_type() : exact_type();
    const Value a = read(0, type);
    builder_.compare(instruction_.condition, a, read(1, type), true);
    const Operand& dst = instruction_.dst;
    if (dst.is_null()) return;
    const Type mask = integer_type(dst.is(Arf::Accumulator) ? 8 : size_of(dst.type));
    builder_.write_destination(apply(Primitive::Select, constant(mask, ~uint64_t{0}), constant(mask, 0)));
  }

  void lower_with_carry() {
    if (instruction_.saturate || instruction_.condition != Condition::None ||
        instruction_.dst.is(Arf::Accumulator) || execution_type(instruction_) != Type::D)
      return builder_.fail();
    const auto places = [](unsigned count) { return constant(Type::UQ, count); };
    if (opcode_ == Opcode::Mach) {
      const Value high_word = apply(Primitive::And, read(1, Type::UQ), constant(Type::UQ, ~uint64_t{0xFFFF}));
      const Value total = apply(Primitive::Add, apply(Primitive::Multiply, read(0, Type::UQ), high_word),
                                builder_.accumulator());
      if (!instruction_.accumulator_write)
        return builder_.write_destination(builder_.convert(total, instruction_.dst.type));
      builder_.write_accumulator(total);
      return builder_.write_destination(
          builder_.convert(apply(Primitive::ShiftRight, total, places(32)), instruction_.dst.type));
    }
    const Value a = builder_.convert(read(0, Type::UD), Type::UQ);
    const Value total = apply(opcode_ == Opcode::Addc ? Primitive::Add : Primitive::Subtract, a,
                              builder_.convert(read(1, Type::UD), Type::UQ));
    builder_.write_accumulator(
        apply(Primitive::ShiftRight, total, places(opcode_ == Opcode::Addc ? 32 : 63)));
    builder_.write_destination(builder_.convert(total, instruction_.dst.type));
  }

  const Step& step_;
  const Instruction& instruction_;
  Opcode opcode_;
  std::span<const Operand> sources_;
  bool flushes_;  // float denormals, on their way in and out
  OpBuilder& builder_;
};

}  // namespace

void lower_arithmetic(const Step& step, const gen::Traits& traits, OpBuilder& builder) {
  ArithmeticLowering(step, traits, builder).lower();
}

}  // namespace cruller::sim::eu
