// Built-in functions, each on eight arguments for one load and one store.
#define MATH(NAME, T, CALL)                                   \
  kernel void NAME##_##T(global const T* in, global T* out) { \
    T x = in[get_global_id(0)], sum = 0;                      \
    for (int k = 0; k < 8; ++k, x += (T)0.125f) sum += CALL;  \
    out[get_global_id(0)] = sum;                              \
  }

#define FUNCTIONS(T)        \
  MATH(divide, T, 3 / x)    \
  MATH(sqrt, T, sqrt(x))    \
  MATH(exp, T, exp(-x))     \
  MATH(log, T, log(x))      \
  MATH(sin, T, sin(x))      \
  MATH(pow, T, pow(x, -x))

FUNCTIONS(float)

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
FUNCTIONS(half)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
FUNCTIONS(double)
#endif
