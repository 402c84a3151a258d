// The instruction set of Cruller IR, as one table.
#pragma once

#include <cstdint>
#include <string_view>

namespace cruller::ir {

// Types are checked by signature: results, a colon, operands. `T` is any one type, `I` one integer type, `F`
// one float type and `L` one integer or bool type; `b` is bool, `w` is i32, `f` is f32, `i` and `g` are any
// integer and any float type, `a` is an address (as wide as its space has them) and `x` is anything. A `*`
// lets the letter before it repeat, or be absent.
//
// X(enumerator, name, signature, properties)
// clang-format off
#define CRULLER_IR_OPCODES(X)                                                                                   \
  X(Phi,         "phi",          "T:T*",    kPinned)      /* One operand for each predecessor, in their order. */ \
  X(Copy,        "copy",         "T:T",     kPure)                                                              \
  X(Spread,      "spread",       "T:T",     kPinned | kVarying)  /* A copy that each lane keeps for itself. */  \
  X(Select,      "select",       "T:bTT",   kPure)                                                              \
  /* What a work-item is given. */                                                                              \
  X(Input,       "input",        "x:",      kPure)        /* See Instruction::input. */                         \
  X(GroupId,     "group_id",     "w:",      kPure)        /* Of dimension `index`, without GroupIdOffset. */    \
  X(LocalId,     "local_id",     "w:",      kPure | kVarying)  /* Of dimension `index`. */                      \
  X(SubGroupId,  "sub_group_id", "w:",      kPure)                                                              \
  X(LaneId,      "lane_id",      "w:",      kPure | kVarying)                                                   \
  X(SimdWidth,   "simd_width",   "w:",      kPure)                                                              \
  X(PrivateBase, "private_base", "w:",      kPure)        /* Of the thread's private memory, in Scratch. */     \
  /* Integers. They wrap; a shift by the width or more, or a division by zero, gives some value. */             \
  X(Add,         "add",          "I:II",    kPure | kCommutative)                                               \
  X(PtrAdd,      "ptradd",       "I:II",    kPure)        /* An add whose first operand is the pointer. */      \
  X(Sub,         "sub",          "I:II",    kPure)                                                              \
  X(Mul,         "mul",          "I:II",    kPure | kCommutative)                                               \
  X(UMulHigh,    "umul_high",    "w:ww",    kPure | kCommutative)                                               \
  X(SMulHigh,    "smul_high",    "w:ww",    kPure | kCommutative)                                               \
  X(UMulWide,    "umul_wide",    "i:ww",    kPure | kCommutative)  /* These two give all 64 bits. */            \
  X(SMulWide,    "smul_wide",    "i:ww",    kPure | kCommutative)                                               \
  X(UDiv,        "udiv",         "I:II",    kPure)        /* The four divisions stop at 32 bits. */             \
  X(SDiv,        "sdiv",         "I:II",    kPure)                                                              \
  X(URem,        "urem",         "I:II",    kPure)                                                              \
  X(SRem,        "srem",         "I:II",    kPure)                                                              \
  X(And,         "and",          "L:LL",    kPure | kCommutative)                                               \
  X(Or,          "or",           "L:LL",    kPure | kCommutative)                                               \
  X(Xor,         "xor",          "L:LL",    kPure | kCommutative)                                               \
  X(Shl,         "shl",          "I:II",    kPure)                                                              \
  X(LShr,        "lshr",         "I:II",    kPure)                                                              \
  X(AShr,        "ashr",         "I:II",    kPure)                                                              \
  X(UMin,        "umin",         "I:II",    kPure | kCommutative)                                               \
  X(UMax,        "umax",         "I:II",    kPure | kCommutative)                                               \
  X(SMin,        "smin",         "I:II",    kPure | kCommutative)                                               \
  X(SMax,        "smax",         "I:II",    kPure | kCommutative)                                               \
  X(Abs,         "abs",          "I:I",     kPure)                                                              \
  X(UAddSat,     "uadd_sat",     "I:II",    kPure | kCommutative)                                               \
  X(SAddSat,     "sadd_sat",     "I:II",    kPure | kCommutative)                                               \
  X(USubSat,     "usub_sat",     "I:II",    kPure)                                                              \
  X(SSubSat,     "ssub_sat",     "I:II",    kPure)                                                              \
  X(Clz,         "clz",          "I:I",     kPure)        /* Clz and ctz of zero give the width. */             \
  X(Ctz,         "ctz",          "I:I",     kPure)                                                              \
  X(PopCount,    "popcount",     "I:I",     kPure)                                                              \
  X(BitReverse,  "bit_reverse",  "I:I",     kPure)                                                              \
  X(ICmp,        "icmp",         "b:II",    kPure)        /* By `condition`. */                                 \
  /* Floats. They round to nearest even and keep denormals. */                                                  \
  X(FAdd,        "fadd",         "F:FF",    kPure | kCommutative)                                               \
  X(FSub,        "fsub",         "F:FF",    kPure)                                                              \
  X(FMul,        "fmul",         "F:FF",    kPure | kCommutative)                                               \
  X(Fma,         "fma",          "F:FFF",   kPure)                                                              \
  X(FNeg,        "fneg",         "F:F",     kPure)                                                              \
  X(FAbs,        "fabs",         "F:F",     kPure)                                                              \
  X(FMin,        "fmin",         "F:FF",    kPure | kCommutative)  /* These two prefer a number to a NaN. */    \
  X(FMax,        "fmax",         "F:FF",    kPure | kCommutative)                                               \
  X(FCmp,        "fcmp",         "b:FF",    kPure)        /* By `condition`. */                                 \
  X(Floor,       "floor",        "f:f",     kPure)                                                              \
  X(Ceil,        "ceil",         "f:f",     kPure)                                                              \
  X(RoundZero,   "round_zero",   "f:f",     kPure)                                                              \
  X(RoundEven,   "round_even",   "f:f",     kPure)                                                              \
  /* The math unit, with its accuracy and its ranges. */                                                        \
  X(FDiv,        "fdiv",         "f:ff",    kPure)                                                              \
  X(Rcp,         "rcp",          "f:f",     kPure)                                                              \
  X(Sqrt,        "sqrt",         "f:f",     kPure)                                                              \
  X(Rsqrt,       "rsqrt",        "f:f",     kPure)                                                              \
  X(Exp2,        "exp2",         "f:f",     kPure)                                                              \
  X(Log2,        "log2",         "f:f",     kPure)                                                              \
  X(Sin,         "sin",          "f:f",     kPure)                                                              \
  X(Cos,         "cos",          "f:f",     kPure)                                                              \
  X(Pow,         "pow",          "f:ff",    kPure)                                                              \
  /* Conversions. */                                                                                            \
  X(ZExt,        "zext",         "i:L",     kPure)                                                              \
  X(SExt,        "sext",         "i:L",     kPure)                                                              \
  X(Trunc,       "trunc",        "i:i",     kPure)                                                              \
  X(FConvert,    "fconvert",     "g:g",     kPure)                                                              \
  X(UToF,        "utof",         "g:i",     kPure)                                                              \
  X(SToF,        "stof",         "g:i",     kPure)                                                              \
  X(FToU,        "ftou",         "i:g",     kPure)        /* These two truncate and saturate; NaN gives 0. */   \
  X(FToS,        "ftos",         "i:g",     kPure)                                                              \
  X(Bitcast,     "bitcast",      "x:x",     kPure)                                                              \
  X(Extract,     "extract",      "i:i",     kPure)        /* Piece `index` of a wider integer, lowest first. */ \
  X(Pack,        "pack",         "i:II*",   kPure)        /* The pieces that fill an integer, lowest first. */  \
  /* Memory, in `space`. Up to 16 consecutive elements move at once, from an address of any `alignment`. */     \
  X(Load,        "load",         "TT*:a",   kReads)                                                             \
  X(Store,       "store",        ":aTT*",   kWrites)                                                            \
  /* By `operation`, on i32 or i64, giving the old value. CompareExchange takes the expected one first. */      \
  X(Atomic,      "atomic",       "I:aII*",  kReads | kWrites | kVarying)                                        \
  X(Fence,       "fence",        ":",       kReads | kWrites)  /* `index` is a mask of kFence* bits. */         \
  X(Barrier,     "barrier",      ":",       kReads | kWrites)  /* Only waits: it includes no fence. */          \
  /* Images: `index` is the argument's position until surfaces are bound. One to three coordinates come last. */     \
  X(Sample,      "sample",       "TTTT:wff*",   kPure | kVarying)  /* A constant slot in Function::samplers. */ \
  X(ImageFetch,  "image_fetch",  "TTTT:ww*",    kPure | kVarying)  /* Through the sampler, unfiltered. */       \
  X(ImageLoad,   "image_load",   "TTTT:ww*",    kReads | kVarying) /* Through the data port. */                 \
  X(ImageStore,  "image_store",  ":TTTTww*",    kWrites)                                                        \
  /* All lanes together, from a uniform byte and row: value k of lane i is element i of the k-th row. */        \
  X(ImageBlockLoad,  "image_block_load",  "II*:ww", kReads | kVarying)                                          \
  X(ImageBlockStore, "image_block_store", ":wwII*", kWrites)                                                    \
  /* Across the lanes of a thread that are active here. */                                                      \
  X(Shuffle,     "shuffle",      "T:Tw",    kPinned)      /* From a lane, which is taken modulo the width. */   \
  X(Ballot,      "ballot",       "w:b",     kPinned | kUniform)                                                 \
  X(Reduce,      "reduce",       "T:T",     kPinned | kUniform)  /* By `operation`. */                          \
  X(Scan,        "scan",         "T:T",     kPinned | kVarying)  /* Inclusive, by `operation`. */               \
  X(ScanBefore,  "scan_before",  "T:T",     kPinned | kVarying)  /* Exclusive. */                               \
  /* Each block ends in one of these. A branch goes to its first successor if its operand holds. */             \
  X(Jump,        "jump",         ":",       kTerminator)                                                        \
  X(Branch,      "branch",       ":b",      kTerminator)                                                        \
  X(Return,      "return",       ":",       kTerminator)
// clang-format on

enum class Op : uint8_t {
#define CRULLER_ENUMERATOR(enumerator, name, signature, properties) enumerator,
  CRULLER_IR_OPCODES(CRULLER_ENUMERATOR)
#undef CRULLER_ENUMERATOR
};

enum OpProperty : uint8_t {
  kPure = 0,
  kCommutative = 1 << 0,
  kReads = 1 << 1,
  kWrites = 1 << 2,
  kPinned = 1 << 3,   // The result depends on which lanes are active, so the instruction keeps its place.
  kVarying = 1 << 4,  // The result is varying, whatever the operands are.
  kUniform = 1 << 5,  // The result is uniform, whatever the operands are.
  kTerminator = 1 << 6,
};

struct OpInfo {
  std::string_view name;
  std::string_view signature;
  uint8_t properties;
};

inline constexpr OpInfo kOpInfo[] = {
#define CRULLER_ROW(enumerator, name, signature, properties) {name, signature, properties},
    CRULLER_IR_OPCODES(CRULLER_ROW)
#undef CRULLER_ROW
};

constexpr const OpInfo& info(Op op) { return kOpInfo[static_cast<size_t>(op)]; }
constexpr bool has(Op op, unsigned properties) { return (info(op).properties & properties) != 0; }

// Whether the result depends on the operands alone, so that the instruction may move, merge or repeat.
constexpr bool is_pure(Op op) { return !has(op, kReads | kWrites | kPinned | kTerminator); }

constexpr bool is_comparison(Op op) { return op == Op::ICmp || op == Op::FCmp; }
constexpr bool has_address(Op op) { return op == Op::Load || op == Op::Store || op == Op::Atomic; }
constexpr bool has_image(Op op) { return op >= Op::Sample && op <= Op::ImageBlockStore; }

}  // namespace cruller::ir
