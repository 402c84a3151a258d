// Data is laid out by group, then by linear local id, whatever the shape of the range.
size_t slot(void) {
  size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  size_t item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  return group * get_local_size(0) * get_local_size(1) * get_local_size(2) + item;
}

size_t items(void) { return get_global_size(0) * get_global_size(1) * get_global_size(2); }

#define BROADCAST(T)                                                                               \
  kernel void broadcast_1d_##T(global const T* in, global T* out, uint x, uint y, uint z) {        \
    out[slot()] = work_group_broadcast(in[slot()], x);                                             \
  }                                                                                                \
  kernel void broadcast_2d_##T(global const T* in, global T* out, uint x, uint y, uint z) {        \
    out[slot()] = work_group_broadcast(in[slot()], x, y);                                          \
  }                                                                                                \
  kernel void broadcast_3d_##T(global const T* in, global T* out, uint x, uint y, uint z) {        \
    out[slot()] = work_group_broadcast(in[slot()], x, y, z);                                       \
  }

#define REDUCE(OP, T)                                                                              \
  kernel void reduce_##OP##_##T(global const T* in, global T* out) {                               \
    out[slot()] = work_group_reduce_##OP(in[slot()]);                                              \
  }                                                                                                \
  kernel void reduce_##OP##_##T##_loop(global const T* in, global T* out, uint rounds) {           \
    for (size_t i = slot(); i < rounds * items(); i += items()) out[i] = work_group_reduce_##OP(in[i]); \
  }

#define COLLECTIVES(T) BROADCAST(T) REDUCE(add, T) REDUCE(min, T) REDUCE(max, T)

COLLECTIVES(int)
COLLECTIVES(uint)
COLLECTIVES(float)

// Each item's value reaches the whole group in turn.
kernel void broadcast_loop(global const uint* in, global uint* out) {
  uint mine = in[slot()];
  uint hash = 0;
  for (size_t from = 0; from < get_local_size(0); ++from) hash = hash * 31 + work_group_broadcast(mine, from);
  out[slot()] = hash;
}

// Collectives back to back, each fed by the last, beside local memory of the kernel's own.
kernel void chain(global const uint* in, global uint* out, local uint* kept) {
  size_t id = get_local_id(0);
  uint mine = in[slot()];
  kept[id] = mine;
  uint sum = work_group_reduce_add(mine);
  uint low = work_group_reduce_min(mine ^ sum);
  uint last = work_group_broadcast(mine + low, get_local_size(0) - 1);
  uint high = work_group_reduce_max(mine ^ last);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[slot()] = high + kept[get_local_size(0) - 1 - id];
}
