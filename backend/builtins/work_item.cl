// Where a work-item is in its sub-group, its work-group and the range.

// An input's dimension must be a constant.
#define IN_DIMENSION(d, input, beyond) \
  ((d) == 0 ? input(0) : (d) == 1 ? input(1) : (d) == 2 ? input(2) : (beyond))

BUILTIN uint get_work_dim(void) { return __gen_input_work_dimensions(); }
BUILTIN size_t get_global_size(uint d) { return IN_DIMENSION(d, __gen_input_global_size, 1); }
BUILTIN size_t get_global_offset(uint d) { return IN_DIMENSION(d, __gen_input_global_offset, 0); }
BUILTIN size_t get_local_size(uint d) { return IN_DIMENSION(d, __gen_input_local_size, 1); }
BUILTIN size_t get_enqueued_local_size(uint d) { return IN_DIMENSION(d, __gen_input_enqueued_local_size, 1); }
BUILTIN size_t get_num_groups(uint d) { return IN_DIMENSION(d, __gen_input_group_count, 1); }
BUILTIN size_t get_local_id(uint d) { return IN_DIMENSION(d, __gen_local_id, 0); }

BUILTIN size_t get_group_id(uint d) {
  return IN_DIMENSION(d, __gen_group_id, 0) + IN_DIMENSION(d, __gen_input_group_id_offset, 0);
}

// The local id comes last, so that all before it is uniform.
BUILTIN size_t get_global_id(uint d) {
  return get_group_id(d) * get_enqueued_local_size(d) + get_global_offset(d) + get_local_id(d);
}

HELPER size_t id_from_offset(uint d) {
  return get_group_id(d) * get_enqueued_local_size(d) + get_local_id(d);
}

BUILTIN size_t get_global_linear_id(void) {
  return (id_from_offset(2) * get_global_size(1) + id_from_offset(1)) * get_global_size(0) +
         id_from_offset(0);
}

HELPER uint items_in_group(void) {
  return __gen_input_local_size(0) * __gen_input_local_size(1) * __gen_input_local_size(2);
}

// A sub-group is a hardware thread, and takes a run of consecutive linear ids.
BUILTIN size_t get_local_linear_id(void) {
  return __gen_sub_group_id() * __gen_simd_width() + __gen_lane_id();
}
BUILTIN uint get_sub_group_id(void) { return __gen_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __gen_lane_id(); }
BUILTIN uint get_num_sub_groups(void) { return __gen_input_sub_group_count(); }
BUILTIN uint get_max_sub_group_size(void) { return __gen_simd_width(); }

BUILTIN uint get_sub_group_size(void) {
  return min(items_in_group() - __gen_sub_group_id() * __gen_simd_width(), __gen_simd_width());
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
  const uint items = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
  return (items + __gen_simd_width() - 1) / __gen_simd_width();
}

HELPER uint last_sub_group_size(void) { return ((items_in_group() - 1) & (__gen_simd_width() - 1)) + 1; }
HELPER bool has_local_id(uint d, size_t id) { return (uint)get_local_id(d) == (uint)id; }
