// Steps that do not commute, so the result tells the order in which they ran.
kernel void step_with(global uint* values, uint digit) {
  const size_t i = get_global_id(0);
  values[i] = values[i] * 10 + digit;
}

kernel void copy_words(global uint* to, global const uint* from) { to[get_global_id(0)] = from[get_global_id(0)]; }

kernel void spin(global uint* values, uint rounds) {
  uint value = values[get_global_id(0)];
  for (uint i = 0; i < rounds; ++i) value = value * value + i;
  values[get_global_id(0)] = value;
}

kernel void is_null(global uint* result, global const uint* pointer) { *result = pointer == 0; }

typedef struct Link {
  global struct Link* next;
  ulong value;
} Link;

kernel void sum_links(global ulong* sum, global Link* link) {
  for (*sum = 0; link; link = link->next) *sum += link->value;
}

// Each area is filled and then summed, so areas that overlap give a wrong sum.
kernel void local_areas(global uint* sums, local uchar* bytes, local uint4* vectors) {
  local ushort own[3];
  const uint i = get_local_id(0);
  own[i] = 100;
  bytes[i] = 10;
  vectors[i] = 1000;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint other = (i + 1) % 3;
  sums[get_global_id(0)] = own[other] + bytes[other] + vectors[other].x + vectors[other].w;
}
