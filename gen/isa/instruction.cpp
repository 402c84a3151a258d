#include "gen/isa/instruction.hpp"

#include <algorithm>

namespace cruller::gen {
namespace {

constexpr unsigned kRowBytes = 16;
constexpr uint8_t kSwizzleLowDouble = 0x44;   // .xyxy
constexpr uint8_t kSwizzleHighDouble = 0xEE;  // .zwzw

// Align16 thinks in rows of four channels, and a double takes two of them.
unsigned channels_per_element(Type type) { return size_of(type) == 8 ? 2 : 1; }
unsigned elements_per_row(Type type) { return 4 / channels_per_element(type); }

Type promoted(Type type) {
  if (type == Type::VF) return Type::F;
  if (is_float(type)) return type;
  return size_of(type) == 8 ? Type::Q : size_of(type) == 4 ? Type::D : Type::W;
}

void widen_scalar_ternary(Instruction& instruction) {
  Operand& dst = instruction.dst;
  const unsigned size = size_of(dst.type);
  const unsigned element = dst.offset / size % elements_per_row(dst.type);
  instruction.exec_size = elements_per_row(dst.type);
  dst.write_mask = size == 8 ? 0b11 << 2 * element : 1 << element;
  dst.offset -= element * size;
  for (Operand& source : instruction.src) {
    source.region = kScalar;
    if (source.type != Type::DF) continue;
    source.swizzle = source.offset % kRowBytes == 0 ? kSwizzleLowDouble : kSwizzleHighDouble;
    source.offset -= source.offset % kRowBytes;
    source.region = {4, 4, 1};
  }
}

// Align1 implies the width: the vertical stride over the horizontal. The last source has one stride.
void fit_ternary_regions(Instruction& instruction) {
  constexpr unsigned kLongestRow = 8;
  for (Operand& source : instruction.src) {
    const std::optional<unsigned> stride =
        instruction.exec_size == 1 ? 0 : even_stride(source.region, instruction.exec_size);
    if (source.is_immediate() || !stride) continue;
    if (*stride == 0 || &source == &instruction.src[2]) {
      source.region = {uint8_t(*stride), 1, 0};
      continue;
    }
    unsigned width = std::min<unsigned>(kLongestRow / *stride, instruction.exec_size);
    while (width > 2 &&
           source.offset % (width * *stride * size_of(source.type)) >= *stride * size_of(source.type))
      width /= 2;
    source.region = {uint8_t(width * *stride), uint8_t(width), uint8_t(*stride)};
  }
}

bool any_channel_will_do(const Instruction& instruction) {
  return instruction.no_mask && instruction.predicate == Predicate::None &&
         (instruction.condition == Condition::None || instruction.opcode == Opcode::Csel);
}

}  // namespace

unsigned source_count(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Math) {
    return instruction.function >= MathFunction::Divide && instruction.function != MathFunction::RsqrtMacro
               ? 2
               : 1;
  }
  if (format_of(instruction) == InstructionFormat::Branch) return instruction.src[0].is_null() ? 0 : 1;
  return info(instruction.opcode).sources;
}

unsigned data_source_count(const Instruction& instruction) {
  return instruction.opcode == Opcode::Smov ? 1 : source_count(instruction);
}

bool has_destination(const Instruction& instruction) {
  if (format_of(instruction) == InstructionFormat::Branch) {
    return instruction.opcode == Opcode::Call || instruction.opcode == Opcode::Calla;
  }
  return format_of(instruction) != InstructionFormat::Bare && instruction.opcode != Opcode::Wait;
}

Type execution_type(const Instruction& instruction) {
  Type type = promoted(instruction.src[0].type);
  const unsigned sources = data_source_count(instruction);
  for (unsigned i = 1; i < sources; ++i) type = std::max(type, promoted(instruction.src[i].type));
  return type == Type::HF && instruction.dst.type == Type::F ? Type::F : type;
}

unsigned source_element_offset(const Instruction& instruction, const Operand& source, unsigned lane) {
  const Region& region = source.region;
  const unsigned size = size_of(source.type);
  if (is_macro(instruction)) return lane * size;
  if (!is_align16(instruction)) {
    const unsigned rows = region.vertical == kAddressPerRow ? 0 : lane / region.width;
    return (rows * region.vertical + lane % region.width * region.horizontal) * size;
  }
  if (format_of(instruction) == InstructionFormat::Ternary && source.is_scalar()) return 0;
  const unsigned per_row = elements_per_row(source.type);
  const unsigned channels = channels_per_element(source.type);
  const unsigned selected = (source.swizzle >> 2 * (lane % per_row * channels) & 3) / channels;
  return ((region.vertical == 0 ? 0 : lane - lane % per_row) + selected) * size;
}

unsigned destination_element_offset(const Instruction& instruction, unsigned lane) {
  return lane * size_of(instruction.dst.type) *
         (is_align16(instruction) ? 1 : instruction.dst.region.horizontal);
}

uint32_t write_mask_lanes(const Instruction& instruction) {
  if (!is_align16(instruction) || is_macro(instruction)) return ~0U;
  const uint32_t mask = instruction.dst.write_mask;
  if (size_of(instruction.dst.type) == 8) return ((mask & 1) | (mask >> 1 & 2)) * 0x55555555;
  return mask * 0x11111111;
}

Instruction hardware_form(const Traits& traits, Instruction instruction) {
  Operand& dst = instruction.dst;
  if (instruction.exec_size == 1 && dst.region.horizontal == 0) dst.region.horizontal = 1;
  if (traits.generation < Generation::Gen8 && is_comparison(instruction) && dst.is_null())
    instruction.thread_control = ThreadControl::Switch;
  // As every compiler for these generations has it.
  if (traits.generation < Generation::Gen9 && is_send(instruction) && instruction.exec_size == 16 &&
      dst.type == Type::UD)
    dst.type = Type::UW;
  if (format_of(instruction) != InstructionFormat::Ternary || is_macro(instruction)) return instruction;
  instruction.align16 = traits.has_align16;
  if (!instruction.align16) {
    fit_ternary_regions(instruction);
  } else if (instruction.exec_size == 1 && any_channel_will_do(instruction)) {
    // The element may move to another channel, whose mask and flag bits mean something else.
    widen_scalar_ternary(instruction);
  }
  return instruction;
}

}  // namespace cruller::gen
