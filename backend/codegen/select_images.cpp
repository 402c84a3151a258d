#include <fmt/format.h>

#include <algorithm>

#include "backend/codegen/selector.hpp"
#include "backend/error.hpp"

namespace cruller::codegen {

using gen::kRegisterBytes;
using gen::Message;
using gen::MessageKind;
using gen::Type;
using ir::Op;
using ir::Value;

namespace {

constexpr size_t kChannels = 4;
constexpr size_t kMaxBlockRegisters = 8;

}  // namespace

void Selector::image(const ir::Instruction& instruction) {
  const MachineBuilder builder = all_lanes();
  const Op op = instruction.op;
  const bool uses_sampler = op == Op::Sample || op == Op::ImageFetch;
  const size_t first_coordinate = op == Op::Sample ? 1 : op == Op::ImageStore ? kChannels : 0;
  Message message{.kind = uses_sampler          ? MessageKind::Sampler
                          : op == Op::ImageLoad ? MessageKind::TypedRead
                                                : MessageKind::TypedWrite,
                  .simd = static_cast<uint8_t>(uses_sampler ? std::min(builder.lanes(), 16U) : 8),
                  .surface = static_cast<uint8_t>(instruction.index),
                  .count = static_cast<uint8_t>(instruction.operands.size() - first_coordinate)};
  if (op == Op::Sample) {
    if (instruction.operands[0].bits() >= gen::kMaxSamplers)
      throw CompileError(fmt::format("it uses more than {} samplers", gen::kMaxSamplers));
    message.sampler = instruction.operands[0].bits();
  }
  if (op == Op::ImageFetch) message.sampler_operation = gen::SamplerOperation::LoadLodZero;

  std::vector<Reg> coordinates;
  std::vector<Reg> texel;
  for (size_t i = op == Op::Sample ? 1 : 0; i < instruction.operands.size(); ++i) {
    (i < first_coordinate ? texel : coordinates)
        .push_back(payload(builder, view(instruction.operands[i]), message.simd));
  }
  if (uses_sampler && !gen::has_message(traits_, message)) {
    // The level of detail must be spelled out.
    message.sampler_operation =
        op == Op::Sample ? gen::SamplerOperation::SampleLod : gen::SamplerOperation::Load;
    coordinates.insert(coordinates.begin() + (op == Op::Sample ? 0 : 1),
                       payload(builder, ud(0), message.simd));
    ++message.count;
  }
  std::span<const Value> results(instruction.results.data(), instruction.results.size());
  if (uses_sampler && traits_.generation >= gen::Generation::Gen9) {
    // The response may stop after any channel (Mesa, brw_from_nir.cpp, brw_from_nir_emit_texture).
    while (results.size() > 1 && info(results.back()).uses == 0) results = results.first(results.size() - 1);
    message.channels = (1U << results.size()) - 1;
  }
  std::vector<Reg> response;
  for (const Value result : results)
    bind(result, response.emplace_back(builder.message_value(Type::UD, message.simd)));
  builder.send(message, coordinates, texel, response);
}

// A media block is at most a register wide, so wider rows go in several columns. Narrower ones share
// registers.
void Selector::image_block(const ir::Instruction& instruction) {
  const bool is_load = instruction.op == Op::ImageBlockLoad;
  const std::span<const Value> rows = ir::elements_of(instruction).subspan(is_load ? 0 : 1);
  const Type type = machine_type(rows[0].type(), false);
  const unsigned row_bytes = kernel_.simd_width * gen::size_of(type);
  const unsigned width = std::min(row_bytes, kRegisterBytes);
  const unsigned columns = row_bytes / width;
  const MachineBuilder scalar = all_lanes().scalar();

  std::vector<Reg> registers;  // Row by row.
  while (registers.size() * kRegisterBytes < rows.size() * row_bytes)
    registers.push_back(scalar.whole_registers(type));
  const auto row = [&](size_t index) {
    Reg reg = registers[index * row_bytes / kRegisterBytes];
    reg.offset = index * row_bytes % kRegisterBytes;
    reg.stride = reg.size();
    reg.part_lanes = width / reg.size();
    return reg;
  };
  for (size_t i = 0; i < rows.size() && !is_load; ++i)
    all_lanes().unmasked(kernel_.simd_width).move(row(i), integer(rows[i], false));

  const size_t rows_per_message = kMaxBlockRegisters * kRegisterBytes / width;
  for (size_t top = 0; top < rows.size(); top += rows_per_message) {
    const size_t height = std::min(rows.size() - top, rows_per_message);
    for (unsigned column = 0; column < columns; ++column) {
      const Reg request = scalar.unmasked(8).copy(Reg::immediate(Type::D, 0)).from_lane(0, 0);
      scalar.emit(gen::Opcode::Add, request,
                  {view(instruction.operands[0]).from_lane(0, 0), uw(column * width)});
      scalar.emit(gen::Opcode::Add, request.as(Type::D, 1),
                  {view(instruction.operands[1]).from_lane(0, 0), uw(top)});
      scalar.move(request.as(Type::UD, 2), ud((height - 1) << 16 | (width - 1)));
      std::vector<Reg> block;
      for (size_t at = top * width; at < (top + height) * width; at += kRegisterBytes)
        block.push_back(registers[at / kRegisterBytes * columns + column]);
      const Message message{.kind = is_load ? MessageKind::MediaRead : MessageKind::MediaWrite,
                            .surface = static_cast<uint8_t>(instruction.index),
                            .count = static_cast<uint8_t>(block.size())};
      scalar.unmasked(8).send(message, {&request, 1}, is_load ? std::span<Reg>() : block,
                              is_load ? block : std::span<Reg>());
    }
  }
  for (size_t i = 0; i < rows.size() && is_load; ++i) bind(rows[i], all_lanes().copy(row(i)));
}

}  // namespace cruller::codegen
