// Small kernels of the kinds that applications run, written as their authors would write them.

kernel void stream(global const float* a, global const float* b, global float* out, float scale) {
  size_t i = get_global_id(0);
  out[i] = a[i] + scale * b[i];
}

#define TILE 16

kernel void gemm(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void stencil(global const float* in, global float* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    out[i] = in[i];
  } else {
    out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
  }
}

// The length of each number's Collatz sequence: neighbours take very different paths.
kernel void divergent(global uint* out) {
  uint n = get_global_id(0) + 1, steps = 0;
  for (; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  out[get_global_id(0)] = steps;
}

kernel void histogram(global const uchar* in, global uint* partial, uint count) {
  local uint bins[256];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&bins[in[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  partial[get_global_id(0)] = bins[get_local_id(0)];
}

// Box and Muller's normal deviates, then the price that each one leads a share to.
kernel void transcendental(global const float2* in, global float2* out) {
  float2 u = in[get_global_id(0)];
  float radius = sqrt(-2 * log(u.x)), angle = 2 * M_PI_F * u.y;
  out[get_global_id(0)] = exp(0.25f * radius * (float2)(cos(angle), sin(angle)));
}

kernel void convolution(global const float* in, global float* out, constant float* weights, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      sum += weights[(dy + 2) * 5 + dx + 2] * in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    }
  }
  out[y * width + x] = sum;
}

// Each group of 64 transforms 128 points, by Stockham's radix-2 steps.
kernel void fft(global const float2* in, global float2* out) {
  local float2 points[128];
  int id = get_local_id(0), first = get_group_id(0) * 128;
  float2 a = in[first + id], b = in[first + id + 64];
  for (int span = 1; span < 128; span *= 2) {
    int k = id & (span - 1);
    float c, s = sincos(-M_PI_F * k / span, &c);
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    points[2 * id - k] = a + b;
    points[2 * id - k + span] = a - b;
    barrier(CLK_LOCAL_MEM_FENCE);
    a = points[id];
    b = points[id + 64];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[first + id] = a;
  out[first + id + 64] = b;
}

// Each group of 128 sorts 256 keys with a bitonic network.
kernel void sort(global const uint* in, global uint* out) {
  local uint keys[256];
  uint id = get_local_id(0), first = get_group_id(0) * 256;
  keys[id] = in[first + id];
  keys[id + 128] = in[first + id + 128];
  for (uint size = 2; size <= 256; size *= 2) {
    for (uint gap = size / 2; gap > 0; gap /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint low = 2 * id - (id & (gap - 1)), a = keys[low], b = keys[low + gap];
      if ((a > b) == ((low & size) == 0)) {
        keys[low] = b;
        keys[low + gap] = a;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[first + id] = keys[id];
  out[first + id + 128] = keys[id + 128];
}

// The SHA-1 compression function, on one block for each item.
kernel void hash(global const uint* blocks, global uint* digests) {
  size_t id = get_global_id(0);
  uint w[16], a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
  for (int t = 0; t < 16; ++t) w[t] = blocks[id * 16 + t];
#pragma unroll
  for (int t = 0; t < 80; ++t) {
    if (t >= 16) w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
    uint f = t < 20   ? bitselect(d, c, b) + 0x5A827999
             : t < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
             : t < 60 ? bitselect(b, c, b ^ d) + 0x8F1BBCDC
                      : (b ^ c ^ d) + 0xCA62C1D6;
    uint next = rotate(a, 5u) + f + e + w[t & 15];
    e = d, d = c, c = rotate(b, 30u), b = a, a = next;
  }
  digests[id] = a ^ b ^ c ^ d ^ e;
}

// Reinhard's curve on the luminance, then a display gamma.
kernel void tone_map(global const float4* in, global uchar4* out, float exposure) {
  float4 pixel = in[get_global_id(0)] * exposure;
  float luminance = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
  float3 shown = 255 * powr(pixel.xyz / (1 + luminance), 1 / 2.2f);
  out[get_global_id(0)] = (uchar4)(convert_uchar3_sat_rte(shown), 255);
}

// A body is its position and its mass.
kernel void nbody(global const float4* bodies, global float4* accelerations, int count) {
  float3 position = bodies[get_global_id(0)].xyz, sum = 0;
  for (int i = 0; i < count; ++i) {
    float4 other = bodies[i];
    float3 offset = other.xyz - position;
    float inverse = rsqrt(dot(offset, offset) + 0.01f);
    sum += offset * (other.w * inverse * inverse * inverse);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0);
}

// A matrix in compressed rows, times a vector.
kernel void sparse(global const uint* starts, global const uint* columns, global const float* values,
                   global const float* x, global float* y) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (uint i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
