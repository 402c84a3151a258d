// The restrictions that only some parts have.
#include "gen/isa/rules.hpp"

namespace cruller::gen::rules {
namespace {

using T = const Traits&;

constexpr std::string_view kIvyBridgeRegions = "IVB PRM vol. 4 part 3, 3.3.9";
constexpr std::string_view kDeviceInfo = "Mesa, src/intel/dev/intel_device_info.c";
constexpr std::string_view kElkValidate = "Mesa, src/intel/compiler/elk/elk_eu_validate.c";
constexpr std::string_view kElkLowering = "Mesa, src/intel/compiler/elk/elk_fs.cpp";
constexpr std::string_view kIntelFeatures = "Intel Graphics Compiler, visa/HWCaps.inc";

bool is_ivy_bridge(T t) { return t.generation == Generation::Gen7; }
bool is_haswell(T t) { return t.generation == Generation::Gen75; }
bool is_gen8(T t) { return t.generation == Generation::Gen8; }
bool is_gen11(T t) { return t.generation == Generation::Gen11; }
bool before_gen8(T t) { return t.generation < Generation::Gen8; }
bool before_gen9(T t) { return t.generation < Generation::Gen9; }
bool has_64bit_rules(T t) { return t.has_64bit_region_rules; }

bool is_dword_product(I i) {
  return i.opcode == Opcode::Mul && is_dword_integer(i.src[0]) && is_dword_integer(i.src[1]);
}
bool has_64bit_operand(I i) {
  return any_operand(i, [](O o) { return size_of(o.type) == 8; });
}
bool is_wide_operation(I i) { return is_align1_alu(i) && (has_64bit_operand(i) || is_dword_product(i)); }
bool writes_two_registers(I i) {
  return is_alu(i) && !i.dst.is_null() && destination_end(i) > kRegisterBytes;
}
bool reads_two_registers(I i, O o) { return is_direct_grf(o) && source_end(i, o) > kRegisterBytes; }
bool is_packed_word(I i, O o) { return size_of(o.type) == 2 && even_stride(o.region, i.exec_size) == 1; }

// How many lanes the destination has before a byte of its register.
unsigned lanes_before(I i, unsigned byte) {
  unsigned lanes = 0;
  while (lanes < i.exec_size && i.dst.offset + destination_element_offset(i, lanes) < byte) ++lanes;
  return lanes;
}

bool is_unevenly_split(I i, unsigned byte) {
  const unsigned lanes = lanes_before(i, byte);
  return lanes != 0 && lanes != i.exec_size && lanes != i.exec_size / 2;
}

bool wide_region_is_bad(I i) {
  return is_wide_operation(i) && i.exec_size > 1 && any_source(i, [&](O o) {
           if (o.is_immediate() || o.is_scalar()) return false;
           const unsigned stride = even_stride(o.region, i.exec_size).value_or(0) * size_of(o.type);
           return stride % 8 != 0 || stride == 0 ||
                  (!i.dst.is_null() && (stride != destination_stride(i) || o.offset != i.dst.offset));
         });
}

bool wide_operand_is_bad(I i) {
  return is_wide_operation(i) &&
         (i.opcode == Opcode::Mac || i.accumulator_write || i.no_dependency_check || i.no_dependency_clear ||
          any_operand(i, [](O o) { return o.indirect || (o.file == RegisterFile::Arf && !o.is_null()); }));
}

// The second half of such an instruction is the first with each register's number raised by one.
bool halves_differ(I i) {
  if (!writes_two_registers(i) || is_align16(i)) return false;
  const unsigned half = i.exec_size / 2;
  return any_source(i, [&](O o) {
    if (!is_direct_grf(o) || o.is_scalar()) return false;
    if (!reads_two_registers(i, o))
      return !(is_packed_word(i, o) && size_of(i.dst.type) == 4 && destination_stride(i) == 4);
    return source_element_offset(i, o, half) != kRegisterBytes ||
           o.offset + source_element_offset(i, o, half - 1) >= kRegisterBytes;
  });
}

bool second_half_has_wrong_mask(I i) {
  if (!is_alu(i) || i.no_mask) return false;
  return i.exec_size == 32 || (writes_two_registers(i) && i.exec_size != (has_64bit_operand(i) ? 8 : 16));
}

bool paired_double_is_bad(I i) {
  if (!has_type(i, Type::DF)) return false;
  const bool repeats = any_source(i, [](O o) { return o.type == Type::DF && o.is_scalar(); });
  if (i.exec_size > 4 && (!i.no_mask || repeats || is_align16(i))) return true;
  if (is_align16(i)) return false;
  return (!i.dst.is_null() && (i.dst.offset % 8 != 0 || (i.exec_size > 1 && destination_stride(i) != 8))) ||
         any_operand(i, [](O o) { return o.indirect || size_of(o.type) < 4; }) ||
         (i.opcode != Opcode::Mov && i.src[0].type != Type::DF) ||
         any_source(i, [&](O o) { return o.region.horizontal != 1 && !even_stride(o.region, i.exec_size); });
}

bool half_is_not_converted(I i) {
  if (!has_type(i, Type::HF)) return false;
  return i.opcode != Opcode::Mov || !has_type(i, Type::F) ||
         (i.dst.type == Type::HF && (i.dst.offset % 4 != 0 || i.dst.region.horizontal != 2));
}

bool words_are_misaligned(I i) {
  return is_align1_alu(i) && size_of(i.dst.type) == 2 && !i.dst.indirect &&
         i.dst.offset % size_of(execution_type(i)) != 0;
}

bool addresses_are_exceeded(I i) {
  constexpr unsigned kAddresses = 8;
  return any_operand(i, [&](O o) {
    if (o.is(Arf::Address)) return (&o == &i.dst ? destination_end(i) : source_end(i, o)) > 2 * kAddresses;
    if (!o.indirect) return false;
    if (o.region.vertical != kAddressPerRow) return o.address_subregister >= kAddresses;
    return o.address_subregister + i.exec_size / o.region.width > int{kAddresses} || writes_two_registers(i);
  });
}

bool has_ternary_region(Region r, bool is_last) {
  if (is_last) return r.width == 1 && r.vertical <= 4;
  return r == kScalar ||
         (r.vertical >= 2 && r.vertical <= 8 && r.width * std::max<int>(r.horizontal, 1) == r.vertical);
}

bool align1_ternary_is_bad(I i) {
  if (!is_align1_ternary(i)) return false;
  const auto immediates = std::ranges::count_if(i.src, &Operand::is_immediate);
  const auto bad_source = [&](O o) {
    if (o.is_immediate()) return &o == &i.src[1] || size_of(o.type) != 2 || is_vector(o.type);
    return o.indirect || !(o.is_grf() || (&o == &i.src[1] && is_accumulator(o))) ||
           !has_ternary_region(o.region, &o == &i.src[2]);
  };
  return !(is_direct_grf(i.dst) || is_accumulator(i.dst)) || i.dst.offset % 8 != 0 ||
         i.dst.region.horizontal > 2 || immediates > (i.opcode == Opcode::Mad ? 1 : 0) ||
         any_source(i, bad_source) || is_float(i.dst.type) != is_float(i.src[0].type);
}

constexpr InstructionRule hard(bool (*applies)(T), std::string_view name, std::string_view text,
                               std::string_view source, bool (*broken_by)(I)) {
  return {name, text, source, broken_by, false, applies};
}
constexpr InstructionRule advisory(bool (*applies)(T), std::string_view name, std::string_view text,
                                   std::string_view source, bool (*broken_by)(I)) {
  return {name, text, source, broken_by, true, applies};
}

constexpr InstructionRule kRules[] = {
    // Types and functions that a part lacks.
    hard([](T t) { return !t.has_int64; }, "no-int64", "This GPU has no 64-bit integers.", kDeviceInfo,
         [](I i) { return has_type(i, Type::Q) || has_type(i, Type::UQ); }),
    hard([](T t) { return !t.has_double; }, "no-double", "This GPU has no doubles.", kDeviceInfo,
         [](I i) { return has_type(i, Type::DF); }),
    hard([](T t) { return !t.has_half; }, "no-half",
         "HF is only converted from F, to every other word, and to F.", kReference, half_is_not_converted),
    hard([](T t) { return !t.has_half_math; }, "no-half-math", "The math unit takes no HF.", kIntelFeatures,
         [](I i) { return i.opcode == Opcode::Math && has_type(i, Type::HF); }),
    hard([](T t) { return !t.has_mixed_float; }, "no-mixed-float", "Only a mov mixes F and HF.",
         kIntelFeatures, [](I i) { return i.opcode != Opcode::Mov && is_mixed_float(i); }),
    hard([](T t) { return !t.has_ieee_macros; }, "no-ieee-macros", "This GPU has no madm, invm or rsqtm.",
         kIntelFeatures, [](I i) { return is_macro(i); }),
    advisory([](T t) { return !t.has_64bit_immediates; }, "no-64-bit-immediate",
             "No immediate has 64 bits, but for Haswell's dim, which iga64 cannot read.",
             "IVB PRM vol. 4 part 3, 3.3.4",
             [](I i) { return any_source(i, [](O o) { return o.is_immediate() && size_of(o.type) == 8; }); }),
    hard(is_gen11, "no-dword-multiply", "mul takes at most a dword and a word.", kDeviceInfo,
         is_dword_product),
    hard([](T t) { return !t.has_align16; }, "no-align16", "This GPU has no Align16 mode.", kMesa,
         [](I i) { return is_align16(i); }),
    hard([](T t) { return t.generation < Generation::Gen11; }, "mach-accumulator", "mach needs AccWrEn.",
         kReference, [](I i) { return i.opcode == Opcode::Mach && !i.accumulator_write; }),

    // The Atoms of Gen8 and Gen9.
    hard(has_64bit_rules, "64-bit-region",
         "With a 64-bit type or a product of dwords, each source is scalar or has the destination's offset "
         "and stride, in whole qwords.",
         kRegions, wide_region_is_bad),
    hard(has_64bit_rules, "64-bit-operand",
         "A 64-bit type or a product of dwords takes no indirect operand, architecture register or "
         "dependency control.",
         kRegions, wide_operand_is_bad),

    // Gen11.
    hard(is_gen11, "align1-ternary",
         "A three-source destination starts at a qword, with a stride of 1 or 2. Only mad takes an "
         "immediate: one, of 16 bits, first or last.",
         kMesa, align1_ternary_is_bad),
    hard(is_gen11, "byte-in-src1", "Only the first source can be bytes.", kMesa,
         [](I i) { return any_source(i, [&](O o) { return &o != i.src.data() && is_byte(o); }); }),
    advisory([](T t) { return before_gen8(t) || is_gen11(t); }, "channel-enable-register",
             "ce is not read: Gen7 has none of use, and Gen11's may be stale.",
             "Mesa, src/intel/compiler/elk/elk_eu_emit.c; Intel Graphics Compiler, Wa_1406950495",
             [](I i) { return any_source(i, [](O o) { return o.is(Arf::ChannelEnable); }); }),

    // Gen8 and before.
    hard(before_gen9, "uneven-registers", "A destination in two registers has half of its lanes in each.",
         kElkValidate,
         [](I i) {
           return writes_two_registers(i) && !i.dst.indirect && is_unevenly_split(i, kRegisterBytes);
         }),
    hard(before_gen9, "uneven-owords",
         "If a source spans two registers, a destination in one lies in one oword, or evenly in both.",
         kElkValidate,
         [](I i) {
           return is_align1_alu(i) && is_direct_grf(i.dst) && !writes_two_registers(i) &&
                  is_unevenly_split(i, kRegisterBytes / 2) &&
                  any_source(i, [&](O o) { return reads_two_registers(i, o); });
         }),
    advisory(is_gen8, "ternary-halves", "The three sources have one type, and start at a dword.",
             "iga64 -p=8",
             [](I i) {
               return is_ternary(i) &&
                      any_source(i, [&](O o) { return o.offset % 4 != 0 || o.type != i.src[0].type; });
             }),
    advisory(is_gen8, "quotient-and-remainder",
             "One instruction does not give both the quotient and the remainder.",
             "BDW PRM vol. 15, Workarounds", [](I i) { return i.function == MathFunction::IntDivide; }),

    // Gen7 and Gen7.5.
    hard(before_gen8, "source-halves",
         "For a destination in two registers, a source is scalar, or packed words that become packed dwords, "
         "or lies alike in two registers.",
         kIvyBridgeRegions, halves_differ),
    advisory(before_gen8, "packed-words-in-src1",
             "For a destination in two registers, the second source is not packed words.", kElkValidate,
             [](I i) {
               return writes_two_registers(i) && size_of(i.dst.type) == 4 && source_count(i) == 2 &&
                      is_direct_grf(i.src[1]) && is_packed_word(i, i.src[1]);
             }),
    hard(before_gen8, "second-half-mask",
         "Unless it is NoMask, an instruction has at most 16 channels, and 8 in each of two registers (4 of "
         "DF).",
         kElkLowering, second_half_has_wrong_mask),
    hard(
        before_gen8, "simd32-flags", "sel and conditions take at most 16 channels.", kIvyBridgeRegions,
        [](I i) { return i.exec_size == 32 && (i.condition != Condition::None || i.opcode == Opcode::Sel); }),
    hard(before_gen8, "word-destination", "A destination of words is aligned to the execution type.",
         kIvyBridgeRegions, [](I i) { return words_are_misaligned(i) && !i.dst.is(Arf::Flag); }),
    advisory(before_gen8, "flag-destination", "A flag that takes words is aligned to the execution type.",
             kIvyBridgeRegions, [](I i) { return words_are_misaligned(i) && i.dst.is(Arf::Flag); }),
    hard(before_gen8, "address-count",
         "a0 has 8 words, and a source with an address for each row has a destination in one register.",
         kIvyBridgeRegions, addresses_are_exceeded),
    hard(before_gen8, "comparison-destination",
         "A comparison writes a general register, or else null with the Switch thread control.", kReference,
         [](I i) {
           return is_comparison(i) && !i.dst.is_grf() &&
                  !(i.dst.is_null() && i.thread_control == ThreadControl::Switch);
         }),
    hard(before_gen8, "math-immediate", "math takes no immediate.", kReference,
         [](I i) { return i.opcode == Opcode::Math && any_source(i, [](O o) { return o.is_immediate(); }); }),
    advisory(before_gen8, "converting-condition", "A mov that converts has no condition.", kReference,
             [](I i) {
               return i.opcode == Opcode::Mov && i.condition != Condition::None &&
                      i.dst.type != i.src[0].type;
             }),
    advisory(before_gen8, "logic-modifier",
             "A logic instruction has no source modifier: it would negate, not invert.", kReference,
             [](I i) { return info(i.opcode).has(kLogic) && any_source(i, has_modifier); }),
    advisory(before_gen8, "truncated-factor",
             "mul reads only the low word of its second source, so that is a dword only before a mach.",
             kReference, [](I i) { return is_dword_product(i) && !is_accumulator(i.dst); }),
    hard(is_haswell, "wide-bit-field", "bfi1 and bfi2 take at most 8 channels.", kElkLowering,
         [](I i) { return (i.opcode == Opcode::Bfi1 || i.opcode == Opcode::Bfi2) && i.exec_size > 8; }),

    // Ivy Bridge and Bay Trail.
    hard([](T t) { return t.has_paired_doubles; }, "paired-doubles",
         "An instruction on DF has direct operands of DF or dwords, writes each qword in turn, and has at "
         "most 4 channels unless it is NoMask, Align1 and repeats no DF.",
         kElkLowering, paired_double_is_bad),
    hard([](T t) { return !t.has_simd16_three_source; }, "wide-align16",
         "An Align16 instruction writes one register.", kIvyBridgeRegions,
         [](I i) { return is_align16(i) && writes_two_registers(i); }),
    advisory(is_ivy_bridge, "wide-comparison", "A comparison of dwords or floats has at most 8 channels.",
             kReference,
             [](I i) { return is_comparison(i) && i.exec_size > 8 && size_of(execution_type(i)) == 4; }),
    hard(is_ivy_bridge, "wide-accumulator",
         "An instruction that names the accumulator has at most 8 channels of dwords or floats.",
         "IVB PRM vol. 4 part 3, 3.3.3.5",
         [](I i) {
           return i.exec_size > 8 &&
                  any_operand(i, [](O o) { return is_accumulator(o) && size_of(o.type) == 4; });
         }),
    advisory(
        is_ivy_bridge, "second-accumulator",
        "Integers reach the accumulator implicitly only from channels 0 and 16: the others would use acc1.",
        kElkLowering,
        [](I i) {
          return (i.accumulator_write || i.opcode == Opcode::Mac) && execution_type(i) == Type::D &&
                 i.channel_offset % 16 >= 8;
        }),
};

}  // namespace

std::span<const InstructionRule> generation_rules() { return kRules; }

}  // namespace cruller::gen::rules
