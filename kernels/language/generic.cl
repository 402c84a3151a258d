// Pointers with no address space. Before OpenCL C 2.0 they are private, so there is nothing to build.

#if defined(__cplusplus) || __OPENCL_C_VERSION__ >= 200

static uint exchange(uint* cell, uint value) {
  uint old = *cell;
  *cell = value;
  return old;
}

CASE(generic_pointer_of_known_space) {
  uint mine = x;
  local uint* slot = shared + get_local_id(0);
  *slot = y;
  return exchange(&mine, exchange(own, exchange(slot, n))) + mine + *slot;
}

CASE(generic_pointer_differs_by_item) {
  uint mine[2] = {x, n};
  local uint* slot = shared + 2 * get_local_id(0);
  slot[0] = y, slot[1] = 5;
  uint* spaces[3] = {mine, slot, own};
  uint r = 0;
  for (uint i = 0; i < n; ++i) r = r * 3 + exchange(spaces[(x >> i) % 3] + (y >> i & 1), r + i);
  return r + mine[0] + 3 * mine[1] + 5 * slot[0] + 7 * slot[1];
}

CASE(generic_pointer_to_narrow_and_wide_data) {
  typedef ulong __attribute__((may_alias)) Wide;
  Wide mine = x;
  local Wide* slot = (local Wide*)shared + get_local_id(0);
  *slot = y;
  Wide* wide = x % 3 == 0 ? &mine : x % 3 == 1 ? (Wide*)slot : (Wide*)own;
  *wide = *wide * 0x100000003 + n;
  ((uchar*)wide)[y % 8] ^= 0x5A;
  return (uint)(mine >> 12) + (uint)(*slot >> 20);
}

CASE(generic_pointer_compared_and_cast_back) {
  local uint* slot = shared + get_local_id(0);
  *slot = 0;
  uint* pointer = x % 3 == 0 ? (uint*)0 : x % 3 == 1 ? (uint*)slot : (uint*)own;
  if (pointer == (uint*)slot) *(local uint*)pointer = y;
  if (pointer == (uint*)own) ((global uint*)pointer)[1] = y;
  return *slot + (pointer ? 1 : 2);
}

#endif
