// IVB PRM vol. 4 part 3, chapters 2 and 6, with the additions that Intel's and Mesa's compilers rely on.
#include "sim/eu/alu.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/eu/numbers.hpp"
#include "sim/eu/operands.hpp"
#include "sim/eu/vector/operations.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Condition;
using gen::Instruction;
using gen::MathFunction;
using gen::Opcode;
using gen::Type;

uint32_t denormal_mode(Type type) {
  if (!is_float(type)) return 0;
  return type == Type::DF   ? gen::kControlDoubleDenormals
         : type == Type::HF ? gen::kControlHalfDenormals
                            : gen::kControlFloatDenormals;
}

template <class T>
bool holds(Condition condition, T a, T b) {
  switch (condition) {
    case Condition::Equal: return a == b;
    case Condition::NotEqual: return a != b;
    case Condition::Greater: return a > b;
    case Condition::GreaterEqual: return a >= b;
    case Condition::Less: return a < b;
    case Condition::LessEqual: return a <= b;
    case Condition::Unordered: return !(a <= b || a > b);
    default: return false;
  }
}

// The comparison of cmpn, min and max, which prefers a number to a NaN.
bool holds_despite_nan(Condition condition, double a, double b) {
  return std::isnan(b) ? condition != Condition::NotEqual : holds(condition, a, b);
}

uint32_t reversed(uint32_t bits) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 32; ++i) result |= (bits >> i & 1) << (31 - i);
  return result;
}

Integer bit_field(unsigned width, unsigned offset, Integer value, bool is_signed) {
  if (width == 0 || width + offset >= 32) return width == 0 ? 0 : value >> offset;
  const uint32_t top = uint32_t(value) << (32 - width - offset);
  return is_signed ? Integer{int32_t(top) >> (32 - width)} : Integer{top >> (32 - width)};
}

// An inexact sum is made odd, so that rounding it once more gives what one rounding would.
__float128 odd_sum(__float128 a, __float128 b) {
  const __float128 sum = a + b;
  const __float128 from_b = sum - a;
  const __float128 lost = (a - (sum - from_b)) + (b - from_b);
  const auto bits = std::bit_cast<Integer>(sum);
  if (!(lost < 0 || lost > 0) || (bits & 1) != 0) return sum;
  return std::bit_cast<__float128>(bits + ((lost > 0) == (sum > 0) ? 1 : -1));
}

// Rounds to `digits` bits with no limit on the exponent.
long double round_to_digits(__float128 value, int digits) {
  const __float128 spread = value * __float128((Integer{1} << (113 - digits)) + 1);
  return static_cast<long double>(value == 0 ? value : spread - (spread - value));
}

// One lane's outcome. Nothing is written until every lane has read its sources.
struct Outcome {
  uint64_t bits;
  int64_t accumulator;
  long double macro_value;
  bool flag;
};

class Evaluator {
 public:
  Evaluator(Thread& thread, const Step& step, uint32_t predicate)
      : thread_(thread),
        step_(step),
        instruction_(step.instruction),
        type_(execution_type(instruction_)),
        predicate_(predicate) {}

  Outcome evaluate(unsigned lane) const {
    Outcome outcome{};
    if (copies_bits(instruction_)) {
      outcome.bits =
          read_element(thread_, step_, instruction_.opcode == Opcode::Sel && !chosen(lane) ? 1 : 0, lane);
      outcome.accumulator = int64_t(outcome.bits);
    } else if (is_comparison(instruction_)) {
      outcome.flag = compare(lane);
      outcome.bits = outcome.flag ? ~uint64_t{0} : 0;
      outcome.accumulator = int64_t(outcome.bits);
    } else if (is_macro(instruction_)) {
      outcome.macro_value = macro(lane, outcome.flag);
      outcome.bits = float_bits(
          type_, flushed_if_asked(type_, float_value(type_, float_bits(type_, outcome.macro_value))));
    } else if (is_float(type_)) {
      finish_float(float_result(lane), outcome);
    } else {
      finish_integer(lane, outcome);
    }
    return outcome;
  }

 private:
  bool chosen(unsigned lane) const { return (predicate_ >> lane & 1) != 0; }
  bool converts() const {
    return instruction_.opcode == Opcode::Mov && instruction_.dst.type != instruction_.src[0].type;
  }

  double flushed_if_asked(Type type, double value) const {
    return (thread_.control[0] & denormal_mode(type)) != 0 || converts() ? value : flushed(type, value);
  }

  Integer integer(unsigned index, unsigned lane) const {
    const gen::Operand& source = instruction_.src[index];
    Integer value = integer_value(source.type, read_element(thread_, step_, index, lane));
    if (source.absolute && value < 0) value = -value;
    if (source.negate) value = negation_inverts(step_) ? ~value : -value;
    return reads_low_word(step_, index) ? value & 0xFFFF : value;
  }

  double modified(unsigned index, uint64_t bits) const {
    const gen::Operand& source = instruction_.src[index];
    double value = flushed_if_asked(source.type, float_value(source.type, bits));
    if (source.absolute) value = std::fabs(value);
    return source.negate ? -value : value;
  }
  double real(unsigned index, unsigned lane) const {
    return modified(index, read_element(thread_, step_, index, lane));
  }
  // The float that lies `elements` after a source's first, whatever the region.
  double real_at(unsigned index, unsigned elements) const {
    const unsigned offset = (instruction_.src[index].byte_address() + 4 * elements) % sizeof thread_.grf;
    return modified(index, load<uint32_t>(thread_.grf + offset));
  }

  bool compare(unsigned lane) const {
    if (!is_float(type_)) return holds(instruction_.condition, integer(0, lane), integer(1, lane));
    return (instruction_.opcode == Opcode::Cmpn ? holds_despite_nan : holds<double>)(instruction_.condition,
                                                                                     real(0, lane),
                                                                                     real(1, lane));
  }

  Integer shift(Integer value, Integer count) const {
    const Type type = instruction_.src[0].type;
    const unsigned places =
        unsigned(count) & (size_of(type) == 8 || size_of(instruction_.dst.type) == 8 ? 63 : 31);
    if (instruction_.opcode == Opcode::Shl) return value << places;
    if (instruction_.opcode == Opcode::Shr) value &= (Integer{1} << 8 * size_of(type)) - 1;
    return value >> places;
  }

  Integer rotated_left(Integer value, Integer count) const {
    const int places = int(count & 31);
    return size_of(instruction_.src[0].type) == 2 ? std::rotl(uint16_t(value), places)
                                                  : std::rotl(uint32_t(value), places);
  }

  Integer count_bits(Integer value) const {
    const auto bits = uint32_t(value);
    const uint32_t unlike_sign = value < 0 ? ~bits : bits;
    switch (instruction_.opcode) {
      case Opcode::Lzd: return std::countl_zero(bits);
      case Opcode::Fbh: return unlike_sign == 0 ? ~0U : std::countl_zero(unlike_sign);
      case Opcode::Fbl: return bits == 0 ? ~0U : std::countr_zero(bits);
      case Opcode::Cbit: return std::popcount(bits);
      default: return reversed(bits);
    }
  }

  Integer absolute_differences(unsigned lane) const {
    const auto difference = [&](unsigned at) { return std::abs(int(integer(0, at) - integer(1, at))); };
    return difference(lane & ~1U) + difference((lane | 1) % instruction_.exec_size);
  }

  // `second` takes what goes to the accumulator, or the remainder, where that is not the result.
  Integer integer_result(unsigned lane, std::optional<Integer>& second) const {
    const Integer a = integer(0, lane);
    const Integer b = source_count(instruction_) > 1 ? integer(1, lane) : 0;
    const auto accumulator = [&] { return implicit_accumulator(thread_, instruction_, lane); };
    switch (instruction_.opcode) {
      case Opcode::Mov:
      case Opcode::Movi:
      case Opcode::Smov: return a;
      case Opcode::Sel:
        return (instruction_.condition == Condition::None ? chosen(lane)
                                                          : holds(instruction_.condition, a, b))
                   ? a
                   : b;
      case Opcode::Not: return ~a;
      case Opcode::And: return a & b;
      case Opcode::Or: return a | b;
      case Opcode::Xor: return a ^ b;
      case Opcode::Shl:
      case Opcode::Shr:
      case Opcode::Asr: return shift(a, b);
      case Opcode::Ror: return rotated_left(a, -b);
      case Opcode::Rol: return rotated_left(a, b);
      case Opcode::Csel: return holds<Integer>(instruction_.condition, integer(2, lane), 0) ? a : b;
      case Opcode::Mad: return a + b * integer(2, lane);
      case Opcode::Add: return a + b;
      case Opcode::Mul: return a * b;
      case Opcode::Avg: return (a + b + 1) >> 1;
      case Opcode::Mac: return a * b + accumulator();
      case Opcode::Mach:
        // The mul before it has left the product with the low word of src1.
        // Without AccWrEn, Gen11 gives the low half.
        second = a * (b >> 16 << 16) + accumulator();
        return *second >> (instruction_.accumulator_write ? 32 : 0);
      case Opcode::Addc: second = (Integer{uint32_t(a)} + uint32_t(b)) >> 32; return a + b;
      case Opcode::Subb: second = uint32_t(a) < uint32_t(b) ? 1 : 0; return a - b;
      case Opcode::Sad2: return absolute_differences(lane);
      case Opcode::Sada2: return absolute_differences(lane) + accumulator();
      case Opcode::Bfe:
        return bit_field(a & 31, b & 31, integer(2, lane), is_signed(instruction_.src[2].type));
      case Opcode::Bfi1: return low_lanes(a & 31) << (b & 31);
      case Opcode::Bfi2: return (b << std::countr_zero(uint32_t(a)) & a) | (integer(2, lane) & ~a);
      case Opcode::Math:
        second = b == 0 ? -1 : a % b;
        return instruction_.function == MathFunction::IntRemainder ? *second : b == 0 ? -1 : a / b;
      default: return count_bits(a);
    }
  }

  void finish_integer(unsigned lane, Outcome& outcome) const {
    std::optional<Integer> second;
    const Integer exact = integer_result(lane, second);
    const Type type = instruction_.dst.type;
    if (is_float(type)) return finish_float(static_cast<long double>(exact), outcome);
    const Integer value = instruction_.saturate ? clamp_to(type, exact) : exact;
    outcome.bits = uint64_t(value);
    outcome.accumulator = int64_t(second.value_or(value));
    outcome.flag = instruction_.condition == Condition::Overflow
                       ? clamp_to(type, exact) != exact
                       : holds<Integer>(instruction_.condition, integer_value(type, outcome.bits), 0);
  }

  // a * b + c, rounded once to the execution type. For HF a double's result rounds to the same half.
  double fused(double a, double b, double c) const {
    if (type_ == Type::F) return std::fma(float(a), float(b), float(c));
    return std::fma(a, b, c);
  }
  double sum(double a, double b) const { return fused(a, 1, b); }
  double product(double a, double b) const { return type_ == Type::F ? float(a) * float(b) : a * b; }

  double dot_product(unsigned lane) const {
    const Opcode opcode = instruction_.opcode;
    const unsigned first = lane & ~3U;
    const unsigned terms = opcode == Opcode::Dp4 ? 4 : opcode == Opcode::Dp2 ? 2 : 3;
    double total = opcode == Opcode::Dph ? real(1, first + 3) : -0.0;
    for (unsigned i = 0; i < terms; ++i) total = fused(real(0, first + i), real(1, first + i), total);
    return total;
  }

  double math(double a, double b) const {
    const HostRounding rounding(gen::RoundingMode::NearestEven);
    const float result = vector::sse2::math(step_.generation, instruction_.function, float(a), float(b));
    return instruction_.dst.type == Type::HF ? float_value(Type::HF, float_bits(Type::HF, result)) : result;
  }

  double float_result(unsigned lane) const {
    const double a = real(0, lane);
    const double b = data_source_count(instruction_) > 1 ? real(1, lane) : 0;
    const Condition condition = instruction_.condition;
    switch (instruction_.opcode) {
      case Opcode::Sel:
        return (condition == Condition::None ? chosen(lane) : holds_despite_nan(condition, a, b)) ? a : b;
      case Opcode::Csel: return holds(condition, real(2, lane), 0.0) ? a : b;
      case Opcode::Add: return sum(a, b);
      case Opcode::Mul: return product(a, b);
      case Opcode::Mad: return fused(b, real(2, lane), a);
      case Opcode::Mac:
        return fused(a, b, float_value(type_, implicit_accumulator(thread_, instruction_, lane)));
      case Opcode::Lrp: return fused(a, b, product(real(2, lane), sum(1, -a)));
      case Opcode::Frc: return std::min(sum(a, -std::floor(a)), 1 - 0x1p-24);
      case Opcode::Rndu: return std::ceil(a);
      case Opcode::Rndd: return std::floor(a);
      case Opcode::Rndz: return std::trunc(a);
      case Opcode::Rnde: return std::isfinite(a) ? std::copysign(a - std::remainder(a, 1.0), a) : a;
      case Opcode::Dp2:
      case Opcode::Dp3:
      case Opcode::Dp4:
      case Opcode::Dph: return dot_product(lane);
      case Opcode::Line: return fused(real_at(0, 0), b, real_at(0, 3));
      case Opcode::Pln: {
        const unsigned x = lane / 8 * 16 + lane % 8;
        return fused(real_at(0, 0), real_at(1, x), fused(real_at(0, 1), real_at(1, x + 8), real_at(0, 3)));
      }
      case Opcode::Math: return math(a, b);
      default: return a;
    }
  }

  void finish_float(long double exact, Outcome& outcome) const {
    const Type type = instruction_.dst.type;
    const Condition condition = instruction_.condition;
    if (!is_float(type)) {
      const Integer value = truncate_to(type, double(exact));
      outcome.bits = uint64_t(value);
      outcome.flag = holds<Integer>(condition, value, 0);
    } else {
      double value = flushed_if_asked(type, float_value(type, float_bits(type, exact)));
      outcome.flag = std::isinf(value);
      if (instruction_.saturate) value = value > 0 ? std::min(value, 1.0) : 0.0;
      outcome.bits = float_bits(type, value);
      if (condition != Condition::Overflow) outcome.flag = holds(condition, value, 0.0);
    }
    outcome.accumulator = int64_t(outcome.bits);
  }

  long double macro_source(unsigned index, unsigned lane) const {
    const gen::Operand& source = instruction_.src[index];
    const unsigned accumulator = source.swizzle & 0xF;
    if (accumulator >= gen::kNoMacroAccumulator) return real(index, lane);
    const long double value = thread_.macro_values[accumulator][lane % 8];
    return source.negate ? -value : value;
  }

  // invm and rsqtm give a first guess for madm to refine, or the answer itself if there is nothing to refine.
  long double macro(unsigned lane, bool& early_out) const {
    constexpr int kGuessDigits = 23;
    const long double a = macro_source(0, lane);
    if (instruction_.opcode == Opcode::Madm) {
      const __float128 exact =
          odd_sum(__float128(macro_source(1, lane)) * __float128(macro_source(2, lane)), __float128(a));
      const int digits = type_ == Type::DF ? 53 : 24;
      if (instruction_.dst.write_mask < gen::kNoMacroAccumulator) return round_to_digits(exact, digits);
      return type_ == Type::DF ? double(exact) : float(exact);
    }
    const bool divides = instruction_.function == MathFunction::InvMacro;
    const long double divisor = divides ? macro_source(1, lane) : std::sqrt(a);
    const long double answer = divides ? a / divisor : divisor;
    early_out = !std::isnormal(answer);
    // For a mantissa of all ones, Intel's sequences round rightly only if the guess errs to this side.
    const long double one = divides ? 1 + 0x1p-22L : 1 - 0x1p-22L;
    return early_out ? answer : round_to_digits(__float128(one / divisor), kGuessDigits);
  }

  Thread& thread_;
  const Step& step_;
  const Instruction& instruction_;
  Type type_;
  uint32_t predicate_;
};

uint32_t evaluate(Thread& thread, const Step& step, std::array<Outcome, kMaxLanes>& outcomes) {
  const Instruction& instruction = step.instruction;
  const uint32_t predicate = predicate_lanes(thread, instruction);
  uint32_t enabled = unpredicated_lanes(thread, instruction) & write_mask_lanes(instruction);
  if (instruction.opcode != Opcode::Sel) enabled &= predicate;
  if (instruction.opcode == Opcode::Smov) enabled &= read_element(thread, step, 1, 0);

  const bool rounds = instruction.opcode != Opcode::Math && denormal_modes_of(instruction) != 0;
  const HostRounding rounding(
      gen::RoundingMode(rounds ? thread.control[0] >> gen::kControlRoundingShift & 3 : 0));
  const Evaluator evaluator(thread, step, predicate);
  for_each_lane(enabled, [&](unsigned lane) { outcomes[lane] = evaluator.evaluate(lane); });
  return enabled;
}

void commit(Thread& thread, const Step& step, unsigned lane, const Outcome& outcome) {
  const Instruction& instruction = step.instruction;
  const gen::Operand& dst = instruction.dst;
  if (instruction.accumulator_write) implicit_accumulator(thread, instruction, lane) = outcome.accumulator;
  write_element(thread, step, lane, outcome.bits);
  if (instruction.function == MathFunction::IntDivide) {
    const unsigned remainder =
        dst.byte_address() + gen::kRegisterBytes + step.element_offsets[kDestination][lane];
    store(thread.grf + remainder % sizeof thread.grf, uint32_t(outcome.accumulator));
  }
  if (is_macro(instruction) && dst.write_mask < gen::kNoMacroAccumulator)
    thread.macro_values[dst.write_mask][lane % 8] = outcome.macro_value;
}

bool writes_flags(const Instruction& instruction) {
  return instruction.opcode == Opcode::Math ? is_macro(instruction) : condition_sets_flag(instruction);
}

}  // namespace

bool copies_bits(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const auto plain = [&](const gen::Operand& source) {
    return source.type == instruction.dst.type && !source.negate && !source.absolute;
  };
  return (opcode == Opcode::Mov || opcode == Opcode::Movi || opcode == Opcode::Smov ||
          opcode == Opcode::Sel) &&
         is_float(instruction.dst.type) && instruction.condition == Condition::None &&
         !instruction.saturate && plain(instruction.src[0]) &&
         (opcode != Opcode::Sel || plain(instruction.src[1]));
}

bool negation_inverts(const Step& step) {
  return info(step.instruction.opcode).has(gen::kLogic) && step.generation >= gen::Generation::Gen8;
}

bool reads_low_word(const Step& step, unsigned source) {
  const Type type = step.instruction.src[source].type;
  return step.generation < gen::Generation::Gen8 && step.instruction.opcode == Opcode::Mul && source == 1 &&
         (type == Type::D || type == Type::UD);
}

uint32_t denormal_modes_of(const Instruction& instruction) {
  if (copies_bits(instruction)) return 0;
  uint32_t modes = denormal_mode(instruction.dst.type);
  for (unsigned i = 0; i < source_count(instruction); ++i) modes |= denormal_mode(instruction.src[i].type);
  return modes;
}

const Op* run_lane_by_lane(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const Instruction& instruction = step.instruction;
  thread.step = &step;
  if (instruction.src[0].is(gen::Arf::Ip)) thread.ip = thread.worker->dispatch().kernel_offset + step.address;
  if (instruction.src[0].is(gen::Arf::Timestamp)) store(thread.timestamp, thread.executed + step.index);

  std::array<Outcome, kMaxLanes> outcomes;
  const uint32_t enabled = evaluate(thread, step, outcomes);
  uint32_t flags = 0;
  for_each_lane(enabled, [&](unsigned lane) {
    commit(thread, step, lane, outcomes[lane]);
    flags |= uint32_t{outcomes[lane].flag} << lane;
  });
  if (writes_flags(instruction)) {
    const Op where{.flag_shift = uint8_t(flag_shift_of(instruction)),
                   .flag_register = uint8_t(1 << instruction.flag / 2)};
    write_flags(thread, &where, enabled, flags);
  }
  return thread.stream + step.end_op;
}

}  // namespace cruller::sim::eu
