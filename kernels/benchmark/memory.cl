#define COPY(T)                                                       \
  kernel void copy_buffer_##T(global const T##4* in, global T##4* out) { \
    size_t i = get_global_id(0);                                      \
    out[i] = in[i];                                                   \
  }

COPY(uchar)
COPY(ushort)
COPY(uint)

// Neighbours read words `stride` apart. With an odd stride, the range reads each word once.
kernel void load(global const uint* in, global uint* out, uint stride, uint mask) {
  uint sum = 0;
  for (uint k = 0; k < 8; ++k) sum += in[(uint)(get_global_id(0) + k * get_global_size(0)) * stride & mask];
  out[get_global_id(0)] = sum;
}
