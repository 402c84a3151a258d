// Arithmetic alone: four chains of multiply-adds, which each iteration advances 32 times.
#define TWICE(S) S S
#define ADVANCE(STEP) TWICE(TWICE(TWICE(TWICE(TWICE(STEP(a, b) STEP(b, c) STEP(c, d) STEP(d, a))))))
// Intel's compiler splits a mad() of uniform halves in two, but not an fma().
#define FLOAT_STEP(x, other) x = fma(x, scale, offset);
// Integer steps with constant factors could be merged into one, so each chain multiplies by another.
#define INTEGER_STEP(x, other) x = x * other + offset;

#define PEAK(T, STEP)                                                       \
  kernel void peak_##T(global T* out, T scale, T offset, uint iterations) { \
    T a = get_local_id(0), b = a + 1, c = a + 2, d = a + 3;                 \
    for (uint i = 0; i < iterations; ++i) {                                 \
      ADVANCE(STEP)                                                         \
    }                                                                       \
    out[get_global_id(0)] = a + b + c + d;                                  \
  }

PEAK(float, FLOAT_STEP)
PEAK(uint, INTEGER_STEP)

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
PEAK(half, FLOAT_STEP)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
PEAK(double, FLOAT_STEP)
#endif
