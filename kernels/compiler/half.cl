#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define GEOMETRY(N, T)                                                                 \
  kernel void dot_##N(global const T* a, global const T* b, global half* out) {        \
    size_t i = get_global_id(0);                                                       \
    out[i] = dot(a[i], b[i]);                                                          \
  }                                                                                    \
  kernel void length_##N(global const T* a, global half* out) {                        \
    size_t i = get_global_id(0);                                                       \
    out[i] = length(a[i]);                                                             \
  }

GEOMETRY(1, half)
GEOMETRY(2, half2)
GEOMETRY(3, half3)
GEOMETRY(4, half4)

kernel void widen(global const half* in, global float* floats, global int* ints) {
  size_t i = get_global_id(0);
  floats[i] = in[i];
  ints[i] = isfinite(in[i]) ? (int)in[i] : 0;
}

kernel void narrow(global const float* floats, global const short* shorts, global half2* out) {
  size_t i = get_global_id(0);
  out[i] = (half2)((half)floats[i], (half)shorts[i]);
}
