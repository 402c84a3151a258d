#include "gen/isa/validate.hpp"

#include <algorithm>
#include <bit>

#include "gen/isa/message.hpp"
#include "gen/isa/rules.hpp"

namespace cruller::gen {
namespace {

using namespace rules;

// How many bytes there are from the start of the operand's register to the end of its file.
unsigned room(O o) {
  const unsigned number = o.reg & 0xF;
  if (o.indirect || o.is_immediate() || o.is_null()) return ~0U;
  if (o.is_grf()) return o.reg < kRegisterCount ? (kRegisterCount - o.reg) * kRegisterBytes : 0;
  if (o.is(Arf::Accumulator)) return number < 2 ? (2 - number) * kRegisterBytes : 0;
  if (o.is(Arf::Flag)) return number < 2 ? 4 : 0;
  if (number != 0) return 0;
  if (o.is(Arf::Address)) return kRegisterBytes;
  if (o.is(Arf::State)) return 16;
  if (o.is(Arf::Timestamp)) return kRegisterBytes;  // It is best read whole (IVB PRM vol. 4 part 3).
  if (o.is(Arf::Control) || o.is(Arf::Notification)) return 12;
  return o.is(Arf::ChannelEnable) || o.is(Arf::Ip) ? 4 : 0;
}

bool exceeds(I i, unsigned (*limit)(O)) {
  return is_alu(i) && (destination_end(i) > limit(i.dst) ||
                       any_source(i, [&](O o) { return !o.is_immediate() && source_end(i, o) > limit(o); }));
}

bool row_crosses_registers(I i, O o) {
  if (is_align16(i) || !is_direct_grf(o)) return false;
  for (unsigned lane = 0; lane + o.region.width <= i.exec_size; lane += o.region.width) {
    const unsigned first = o.offset + source_element_offset(i, o, lane);
    const unsigned last = o.offset + source_element_offset(i, o, lane + o.region.width - 1);
    if (first / kRegisterBytes != last / kRegisterBytes) return true;
  }
  return false;
}

bool narrows(I i) {
  return is_align1_alu(i) && i.exec_size > 1 && size_of(execution_type(i)) > size_of(i.dst.type) &&
         !is_mixed_float(i) && !is_raw_move(i);
}

bool narrowing_is_misplaced(I i) {
  if (!narrows(i)) return false;
  const unsigned wide = size_of(execution_type(i));
  // Bytes and words may also take the second place in a channel.
  const unsigned slack = size_of(i.dst.type) <= 2 ? size_of(i.dst.type) : 0;
  return destination_stride(i) < wide || (!i.dst.indirect && i.dst.offset % wide > slack);
}

bool converts(I i, bool (*one)(O), bool (*other)(O)) {
  return is_alu(i) && ((one(i.dst) && any_source(i, other)) || (other(i.dst) && any_source(i, one)));
}

bool mixed_float_is_too_wide(I i) {
  if (!is_mixed_float(i) || i.opcode == Opcode::Mov) return false;
  return i.exec_size > 8 && (i.dst.type == Type::F || destination_stride(i) == 2);
}

bool packed_half_is_misplaced(I i) {
  return is_align1_alu(i) && is_mixed_float(i) && i.dst.type == Type::HF && i.exec_size > 1 &&
         destination_stride(i) == 2 && (i.dst.offset % 16 != 0 || i.exec_size > 8);
}

bool ternary_operand_is_bad(I i) {
  if (!is_ternary(i) || !is_align16(i)) return false;
  const auto misaligned = [](O o) { return o.offset % std::min(4 * size_of(o.type), 16U) != 0; };
  const auto bad_source = [&](O o) {
    if (o.is_scalar()) return o.type == Type::DF && !is_macro(i);
    const Region& r = o.region;
    return misaligned(o) || (r.width == 1 ? r.vertical != 1 : r.horizontal != 1 || r.vertical != r.width);
  };
  return any_operand(i, [](O o) { return !is_direct_grf(o); }) || misaligned(i.dst) ||
         i.dst.region.horizontal != 1 || any_source(i, bad_source);
}

bool ternary_types_differ(I i) {
  const auto family = [](Type type) { return type == Type::HF ? Type::F : type; };
  return is_ternary(i) && is_align16(i) &&
         (any_operand(i,
                      [&](O o) {
                        const bool only_sign_differs =
                            &o == &i.dst && is_dword_integer(o) && is_dword_integer(i.src[0]);
                        return !(is_float(o.type) || is_dword_integer(o)) ||
                               (family(o.type) != family(i.src[0].type) && !only_sign_differs);
                      }) ||
          (i.opcode == Opcode::Csel && (i.dst.type != Type::F || has_type(i, Type::HF))));
}

bool has_wrong_types(I i) {
  const OpcodeInfo& traits = info(i.opcode);
  const auto floating = [](O o) { return is_float(o.type); };
  if (traits.has(kIntegerOnly) && any_operand(i, floating)) return true;
  if (traits.has(kFloatOnly) && !is_align1_ternary(i) &&
      any_operand(i, [](O o) { return !is_float(o.type); }))
    return true;
  switch (i.opcode) {
    case Opcode::Frc:
    case Opcode::Rndu:
    case Opcode::Rndd:
    case Opcode::Rnde:
    case Opcode::Rndz: return has_type(i, Type::DF) || has_type(i, Type::HF);
    case Opcode::Addc:
    case Opcode::Subb:
      return i.dst.type != Type::UD || any_source(i, [](O o) { return size_of(o.type) == 8; });
    case Opcode::Mach:
    case Opcode::Bfrev:
    case Opcode::Bfi1:
    case Opcode::Lzd:
    case Opcode::Fbh:
    case Opcode::Fbl:
    case Opcode::Cbit:
    case Opcode::Avg: return any_operand(i, [](O o) { return size_of(o.type) == 8; });
    case Opcode::Ror:
    case Opcode::Rol: return is_byte(i.dst) || size_of(i.dst.type) != size_of(i.src[0].type);
    case Opcode::Mul: return floating(i.dst) && !floating(i.src[0]);
    default: return false;
  }
}

bool math_is_bad(I i) {
  if (i.opcode != Opcode::Math) return false;
  if (any_operand(i, [](O o) { return !is_direct_grf(o) && !o.is_immediate(); })) return true;
  if (is_integer_division(i)) {
    return i.exec_size > 8 || any_operand(i, [&](O o) { return !is_dword_integer(o) || has_modifier(o); }) ||
           i.src[0].type != i.src[1].type;
  }
  return any_operand(i, [&](O o) { return !is_float(o.type) || (o.type == Type::DF && !is_macro(i)); });
}

bool integer_multiply_is_bad(I i) {
  if (i.opcode != Opcode::Mul || is_float(execution_type(i))) return false;
  return execution_type(i) == Type::Q || any_source(i, is_accumulator) ||
         (size_of(i.src[0].type) < 4 && is_dword_integer(i.src[1])) ||
         (any_source(i, is_dword_integer) && size_of(i.dst.type) < 8 &&
          (i.saturate || i.condition != Condition::None));
}

bool has_wrong_condition(I i) {
  const bool conditional = i.condition != Condition::None;
  const bool predicated = i.predicate != Predicate::None;
  if (is_comparison(i)) return !conditional;
  if (i.opcode == Opcode::Csel) return !conditional || predicated;
  if (i.opcode == Opcode::Sel) return conditional == predicated;
  return conditional && (!is_alu(i) || info(i.opcode).has(kNoCondition));
}

bool needs_accumulator_write(I i) { return i.opcode == Opcode::Addc || i.opcode == Opcode::Subb; }

bool accumulator_is_misused(I i) {
  if (!any_operand(i, is_accumulator) && !i.accumulator_write && i.opcode != Opcode::Mac &&
      i.opcode != Opcode::Mach)
    return needs_accumulator_write(i);
  const Type type = execution_type(i);
  return (type == Type::D && i.exec_size > 8 && !is_float(i.dst.type)) || type == Type::Q ||
         (source_count(i) == 2 && is_accumulator(i.src[1])) || any_operand(i, [](O o) {
           return is_accumulator(o) && (is_byte(o) || (size_of(o.type) == 8 && !is_float(o.type)));
         });
}

bool flag_is_exceeded(I i) {
  const bool uses_flag = i.predicate != Predicate::None || condition_sets_flag(i);
  return uses_flag && i.flag % 2 == 1 && i.exec_size == 32;
}

struct Run {
  unsigned first;
  unsigned length;
  unsigned end() const { return first + length; }
  bool overlaps(Run other) const {
    return length != 0 && other.length != 0 && first < other.end() && other.first < end();
  }
};
Run payload(I i) { return {i.src[0].reg, i.descriptor_in_register ? 1 : message_length(i.descriptor)}; }
Run split_payload(I i) {
  const bool present = format_of(i) == InstructionFormat::SplitSend && i.src[1].is_grf();
  return {i.src[1].reg, present ? extended_message_length(i.extended_descriptor) : 0};
}
Run response(I i) { return {i.dst.reg, i.dst.is_grf() ? response_length(i.descriptor) : 0}; }

bool send_registers_are_bad(I i) {
  if (!is_send(i)) return false;
  const auto whole = [](O o) { return o.is_null() || (is_direct_grf(o) && o.offset == 0); };
  return !is_direct_grf(i.src[0]) || !whole(i.src[0]) || !whole(i.src[1]) || !whole(i.dst) ||
         payload(i).length == 0 ||
         std::max({payload(i).end(), split_payload(i).end(), response(i).end()}) > kRegisterCount;
}

bool end_of_thread_is_bad(I i) {
  return i.end_of_thread &&
         (payload(i).first < kFirstEndOfThreadRegister || response_length(i.descriptor) != 0 ||
          (split_payload(i).length != 0 && split_payload(i).first < kFirstEndOfThreadRegister));
}

bool branch_is_bad(I i) {
  if (format_of(i) != InstructionFormat::Branch) return false;
  if (i.opcode == Opcode::Jmpi && !i.no_mask) return true;
  if ((i.opcode == Opcode::Else || i.opcode == Opcode::Endif) && i.predicate != Predicate::None) return true;
  const auto bad_pair = [](O o) {
    return !is_direct_grf(o) || o.reg >= kRegisterCount || o.offset % 4 != 0 || o.offset > 24;
  };
  if (has_destination(i) && (bad_pair(i.dst) || i.dst.offset % 8 != 0)) return true;
  if (i.opcode == Opcode::Ret && bad_pair(i.src[0])) return true;
  return i.align16 || (source_count(i) != 0 && (!is_direct_grf(i.src[0]) || i.src[0].reg >= kRegisterCount));
}

bool is_gen8_or_9(const Traits& traits) {
  return traits.generation == Generation::Gen8 || traits.generation == Generation::Gen9;
}

constexpr InstructionRule kRules[] = {
    {"channel-range", "The channels start at a multiple of the execution size and end by 32.", kMesa,
     [](I i) { return i.channel_offset + i.exec_size > 32 || i.channel_offset % i.exec_size != 0; }},
    {"flag-range", "32 channels need a whole flag register.", "IVB PRM vol. 4 part 3, 3.3.3.6",
     flag_is_exceeded},
    {"null-source", "A source is not the null register, nor the destination an immediate.", kMesa,
     [](I i) { return i.dst.is_immediate() || any_source(i, [](O o) { return o.is_null(); }); }},
    {"immediate-place",
     "Only the last source is an immediate: not a byte, unmodified, and if of 64 bits the only source.",
     "IVB PRM vol. 4 part 3, 3.3.4",
     [](I i) {
       return any_source(i, [&](O o) {
         return o.is_immediate() &&
                ((&o != &i.src[source_count(i) - 1] && !is_align1_ternary(i)) || is_byte(o) ||
                 has_modifier(o) || (size_of(o.type) == 8 && source_count(i) > 1));
       });
     }},
    {"arf-in-src1", "An architecture register can only be the first source.",
     "IVB PRM vol. 4 part 3, 3.3.3.1",
     [](I i) { return is_alu(i) && source_count(i) == 2 && i.src[1].file == RegisterFile::Arf; }},
    {"ternary-operands",
     "Align16 three-source operands are general registers, packed from a 16-byte boundary; a source other "
     "than DF may be scalar.",
     kMesa, ternary_operand_is_bad},
    {"single-channel-ternary",
     "A three-source Align16 instruction of one channel is NoMask and uses no flag, so that it can be "
     "widened.",
     kMesa, [](I i) { return is_ternary(i) && is_align16(i) && i.exec_size == 1; }, /*advisory=*/true},
    {"ternary-types",
     "Align16 three-source operands are all F or HF, all DF, all D or all UD; csel takes F alone.", kMesa,
     ternary_types_differ},
    {"element-alignment", "An operand is aligned to its type.", "IVB PRM vol. 4 part 3, 3.3.5",
     [](I i) { return any_operand(i, [](O o) { return o.offset % size_of(o.type) != 0; }); }},
    {"operand-width", "The execution size times the widest type is at most 64 bytes, except for smov.",
     kRegions,
     [](I i) {
       return i.opcode != Opcode::Smov &&
              any_operand(i, [&](O o) { return i.exec_size * size_of(o.type) > 64; });
     }},
    {"region-width", "A region's width is at most the execution size.", kRegions,
     [](I i) { return i.exec_size > 1 && any_region(i, [&](Region r) { return r.width > i.exec_size; }); }},
    {"single-channel-region", "With one channel, a source is <0;1,0>.", kRegions,
     [](I i) {
       return i.exec_size == 1 &&
              any_region(i, [](Region r) { return r != kScalar && r.vertical != kAddressPerRow; });
     },
     /*advisory=*/true},
    {"region-one-row",
     "In a region of one row, the vertical stride is the width times the horizontal stride, if that is not "
     "0.",
     kRegions,
     [](I i) {
       return any_region(i, [&](Region r) {
         return r.width == i.exec_size && r.horizontal != 0 && r.vertical != kAddressPerRow &&
                r.vertical != r.width * r.horizontal;
       });
     },
     /*advisory=*/true},
    {"region-one-column", "A region of width 1 has a horizontal stride of 0.", kRegions,
     [](I i) { return any_region(i, [](Region r) { return r.width == 1 && r.horizontal != 0; }); },
     /*advisory=*/true},
    {"region-scalar", "A scalar source is <0;1,0>.", kRegions,
     [](I i) {
       return any_region(i, [&](Region r) { return r != kScalar && r.vertical + r.horizontal == 0; });
     }},
    {"destination-stride", "A destination's stride is not 0.", kRegions,
     [](I i) { return is_alu(i) && !i.dst.is_null() && i.dst.region.horizontal == 0; }},
    {"row-crosses-register", "A row of a region stays within one register.", kRegions,
     [](I i) { return any_source(i, [&](O o) { return row_crosses_registers(i, o); }); }},
    {"operand-span", "An operand spans at most two registers.", kRegions,
     [](I i) { return exceeds(i, [](O o) { return is_direct_grf(o) ? 2 * kRegisterBytes : ~0U; }); }},
    {"register-range", "An operand stays within registers that exist.",
     "IVB PRM vol. 4 part 3, 3.3.2 and 3.3.3",
     [](I i) {
       // tm0.4 is the pause counter, and nothing lies beyond it to be written.
       return exceeds(i, room) || (is_alu(i) && i.dst.is(Arf::Timestamp) && destination_end(i) > 20);
     }},
    {"indirect-mode",
     "Only an indirect first source has an address for each row, and then for at most 16 channels.", kRegions,
     [](I i) {
       return any_source(i, [&](O o) {
         return o.region.vertical == kAddressPerRow &&
                (!o.indirect || &o != i.src.data() || i.exec_size > 16);
       });
     }},
    {"mixed-sources", "The sources are all integers or all floats, and DF mixes with nothing.",
     kExecutionTypes,
     [](I i) {
       return any_source(i, [&](O o) {
         return is_float(o.type) != is_float(i.src[0].type) ||
                (o.type == Type::DF) != (i.src[0].type == Type::DF);
       });
     }},
    {"opcode-types", "The operands have types that the opcode takes.", kReference, has_wrong_types},
    {"carry-sources", "The register sources of addc and subb are UD.", kReference,
     [](I i) {
       return (i.opcode == Opcode::Addc || i.opcode == Opcode::Subb) &&
              any_source(i, [](O o) { return o.type != Type::UD && !o.is_immediate(); });
     },
     /*advisory=*/true},
    {"packed-byte-destination", "Only a raw move writes packed bytes.", kRegions,
     [](I i) {
       return is_alu(i) && is_byte(i.dst) && i.exec_size > 1 && i.dst.region.horizontal == 1 &&
              !is_raw_move(i);
     }},
    {"64-bit-conversion", "Nothing converts directly between 64-bit types and bytes or HF.", kMesa,
     [](I i) {
       return converts(
           i, [](O o) { return size_of(o.type) == 8; }, [](O o) { return is_byte(o) || o.type == Type::HF; });
     },
     /*advisory=*/true},
    {"half-integer-conversion",
     "A conversion between integers and HF has a dword-aligned destination with a dword stride.", kRegions,
     [](I i) {
       return converts(
                  i, [](O o) { return o.type == Type::HF; }, [](O o) { return !is_float(o.type); }) &&
              i.exec_size > 1 && !i.dst.is_null() && (destination_stride(i) != 4 || i.dst.offset % 4 != 0);
     }},
    {"narrow-destination",
     "A destination narrower than the execution type has that type's stride and alignment.", kRegions,
     narrowing_is_misplaced},
    {"sparse-narrow-destination",
     "A destination narrower than the execution type has no wider stride than that type.", kRegions,
     [](I i) { return narrows(i) && destination_stride(i) > size_of(execution_type(i)); }, /*advisory=*/true},
    {"mixed-float-width",
     "Arithmetic that mixes F and HF has at most 8 channels, unless it writes HF with a stride.", kMesa,
     mixed_float_is_too_wide},
    {"packed-half-destination", "Packed HF made from F starts on an oword and stays within it.", kRegions,
     packed_half_is_misplaced},
    {"vector-immediate",
     "The destination of a vector immediate starts on an oword and has its elements' stride.", kMesa,
     [](I i) {
       return any_source(i, [&](O o) {
         return is_vector(o.type) && (i.dst.offset % 16 != 0 || destination_stride(i) != size_of(o.type));
       });
     },
     /*advisory=*/true},
    {"modifier", "The opcode takes the saturation and source modifiers given.", kReference,
     [](I i) {
       const OpcodeInfo& traits = info(i.opcode);
       return (i.saturate && traits.has(kNoSaturate)) ||
              (traits.has(kNoSourceModifier) && any_source(i, has_modifier)) ||
              (traits.has(kLogic) && any_source(i, [](O o) { return o.absolute; }));
     }},
    {"unsigned-abs", "No unsigned source has (abs): no manual says what that does.",
     "Intel Graphics Compiler, CISABuilder.cpp, GetSignBit; Mesa, brw_reg.cpp",
     [](I i) {
       return any_source(i, [](O o) { return o.absolute && !is_float(o.type) && !is_signed(o.type); });
     },
     /*advisory=*/true},
    {"condition", "Comparisons have a condition, sel has that or a predicate, and some opcodes take none.",
     kMesa, has_wrong_condition},
    {"integer-multiply",
     "An integer mul has no 64-bit or accumulator source and its dword comes first; a truncated dword "
     "product takes no saturation or condition.",
     kMesa, integer_multiply_is_bad},
    {"math-operands",
     "math takes general registers of F or HF; its division takes at most 8 unmodified dwords of one type.",
     kReference, math_is_bad},
    {"accumulator", "The accumulator holds 8 dwords and no bytes or qwords; addc and subb need AccWrEn.",
     kAccumulators, accumulator_is_misused},
    {"mach-modifier", "The second source of mach has no modifier.", "SKL PRM vol. 16, workaround 0236",
     [](I i) { return i.opcode == Opcode::Mach && has_modifier(i.src[1]); }},
    {"call-switch", "A call has the Switch thread control.", "SKL PRM vol. 16, workaround 0257",
     [](I i) {
       return (i.opcode == Opcode::Call || i.opcode == Opcode::Calla) &&
              i.thread_control != ThreadControl::Switch;
     },
     /*advisory=*/true, is_gen8_or_9},
    {"control-register-switch", "An instruction that names cr0 has the Switch thread control.",
     "IVB PRM vol. 4 part 3, 3.3.3.8",
     [](I i) {
       return i.thread_control != ThreadControl::Switch &&
              any_operand(i, [](O o) { return o.is(Arf::Control); });
     }},
    {"branch-form",
     "Branches are Align1; jmpi is NoMask; else and endif have no predicate; call and ret use a "
     "dword pair.",
     kReference, branch_is_bad},
    {"wide-jump", "jmpi has one channel.", kReference,
     [](I i) { return i.opcode == Opcode::Jmpi && i.exec_size != 1; }, /*advisory=*/true},
    {"send-registers", "A message and its response are whole general registers that exist.", kMesa,
     send_registers_are_bad},
    {"end-of-thread-payload", "A thread's last message comes from r112 to r127 and has no response.", kMesa,
     end_of_thread_is_bad},
    {"split-send-overlap", "The two payloads of a split send do not overlap.", kMesa,
     [](I i) { return is_send(i) && payload(i).overlaps(split_payload(i)); }},
    {"response-in-r127", "A response that overlaps its payload does not reach r127.", kMesa,
     [](I i) {
       return format_of(i) == InstructionFormat::Send && response(i).end() == kRegisterCount &&
              response(i).overlaps(payload(i));
     },
     /*advisory=*/false, is_gen8_or_9},
};

}  // namespace

bool is_math_hazard(const Traits& traits, const Instruction& first, const Instruction& second) {
  return is_gen8_or_9(traits) &&
         (first.function == MathFunction::Pow || first.function == MathFunction::Divide) && is_alu(second) &&
         !second.dst.is_null() && destination_end(second) > kRegisterBytes;
}

std::array<std::span<const InstructionRule>, 2> instruction_rules() { return {kRules, generation_rules()}; }

const InstructionRule* find_broken_rule(const Traits& traits, const Instruction& instruction,
                                        bool with_advisory) {
  static constexpr InstructionRule kMissingOpcode{"missing-opcode", "The generation has the opcode.",
                                                  "iga64 -Xlist-ops"};
  if (!has_opcode(traits.generation, instruction.opcode)) return &kMissingOpcode;
  for (const std::span<const InstructionRule> table : instruction_rules()) {
    for (const InstructionRule& rule : table) {
      if ((with_advisory || !rule.advisory) && (rule.applies == nullptr || rule.applies(traits)) &&
          rule.broken_by(instruction))
        return &rule;
    }
  }
  return nullptr;
}

}  // namespace cruller::gen
