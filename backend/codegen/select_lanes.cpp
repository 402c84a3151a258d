// Operations across the lanes of a thread. Reductions and scans first copy their operand over the operation's
// identity, so that inactive lanes do no harm, and then ignore the execution mask.
#include "backend/codegen/selector.hpp"
#include "backend/passes/fold.hpp"

namespace cruller::codegen {

using gen::Opcode;
using gen::Type;
using ir::Operation;

namespace {

void multiply_qwords(const MachineBuilder& builder, Reg dst, Reg a, Reg b) {
  const Reg cross = builder.compute(Opcode::Mul, Type::UD, {a.as(Type::UD, 0), b.as(Type::UD, 1)});
  const Reg other_cross = builder.compute(Opcode::Mul, Type::UD, {a.as(Type::UD, 1), b.as(Type::UD, 0)});
  const Reg upper = builder.compute(Opcode::Add, Type::UD, {cross, other_cross});
  const Reg product = builder.compute(Opcode::Mul, Type::UQ, {a.as(Type::UD), b.as(Type::UD)});
  builder.emit(Opcode::Add, product.as(Type::UD, 1), {product.as(Type::UD, 1), upper});
  builder.move(dst, product.as(dst.type));
}

class Combiner {
 public:
  Combiner(const MachineBuilder& builder, Operation operation) : builder_(builder), operation_(operation) {}

  Reg reduce(Reg values) const {
    for (unsigned lanes = builder_.lanes() / 2; lanes != 0; lanes /= 2) {
      const Reg halved = builder_.unmasked(lanes).temporary(values.type);
      combine(lanes, halved, values, values.from_lane(lanes));
      values = halved;
    }
    return values;
  }

  // In place. Each step adds the last sum of every run to the run after it, and so doubles the runs.
  void scan(Reg values) const {
    const unsigned width = builder_.lanes();
    for (unsigned run = 1; run < width; run *= 2) {
      // Short runs go several at a time, as far as a destination's stride reaches.
      const unsigned period = 2 * run;
      const bool is_strided = run <= 2 && period * values.stride <= 16;
      for (unsigned start = 0; start < width; start += is_strided ? values.part_lanes : period) {
        if (!is_strided) {
          const Reg later = values.from_lane(start + run);
          combine(run, later, values.from_lane(start + run - 1, 0), later);
          continue;
        }
        for (unsigned i = 0; i < run; ++i) {
          const Reg later = values.from_lane(start + run + i, period);
          combine(values.part_lanes / period, later, values.from_lane(start + run - 1, period), later);
        }
      }
    }
  }

  Reg shifted_up(Reg values, Reg first) const {
    const Reg shifted = builder_.temporary(values.type);
    for (unsigned start = 0; start < builder_.lanes(); start += values.part_lanes) {
      builder_.scalar().move(shifted.from_lane(start), start == 0 ? first : values.from_lane(start - 1));
      for (unsigned run = 1; run < values.part_lanes; run *= 2) {
        builder_.unmasked(run).move(shifted.from_lane(start + run), values.from_lane(start + run - 1));
      }
    }
    return shifted;
  }

 private:
  void combine(unsigned lanes, Reg dst, Reg a, Reg b) const {
    const MachineBuilder builder = builder_.unmasked(lanes);
    switch (operation_) {
      case Operation::Mul:
        if (dst.size() == 8 && dst.type != Type::DF) return multiply_qwords(builder, dst, a, b);
        return builder.emit(Opcode::Mul, dst, {a, b});
      case Operation::Min:
      case Operation::UMin:
        return builder.emit(Opcode::Sel, dst, {a, b}, {.condition = gen::Condition::Less});
      case Operation::Max:
      case Operation::UMax:
        return builder.emit(Opcode::Sel, dst, {a, b}, {.condition = gen::Condition::GreaterEqual});
      case Operation::And: return builder.emit(Opcode::And, dst, {a, b});
      case Operation::Or: return builder.emit(Opcode::Or, dst, {a, b});
      case Operation::Xor: return builder.emit(Opcode::Xor, dst, {a, b});
      default: return builder.emit(Opcode::Add, dst, {a, b});
    }
  }

  MachineBuilder builder_;
  Operation operation_;
};

}  // namespace

Reg Selector::lane_ids(unsigned count) {
  constexpr uint32_t kZeroToSeven = 0x76543210;
  const Reg ids = all_lanes().unmasked(count).temporary(Type::UW);
  all_lanes().unmasked(8).move(ids, Reg::immediate(Type::UV, kZeroToSeven));
  for (unsigned done = 8; done < count; done *= 2) {
    all_lanes().unmasked(done).emit(Opcode::Add, ids.from_lane(done), {ids, uw(done)});
  }
  return ids;
}

Reg Selector::shuffle(const ir::Instruction& instruction) {
  const MachineBuilder builder = builder_for(instruction.result());
  const Reg table = integer(instruction.operands[0], false);
  const ir::Value lane = instruction.operands[1];
  if (table.is_immediate()) return builder.copy(table);
  if (table.is_scalar() || !lane.is_result()) return table.from_lane(lane.bits() % kernel_.simd_width, 0);
  // Bytes move with the rest of their word.
  const Reg result = builder.temporary(table.size() == 1 ? Type::UW : table.type);
  builder.gather(result, table.size() == 1 ? all_lanes().compute(Opcode::Mov, Type::UW, {table}) : table,
                 view(lane));
  return result;
}

Reg Selector::collective(const ir::Instruction& instruction) {
  const ir::Value operand = instruction.operands[0];
  const bool is_signed = instruction.operation != Operation::UMin && instruction.operation != Operation::UMax;
  const Type type = machine_type(operand.type(), is_signed);
  const MachineBuilder builder = all_lanes().unmasked(kernel_.simd_width);
  const Reg neutral = Reg::immediate(type, passes::identity(instruction.operation, operand.type()));
  const Reg values = builder.copy(neutral);
  all_lanes().move(values, view(operand).as(type));

  const Combiner combiner(builder, instruction.operation);
  if (instruction.op == ir::Op::Reduce) return combiner.reduce(values);
  combiner.scan(values);
  // The next pass round a loop would overwrite the lanes that have left it.
  return all_lanes().copy(instruction.op == ir::Op::Scan ? values : combiner.shifted_up(values, neutral));
}

}  // namespace cruller::codegen
