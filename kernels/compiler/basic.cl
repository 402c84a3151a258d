uint8 queries(uint d) {
  return (uint8)(get_work_dim(), get_global_size(d), get_global_id(d), get_local_size(d), get_local_id(d),
                 get_num_groups(d), get_group_id(d), get_global_offset(d));
}

kernel void work_item(global uint8* out) {
  size_t index = 0;
  for (int d = 2; d >= 0; --d) index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  for (uint d = 0; d < 3; ++d) out[3 * index + d] = queries(d);
}

kernel void work_item_beyond(global uint8* out, uint d) { *out = queries(d); }

kernel void scalar_arguments(global long* out, char a, ulong b, uchar c, short d, float e, ushort f, int g, long h) {
  vstore8((long8)(a, b, c, d, (long)e, f, g, h), 0, out);
}

kernel void vector_arguments(global long* out, char3 a, long2 b, uchar16 c, short8 d, float4 e, int3 f) {
  vstore8((long8)(a.z, b.y, c.sf, c.s6, d.s7, (long)e.w, f.x, f.z), 0, out);
}

typedef struct {
  char tag;
  long wide;
  int table[40];
  short last;
} Large;

typedef struct __attribute__((packed)) {
  char tag;
  int word;
  long wide;
} Packed;

typedef union {
  uint word;
  uchar bytes[4];
} Either;

// An argument is each item's own copy.
kernel void struct_arguments(global long* out, char before, Large large, Packed packed, Either either) {
  size_t i = get_global_id(0);
  long read = large.table[i];
  large.table[i * 7 % 40] = -1;
  vstore8((long8)(before + large.tag, large.wide, read, large.table[14], large.last, packed.word, packed.wide,
                  either.bytes[i % 4]), i, out);
}

kernel void pointer_arguments(global int* out, constant int* table, global const int* absent, local char* bytes,
                              local long4* wide) {
  local short shorts[3];
  local int words[50];
  size_t i = get_local_id(0), other = 49 - i;
  if (i < 3) shorts[i] = 1000 * (i + 1), bytes[i] = i;
  words[i] = table[i];
  wide[i] = (long4)(i, 0, 0, 100000 * i);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = shorts[i % 3] + bytes[i % 3] + words[other] + wide[other].w + (absent ? *absent : 0) +
                          (size_t)wide % sizeof(long4);
}

kernel void all_local_memory(global uint* out, local uint* words, uint count) {
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) words[i] = i * (get_group_id(0) + 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) sum += words[count - 1 - i];
  out[get_global_id(0)] = sum;
}

kernel void swizzles(global const int16* in, global int16* out) {
  uint i = get_global_id(0);
  int16 v = in[i];
  int4 a = v.s37bf;
  a.wx = a.xw;
  int8 b = (int8)(v.hi.odd, v.lo.lo.zyx, 9);
  b.even += a;
  int3 c = v.sa50;
  c.y++;
  int16 r = (int16)(b, a.zzyy, c, v[i % 16]);
  r[(i + 3) % 16] = vec_step(c);
  out[i] = r;
}

kernel void reinterpret(global const uint2* in, global uint* out) {
  size_t i = get_global_id(0);
  uchar8 bytes = as_uchar8(in[i]);
  ulong reversed = as_ulong(bytes.s76543210);
  vstore4((uint4)(as_uint2(reversed), as_uint(as_ushort4(in[i]).s30), as_uint(as_float(bytes.odd))), i, out);
}

kernel void choose(global const float2* in, global float4* out) {
  float a = in[get_global_id(0)].x, b = in[get_global_id(0)].y;
  out[get_global_id(0)] = (float4)(a < b ? a : b, a >= b ? a : b, a > b ? b : a, a <= b ? b : a);
}

kernel void callee(global int* out, int amount) { out[get_global_id(0)] += amount; }

kernel void caller(global int* out) {
  for (int i = 0; i < get_global_id(0) % 4; ++i) callee(out, 10);
  callee(out, 1);
}

kernel __attribute__((reqd_work_group_size(6, 7, 1))) __attribute__((vec_type_hint(float4)))
__attribute__((work_group_size_hint(6, 7, 1))) void required_size(global uint* out) {
  out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_id(1) * get_local_size(0) + get_local_id(0);
}

kernel void empty() {}
