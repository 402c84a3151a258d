// Arithmetic that mixes types, and more live values than there are registers.

CASE(multiply_mixed_widths) {
  own[0] = (short)x * (uchar)y;
  own[1] = (char)x * y;
  own[2] = (ushort)x * y;
  own[3] = x * (short)y;
  own[4] = (uint)(ushort)x * (ushort)y;
  own[5] = (ulong)x * y >> 32;
  own[6] = (long)(int)x * (int)y >> 32;
  own[7] = (long)(int)x * y >> 31;
  own[8] = ((ulong)x << 32 | y) * (short)y >> 24;
  own[9] = ((ulong)y << 32 | x) * n >> 29;
  own[10] = (long)(char)x * (ushort)y >> 20;
  return x * 65535 + y * 65536 + (x >> 3) * -32768 + (y >> 5) * 40000 + (x >> 7) * -40000 + n * 0x12345;
}

CASE(divide_by_constants) {
  int s = x;
  long wide = (long)((ulong)x << 32 | y);
  own[0] = x / 7, own[1] = x % 10, own[2] = x / 0x80000001u, own[3] = s / 8, own[4] = s % 16, own[5] = s / -3;
  own[6] = (short)x / 5, own[7] = (uchar)x % 3, own[8] = wide / 1000000007, own[9] = wide % -9;
  return (ulong)wide / 10 >> 16;
}

CASE(compare_mixed_signs) {
  return ((char)x < (uchar)y) + 2 * ((short)x < (char)y) + 4 * ((long)(int)x < (long)y) + 8 * ((ushort)x > (short)y) +
         16 * ((ulong)(int)x > y) + 32 * ((int)x >= (int)y) + 64 * ((uchar)x == (uchar)(x + 256));
}

CASE(narrow_values_wrap_in_loop) {
  uchar byte = x;
  short word = y;
  for (uchar i = 250; i != (uchar)n; ++i) {
    byte = byte * 7 + i;
    word = (word >> 1) - byte * 200;
  }
  return byte << 16 ^ word;
}

CASE(carries_across_64_bits) {
  ulong a = (ulong)x << 32 | 0xFFFFFFF0u, b = (ulong)y << 20 | x;
  ulong sum = a + b, difference = b - a, mixed = (sum << (x & 63)) ^ (ulong)((long)difference >> (y & 63));
  own[0] = sum >> 32, own[1] = difference >> 32, own[2] = mixed, own[3] = mixed >> 32;
  return (sum < a) + 2 * ((long)difference < 0);
}

// Patterns that optimisers turn into rotates, byte swaps, saturation and overflow checks.
CASE(idioms) {
  own[0] = x << (y & 31) | x >> (-y & 31);
  own[1] = x >> 24 | (x >> 8 & 0xFF00) | (x << 8 & 0xFF0000) | x << 24;
  own[2] = x + y < x ? 0xFFFFFFFFu : x + y;
  own[3] = x > y ? x - y : 0;
  own[4] = (short)x < 0 ? -(short)x : (short)x;
  own[5] = (short)x + (short)y > 32767 ? 32767 : (short)x + (short)y < -32768 ? -32768 : (short)x + (short)y;
  own[6] = (x >> 15) != 0 && (x >> 15) * (y >> 15) / (x >> 15) != y >> 15;
  own[7] = ((int)x > (int)y) - ((int)x < (int)y);
  own[8] = x << 11 | y >> 21;
  own[9] = (x & (x - 1)) == 0;
  uint bits = 0, sum = 0;
  for (uint rest = x; rest; rest &= rest - 1) ++bits;
  for (uint i = 0; i < y % 300; ++i) sum += i * i;
  return bits + sum;
}

CASE(switches_that_become_tables) {
  uint r = 0;
  switch (x & 7) { case 1: case 2: case 6: r = 1; }
  switch (y & 7) { case 0: r += 12; break; case 1: r += 7; break; case 2: r += 90; break; case 3: r += 4; break; }
  switch ((x >> 8 & 3) | 4) { case 4: own[0] = r; break; case 5: own[1] = r; break; case 6: own[5] = y; break; }
  return r;
}

#define EACH_10(F, P) F(P##0) F(P##1) F(P##2) F(P##3) F(P##4) F(P##5) F(P##6) F(P##7) F(P##8) F(P##9)
#define EACH_50(F, P) EACH_10(F, P##0) EACH_10(F, P##1) EACH_10(F, P##2) EACH_10(F, P##3) EACH_10(F, P##4)
#define EACH_300(F) EACH_50(F, 1) EACH_50(F, 2) EACH_50(F, 3) EACH_50(F, 4) EACH_50(F, 5) EACH_50(F, 6)

// Whole numbers below 2^24, so every sum is exact.
#define DECLARE_FLOAT(K) float f##K = (float)(in[K] % 64 + x % 64);
#define ADVANCE_FLOAT(K) f##K += carried, carried = f##K > 300 ? 1.0f : 2.0f;
#define DIGEST_FLOAT(K) y = y * 3 + (uint)f##K;

CASE(three_hundred_live_floats) {
  EACH_300(DECLARE_FLOAT)
  float carried = (float)(y % 8);
  for (uint i = 0; i < n + x % 3; ++i) { EACH_300(ADVANCE_FLOAT) }
  EACH_300(DIGEST_FLOAT)
  return y;
}

#define DECLARE_MIXED(K) ulong l##K = (ulong)in[K] * x; uchar b##K = in[K] + y; uint u##K = in[K + n];
#define ADVANCE_EVEN(K) l##K += b##K * (ulong)y, y ^= l##K >> 30;
#define ADVANCE_ODD(K) b##K += y, y += b##K + u##K;
#define DIGEST_MIXED(K) y = y * 3 + (uint)(l##K >> 16) + b##K;

// What one side of a branch spills must not overwrite the lanes on the other side.
CASE(spills_under_divergence) {
  EACH_50(DECLARE_MIXED, 1)
  for (uint i = 0; i < x % 4 + 1; ++i) {
    if (x >> (i + 8) & 1) {
      own[i] = y;
      EACH_50(ADVANCE_EVEN, 1)
    } else {
      EACH_50(ADVANCE_ODD, 1)
    }
  }
  EACH_50(DIGEST_MIXED, 1)
  return y;
}
