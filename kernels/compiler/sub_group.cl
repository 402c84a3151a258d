#define QUERY(NAME)                                                                              \
  kernel void query_##NAME(global uint* out) {                                                   \
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);                       \
    out[row * get_global_size(0) + get_global_id(0)] = get_##NAME();                             \
  }

QUERY(max_sub_group_size)
QUERY(num_sub_groups)
QUERY(sub_group_id)
QUERY(sub_group_size)
QUERY(sub_group_local_id)
QUERY(local_linear_id)
