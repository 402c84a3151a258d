#pragma once

#include <span>

#include "backend/ir/ir.hpp"

namespace cruller::ir {

inline Value i32(uint64_t bits) { return Value::constant(Type::I32, bits); }
inline Value boolean(bool holds) { return Value::constant(Type::Bool, holds ? 1 : 0); }

// Appends instructions to a list, which must stay where it is for as long as the builder is used.
class Builder {
 public:
  Builder(Function& function, std::vector<Instruction>& out) : function_(&function), out_(&out) {}

  Function& function() const { return *function_; }

  // The general form: `result_count` new values of one type. The reference lasts until the next call.
  Instruction& append(Op op, Type type, unsigned result_count, std::span<const Value> operands,
                      const Attributes& attributes = {}) const;
  void append(Instruction instruction) const { out_->push_back(std::move(instruction)); }

  Value emit(Op op, Type type, std::initializer_list<Value> operands,
             const Attributes& attributes = {}) const {
    return append(op, type, 1, operands, attributes).result();
  }
  void effect(Op op, std::initializer_list<Value> operands, const Attributes& attributes = {}) const {
    append(op, Type::I32, 0, operands, attributes);
  }

  Value unary(Op op, Value a) const { return emit(op, a.type(), {a}); }
  Value binary(Op op, Value a, Value b) const { return emit(op, a.type(), {a, b}); }
  Value binary(Op op, Value a, uint64_t b) const { return binary(op, a, Value::constant(a.type(), b)); }
  Value select(Value condition, Value a, Value b) const {
    return emit(Op::Select, a.type(), {condition, a, b});
  }
  Value compare(Condition condition, Value a, Value b) const {
    return emit(is_float(a.type()) ? Op::FCmp : Op::ICmp, Type::Bool, {a, b}, {.condition = condition});
  }
  Value input(InputKind kind, Type type, uint32_t index = 0, uint32_t offset = 0) const {
    return emit(Op::Input, type, {}, {.input = kind, .index = index, .offset = offset});
  }
  Value extract(Value whole, Type piece, uint32_t index) const {
    return emit(Op::Extract, piece, {whole}, {.index = index});
  }
  Value bitcast(Value a, Type type) const { return a.type() == type ? a : emit(Op::Bitcast, type, {a}); }

  // Truncates or extends an integer, or leaves it as it is.
  Value resize(Value a, Type type, bool is_signed = false) const;

 private:
  Function* function_;
  std::vector<Instruction>* out_;
};

}  // namespace cruller::ir
