// The native_ functions, which are the math unit as it is, and the half_ ones, which owe 8192 ULP.

#define LOG2_10 0x1.a934f0p+1f
#define LOG10_2 0x1.344136p-2f

BUILTIN float native_divide(float x, float y) { return __gen_fdiv(x, y); }
BUILTIN float native_recip(float x) { return __gen_rcp(x); }
BUILTIN float native_sqrt(float x) { return __gen_sqrt(x); }
BUILTIN float native_rsqrt(float x) { return __gen_rsqrt(x); }
BUILTIN float native_exp2(float x) { return __gen_exp2(x); }
BUILTIN float native_exp(float x) { return __gen_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return __gen_exp2(x * LOG2_10); }
BUILTIN float native_log2(float x) { return __gen_log2(x); }
BUILTIN float native_log(float x) { return __gen_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return __gen_log2(x) * LOG10_2; }
BUILTIN float native_powr(float x, float y) { return __gen_pow(x, y); }
BUILTIN float native_sin(float x) { return __gen_sin(x); }
BUILTIN float native_cos(float x) { return __gen_cos(x); }
BUILTIN float native_tan(float x) { return __gen_fdiv(__gen_sin(x), __gen_cos(x)); }

BUILTIN float half_divide(float x, float y) { return native_divide(x, y); }
BUILTIN float half_recip(float x) { return native_recip(x); }
BUILTIN float half_sqrt(float x) { return native_sqrt(x); }
BUILTIN float half_rsqrt(float x) { return native_rsqrt(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }

// Near 1 the math unit's error is absolute, which is too much for so small a result.
BUILTIN float half_log2(float x) {
  const float f = x - 1;
  return fabs(f) < 0x1p-7f ? f * fma(f, -M_LOG2E_F / 2, M_LOG2E_F) : native_log2(x);
}

BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }
BUILTIN float half_powr(float x, float y) { return powr(x, y); }
BUILTIN float half_sin(float x) { return sin(x); }
BUILTIN float half_cos(float x) { return cos(x); }
BUILTIN float half_tan(float x) { return tan(x); }
