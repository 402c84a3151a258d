// The float functions that kernels use most, on the math unit and without tables. The polynomials are
// minimax fits, each with the range and the relative error that its comment gives.

// The manual gives no bound for this division, but Intel's conformant driver uses it bare too.
BUILTIN float __divide(float x, float y) {
  return __gen_option_exact_divide_sqrt() ? rounded_divide(x, y) : __gen_fdiv(x, y);
}

BUILTIN float sqrt(float x) { return __gen_option_exact_divide_sqrt() ? rounded_sqrt(x) : __gen_sqrt(x); }
BUILTIN float exp2(float x) { return __gen_exp2(x); }

// An estimate times 1 + `error`. Where the estimate is zero or infinite, `error` may be anything.
HELPER float corrected(float estimate, float error) {
  const float result = fma(estimate, error, estimate);
  return isnan(result) ? estimate : result;
}

// The math unit may be off by 3 ULP, where 2 are allowed.
BUILTIN float rsqrt(float x) {
  const float y = __gen_rsqrt(x);
  return RELAXED ? y : corrected(y, fma(x * y, -y, 1.0f) / 2);
}

// 2^n * e^r for a whole n and |r| < 0.35, to 2^-28. The polynomial is doubled so that n may be 128. Far out
// of range r means nothing, and must only leave the polynomial finite and positive.
HELPER float scaled_exp(float n, float r) {
  r = clamp(r, -1.0f, 1.0f);
  float p = fma(r, 0x1.6a4d72p-9f, 0x1.12398ap-6f);
  p = fma(r, p, 0x1.5558b0p-4f);
  p = fma(r, p, 0x1.555492p-2f);
  p = fma(r, p, 0x1.fffffcp-1f);
  return fma(r, fma(r, p, 2.0f), 2.0f) * __gen_exp2(n - 1);
}

#define LN2_TAIL -0x1.05c610p-29f
#define LOG10_2_TAIL -0x1.ec10c0p-27f

BUILTIN float exp(float x) {
  if (RELAXED) return native_exp(x);
  const float n = rint(x * M_LOG2E_F);
  return scaled_exp(n, fma(n, -LN2_TAIL, fma(n, -M_LN2_F, x)));
}

BUILTIN float exp10(float x) {
  if (RELAXED) return native_exp10(x);
  const float n = rint(x * LOG2_10);
  return scaled_exp(n, fma(n, -LOG10_2_TAIL, fma(n, -LOG10_2, x)) * M_LN10_F);
}

// Splits a finite, positive x into a number between sqrt(1/2) and sqrt(2), and an exponent.
HELPER float near_one(float x, private float* exponent) {
  const bool is_tiny = x < FLT_MIN;
  const int shifted = as_int(is_tiny ? x * 0x1p24f : x) - as_uint(M_SQRT1_2_F);
  *exponent = (shifted >> 23) - (is_tiny ? 24 : 0);
  return as_float((shifted & 0x7fffff) + as_int(M_SQRT1_2_F));
}

// The natural logarithm of near_one(x), to 2^-25.
HELPER float log_near_one(float x, private float* exponent) {
  const float f = near_one(x, exponent) - 1;
  float p = fma(f, 0x1.65e20ap-4f, -0x1.250a66p-3f);
  p = fma(f, p, 0x1.318132p-3f);
  p = fma(f, p, -0x1.535b9cp-3f);
  p = fma(f, p, 0x1.98d31cp-3f);
  p = fma(f, p, -0x1.0004aap-2f);
  p = fma(f, p, 0x1.5556f2p-2f);
  p = fma(f, p, -0x1.fffffap-2f);
  return fma(f * p, f, f);
}

HELPER bool is_finite_positive(float x) { return x > 0 && x < INFINITY; }

// A logarithm is infinite or NaN here. The math unit may take a negative denormal for zero.
HELPER float log_of_special(float x) { return x == 0 ? -INFINITY : x < 0 ? NAN : x; }

BUILTIN float log(float x) {
  if (RELAXED) return native_log(x);
  float e;
  const float rest = log_near_one(x, &e);
  return is_finite_positive(x) ? fma(e, M_LN2_F, rest) : log_of_special(x);
}

BUILTIN float log2(float x) {
  if (RELAXED) return native_log2(x);
  float e;
  const float rest = log_near_one(x, &e);
  return is_finite_positive(x) ? fma(rest, M_LOG2E_F, e) : log_of_special(x);
}

BUILTIN float log10(float x) {
  if (RELAXED) return native_log10(x);
  float e;
  const float rest = log_near_one(x, &e);
  return is_finite_positive(x) ? fma(e, LOG10_2, fma(rest, M_LOG10E_F, e * LOG10_2_TAIL)) : log_of_special(x);
}

// log2(x) as the sum of two floats, to 2^-28, for a finite, positive x: log(m) = 2 atanh((m - 1) / (m + 1)).
HELPER float2 long_log2(float x) {
  float e;
  const float f = near_one(x, &e) - 1;
  const float reciprocal = __gen_rcp(f + 2);
  const float s = f * reciprocal;
  const float s_tail = fma(-s, f, fma(s, -2.0f, f)) * reciprocal;
  const float z = s * s;
  const float series = z * fma(z, fma(z, 0x1.b93f5ap-2f, 0x1.274c9ep-1f), 0x1.ec70d2p-1f);

  const float slope = 2 * M_LOG2E_F, slope_tail = 0x1.4ae0c0p-25f;
  const float head = fma(s, slope, e);
  float tail = fma(s, slope, e - head);
  tail = fma(s_tail, fma(series, 3.0f, slope), tail);
  tail = fma(s, series + slope_tail, tail);
  const float sum = head + tail;
  return (float2)(sum, (head - sum) + tail);
}

// |x| to the power of y + y_tail. Zero times infinity gives NaN, as powr wants.
HELPER float power_of_size(float x, float y, float y_tail) {
  const float size = fabs(x);
  const float2 logarithm = long_log2(size);
  const float head = is_finite_positive(size) ? logarithm.x : size == 0 ? -INFINITY : size;
  const float t = head * y;
  return corrected(__gen_exp2(t), fma(head, y_tail, fma(logarithm.y, y, fma(head, y, -t))) * M_LN2_F);
}

BUILTIN float powr(float x, float y) {
  if (RELAXED) return native_powr(x, y);
  return x < 0 ? NAN : power_of_size(x, y, 0);
}

BUILTIN float pow(float x, float y) {
  const bool is_whole = trunc(y) == y;
  const bool is_odd = is_whole && trunc(y / 2) != y / 2;
  float result = RELAXED ? native_powr(fabs(x), y) : power_of_size(x, y, 0);
  if (is_odd) result = copysign(result, x);
  if (RELAXED) return y == 0 ? 1 : result;
  if (x < 0 && x > -INFINITY && !is_whole) result = NAN;
  return y == 0 || x == 1 || (x == -1 && isinf(y)) ? 1 : result;
}

BUILTIN float pown(float x, int n) {
  const float y = n;
  const float size = RELAXED ? native_powr(fabs(x), y) : power_of_size(x, y, (int)((uint)n - (int)y));
  return n == 0 ? 1 : n & 1 ? copysign(size, x) : size;
}

BUILTIN float rootn(float x, int n) {
  const float y = __gen_rcp(n);
  const float size = power_of_size(x, y, fma(-y, (float)n, 1.0f) * y);
  return n == 0 ? NAN : n & 1 ? copysign(size, x) : x < 0 ? NAN : size;
}

// The bits of 2/pi, after one word of its integer part.
static constant uint kTwoOverPi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                     0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

#define HALF_PI_TAIL -0x1.777a5cp-25f

// Payne and Hanek's reduction: of all the bits of 2/pi only 96 matter, since those before them give whole
// turns. The product has two bits of quadrant and 62 of fraction, of which at most 30 cancel.
HELPER float reduce_large_angle(float size, private int* quadrant) {
  const uint digits = (as_uint(size) & 0x7fffff) | 0x800000;
  const uint first_bit = (as_uint(size) >> 23) - 120;
  uint window[3];
  UNROLLED for (int i = 0; i < 3; ++i) {
    constant uint* words = kTwoOverPi + first_bit / 32 + i;
    window[i] = words[0] << first_bit | words[1] >> 1 >> ~first_bit;
  }
  const ulong turns = full_product(digits, window[1]) + upsample(digits * window[0], mul_hi(digits, window[2]));
  *quadrant = ((uint)(turns >> 32) + (1 << 29)) >> 30;

  const long fraction = turns << 2;
  const uint high = abs(fraction) >> 32, low = abs(fraction);
  const float head = (float)(high & ~0xff) * 0x1p-32f;
  const float tail = fma((float)low, 0x1p-32f, (float)(high & 0xff)) * 0x1p-32f;
  const float angle = fma(head, M_PI_2_F, fma(head, HALF_PI_TAIL, tail * M_PI_2_F));
  return isinf(size) ? NAN : fraction < 0 ? -angle : angle;
}

// Takes whole quarter turns out of an angle that is not negative, leaving at most 0.8 on either side.
HELPER float reduce_angle(float size, private int* quadrant) {
  if (size > 0x1p16f) return reduce_large_angle(size, quadrant);
  const float n = rint(size * M_2_PI_F);
  *quadrant = n;
  return fma(n, 0x1.ee59dap-50f, fma(n, -HALF_PI_TAIL, fma(n, -M_PI_2_F, size)));
}

HELPER float flip_sign(float x, uint by_top_bit) { return as_float(as_uint(x) ^ (by_top_bit & 0x80000000)); }

// The sine of a reduced angle plus some quarter turns, to 2^-27.
HELPER float sine_in_quadrant(float r, int quadrant) {
  const float z = r * r;
  const float sine = fma(fma(z, fma(z, -0x1.990f92p-13f, 0x1.1106aep-7f), -0x1.555544p-3f) * z, r, r);
  const float cosine = fma(z, fma(z, fma(z, fma(z, 0x1.999116p-16f, -0x1.6c0af4p-10f), 0x1.555548p-5f), -0.5f), 1.0f);
  return flip_sign(quadrant & 1 ? cosine : sine, (uint)quadrant << 30);
}

BUILTIN float sin(float x) {
  if (RELAXED) return native_sin(x);
  int quadrant;
  const float r = reduce_angle(fabs(x), &quadrant);
  return flip_sign(sine_in_quadrant(r, quadrant), as_uint(x));
}

BUILTIN float cos(float x) {
  if (RELAXED) return native_cos(x);
  int quadrant;
  const float r = reduce_angle(fabs(x), &quadrant);
  return sine_in_quadrant(r, quadrant + 1);
}

BUILTIN float sincos(float x, float* cosine) {
  if (RELAXED) {
    *cosine = native_cos(x);
    return native_sin(x);
  }
  int quadrant;
  const float r = reduce_angle(fabs(x), &quadrant);
  *cosine = sine_in_quadrant(r, quadrant + 1);
  return flip_sign(sine_in_quadrant(r, quadrant), as_uint(x));
}

// The polynomial is good to 2^-25.
BUILTIN float tan(float x) {
  if (RELAXED) return native_tan(x);
  int quadrant;
  const float r = reduce_angle(fabs(x), &quadrant);
  const float z = r * r;
  float p = fma(z, 0x1.402f66p-7f, 0x1.43805ap-9f);
  p = fma(z, p, 0x1.96e93ep-6f);
  p = fma(z, p, 0x1.b49deap-5f);
  p = fma(z, p, 0x1.1134dcp-3f);
  p = fma(z, p, 0x1.5554bcp-2f);
  const float tangent = fma(p * z, r, r);
  return flip_sign(quadrant & 1 ? -__gen_rcp(tangent) : tangent, as_uint(x));
}

// libclc drops the denormal results, which come after 9. The asymptotic series is good to 2^-26 there.
BUILTIN float __clc_erfc(float x);
BUILTIN float erfc(float x) {
  if (!(x > 9)) return __clc_erfc(x);
  x = fmin(x, 11.0f);
  const float square = x * x, r = __gen_rcp(square);
  const float series = fma(r, fma(r, fma(r, fma(r, 105.0f / 16, -15.0f / 8), 0.75f), -0.5f), 1.0f);
  return exp(-square) * (corrected(series, fma(-x, x, square)) * (M_2_SQRTPI_F / 2) * __gen_rcp(x));
}

BUILTIN float tgamma(float x) { return tgamma((double)x); }
