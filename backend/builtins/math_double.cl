// The double forms of the functions in math_float.cl.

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
SIGNED_FROM_LIBCLC(double, sin)
FROM_LIBCLC_1(double, cos)
SIGNED_FROM_LIBCLC(double, tan)
FROM_LIBCLC_1(double, erfc)
FROM_LIBCLC_2(double, rootn, int)

BUILTIN double __clc_sincos(double x, private double* cosine);
BUILTIN double sincos(double x, double* cosine) {
  double c;
  const double sine = __clc_sincos(x, &c);
  *cosine = c;
  return x == 0 ? x : sine;
}

// libclc goes wrong when a power is very far out of range, which a float estimate of its exponent shows.
HELPER double power_within_reach(double x, double y, double power) {
  int e;
  const double digits = significand(fabs(x), &e);
  const double f = fabs(x) - 1;
  const double exponent = y * (fabs(f) < 0x1p-4 ? f * M_LOG2E : e + __gen_log2(digits));
  if (!is_finite_nonzero(x) || !(fabs(exponent) > 2000) || (x < 0 && trunc(y) != y)) return power;
  const double size = exponent > 0 ? INFINITY : 0;
  return x < 0 && trunc(y / 2) != y / 2 ? -size : size;
}

BUILTIN double __clc_pow(double x, double y);
BUILTIN double __clc_powr(double x, double y);
BUILTIN double pow(double x, double y) { return power_within_reach(x, y, __clc_pow(x, y)); }
BUILTIN double powr(double x, double y) { return x < 0 ? NAN : power_within_reach(x, y, __clc_powr(x, y)); }
BUILTIN double pown(double x, int n) { return pow(x, (double)n); }

// Stirling's series, from 8 on. A smaller argument is moved up to there, and a negative one is reflected. The
// power is taken in two halves, since the whole may overflow where the result does not.
BUILTIN double tgamma(double x) {
  if (!(fabs(x) > 0x1p-60)) return 1 / x;
  if (x < 0 && x == trunc(x)) return NAN;
  const double size = fmin(fabs(x), 200.0);
  double steps = 0, skipped = 1;
  for (; size + steps < 8; ++steps) skipped *= size + steps;
  const double z = size + steps, z_tail = size - (z - steps);

  const double r = 1 / z;
  const double terms[] = {43867.0 / 244188, -3617.0 / 122400, 1.0 / 156,  -691.0 / 360360, 1.0 / 1188,
                          -1.0 / 1680,      1.0 / 1260,       -1.0 / 360, 1.0 / 12};
  double series = 0;
  UNROLLED for (int i = 0; i < 9; ++i) series = fma(series, r * r, terms[i]);
  const double root_of_two_pi = 0x1.40d931ff62706p+1;
  const double half_power = pow(z, z / 2 - 0.25);
  const double rest = half_power * exp(-z) * exp(fma(series, r, z_tail * native_log(z))) * root_of_two_pi / skipped;
  return x > 0 ? rest * half_power : M_PI / (sinpi(x) * size * rest) / half_power;
}
