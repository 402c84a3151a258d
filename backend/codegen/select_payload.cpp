// What a thread is given when it starts. Only what the kernel reads is sent, and each register of it is free
// again after its last use.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "backend/codegen/selector.hpp"
#include "backend/error.hpp"

namespace cruller::codegen {

using gen::kRegisterBytes;
using gen::Opcode;
using gen::Type;
using ir::Op;

namespace {

// The rest must hold the operands of the largest message.
constexpr unsigned kMaxPayloadRegisters = 96;

// Dwords of r0 (IVB PRM vol. 2 part 2, 1.7.1.5).
constexpr unsigned kGroupIdDwords[] = {1, 6, 7};
constexpr unsigned kScratchDword = 5;
constexpr uint32_t kScratchOffsetMask = 0xFFFFFC00;
constexpr uint16_t kThreadIdMask = 0x1FF;

// Even for a kernel with 32-bit pointers, which reads the low half.
bool has_64_bits(InputKind kind) {
  using enum InputKind;
  return kind == ArgumentCopy || kind == BufferAddress || kind == GlobalOffset || kind == GlobalSize ||
         kind == DataAddress || kind == PrintfAddress;
}

uint32_t round_up(uint32_t bytes, uint32_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

Reg Selector::preloaded(unsigned address, unsigned bytes, Type type) {
  if (address + bytes > kMaxPayloadRegisters * kRegisterBytes) {
    throw CompileError(fmt::format("its arguments take more than {} registers", kMaxPayloadRegisters));
  }
  const Reg reg = Reg::scalar(machine_.add({.shape = {.bytes = static_cast<uint8_t>(bytes)},
                                            .address = static_cast<uint16_t>(address)}),
                              type);
  all_lanes().scalar().define(reg);
  return reg;
}

uint32_t Selector::stack_bytes() const {
  return round_up(function_.private_bytes * kernel_.simd_width, gen::kCacheLineBytes);
}

void Selector::lay_out_payload() {
  std::array<bool, 4> is_wanted{};
  // Widest first, so that each is aligned.
  std::map<std::tuple<unsigned, InputKind, uint32_t, uint32_t>, std::vector<ir::Value>, std::greater<>>
      inputs;
  for (const ir::Block& block : function_.blocks) {
    for (const ir::Instruction& instruction : block.instructions) {
      if (instruction.op == Op::LocalId) is_wanted[instruction.index] = true;
      if (instruction.op == Op::SubGroupId)
        is_wanted[static_cast<size_t>(ThreadInputKind::SubGroupId)] = true;
      if (instruction.op == Op::PrivateBase && uses_stack(traits_))
        inputs[{8, InputKind::StackAddress, stack_bytes(), 0}].push_back(instruction.result());
      if (instruction.op != Op::Input) continue;
      const unsigned size = has_64_bits(instruction.input) ? 8 : ir::byte_size(instruction.result().type());
      inputs[{size, instruction.input, instruction.index, instruction.offset}].push_back(
          instruction.result());
    }
  }

  machine_.header = preloaded(0, kRegisterBytes, Type::UD).vreg;
  unsigned offset = 0;
  for (size_t i = 0; i < is_wanted.size(); ++i) {
    if (!is_wanted[i]) continue;
    const auto kind = static_cast<ThreadInputKind>(i);
    kernel_.thread_inputs.push_back({kind, offset});
    if (kind == ThreadInputKind::SubGroupId) {
      thread_inputs_[i] = preloaded(kRegisterBytes + offset, 4, Type::UD);
      offset += kRegisterBytes;
      continue;
    }
    for (unsigned lane = 0; lane < kernel_.simd_width; lane += 16, offset += kRegisterBytes) {
      const Reg part = preloaded(kRegisterBytes + offset, kRegisterBytes, Type::UW);
      if (lane == 0) thread_inputs_[i] = part;
    }
    thread_inputs_[i].part_lanes = 16;
    thread_inputs_[i].stride = 2;
  }
  kernel_.thread_block_bytes = std::max(offset, kRegisterBytes);

  // A narrow input has a dword to itself, where every instruction can read it, unless room is short.
  const unsigned start = kRegisterBytes + kernel_.thread_block_bytes;
  unsigned roomy_end = start;
  for (const auto& [key, values] : inputs) roomy_end += round_up(std::get<0>(key), 4);
  const unsigned room =
      traits_.has_indirect_payload ? kMaxPayloadRegisters : 1 + gen::kMaxThreadCurbeRegisters;
  const unsigned spacing = roomy_end <= room * kRegisterBytes ? 4 : 1;

  offset = 0;
  Reg reg;
  for (const auto& [key, values] : inputs) {
    const auto [size, kind, index, source_offset] = key;
    kernel_.inputs.push_back({kind, index, source_offset, size, offset});
    if (offset % 4 == 0) reg = preloaded(start + offset, round_up(size, 4), Type::UD);
    reg.offset = offset % 4;
    for (const ir::Value value : values) bind(value, reg);
    offset += round_up(size, spacing);
  }
  kernel_.shared_block_bytes = round_up(offset, kRegisterBytes);
}

void Selector::select_input(const ir::Instruction& instruction) {
  const ir::Value result = instruction.result();
  switch (instruction.op) {
    case Op::GroupId: return bind(result, header(kGroupIdDwords[instruction.index]));
    case Op::SubGroupId:
      return bind(result, thread_inputs_[static_cast<size_t>(ThreadInputKind::SubGroupId)]);
    case Op::LocalId:
    case Op::LaneId:
      info(result).narrow =
          instruction.op == Op::LaneId ? lane_ids(kernel_.simd_width) : thread_inputs_[instruction.index];
      return bind(result, all_lanes().compute(Opcode::Mov, Type::UD, {info(result).narrow}));
    case Op::PrivateBase: {
      const MachineBuilder builder = all_lanes().scalar();
      if (uses_stack(traits_)) {
        const Reg id = builder.compute(Opcode::And, Type::UD, {header(kScratchDword), uw(kThreadIdMask)});
        const Reg offset = builder.compute(Opcode::Mul, Type::UD, {ud(stack_bytes()), id.as(Type::UW)});
        return bind(result, builder.compute(Opcode::Add, Type::UD, {info(result).reg, offset}));
      }
      const Reg scratch =
          builder.compute(Opcode::And, Type::UD, {header(kScratchDword), ud(kScratchOffsetMask)});
      bind(result, builder.compute(Opcode::Add, Type::UD, {scratch, ud(0)}));
      machine_.blocks[block_].instructions.back().pseudo = Pseudo::AfterSpills;
      return;
    }
    default: return;  // An Input was bound with the payload.
  }
}

}  // namespace cruller::codegen
