// What each work-item is told, in a dimension that is chosen at run time.
kernel void queries(global ulong* out, uint dimension) {
  out += 9 * get_global_linear_id();
  out[0] = get_global_id(dimension);
  out[1] = get_global_size(dimension);
  out[2] = get_global_offset(dimension);
  out[3] = get_local_id(dimension);
  out[4] = get_local_size(dimension);
  out[5] = get_group_id(dimension);
  out[6] = get_num_groups(dimension);
  out[7] = get_local_linear_id();
  out[8] = get_work_dim();
}

#ifdef __opencl_c_generic_address_space
// One bit for each of to_global, to_local and to_private that gives the pointer back.
kernel void spaces(global int* out) {
  local int shared;
  int own;
  const uint id = get_global_id(0);
  int* p = id == 0 ? (int*)out : id == 1 ? (int*)&shared : (int*)&own;
  out[id] = ((int*)to_global(p) == p) | ((int*)to_local(p) == p) << 1 | ((int*)to_private(p) == p) << 2 |
            (to_global(p) == NULL) << 3 | (id == 1 && get_fence(p) & CLK_LOCAL_MEM_FENCE) << 4;
}
#endif
