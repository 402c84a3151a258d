// The integer functions on T.

BUILTIN T min(T a, T b) { return a < b ? a : b; }
BUILTIN T max(T a, T b) { return a > b ? a : b; }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }
BUILTIN U abs(T x) { return x < 0 ? -(U)x : x; }
BUILTIN U abs_diff(T a, T b) { return (U)max(a, b) - (U)min(a, b); }
BUILTIN T mad_hi(T a, T b, T c) { return (U)mul_hi(a, b) + (U)c; }
BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS); }
BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS); }
BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }
BUILTIN T rotate(T x, T count) { return CAT(__builtin_rotateleft, BITS)(x, count); }

// Older releases of Clang would saturate narrow operands only after promoting them to int.
#if BITS < 32 && __clang_major__ < 21
BUILTIN T add_sat(T a, T b) { return CAT(CAT(convert_, T), _sat)(a + b); }
BUILTIN T sub_sat(T a, T b) { return CAT(CAT(convert_, T), _sat)(a - b); }
#else
BUILTIN T add_sat(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
BUILTIN T sub_sat(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
#endif

#if BITS < 32
BUILTIN T hadd(T a, T b) { return (a + b) >> 1; }
BUILTIN T rhadd(T a, T b) { return (a + b + 1) >> 1; }
#else
BUILTIN T hadd(T a, T b) { return (a & b) + ((a ^ b) >> 1); }
BUILTIN T rhadd(T a, T b) { return (a | b) - ((a ^ b) >> 1); }
#endif
