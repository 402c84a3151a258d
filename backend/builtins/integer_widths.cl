// The integer functions that differ from one width to the next.

#define NARROW_PRODUCTS(Type, Wide)                                                 \
  BUILTIN Type mul_hi(Type a, Type b) { return (Wide)a * b >> (8 * sizeof(Type)); } \
  BUILTIN Type mad_sat(Type a, Type b, Type c) { return convert_##Type##_sat((Wide)a * b + c); }
NARROW_PRODUCTS(char, int)
NARROW_PRODUCTS(uchar, uint)
NARROW_PRODUCTS(short, int)
NARROW_PRODUCTS(ushort, uint)

BUILTIN int mul_hi(int a, int b) { return __gen_smul_high(a, b); }
BUILTIN uint mul_hi(uint a, uint b) { return __gen_umul_high(a, b); }
BUILTIN int mad_sat(int a, int b, int c) { return convert_int_sat((long)a * b + c); }
BUILTIN uint mad_sat(uint a, uint b, uint c) { return mul_hi(a, b) != 0 ? UINT_MAX : add_sat(a * b, c); }

HELPER ulong full_product(uint a, uint b) { return upsample(mul_hi(a, b), a * b); }

BUILTIN ulong mul_hi(ulong a, ulong b) {
  const uint a_low = a, a_high = a >> 32, b_low = b, b_high = b >> 32;
  const ulong first = full_product(a_high, b_low) + mul_hi(a_low, b_low);
  const ulong second = full_product(a_low, b_high) + (uint)first;
  return full_product(a_high, b_high) + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long a, long b) { return mul_hi((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a); }

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c) { return mul_hi(a, b) != 0 ? ULONG_MAX : add_sat(a * b, c); }

BUILTIN long mad_sat(long a, long b, long c) {
  const long low = (ulong)a * b + c;
  const long high = mul_hi(a, b) + (c >> 63) + ((ulong)low < (ulong)c);
  return high == low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

// What happens beyond 24 bits is the implementation's choice, and the full product costs no more.
BUILTIN int mul24(int a, int b) { return (uint)a * b; }
BUILTIN uint mul24(uint a, uint b) { return a * b; }
BUILTIN int mad24(int a, int b, int c) { return (uint)a * b + c; }
BUILTIN uint mad24(uint a, uint b, uint c) { return a * b + c; }

BUILTIN short upsample(char high, uchar low) { return (uint)high << 8 | low; }
BUILTIN ushort upsample(uchar high, uchar low) { return (uint)high << 8 | low; }
BUILTIN int upsample(short high, ushort low) { return (uint)high << 16 | low; }
BUILTIN uint upsample(ushort high, ushort low) { return (uint)high << 16 | low; }
BUILTIN long upsample(int high, uint low) { return (ulong)high << 32 | low; }
BUILTIN ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }

// The hardware divides 32 bits, which is all that most sizes and indices have. Otherwise each round takes
// about 19 more bits of the quotient from a float estimate that is sure to be too low.
HELPER ulong2 quotient_and_remainder(ulong n, ulong d) {
  if ((n | d) >> 32 == 0) return (ulong2)((uint)n / (uint)d, (uint)n % (uint)d);
  const float reciprocal = __gen_rcp((float)d) * (1 - 0x1p-20f);
  ulong quotient = 0;
  while (n >= d && d != 0) {
    const ulong part = (ulong)fmax((float)n * reciprocal, 1.0f);
    quotient += part;
    n -= part * d;
  }
  return (ulong2)(quotient, n);
}

BUILTIN ulong __divide(ulong n, ulong d) { return quotient_and_remainder(n, d).x; }
BUILTIN ulong __remainder(ulong n, ulong d) { return quotient_and_remainder(n, d).y; }

BUILTIN long __divide(long n, long d) {
  const ulong size = __divide(abs(n), abs(d));
  return (n ^ d) < 0 ? -size : size;
}

BUILTIN long __remainder(long n, long d) {
  const ulong size = __remainder(abs(n), abs(d));
  return n < 0 ? -size : size;
}
