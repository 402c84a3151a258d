// Votes and ballots. A sub-group has at most 32 lanes, so a ballot is its first word.

HELPER uint active_lanes(void) { return __gen_ballot(true); }
HELPER uint this_lane(void) { return 1u << __gen_lane_id(); }
HELPER uint lanes_before(void) { return this_lane() - 1; }
HELPER uint all_lanes(void) { return UINT_MAX >> (32 - get_max_sub_group_size()); }
HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

// For what every lane has the same of, though the compiler may not be able to tell.
HELPER int2 in_first_lane(int2 v) { return (int2)(__gen_shuffle(v.x, 0u), __gen_shuffle(v.y, 0u)); }

BUILTIN int sub_group_any(int holds) { return __gen_ballot(holds != 0) != 0; }
BUILTIN int sub_group_all(int holds) { return __gen_ballot(holds == 0) == 0; }
BUILTIN int sub_group_non_uniform_any(int holds) { return sub_group_any(holds); }
BUILTIN int sub_group_non_uniform_all(int holds) { return sub_group_all(holds); }
BUILTIN int sub_group_elect(void) { return (active_lanes() & lanes_before()) == 0; }

BUILTIN uint4 sub_group_ballot(int holds) { return as_ballot(__gen_ballot(holds != 0)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return (ballot.x & this_lane()) != 0; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(ballot.x & all_lanes()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(ballot.x); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - clz(ballot.x & all_lanes()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(ballot.x & lanes_before()); }

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return popcount(ballot.x & (lanes_before() | this_lane()));
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(this_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_before()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_before() | this_lane()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(all_lanes() & ~lanes_before()); }

BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(all_lanes() & ~(lanes_before() | this_lane())); }

// `verdict` judges the active `lanes` that count by those of them that are `holding`.
#define LOGICAL_COLLECTIVES(name, verdict)                                                  \
  HELPER int logical_##name(int predicate, uint lanes) {                                    \
    const uint holding = __gen_ballot(predicate != 0) & lanes;                              \
    lanes &= active_lanes();                                                                \
    return verdict;                                                                         \
  }                                                                                         \
  BUILTIN int sub_group_non_uniform_reduce_logical_##name(int predicate) {                  \
    return logical_##name(predicate, UINT_MAX);                                             \
  }                                                                                         \
  BUILTIN int sub_group_non_uniform_scan_inclusive_logical_##name(int predicate) {          \
    return logical_##name(predicate, lanes_before() | this_lane());                         \
  }                                                                                         \
  BUILTIN int sub_group_non_uniform_scan_exclusive_logical_##name(int predicate) {          \
    return logical_##name(predicate, lanes_before());                                       \
  }                                                                                         \
  BUILTIN int sub_group_clustered_reduce_logical_##name(int predicate, uint size) {         \
    return logical_##name(predicate, UINT_MAX >> (32 - size) << (__gen_lane_id() & -size)); \
  }
LOGICAL_COLLECTIVES(and, holding == lanes)
LOGICAL_COLLECTIVES(or, holding != 0)
LOGICAL_COLLECTIVES(xor, popcount(holding) & 1)
