// Builds the vector operations of one instruction out of values: registers, temporaries and constants.
#pragma once

#include <bit>
#include <vector>

#include "sim/eu/program.hpp"
#include "sim/eu/vector/operations.hpp"

namespace cruller::sim::eu {

constexpr uint16_t kUnused = 0xFFFF;

struct Value {
  gen::Type type = gen::Type::UD;
  SourceKind kind = SourceKind::Immediate;
  uint16_t offset = kUnused;  // by default there is no value
  uint64_t bits = 0;          // of an immediate
};

constexpr Value constant(gen::Type type, uint64_t bits) { return {.type = type, .offset = 0, .bits = bits}; }
constexpr Value retyped(Value value, gen::Type type) {
  value.type = type;
  return value;
}
constexpr gen::Type integer_type(unsigned size, bool is_signed = false) {
  return gen::Type(2 * std::countr_zero(size) + (is_signed ? 1 : 0));
}

class OpBuilder {
 public:
  OpBuilder(const Step& step, VectorUnit unit, std::vector<Op>& ops);

  // Whether the vector unit lacked something, so that the operations are of no use.
  bool failed() const { return failed_; }
  void fail() { failed_ = true; }

  // An operation that the instruction's execution mask and predicate govern.
  Op masked(Handler run) const;
  // Must come first, for a predicated instruction.
  void evaluate_predicate();

  // A source as it is in the registers, without its modifiers.
  Value source(unsigned index);
  // The implicit accumulator, as qwords.
  Value accumulator() const;

  // Conversions are those of mov without saturation.
  Value convert(Value value, gen::Type to);
  // The sources have one type, which is the result's too.
  Value apply(vector::Primitive primitive, Value a, Value b = {}, Value c = {});
  Value math(Value a, Value b);
  // Sets the selector, and if asked the flag too.
  void compare(gen::Condition condition, Value a, Value b, bool sets_flag);

  // The value has the destination's size, or is qwords for an accumulator.
  void write_destination(Value value);
  void write_accumulator(Value value);

  void access(const gen::Message& message);

 private:
  Value emit(Handler run, gen::Type type, unsigned width, std::array<Value, 3> sources);
  unsigned width_for(std::initializer_list<Value> sources) const;
  Handler find_arithmetic(vector::Primitive primitive, gen::Type type, unsigned width) const;
  Value convert_once(Value value, gen::Type from, gen::Type to);
  void govern(Op& op) const;
  void write(Value value, unsigned offset, unsigned stride);

  const Step& step_;
  const gen::Instruction& instruction_;
  VectorUnit unit_;
  std::vector<Op>& ops_;
  unsigned width_;
  unsigned temporaries_ = 0;
  size_t last_value_op_ = 0;  // one past the operation that made the latest full-width temporary
  unsigned last_value_size_ = 0;
  bool failed_ = false;
};

}  // namespace cruller::sim::eu
