// Halves as a storage format, which needs no extension.
#ifndef T
#define T float
#endif

// Each work-item has 48 values. Every form gets a block of 64 halves for each work-item.
#define NEXT out += 64 * get_global_size(0)
#define STORE(name, n, mode)                                               \
  for (int i = 0; i < 48 / n; ++i) name##n##mode(vload##n(i, in), i, out); \
  NEXT
#define STORES(mode, n, aligned_n)                               \
  for (int i = 0; i < 48; ++i) vstore_half##mode(in[i], i, out); \
  NEXT;                                                          \
  STORE(vstore_half, n, mode);                                   \
  STORE(vstorea_half, aligned_n, mode)

kernel void store(global const T* in, global half* out) {
  in += 48 * get_global_id(0), out += 64 * get_global_id(0);
  STORES(, 2, 16);
  STORES(_rte, 3, 8);
  STORES(_rtz, 4, 3);
  STORES(_rtp, 8, 2);
  STORES(_rtn, 16, 4);
}

// The other way round: 64 halves give blocks of 48 floats.
#define LOAD(name, n)                                                 \
  for (int i = 0; i < 48 / n; ++i) vstore##n(name##n(i, in), i, out); \
  out += 48 * get_global_size(0)
#define LOADS(n)       \
  LOAD(vload_half, n); \
  LOAD(vloada_half, n)

kernel void load(global const half* in, global float* out) {
  in += 64 * get_global_id(0), out += 48 * get_global_id(0);
  LOADS(2);
  LOADS(3);
  LOADS(4);
  LOADS(8);
  LOADS(16);
  for (int i = 0; i < 48; ++i) out[i] = vload_half(i, in);
}
