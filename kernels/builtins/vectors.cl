// Moving vectors of T through each address space.
#ifndef T
#define T float
#define U uint
#define N 3
#endif

#define PASTE(a, b) a##b
#define CAT(a, b) PASTE(a, b)

// Each width passes 48 elements through constant, private, local and global memory, one element off any
// vector's alignment, and gives them in reverse order of vectors.
#define PASS_ON(n)                                                                \
  if (id < 48 / n) {                                                              \
    T own[n + 1];                                                                 \
    vstore##n(vload##n(id, in + 1), 0, own + 1);                                  \
    vstore##n(vload##n(0, own + 1), id, shared + 1);                              \
  }                                                                               \
  barrier(CLK_LOCAL_MEM_FENCE);                                                   \
  if (id < 48 / n) vstore##n(vload##n(48 / n - 1 - id, shared + 1), id, out + 1); \
  barrier(CLK_LOCAL_MEM_FENCE);                                                   \
  out += 50

kernel void load_and_store(constant T* in, global T* out) {
  local T shared[49];
  const uint id = get_local_id(0);
  PASS_ON(2);
  PASS_ON(3);
  PASS_ON(4);
  PASS_ON(8);
  PASS_ON(16);
}

// Each work-item writes 32 elements.
kernel void shuffles(global const T* in, global const U* masks, global T* out) {
  const uint id = get_global_id(0);
  masks += 32 * id, out += 32 * id;
  vstore16(shuffle(vload2(0, in), vload16(0, masks)), 0, out);
  vstore8(shuffle2(vload4(0, in), vload4(1, in), vload8(2, masks)), 2, out);
  vstore4(shuffle(vload8(0, in), vload4(6, masks)), 6, out);
  vstore2(shuffle(vload16(0, in), vload2(14, masks)), 14, out);
  vstore2(shuffle2(vload16(0, in), vload16(1, in), vload2(15, masks)), 15, out);
}

// Gathers every third of 150 vectors and writes them out densely, then scatters 50 scalars to every second.
kernel void copies(global const CAT(T, N) * in, global CAT(T, N) * dense, global T* sparse) {
  local CAT(T, N) vectors[50];
  local T scalars[50];
  prefetch(in, 150);
  event_t events[2];
  events[0] = async_work_group_strided_copy(vectors, in, 50, 3, 0);
  events[1] = async_work_group_copy(scalars, (global const T*)in, 50, 0);
  wait_group_events(2, events);
  event_t both = async_work_group_copy(dense, vectors, 50, 0);
  both = async_work_group_strided_copy(sparse, scalars, 50, 2, both);
  wait_group_events(1, &both);
}
