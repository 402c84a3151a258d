// The sub-group functions on T. The instructions heed only active lanes, so they serve the non-uniform
// functions too.

BUILTIN T sub_group_broadcast(T x, uint lane) { return __gen_shuffle(x, lane); }
BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return __gen_shuffle(x, lane); }
BUILTIN T sub_group_broadcast_first(T x) { return __gen_shuffle(x, ctz(active_lanes())); }
BUILTIN int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

BUILTIN T sub_group_shuffle(T x, uint lane) { return __gen_shuffle(x, lane); }
BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return __gen_shuffle(x, __gen_lane_id() ^ mask); }
BUILTIN T sub_group_shuffle_up(T x, uint delta) { return __gen_shuffle(x, __gen_lane_id() - delta); }
BUILTIN T sub_group_shuffle_down(T x, uint delta) { return __gen_shuffle(x, __gen_lane_id() + delta); }

#define REDUCE_AND_SCANS(prefix, name, operation)                                         \
  BUILTIN T prefix##reduce_##name(T x) { return CAT(__gen_reduce_, operation)(x); }       \
  BUILTIN T prefix##scan_inclusive_##name(T x) { return CAT(__gen_scan_, operation)(x); } \
  BUILTIN T prefix##scan_exclusive_##name(T x) { return CAT(__gen_scan_before_, operation)(x); }

#define UNIFORM_COLLECTIVES(name, operation, combine, identity) REDUCE_AND_SCANS(sub_group_, name, operation)

// A cluster's lanes are visited one by one, since an inactive one cannot pass on a partial result.
#define NON_UNIFORM_COLLECTIVES(name, operation, combine, identity)   \
  REDUCE_AND_SCANS(sub_group_non_uniform_, name, operation)           \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) {       \
    const uint first = __gen_lane_id() & -size;                       \
    const uint members = active_lanes() >> first;                     \
    T result = identity;                                              \
    for (uint i = 0; i < size; ++i) {                                 \
      const T other = __gen_shuffle(x, first + i);                    \
      result = members >> i & 1 ? (T)combine(result, other) : result; \
    }                                                                 \
    return result;                                                    \
  }

EACH_BASIC_OPERATION(UNIFORM_COLLECTIVES)
EACH_BASIC_OPERATION(NON_UNIFORM_COLLECTIVES)
NON_UNIFORM_COLLECTIVES(mul, mul, PRODUCT, 1)
#if !IS_FLOAT
EACH_BITWISE_OPERATION(NON_UNIFORM_COLLECTIVES)
#endif

// cl_intel_subgroups.

BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return __gen_shuffle(x, lane); }
BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); }

BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {
  const T near = sub_group_shuffle_down(current, delta), far = sub_group_shuffle_down(next, delta);
  return __gen_lane_id() + delta < __gen_simd_width() ? near : far;
}

BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {
  const T near = sub_group_shuffle_up(current, delta), far = sub_group_shuffle_up(previous, delta);
  return __gen_lane_id() >= delta ? near : far;
}

#if BITS < 32 && !IS_FLOAT
#define INTEL_COLLECTIVES(name, operation, combine, identity) \
  REDUCE_AND_SCANS(intel_sub_group_, name, operation)
EACH_BASIC_OPERATION(INTEL_COLLECTIVES)
BUILTIN T intel_sub_group_broadcast(T x, uint lane) { return __gen_shuffle(x, lane); }
#endif

#if !IS_SIGNED
// Element i of a lane lies i sub-groups into the block.
#define BLOCK_ELEMENT(p, i) p[i * __gen_simd_width() + __gen_lane_id()]
#define IMAGE_BLOCKS(suffix, Rows)                                                                \
  IMAGE_BLOCK_INTRINSICS(Rows)                                                                    \
  BUILTIN Rows intel_sub_group_block_read##suffix(read_only image2d_t image, int2 at) {           \
    return CAT(__gen_image_block_load_, Rows)(image, in_first_lane(at));                          \
  }                                                                                               \
  BUILTIN Rows intel_sub_group_block_read##suffix(read_write image2d_t image, int2 at) {          \
    return CAT(__gen_image_block_load_, Rows)(image, in_first_lane(at));                          \
  }                                                                                               \
  BUILTIN void intel_sub_group_block_write##suffix(write_only image2d_t image, int2 at, Rows v) { \
    __gen_image_block_store(image, in_first_lane(at), v);                                         \
  }                                                                                               \
  BUILTIN void intel_sub_group_block_write##suffix(read_write image2d_t image, int2 at, Rows v) { \
    __gen_image_block_store(image, in_first_lane(at), v);                                         \
  }
#define VECTOR_BLOCKS(suffix, n)                                           \
  IMAGE_BLOCKS(suffix##n, VECTOR(n))                                       \
  BUILTIN VECTOR(n) intel_sub_group_block_read##suffix##n(const T* p) {    \
    VECTOR(n) v;                                                           \
    UNROLLED for (int i = 0; i < n; ++i) v[i] = BLOCK_ELEMENT(p, i);       \
    return v;                                                              \
  }                                                                        \
  BUILTIN void intel_sub_group_block_write##suffix##n(T* p, VECTOR(n) v) { \
    UNROLLED for (int i = 0; i < n; ++i) BLOCK_ELEMENT(p, i) = v[i];       \
  }
#define BLOCKS(suffix)                                                                     \
  IMAGE_BLOCKS(suffix, T)                                                                  \
  BUILTIN T intel_sub_group_block_read##suffix(const T* p) { return BLOCK_ELEMENT(p, 0); } \
  BUILTIN void intel_sub_group_block_write##suffix(T* p, T x) { BLOCK_ELEMENT(p, 0) = x; } \
  VECTOR_BLOCKS(suffix, 2) VECTOR_BLOCKS(suffix, 4) VECTOR_BLOCKS(suffix, 8)

#if BITS == 8
BLOCKS(_uc)
VECTOR_BLOCKS(_uc, 16)
#elif BITS == 16
BLOCKS(_us)
VECTOR_BLOCKS(_us, 16)
#elif BITS == 32
BLOCKS()
BLOCKS(_ui)
#else
BLOCKS(_ul)
#endif
#endif
