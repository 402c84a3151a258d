#include "backend/codegen/machine_builder.hpp"

#include <algorithm>
#include <optional>

namespace cruller::codegen {

using gen::kRegisterBytes;
using gen::Opcode;
using gen::Type;

namespace {

gen::Region source_region(const Reg& reg, unsigned lanes) {
  if (reg.is_scalar() || lanes == 1) return gen::kScalar;
  const auto step = static_cast<uint8_t>(reg.stride / reg.size());
  auto width = static_cast<uint8_t>(step == 1 ? std::min({lanes, 8U, kRegisterBytes / reg.size()}) : 1);
  // A row may not cross from one register into the next.
  while (reg.offset % (width * reg.size()) != 0) width /= 2;
  return width == 1 ? gen::Region{step, 1, 0} : gen::Region{width, width, 1};
}

gen::Operand source_operand(const Reg& reg, unsigned lanes) {
  if (reg.is_immediate()) return gen::immediate(reg.type, reg.bits);
  gen::Operand operand = gen::grf(0, reg.type, reg.offset, source_region(reg, lanes));
  operand.negate = reg.negate;
  operand.absolute = reg.absolute;
  return operand;
}

void set_destination(MachineInstruction& instruction, const Reg& dst) {
  // Where the stride moves no second element, it must still be the execution type's.
  const unsigned stride = dst.is_scalar() || instruction.exec_size == 1
                              ? std::max(gen::size_of(gen::execution_type(instruction)), dst.size())
                              : dst.stride;
  instruction.dst = dst.is_null()                        ? gen::null_register(dst.type)
                    : dst.kind == Reg::Kind::Accumulator ? gen::arf(gen::Arf::Accumulator, dst.type)
                                                         : gen::grf(0, dst.type, dst.offset);
  instruction.dst.region = {.horizontal = static_cast<uint8_t>(stride / dst.size())};
  instruction.dst_vreg = dst.vreg;
}

// It lets every lane through, so that the execution mask decides.
Reg typed_header(const MachineBuilder& builder) {
  constexpr unsigned kLaneMaskDword = 7;
  const Reg header = builder.unmasked(8).copy(ud(0)).from_lane(0, 0);
  builder.scalar().move(header.as(Type::UD, kLaneMaskDword), ud(UINT16_MAX));
  return header;
}

}  // namespace

Reg Reg::as(Type new_type, unsigned index) const {
  Reg view = *this;
  view.type = new_type;
  if (is_immediate()) {
    view.bits >>= 8 * index * view.size();
  } else {
    view.offset += index * view.size();
  }
  return view;
}

Reg Reg::from_lane(unsigned lane, unsigned step) const {
  if (is_scalar()) return *this;
  Reg view = *this;
  if (!repeats) view.vreg += lane / part_lanes;
  view.offset += lane % part_lanes * stride;
  view.stride *= step;
  return view;
}

Reg Reg::operator-() const {
  Reg view = *this;
  if (!is_immediate()) {
    view.negate = !negate;
  } else {
    view.bits = gen::is_float(type) ? bits ^ uint64_t{1} << (8 * size() - 1) : -bits;
  }
  return view;
}

Type integer_type(unsigned bytes, bool is_signed) {
  switch (bytes) {
    case 1: return is_signed ? Type::B : Type::UB;
    case 2: return is_signed ? Type::W : Type::UW;
    case 4: return is_signed ? Type::D : Type::UD;
    default: return is_signed ? Type::Q : Type::UQ;
  }
}

MachineBuilder MachineBuilder::unmasked(unsigned lanes) const {
  MachineBuilder builder = *this;
  builder.lanes_ = lanes;
  builder.is_unmasked_ = true;
  return builder;
}

Reg MachineBuilder::temporary(Type type, unsigned slot_bytes, unsigned max_part_lanes) const {
  // Bytes are computed as words, and only a move can write them packed.
  const unsigned stride = std::max({gen::size_of(type), slot_bytes, 2U});
  if (is_scalar())
    return Reg::scalar(function_->add({{.bytes = static_cast<uint8_t>(std::max(stride, 4U))}}), type);

  const unsigned part_lanes = std::min({lanes_, max_part_lanes, kMaxOperandBytes / stride});
  Reg reg = Reg::scalar(static_cast<Vreg>(function_->vregs.size()), type);
  reg.part_lanes = part_lanes;
  reg.stride = stride;
  for (unsigned lane = 0; lane < lanes_; lane += part_lanes) {
    Shape shape{.bytes = static_cast<uint8_t>(std::max(part_lanes * stride, kRegisterBytes))};
    if (!is_unmasked_) shape = {shape.bytes, reg.stride, static_cast<uint8_t>(lane), reg.part_lanes};
    function_->add({shape});
  }
  return reg;
}

Reg MachineBuilder::new_bool() const {
  return Reg::scalar(function_->add({.is_bool = true}), function_->simd_width > 16 ? Type::UD : Type::UW);
}

Reg MachineBuilder::whole_registers(Type type, unsigned count) const {
  return Reg::scalar(function_->add({{.bytes = static_cast<uint8_t>(count * kRegisterBytes)}}), type);
}

MachineInstruction& MachineBuilder::append(Opcode opcode) const {
  MachineInstruction& instruction = out_->emplace_back();
  instruction.opcode = opcode;
  instruction.exec_size = lanes_;
  instruction.no_mask = is_unmasked_;
  return instruction;
}

MachineInstruction& MachineBuilder::emit_part(Opcode opcode, Reg dst, std::span<const Reg> sources,
                                              const Controls& controls, unsigned first,
                                              unsigned lanes) const {
  const bool is_predicated = !controls.predicate.is_null();
  MachineInstruction& instruction = append(opcode);
  instruction.exec_size = lanes;
  instruction.flag_vreg = is_predicated ? controls.predicate.vreg : controls.flag.vreg;
  instruction.channel_offset = is_unmasked_ && instruction.flag_vreg == kNoVreg ? 0 : first;
  instruction.predicate = is_predicated ? gen::Predicate::Normal : gen::Predicate::None;
  instruction.predicate_inverted = controls.predicate.negate;
  instruction.condition = controls.condition;
  instruction.saturate = controls.saturate;
  instruction.function = controls.function;
  for (size_t i = 0; i < sources.size(); ++i) {
    instruction.src[i] = source_operand(sources[i], lanes);
    instruction.src_vregs[i] = sources[i].vreg;
  }
  set_destination(instruction, dst);
  return instruction;
}

Reg MachineBuilder::compute(Opcode opcode, Type type, std::initializer_list<Reg> sources,
                            const Controls& controls) const {
  // The result of a three-source instruction in Align1 starts at a qword.
  const Reg dst = temporary(type, sources.size() == 3 && is_scalar() && !traits().has_align16 ? 8 : 0);
  emit(opcode, dst, sources, controls);
  return dst;
}

void MachineBuilder::define(Reg dst) const {
  for (unsigned lane = 0; lane < lanes_; lane += dst.part_lanes) {
    MachineInstruction& instruction = append(Opcode::Nop);
    instruction.pseudo = Pseudo::Define;
    instruction.dst_vreg = dst.from_lane(lane).vreg;
  }
}

void MachineBuilder::gather(Reg dst, Reg table, Reg lane) const {
  const MachineBuilder all_lanes(*function_, *out_);
  // Gen11 wants the addresses of inactive lanes in range too.
  const Reg index =
      unmasked(lanes_).compute(Opcode::And, Type::UW, {lane.as(Type::UW), uw(function_->simd_width - 1)});
  const Reg offsets = unmasked(lanes_).compute(Opcode::Shl, Type::UW, {index, uw(table.size() == 4 ? 2 : 1)});
  const unsigned address_count = traits().generation < gen::Generation::Gen8 ? 8 : 16;
  const unsigned step = std::min(lanes_, address_count);
  for (unsigned first = 0; first < lanes_; first += step) {
    // A virtual register belongs to one run only. Coalescing takes these copies out again.
    const Reg run = all_lanes.copy(table);
    MachineInstruction& instruction = append(Opcode::Mov);
    instruction.pseudo = Pseudo::Gather;
    instruction.exec_size = step;
    instruction.channel_offset = first;
    instruction.src[0] = source_operand(offsets.from_lane(first), step);
    instruction.src_vregs[0] = offsets.from_lane(first).vreg;
    for (unsigned at = 0; at < all_lanes.lanes_; at += run.part_lanes)
      instruction.address.push_back(run.from_lane(at).vreg);
    set_destination(instruction, dst.from_lane(first));
  }
}

Reg MachineBuilder::message_value(Type type, unsigned message_lanes) const {
  return is_scalar() ? whole_registers(type, gen::size_of(type) == 8 ? 2 : 1)
                     : temporary(type, 4, message_lanes);
}

void MachineBuilder::send(gen::Message message, std::span<const Reg> address, std::span<const Reg> data,
                          std::span<const Reg> response) const {
  const unsigned step = std::min<unsigned>(lanes_, message.simd);
  for (unsigned first = 0; first < lanes_; first += step) {
    const auto run_of = [&](std::span<const Reg> values) {
      std::vector<Vreg> run;
      for (const Reg& value : values) {
        for (unsigned lane = first; lane < first + step; lane += value.part_lanes)
          run.push_back(value.from_lane(lane).vreg);
      }
      return run;
    };
    std::vector<Vreg> addresses = run_of(address);
    std::vector<Vreg> values = run_of(data);
    if (message.kind == gen::MessageKind::TypedRead || message.kind == gen::MessageKind::TypedWrite) {
      message.high_half = first % 16 != 0;
      message.header = traits().generation < gen::Generation::Gen9;
      if (message.header) addresses.insert(addresses.begin(), typed_header(*this).vreg);
    }
    if (!traits().has_split_send) {
      addresses.insert(addresses.end(), values.begin(), values.end());
      values.clear();
    }
    MachineInstruction instruction{
        gen::make_send(traits(), message, step, 0, 0, values.empty() ? std::nullopt : std::optional(0U))};
    instruction.no_mask = is_unmasked_;
    instruction.channel_offset = first;
    instruction.address = std::move(addresses);
    instruction.data = std::move(values);
    instruction.response = run_of(response);
    out_->push_back(std::move(instruction));
  }
}

}  // namespace cruller::codegen
