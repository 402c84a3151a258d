// Each kernel moves one packet for each work-item, and says whether it could.
#ifdef __opencl_c_pipes

#define RESERVED(name, access, scope, verb, count, index)                      \
  kernel void name(access pipe uint p, global uint* data, global uint* done) { \
    const uint id = get_global_id(0);                                          \
    const reserve_id_t r = scope##reserve_##verb##_pipe(p, count);             \
    done[id] = is_valid_reserve_id(r);                                         \
    if (is_valid_reserve_id(r)) {                                              \
      verb##_pipe(p, r, index, data + id);                                     \
      scope##commit_##verb##_pipe(p, r);                                       \
    }                                                                          \
  }

#define END(verb, access)                                                                              \
  kernel void verb##_plain(access pipe uint p, global uint* data, global uint* done) {                 \
    done[get_global_id(0)] = verb##_pipe(p, data + get_global_id(0)) == 0;                             \
  }                                                                                                    \
  RESERVED(verb##_reserved, access, , verb, 1, 0)                                                      \
  RESERVED(verb##_sub_group, access, sub_group_, verb, get_sub_group_size(), get_sub_group_local_id()) \
  RESERVED(verb##_work_group, access, work_group_, verb, get_local_size(0), get_local_id(0))

END(read, read_only)
END(write, write_only)

kernel void count(read_only pipe uint p, global uint* out) {
  out[0] = get_pipe_num_packets(p);
  out[1] = get_pipe_max_packets(p);
}

#endif
