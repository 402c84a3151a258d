// The opcodes and data types of Gen9's execution units.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cruller::gen {

// How an instruction's bits are laid out.
enum class InstructionFormat : uint8_t { Basic, Ternary, Send, SplitSend, Branch, Bare };

enum OpcodeTrait : uint8_t {
  kIntegerOnly = 1 << 0,
  kFloatOnly = 1 << 1,
  kLogic = 1 << 2,  // the negate modifier inverts bits
  kNoSaturate = 1 << 3,
  kNoSourceModifier = 1 << 4,
  kNoCondition = 1 << 5,
  kHasJip = 1 << 6,
  kHasUip = 1 << 7,
};
constexpr uint8_t kBitCounting = kIntegerOnly | kNoSaturate | kNoSourceModifier | kNoCondition;
constexpr uint8_t kBitwise = kIntegerOnly | kLogic | kNoSaturate;

// Enumerator, mnemonic, encoding, format, sources, traits.
#define CRULLER_GEN_OPCODES(X)                                                  \
  X(Illegal, "illegal", 0, Bare, 0, 0)                                          \
  X(Mov, "mov", 1, Basic, 1, 0)                                                 \
  X(Sel, "sel", 2, Basic, 2, 0)                                                 \
  X(Movi, "movi", 3, Basic, 1, kNoCondition)                                    \
  X(Not, "not", 4, Basic, 1, kBitwise)                                          \
  X(And, "and", 5, Basic, 2, kBitwise)                                          \
  X(Or, "or", 6, Basic, 2, kBitwise)                                            \
  X(Xor, "xor", 7, Basic, 2, kBitwise)                                          \
  X(Shr, "shr", 8, Basic, 2, kIntegerOnly)                                      \
  X(Shl, "shl", 9, Basic, 2, kIntegerOnly)                                      \
  X(Smov, "smov", 10, Basic, 2, kNoCondition)                                   \
  X(Asr, "asr", 12, Basic, 2, kIntegerOnly)                                     \
  X(Cmp, "cmp", 16, Basic, 2, kNoSaturate)                                      \
  X(Cmpn, "cmpn", 17, Basic, 2, kNoSaturate)                                    \
  X(Csel, "csel", 18, Ternary, 3, kFloatOnly)                                   \
  X(Bfrev, "bfrev", 23, Basic, 1, kBitCounting)                                 \
  X(Bfe, "bfe", 24, Ternary, 3, kBitCounting)                                   \
  X(Bfi1, "bfi1", 25, Basic, 2, kBitCounting)                                   \
  X(Bfi2, "bfi2", 26, Ternary, 3, kBitCounting)                                 \
  X(Jmpi, "jmpi", 32, Branch, 0, kHasJip)                                       \
  X(Brd, "brd", 33, Branch, 0, kHasJip)                                         \
  X(If, "if", 34, Branch, 0, kHasJip | kHasUip)                                 \
  X(Brc, "brc", 35, Branch, 0, kHasJip | kHasUip)                               \
  X(Else, "else", 36, Branch, 0, kHasJip | kHasUip)                             \
  X(Endif, "endif", 37, Branch, 0, kHasJip)                                     \
  X(While, "while", 39, Branch, 0, kHasJip)                                     \
  X(Break, "break", 40, Branch, 0, kHasJip | kHasUip)                           \
  X(Cont, "cont", 41, Branch, 0, kHasJip | kHasUip)                             \
  X(Halt, "halt", 42, Branch, 0, kHasJip | kHasUip)                             \
  X(Calla, "calla", 43, Branch, 0, kHasJip)                                     \
  X(Call, "call", 44, Branch, 0, kHasJip)                                       \
  X(Ret, "ret", 45, Branch, 1, 0)                                               \
  X(Goto, "goto", 46, Branch, 0, kHasJip | kHasUip)                             \
  X(Join, "join", 47, Branch, 0, kHasJip)                                       \
  X(Wait, "wait", 48, Basic, 1, kBitCounting)                                   \
  X(Send, "send", 49, Send, 1, 0)                                               \
  X(Sendc, "sendc", 50, Send, 1, 0)                                             \
  X(Sends, "sends", 51, SplitSend, 2, 0)                                        \
  X(Sendsc, "sendsc", 52, SplitSend, 2, 0)                                      \
  X(Math, "math", 56, Basic, 2, kNoCondition)                                   \
  X(Add, "add", 64, Basic, 2, 0)                                                \
  X(Mul, "mul", 65, Basic, 2, 0)                                                \
  X(Avg, "avg", 66, Basic, 2, kIntegerOnly)                                     \
  X(Frc, "frc", 67, Basic, 1, kFloatOnly | kNoSaturate)                         \
  X(Rndu, "rndu", 68, Basic, 1, kFloatOnly)                                     \
  X(Rndd, "rndd", 69, Basic, 1, kFloatOnly)                                     \
  X(Rnde, "rnde", 70, Basic, 1, kFloatOnly)                                     \
  X(Rndz, "rndz", 71, Basic, 1, kFloatOnly)                                     \
  X(Mac, "mac", 72, Basic, 2, 0)                                                \
  X(Mach, "mach", 73, Basic, 2, kIntegerOnly | kNoCondition)                    \
  X(Lzd, "lzd", 74, Basic, 1, kIntegerOnly)                                     \
  X(Fbh, "fbh", 75, Basic, 1, kBitCounting)                                     \
  X(Fbl, "fbl", 76, Basic, 1, kBitCounting)                                     \
  X(Cbit, "cbit", 77, Basic, 1, kBitCounting)                                   \
  X(Addc, "addc", 78, Basic, 2, kIntegerOnly | kNoSaturate | kNoSourceModifier) \
  X(Subb, "subb", 79, Basic, 2, kIntegerOnly | kNoSourceModifier)               \
  X(Sad2, "sad2", 80, Basic, 2, kIntegerOnly)                                   \
  X(Sada2, "sada2", 81, Basic, 2, kIntegerOnly)                                 \
  X(Dp4, "dp4", 84, Basic, 2, kFloatOnly)                                       \
  X(Dph, "dph", 85, Basic, 2, kFloatOnly)                                       \
  X(Dp3, "dp3", 86, Basic, 2, kFloatOnly)                                       \
  X(Dp2, "dp2", 87, Basic, 2, kFloatOnly)                                       \
  X(Line, "line", 89, Basic, 2, kFloatOnly)                                     \
  X(Pln, "pln", 90, Basic, 2, kFloatOnly)                                       \
  X(Mad, "mad", 91, Ternary, 3, kFloatOnly)                                     \
  X(Lrp, "lrp", 92, Ternary, 3, kFloatOnly)                                     \
  X(Madm, "madm", 93, Ternary, 3, kFloatOnly)                                   \
  X(Nop, "nop", 126, Bare, 0, 0)

enum class Opcode : uint8_t {
#define CRULLER_ROW(name, ...) name,
  CRULLER_GEN_OPCODES(CRULLER_ROW)
#undef CRULLER_ROW
};

struct OpcodeInfo {
  std::string_view name;
  uint8_t encoding;
  InstructionFormat format;
  uint8_t sources;
  uint8_t traits;

  constexpr bool has(OpcodeTrait trait) const { return (traits & trait) != 0; }
};

inline constexpr std::array kOpcodes{
#define CRULLER_ROW(name, mnemonic, encoding, format, sources, traits) \
  OpcodeInfo{mnemonic, encoding, InstructionFormat::format, sources, traits},
    CRULLER_GEN_OPCODES(CRULLER_ROW)
#undef CRULLER_ROW
};

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

// UV, V and VF are immediates alone: eight 4-bit integers, or four 8-bit floats.
enum class Type : uint8_t { UB, B, UW, W, UD, D, UQ, Q, HF, F, DF, UV, V, VF };

struct TypeInfo {
  std::string_view name;
  uint8_t size;  // of one element as the instruction sees it
  bool is_float;
  bool is_signed;
  // Encodings, or -1 where the type cannot stand.
  int8_t as_register;
  int8_t as_immediate;
  int8_t as_ternary;
};

inline constexpr std::array<TypeInfo, 14> kTypes{{
    {"ub", 1, false, false, 4, -1, -1},
    {"b", 1, false, true, 5, -1, -1},
    {"uw", 2, false, false, 2, 2, -1},
    {"w", 2, false, true, 3, 3, -1},
    {"ud", 4, false, false, 0, 0, 2},
    {"d", 4, false, true, 1, 1, 1},
    {"uq", 8, false, false, 8, 8, -1},
    {"q", 8, false, true, 9, 9, -1},
    {"hf", 2, true, true, 10, 11, 4},
    {"f", 4, true, true, 7, 7, 0},
    {"df", 8, true, true, 6, 10, 3},
    {"uv", 2, false, false, -1, 4, -1},
    {"v", 2, false, true, -1, 6, -1},
    {"vf", 4, true, true, -1, 5, -1},
}};

constexpr const TypeInfo& info(Type type) { return kTypes[static_cast<size_t>(type)]; }
constexpr unsigned size_of(Type type) { return info(type).size; }
constexpr bool is_float(Type type) { return info(type).is_float; }
constexpr bool is_signed(Type type) { return info(type).is_signed; }
constexpr bool is_vector(Type type) { return type >= Type::UV; }

}  // namespace cruller::gen
