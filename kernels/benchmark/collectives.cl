// Each round feeds the next, so none can be hoisted or dropped.
#define COLLECTIVE(NAME, CALL)                                            \
  kernel void NAME(global const uint* in, global uint* out, uint rounds) { \
    uint x = in[get_global_id(0)];                                        \
    for (uint round = 0; round < rounds; ++round) x ^= (CALL) * 3 + round; \
    out[get_global_id(0)] = x;                                            \
  }

COLLECTIVE(workgroup_broadcast, work_group_broadcast(x, (size_t)(round % 8)))
COLLECTIVE(workgroup_reduce, work_group_reduce_add(x))
COLLECTIVE(workgroup_scan, work_group_scan_inclusive_add(x))
COLLECTIVE(subgroup_broadcast, sub_group_broadcast(x, round % 8))
COLLECTIVE(subgroup_reduce, sub_group_reduce_add(x))
COLLECTIVE(subgroup_scan, sub_group_scan_inclusive_add(x))
