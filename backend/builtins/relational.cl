// The relational functions on T. Truth is 1 in a scalar and all ones in a vector, and a vector selects by its
// top bits: __lane_NAME is what NAME does to each element of a vector.

BUILTIN T bitselect(T a, T b, T c) { return AS(T, (U)(AS(U, a) ^ ((AS(U, a) ^ AS(U, b)) & AS(U, c)))); }
BUILTIN T select(T a, T b, S c) { return c ? b : a; }
BUILTIN T select(T a, T b, U c) { return c ? b : a; }
BUILTIN T __lane_select(T a, T b, S c) { return c < 0 ? b : a; }
BUILTIN T __lane_select(T a, T b, U c) { return (S)c < 0 ? b : a; }

#if IS_FLOAT

#define PREDICATE(name, parameters, holds)      \
  BUILTIN int name parameters { return holds; } \
  BUILTIN S __lane_##name parameters { return (holds) ? -1 : 0; }
PREDICATE(isequal, (T x, T y), x == y)
PREDICATE(isnotequal, (T x, T y), x != y)
PREDICATE(isgreater, (T x, T y), x > y)
PREDICATE(isgreaterequal, (T x, T y), x >= y)
PREDICATE(isless, (T x, T y), x < y)
PREDICATE(islessequal, (T x, T y), x <= y)
PREDICATE(islessgreater, (T x, T y), x<y || x> y)
PREDICATE(isordered, (T x, T y), x == x && y == y)
PREDICATE(isunordered, (T x, T y), x != x || y != y)
PREDICATE(isfinite, (T x), fabs(x) < HIGHEST)
PREDICATE(isinf, (T x), fabs(x) == HIGHEST)
PREDICATE(isnan, (T x), x != x)
PREDICATE(isnormal, (T x), fabs(x) >= SMALLEST_NORMAL && fabs(x) < HIGHEST)
PREDICATE(signbit, (T x), AS(S, x) < 0)

#elif IS_SIGNED

BUILTIN int any(T x) { return x < 0; }
BUILTIN int all(T x) { return x < 0; }

#define ANY_AND_ALL(n)                                 \
  BUILTIN int any(VECTOR(n) v) {                       \
    T bits = 0;                                        \
    UNROLLED for (int i = 0; i < n; ++i) bits |= v[i]; \
    return bits < 0;                                   \
  }                                                    \
  BUILTIN int all(VECTOR(n) v) {                       \
    T bits = -1;                                       \
    UNROLLED for (int i = 0; i < n; ++i) bits &= v[i]; \
    return bits < 0;                                   \
  }
EACH_WIDTH(ANY_AND_ALL)

#endif
