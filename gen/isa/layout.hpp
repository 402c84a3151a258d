// Where the fields of a Gen8 or Gen9 instruction lie (Mesa, src/intel/compiler/gen/pre_xe.json).
#pragma once

#include <array>
#include <cstdint>

namespace cruller::gen::layout {

// No field crosses the middle of the instruction.
struct Bits {
  uint8_t high;
  uint8_t low;

  constexpr unsigned width() const { return high - low + 1; }
  constexpr uint64_t mask() const { return ~uint64_t{0} >> (64 - width()); }
  constexpr Bits operator+(unsigned shift) const { return {uint8_t(high + shift), uint8_t(low + shift)}; }
};

constexpr uint64_t get(const std::array<uint64_t, 2>& words, Bits bits) {
  return words[bits.low / 64] >> bits.low % 64 & bits.mask();
}
constexpr void set(std::array<uint64_t, 2>& words, Bits bits, uint64_t value) {
  uint64_t& word = words[bits.low / 64];
  word = (word & ~(bits.mask() << bits.low % 64)) | (value & bits.mask()) << bits.low % 64;
}

constexpr Bits kOpcode{6, 0};
constexpr Bits kAlign16{8, 8};
constexpr Bits kNoDependencyClear{9, 9};
constexpr Bits kNoDependencyCheck{10, 10};
constexpr Bits kChannelOffset{13, 11};  // in fours
constexpr Bits kThreadControl{15, 14};
constexpr Bits kPredicate{19, 16};
constexpr Bits kPredicateInverted{20, 20};
constexpr Bits kExecSize{23, 21};
constexpr Bits kFunction{27, 24};  // the condition, math function or shared function
constexpr Bits kAccumulatorWrite{28, 28};
constexpr Bits kBranchControl{28, 28};
constexpr Bits kCompacted{29, 29};
constexpr Bits kBreakpoint{30, 30};
constexpr Bits kSaturate{31, 31};
constexpr Bits kFlag{33, 32};
constexpr Bits kNoMask{34, 34};
constexpr Bits kImmediate32{127, 96};
constexpr Bits kImmediate64{127, 64};
constexpr Bits kJip{127, 96};
constexpr Bits kUip{95, 64};

// An operand of a one- or two-source instruction. The fields below it are relative to `base`.
struct OperandBits {
  Bits file;
  Bits type;
  Bits address_sign;
  uint8_t base;
};
constexpr OperandBits kDestination{{36, 35}, {40, 37}, {47, 47}, 48};
constexpr std::array<OperandBits, 2> kSources{{
    {{42, 41}, {46, 43}, {95, 95}, 64},
    {{90, 89}, {94, 91}, {121, 121}, 96},
}};
constexpr Bits kOffset{4, 0};
constexpr Bits kOffset16{4, 4};
constexpr Bits kRegister{12, 5};
constexpr Bits kAddressOffset{8, 0};
constexpr Bits kAddressSubregister{12, 9};
constexpr Bits kIndirect{15, 15};
constexpr Bits kWriteMask{3, 0};
constexpr Bits kDestinationStride{14, 13};
constexpr Bits kAbsolute{13, 13};
constexpr Bits kNegate{14, 14};
constexpr Bits kHorizontal{17, 16};
constexpr Bits kWidth{20, 18};
constexpr Bits kVertical{24, 21};
constexpr std::array<Bits, 2> kSwizzle{{{19, 16}, {3, 0}}};

namespace ternary {
constexpr Bits kSourceType{45, 43};
constexpr Bits kDestinationType{48, 46};
constexpr Bits kWriteMask{52, 49};
constexpr Bits kDestinationDword{55, 53};
constexpr Bits kDestinationRegister{63, 56};
struct SourceBits {
  Bits absolute;
  Bits negate;
  Bits is_half;  // not for the first source
  uint8_t base;
};
constexpr std::array<SourceBits, 3> kSources{{
    {{37, 37}, {38, 38}, {}, 64},
    {{39, 39}, {40, 40}, {36, 36}, 85},
    {{41, 41}, {42, 42}, {35, 35}, 106},
}};
constexpr Bits kReplicate{0, 0};
constexpr Bits kSwizzle{8, 1};
constexpr Bits kDword{11, 9};
constexpr Bits kRegister{19, 12};
constexpr Bits kUpperWord{20, 20};
}  // namespace ternary

namespace send {
constexpr Bits kDescriptor{126, 96};
constexpr Bits kEndOfThread{127, 127};
constexpr std::array<Bits, 4> kExtendedFunction{{{94, 91}, {88, 85}, {83, 80}, {67, 64}}};  // bits 31:16
// Split sends.
constexpr Bits kDestinationIsGrf{35, 35};
constexpr Bits kDataIsGrf{36, 36};
constexpr Bits kDataRegister{51, 44};
constexpr Bits kExtendedInRegister{61, 61};
constexpr Bits kDataLength{67, 64};
constexpr Bits kDescriptorInRegister{77, 77};
constexpr Bits kExtendedSubregister{82, 80};
constexpr Bits kSplitExtendedFunction{95, 80};
}  // namespace send

}  // namespace cruller::gen::layout
