// The double forms of the functions in math_float.cl.

// The build finds each __clc_NAME in libclc, as NAME.
#define FROM_LIBCLC_1(Type, name)    \
  BUILTIN Type __clc_##name(Type x); \
  BUILTIN Type name(Type x) { return __clc_##name(x); }
#define FROM_LIBCLC_2(Type, name, Second)      \
  BUILTIN Type __clc_##name(Type x, Second y); \
  BUILTIN Type name(Type x, Second y) { return __clc_##name(x, y); }

BUILTIN double __divide(double x, double y) { return rounded_divide(x, y); }
BUILTIN double sqrt(double x) { return rounded_sqrt(x); }

// Two rounds of Newton's method, the second with the error of the square taken exactly.
BUILTIN double rsqrt(double x) {
  int exponent;
  const double digits = significand(x, &exponent);
  if (!(x > 0 && x < INFINITY)) return x < 0 ? NAN : __gen_rsqrt(x);
  const double square = digits * (exponent & 1 ? 2 : 1);
  double y = __gen_rsqrt(square);
  y = fma(y / 2, fma(-square * y, y, 1.0), y);
  const double root = square * y;
  y = fma(y / 2, fma(-fma(square, y, -root), y, fma(-root, y, 1.0)), y);
  return y * power_of_two(x, -(exponent >> 1));
}

FROM_LIBCLC_1(double, exp)
FROM_LIBCLC_1(double, exp2)
FROM_LIBCLC_1(double, exp10)
FROM_LIBCLC_1(double, log)
FROM_LIBCLC_1(double, log2)
FROM_LIBCLC_1(double, log10)
FROM_LIBCLC_1(double, sin)
FROM_LIBCLC_1(double, cos)
FROM_LIBCLC_1(double, tan)
FROM_LIBCLC_2(double, pow, double)
FROM_LIBCLC_2(double, powr, double)
FROM_LIBCLC_2(double, pown, int)
FROM_LIBCLC_2(double, rootn, int)

BUILTIN double __clc_sincos(double x, private double* cosine);
BUILTIN double sincos(double x, double* cosine) {
  double c;
  const double sine = __clc_sincos(x, &c);
  *cosine = c;
  return sine;
}
