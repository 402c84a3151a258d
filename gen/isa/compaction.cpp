// The 8-byte form of an instruction: common values of groups of fields become indices into tables that are
// wired into the hardware (Mesa, src/intel/compiler/elk/elk_eu_compact.c).
#include <algorithm>

#include "gen/isa/encoding.hpp"
#include "gen/isa/layout.hpp"

namespace cruller::gen {
namespace {

using layout::Bits;

constexpr std::array<uint64_t, 32> kControls{
    0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400d,
    0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600d,  0x6010, 0x6100,
    0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};
constexpr std::array<uint64_t, 32> kDataTypes{
    0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041, 0x43040,
    0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c,   0x4005d,
    0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};
constexpr std::array<uint64_t, 32> kGen7DataTypes{
    0x8001, 0x8020, 0x8021, 0x8061, 0x80bd, 0x82fd, 0x83a1, 0x83a5, 0x83bd, 0x8421, 0x8c20,
    0x8c21, 0x94a5, 0x9ca4, 0x9ca5, 0xf3bd, 0xf79d, 0xf7bc, 0xf7bd, 0xffbc, 0x20c,  0x803d,
    0x80a5, 0x8420, 0x94a4, 0x9c84, 0xa509, 0xdfbd, 0xffbd, 0xbdac, 0xa528, 0xad28};
constexpr std::array<uint64_t, 32> kGen11DataTypes{
    0x40001, 0x40040, 0x40041, 0x400c1, 0x40165, 0x40be5, 0x40941, 0x40945, 0x40965, 0x41041, 0x43040,
    0x43041, 0x45145, 0x47144, 0x47145, 0x64965, 0x65925, 0x65964, 0x65965, 0x67964, 0x40c,   0x40065,
    0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x6f965, 0x67965, 0x4f34c, 0x49248, 0x4b248};
// Mesa has 0x500 as Gen7's entry 10. The IVB PRM (vol. 4 part 3), iga64 and Beignet all have 0x280.
constexpr std::array<uint64_t, 32> kOffsets{0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,
                                            0x200,  0x210,  0x280,  0x1000, 0x1001, 0x1081, 0x1082, 0x1083,
                                            0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000,
                                            0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};
constexpr std::array<uint64_t, 32> kRegions{0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                            0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                            0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                            0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};
constexpr std::array<uint64_t, 4> kTernaryControls{0x806001, 0x6001, 0x8001, 0x8021};
constexpr std::array<uint64_t, 4> kTernarySources{0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020};

// A field of the compact form holds the native fields, high to low, or their index in the table.
struct Mapping {
  Bits compact;
  std::array<Bits, 8> native;  // up to the first empty one
  std::span<const uint64_t> table;
};

constexpr Mapping kCommon[] = {
    {{6, 0}, {{{6, 0}}}},
    {{7, 7}, {{{30, 30}}}},
    {{23, 23}, {{{28, 28}}}},
    {{27, 24}, {{{27, 24}}}},
    {{34, 30}, {{{88, 77}}}, kRegions},
    {{47, 40}, {{{60, 53}}}},
    {{55, 48}, {{{76, 69}}}},
};
constexpr Mapping kWithRegisters[] = {
    {{39, 35}, {{{120, 109}}}, kRegions},
    {{63, 56}, {{{108, 101}}}},
};
// The immediate has 13 bits, and is sign-extended.
constexpr Mapping kWithImmediate[] = {
    {{39, 35}, {{{108, 104}}}},
    {{63, 56}, {{{103, 96}}}},
};
constexpr Bits kImmediateSign{108, 108};
constexpr Bits kImmediateExtension{127, 109};

// The controls and the types, which differ between generations.
constexpr Mapping kGen7Head[] = {
    {{12, 8}, {{{90, 89}, {31, 31}, {23, 8}}}, kControls},
    {{17, 13}, {{{63, 61}, {46, 32}}}, kGen7DataTypes},
};
constexpr Mapping kGen8Head[] = {
    {{12, 8}, {{{33, 31}, {23, 12}, {10, 9}, {34, 34}, {8, 8}}}, kControls},
    {{17, 13}, {{{63, 61}, {94, 89}, {46, 35}}}, kDataTypes},
};
constexpr Mapping kGen11Head[] = {kGen8Head[0], {kGen8Head[1].compact, kGen8Head[1].native, kGen11DataTypes}};

std::span<const Mapping> head_mappings(Generation generation) {
  return generation < Generation::Gen8 ? kGen7Head : generation < Generation::Gen11 ? kGen8Head : kGen11Head;
}

std::array<Mapping, 1> offsets_mapping(bool with_immediate) {
  if (with_immediate) return {{{{22, 18}, {{{68, 64}, {52, 48}}}, kOffsets}}};
  return {{{{22, 18}, {{{100, 96}, {68, 64}, {52, 48}}}, kOffsets}}};
}

// From Gen8.
constexpr Mapping kTernary[] = {
    {{6, 0}, {{{6, 0}}}},
    {{9, 8}, {{{36, 32}, {28, 8}}}, kTernaryControls},
    {{11, 10},
     {{{126, 125}, {105, 104}, {84, 83}, {114, 107}, {93, 86}, {72, 65}, {55, 37}}},
     kTernarySources},
    {{18, 12}, {{{62, 56}}}},
    {{28, 28}, {{{64, 64}}}},
    {{31, 30}, {{{31, 30}}}},
    {{33, 32}, {{{106, 106}, {85, 85}}}},
    {{42, 34}, {{{117, 115}, {96, 94}, {75, 73}}}},
    {{63, 43}, {{{124, 118}, {103, 97}, {82, 76}}}},
};

std::span<const Bits> native_fields(const Mapping& mapping) {
  return {mapping.native.begin(), std::ranges::find(mapping.native, 0, &Bits::high)};
}

bool pack(std::span<const Mapping> mappings, const NativeInstruction& native, NativeInstruction& compacted) {
  for (const Mapping& mapping : mappings) {
    uint64_t value = 0;
    for (const Bits bits : native_fields(mapping)) value = value << bits.width() | get(native, bits);
    if (!mapping.table.empty()) {
      const auto found = std::ranges::find(mapping.table, value);
      if (found == mapping.table.end()) return false;
      value = found - mapping.table.begin();
    }
    set(compacted, mapping.compact, value);
  }
  return true;
}

void unpack(std::span<const Mapping> mappings, uint64_t compacted, NativeInstruction& native) {
  for (const Mapping& mapping : mappings) {
    uint64_t value = get({compacted, 0}, mapping.compact);
    if (!mapping.table.empty()) value = mapping.table[value];
    const std::span<const Bits> fields = native_fields(mapping);
    for (size_t i = fields.size(); i-- != 0; value >>= fields[i].width()) set(native, fields[i], value);
  }
}

InstructionFormat format_of(uint64_t first_word) {
  const auto* row = std::ranges::find(kOpcodes, get({first_word, 0}, layout::kOpcode), &OpcodeInfo::encoding);
  return row == kOpcodes.end() ? InstructionFormat::Bare : row->format;
}

bool has_immediate(Generation generation, const NativeInstruction& native) {
  return std::ranges::any_of(layout::places_of(generation).sources,
                             [&](const auto& source) { return get(native, source.file) == 3; });
}

bool pack_basic(Generation generation, const NativeInstruction& native, NativeInstruction& compacted) {
  const bool with_immediate = has_immediate(generation, native);
  return pack(head_mappings(generation), native, compacted) && pack(kCommon, native, compacted) &&
         pack(offsets_mapping(with_immediate), native, compacted) &&
         pack(with_immediate ? kWithImmediate : kWithRegisters, native, compacted);
}

}  // namespace

std::optional<uint64_t> compact(Generation generation, const NativeInstruction& native) {
  const InstructionFormat format = format_of(native[0]);
  NativeInstruction compacted{};
  set(compacted, layout::kCompacted, 1);
  const bool packed = format == InstructionFormat::Ternary
                          ? generation >= Generation::Gen8 && pack(kTernary, native, compacted)
                          : format == InstructionFormat::Basic && pack_basic(generation, native, compacted);
  // Some bits have no place in the compact form at all.
  if (!packed || expand(generation, compacted[0]) != native) return std::nullopt;
  return compacted[0];
}

NativeInstruction expand(Generation generation, uint64_t compacted) {
  NativeInstruction native{};
  if (format_of(compacted) == InstructionFormat::Ternary) {
    if (generation < Generation::Gen8) throw EncodingError("Gen7 has no compact three-source instruction");
    unpack(kTernary, compacted, native);
    return native;
  }
  unpack(head_mappings(generation), compacted, native);
  unpack(kCommon, compacted, native);
  const bool with_immediate = has_immediate(generation, native);
  unpack(offsets_mapping(with_immediate), compacted, native);
  unpack(with_immediate ? kWithImmediate : kWithRegisters, compacted, native);
  if (with_immediate) set(native, kImmediateExtension, -get(native, kImmediateSign));
  return native;
}

}  // namespace cruller::gen
