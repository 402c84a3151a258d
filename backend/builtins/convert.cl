// Conversions from T. The hardware rounds to nearest on the way to a float, and truncates and saturates on
// the way to an integer; the library is built so that a cast does the same.

#define WHOLE(x) (x)
#define WHOLE_rtz(x) (x)
#define WHOLE_rte(x) rint(x)
#define WHOLE_rtp(x) ceil(x)
#define WHOLE_rtn(x) floor(x)

#if IS_FLOAT
#define TO_INTEGER(mode, To)                                    \
  BUILTIN To convert_##To##mode(T x) { return WHOLE##mode(x); } \
  BUILTIN To convert_##To##_sat##mode(T x) { return WHOLE##mode(x); }
#else
#define TO_INTEGER(mode, To)                                                             \
  BUILTIN To convert_##To##mode(T x) { return x; }                                       \
  BUILTIN To convert_##To##_sat##mode(T x) {                                             \
    const T low = (long)LOWEST_OF(To) > (long)LOWEST ? (T)LOWEST_OF(To) : LOWEST;        \
    const T high = (ulong)HIGHEST_OF(To) < (ulong)HIGHEST ? (T)HIGHEST_OF(To) : HIGHEST; \
    return clamp(x, low, high);                                                          \
  }
#endif

EACH_ROUNDING(TO_INTEGER, char)
EACH_ROUNDING(TO_INTEGER, uchar)
EACH_ROUNDING(TO_INTEGER, short)
EACH_ROUNDING(TO_INTEGER, ushort)
EACH_ROUNDING(TO_INTEGER, int)
EACH_ROUNDING(TO_INTEGER, uint)
EACH_ROUNDING(TO_INTEGER, long)
EACH_ROUNDING(TO_INTEGER, ulong)

// On which side of x its nearest float lies. The way back to an integer saturates, which hides a float that
// is beyond the integer's range.
#if IS_FLOAT
#define IS_ABOVE(nearest, x) ((T)nearest > x)
#define IS_BELOW(nearest, x) ((T)nearest < x)
#else
#define IS_ABOVE(nearest, x) ((T)nearest > x || nearest >= 2 * (float)((U)1 << (DIGITS - 1)))
#define IS_BELOW(nearest, x) (!IS_ABOVE(nearest, x) && ((T)nearest < x || nearest == -INFINITY))
#endif

#define TO_FLOAT(To)                                                                                        \
  BUILTIN To convert_##To(T x) { return x; }                                                                \
  BUILTIN To convert_##To##_rte(T x) { return x; }                                                          \
  BUILTIN To convert_##To##_rtp(T x) {                                                                      \
    const To nearest = x;                                                                                   \
    return DIGITS > DIGITS_OF(To) && IS_BELOW(nearest, x) ? neighbour(nearest, true) : nearest;             \
  }                                                                                                         \
  BUILTIN To convert_##To##_rtn(T x) {                                                                      \
    const To nearest = x;                                                                                   \
    return DIGITS > DIGITS_OF(To) && IS_ABOVE(nearest, x) ? neighbour(nearest, false) : nearest;            \
  }                                                                                                         \
  BUILTIN To convert_##To##_rtz(T x) {                                                                      \
    const To nearest = x;                                                                                   \
    const bool is_beyond = DIGITS > DIGITS_OF(To) && (x < 0 ? IS_BELOW(nearest, x) : IS_ABOVE(nearest, x)); \
    return AS(To, (SIGNED_OF(To))(AS(SIGNED_OF(To), nearest) - is_beyond));                                 \
  }

TO_FLOAT(half)
TO_FLOAT(float)
TO_FLOAT(double)

#undef TO_INTEGER
#undef IS_ABOVE
#undef IS_BELOW
