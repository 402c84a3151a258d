#include "sim/eu/forms.hpp"

#include <fmt/core.h>

#include "gen/isa/disassemble.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Instruction;
using gen::Operand;

// Signedness is one bit that works alike everywhere.
std::string_view type_class(gen::Type type) {
  return info(is_float(type) || is_vector(type) ? type : gen::Type(unsigned(type) | 1)).name;
}

std::string operation_form(const Instruction& instruction) {
  std::string form(info(instruction.opcode).name);
  if (instruction.opcode == gen::Opcode::Math) form += fmt::format(".{}", name_of(instruction.function));
  if (instruction.opcode == gen::Opcode::Goto && instruction.branch_control) form += ".b";
  if (!is_alu(instruction)) return form;
  const gen::Type type =
      instruction.opcode == gen::Opcode::Mov ? instruction.src[0].type : execution_type(instruction);
  if (instruction.dst.is_null()) return fmt::format("{} {}", form, type_class(type));
  return fmt::format("{} {}<{}", form, type_class(instruction.dst.type), type_class(type));
}

std::string place_form(const Operand& operand) {
  if (operand.is_immediate()) return fmt::format("immediate {}", type_class(operand.type));
  if (operand.is_grf())
    return !operand.indirect                                ? "grf"
           : operand.region.vertical == gen::kAddressPerRow ? "indirect-rows"
                                                            : "indirect";
  return fmt::format("arf {:#04x}", operand.reg & 0xF0);
}

// Regions that pick the same elements are one form.
std::string region_form(const Instruction& instruction, const Operand& source) {
  if (source.is_scalar() || instruction.exec_size == 1) return "scalar";
  const unsigned stride = source_element_offset(instruction, source, 1);
  for (unsigned lane = 0; lane < instruction.exec_size; ++lane) {
    if (source_element_offset(instruction, source, lane) != lane * stride)
      return is_align16(instruction) ? "swizzled" : "two-dimensional";
  }
  return fmt::format("stride {}", stride / size_of(source.type));
}

void add_operand_forms(const Instruction& instruction, std::set<std::string>& forms) {
  const std::string_view kind = format_of(instruction) == gen::InstructionFormat::Ternary ? "ternary " : "";
  if (has_destination(instruction) && !instruction.dst.is_null()) {
    forms.insert(fmt::format("{}destination {} stride {}", kind, place_form(instruction.dst),
                             instruction.exec_size == 1 ? 1 : instruction.dst.region.horizontal));
    if (write_mask_lanes(instruction) != ~0U) forms.insert(fmt::format("{}destination write mask", kind));
  }
  for (unsigned i = 0; i < source_count(instruction); ++i) {
    const Operand& source = instruction.src[i];
    const bool has_region = source.is_grf() && !source.indirect;
    forms.insert(fmt::format("{}source {}{}", kind, place_form(source),
                             has_region ? " " + region_form(instruction, source) : ""));
    const std::string_view domain = info(instruction.opcode).has(gen::kLogic) ? "logic"
                                    : is_float(source.type)                   ? "float"
                                                                              : "integer";
    if (source.negate) forms.insert(fmt::format("{}source negate {}", kind, domain));
    if (source.absolute) forms.insert(fmt::format("{}source abs {}", kind, domain));
  }
}

}  // namespace

void add_forms(const Instruction& instruction, std::set<std::string>& forms) {
  forms.insert("instruction " + operation_form(instruction));
  if (!is_send(instruction)) add_operand_forms(instruction, forms);
  const auto control = [&](bool present, std::string_view text) {
    if (present) forms.insert(fmt::format("control {}", text));
  };
  control(true, fmt::format("execution size {}", instruction.exec_size));
  control(instruction.channel_offset != 0, fmt::format("channel offset {}", instruction.channel_offset));
  control(instruction.predicate != gen::Predicate::None,
          fmt::format("predicate{}", name_of(instruction.predicate)));
  control(instruction.condition != gen::Condition::None,
          fmt::format("condition {}", name_of(instruction.condition)));
  control(instruction.saturate, is_float(instruction.dst.type) ? "saturate float" : "saturate integer");
  control(instruction.no_mask, "NoMask");
  control(instruction.accumulator_write, "AccWrEn");
  control(instruction.align16 && format_of(instruction) == gen::InstructionFormat::Basic, "Align16");
  control(instruction.no_dependency_check || instruction.no_dependency_clear, "dependency control");
  control(instruction.thread_control == gen::ThreadControl::Switch, "Switch");
  control(instruction.thread_control == gen::ThreadControl::Atomic, "Atomic");
  control(instruction.thread_control == gen::ThreadControl::NoPreempt, "NoPreempt");
  control(instruction.descriptor_in_register, "descriptor in a0");
  control(instruction.extended_descriptor_in_register, "extended descriptor in a0");
}

std::string form_of(const gen::Message& message) { return "message " + to_string(message); }

}  // namespace cruller::sim::eu
