// The work-group functions on T. Each thread combines its own lanes in registers and leaves one value in SLM;
// after one barrier, every thread combines the values that it needs. See next_collective_slots().

HELPER T broadcast_if(bool is_source, T x) {
  local T* slot = next_collective_slots();
  if (is_source) *slot = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  return *slot;
}

BUILTIN T work_group_broadcast(T value, size_t x) { return broadcast_if(has_local_id(0, x), value); }

BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {
  return broadcast_if(has_local_id(0, x) && has_local_id(1, y), value);
}

BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {
  return broadcast_if(has_local_id(0, x) && has_local_id(1, y) && has_local_id(2, z), value);
}

// across_threads_NAME combines all that the first `threads` threads have. Every thread uses only as many
// lanes for it as the last one has, so that all add floats in the same order and get the same sum.
#define WORK_GROUP_COLLECTIVES(name, operation, combine, identity)                                    \
  HELPER T across_threads_##name(T x, uint threads) {                                                 \
    local T* slots = next_collective_slots();                                                         \
    slots[get_sub_group_id()] = sub_group_reduce_##name(x);                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                     \
    const uint lane = __gen_lane_id(), lanes = last_sub_group_size();                                 \
    const T first = slots[lane];                                                                      \
    T share = lane < min(lanes, threads) ? first : identity;                                          \
    for (uint done = lanes; done < threads; done += lanes) {                                          \
      const T next = slots[(done + lane) % 32];                                                       \
      share = lane < min(lanes, threads - done) ? combine(share, next) : share;                       \
    }                                                                                                 \
    return sub_group_reduce_##name(share);                                                            \
  }                                                                                                   \
  BUILTIN T work_group_reduce_##name(T x) { return across_threads_##name(x, get_num_sub_groups()); }  \
  BUILTIN T work_group_scan_inclusive_##name(T x) {                                                   \
    return combine(across_threads_##name(x, get_sub_group_id()), sub_group_scan_inclusive_##name(x)); \
  }                                                                                                   \
  BUILTIN T work_group_scan_exclusive_##name(T x) {                                                   \
    return combine(across_threads_##name(x, get_sub_group_id()), sub_group_scan_exclusive_##name(x)); \
  }
EACH_BASIC_OPERATION(WORK_GROUP_COLLECTIVES)

#if BITS == 32 && !IS_SIGNED
BUILTIN int work_group_any(int holds) { return work_group_reduce_max((uint)holds) != 0; }
BUILTIN int work_group_all(int holds) { return work_group_reduce_min((uint)holds) != 0; }
#endif
