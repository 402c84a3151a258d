// Votes, ballots and Intel's sub-group functions. Results are laid out as in collectives.cl.
#ifndef WIDTH
#define WIDTH 16
#endif

#define KERNEL __attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void
#define PUT(value) out[get_global_id(0)] = (value), out += get_global_size(0)
#define LOGICAL(name)                                                   \
  PUT(sub_group_non_uniform_reduce_logical_##name(holds) != 0);         \
  PUT(sub_group_non_uniform_scan_inclusive_logical_##name(holds) != 0); \
  PUT(sub_group_non_uniform_scan_exclusive_logical_##name(holds) != 0); \
  PUT(sub_group_clustered_reduce_logical_##name(holds, 4) != 0)

KERNEL ballots(global const uint* in, global uint* out, global const uchar* is_active, uint4 given) {
  if (!is_active[get_global_id(0)]) return;
  const int holds = in[get_global_id(0)];
  LOGICAL(and);
  LOGICAL(or);
  LOGICAL(xor);
  PUT(sub_group_ballot(holds).x);
  PUT(sub_group_elect() != 0);
  PUT(sub_group_non_uniform_any(holds) != 0);
  PUT(sub_group_non_uniform_all(holds) != 0);
  PUT(sub_group_inverse_ballot(given) != 0);
  PUT(sub_group_ballot_bit_extract(given, get_sub_group_local_id() / 2) != 0);
  PUT(sub_group_ballot_bit_count(given));
  PUT(sub_group_ballot_inclusive_scan(given));
  PUT(sub_group_ballot_exclusive_scan(given));
  PUT(sub_group_ballot_find_lsb(given));
  PUT(sub_group_ballot_find_msb(given));
  PUT(get_sub_group_eq_mask().x);
  PUT(get_sub_group_lt_mask().x);
  PUT(get_sub_group_le_mask().x);
  PUT(get_sub_group_gt_mask().x);
  PUT(get_sub_group_ge_mask().x);
}

// Each value is a work-item's id, or that plus a constant.
KERNEL intel_shuffles(global uint* out) {
  const uint id = get_global_id(0), lane = get_sub_group_local_id();
  PUT(intel_sub_group_shuffle((float4)(0, 0, id, 0), WIDTH - 1 - lane).z);
  PUT(intel_sub_group_shuffle_xor((ulong)id << 32, 3u) >> 32);
  PUT(intel_sub_group_shuffle_down(id, id + WIDTH, lane % 7));
  PUT(intel_sub_group_shuffle_up((ushort)id, (ushort)(id + WIDTH), lane % 7));
  PUT(intel_sub_group_broadcast((uchar)id, 2u));
  PUT(intel_sub_group_scan_inclusive_add((short)1));
}
