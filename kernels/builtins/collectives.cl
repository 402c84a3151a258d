// Work-group and sub-group functions on T. Each kernel writes its results one after the other, each with a
// value for every work-item.
#ifndef T
#define T int
#define IS_INTEGER 1
#endif

#define BEGIN                            \
  const uint id = get_global_id(0);      \
  const uint items = get_global_size(0); \
  const T x = in[id];                    \
  out += id
#define PUT(value) *out = (value), out += items
#define REDUCE_AND_SCANS(prefix, name) \
  PUT(prefix##reduce_##name(x)), PUT(prefix##scan_inclusive_##name(x)), PUT(prefix##scan_exclusive_##name(x))
#define BASIC_OPERATIONS(prefix) \
  REDUCE_AND_SCANS(prefix, add), REDUCE_AND_SCANS(prefix, min), REDUCE_AND_SCANS(prefix, max)

#ifdef WIDTH
#define SUB_GROUP_KERNEL __attribute__((intel_reqd_sub_group_size(WIDTH))) kernel
#else
#define SUB_GROUP_KERNEL kernel
#endif

#ifndef SUB_GROUPS_ONLY
kernel void work_group(global const T* in, global T* out) {
  BEGIN;
  BASIC_OPERATIONS(work_group_);
  PUT(work_group_broadcast(x, get_local_size(0) / 2));
  PUT(work_group_any(x == 3) != 0);
  PUT(work_group_all(x != 3) != 0);
}
#endif

#ifndef WORK_GROUPS_ONLY
SUB_GROUP_KERNEL void sub_group(global const T* in, global T* out) {
  BEGIN;
  BASIC_OPERATIONS(sub_group_);
  PUT(sub_group_broadcast(x, get_sub_group_size() / 2));
  PUT(sub_group_any(x == 3) != 0);
  PUT(sub_group_all(x != 3) != 0);
}

SUB_GROUP_KERNEL void non_uniform(global const T* in, global T* out, global const uchar* is_active) {
  BEGIN;
  if (!is_active[id]) return;
  BASIC_OPERATIONS(sub_group_non_uniform_);
  REDUCE_AND_SCANS(sub_group_non_uniform_, mul);
#if IS_INTEGER
  REDUCE_AND_SCANS(sub_group_non_uniform_, and);
  REDUCE_AND_SCANS(sub_group_non_uniform_, or);
  REDUCE_AND_SCANS(sub_group_non_uniform_, xor);
#endif
  PUT(sub_group_clustered_reduce_add(x, 4));
  PUT(sub_group_clustered_reduce_min(x, 8));
  PUT(sub_group_clustered_reduce_max(x, 2));
  PUT(sub_group_clustered_reduce_mul(x, 1));
  PUT(sub_group_broadcast_first(x));
  PUT(sub_group_non_uniform_all_equal(x) != 0);
  PUT(sub_group_non_uniform_all_equal((T)get_group_id(0)) != 0);
}

SUB_GROUP_KERNEL void shuffles(global const T* in, global T* out) {
  BEGIN;
  const uint lane = get_sub_group_local_id(), width = get_max_sub_group_size();
  PUT(sub_group_shuffle(x, (lane * 5 + 3) % width));
  PUT(sub_group_shuffle_xor(x, 5));
  PUT(sub_group_shuffle_up(x, lane % 3));
  PUT(sub_group_shuffle_down(x, (width - 1 - lane) % 3));
  PUT(sub_group_non_uniform_broadcast(x, 6));
}
#endif
