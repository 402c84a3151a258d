// Moving vectors of T: loads and stores, shuffles and the work-group's copies.

// A vector of three would be accessed as one of four.
BUILTIN VECTOR(3) vload3(size_t index, const T* p) {
  p += 3 * index;
  return (VECTOR(3))(p[0], p[1], p[2]);
}

BUILTIN void vstore3(VECTOR(3) v, size_t index, T* p) {
  p += 3 * index;
  UNROLLED for (int i = 0; i < 3; ++i) p[i] = v[i];
}

#define LOAD_AND_STORE(n)                                                           \
  typedef VECTOR(n) CAT(Unaligned_, VECTOR(n)) __attribute__((aligned(sizeof(T)))); \
  BUILTIN VECTOR(n) vload##n(size_t index, const T* p) {                            \
    return ((const CAT(Unaligned_, VECTOR(n))*)p)[index];                           \
  }                                                                                 \
  BUILTIN void vstore##n(VECTOR(n) v, size_t index, T* p) { ((CAT(Unaligned_, VECTOR(n))*)p)[index] = v; }
LOAD_AND_STORE(2)
LOAD_AND_STORE(4)
LOAD_AND_STORE(8)
LOAD_AND_STORE(16)

#if IS_FLOAT && BITS == 16
BUILTIN float vload_half(size_t index, const half* p) { return p[index]; }

#define LOAD_HALVES(n)                                                    \
  BUILTIN float##n vload_half##n(size_t index, const half* p) {           \
    return __builtin_convertvector(vload##n(index, p), float##n);         \
  }                                                                       \
  BUILTIN float##n vloada_half##n(size_t index, const half* p) {          \
    return __builtin_convertvector(((const half##n*)p)[index], float##n); \
  }
EACH_WIDTH(LOAD_HALVES)

#elif IS_FLOAT
#define STORE_HALF(mode, unused) \
  BUILTIN void vstore_half##mode(T x, size_t index, half* p) { p[index] = convert_half##mode(x); }
EACH_ROUNDING(STORE_HALF, )

#define STORE_HALVES_ROUNDED(mode, n)                                          \
  HELPER half##n halves##mode(VECTOR(n) v) {                                   \
    half##n result;                                                            \
    UNROLLED for (int i = 0; i < n; ++i) result[i] = convert_half##mode(v[i]); \
    return result;                                                             \
  }                                                                            \
  BUILTIN void vstore_half##n##mode(VECTOR(n) v, size_t index, half* p) {      \
    vstore##n(halves##mode(v), index, p);                                      \
  }                                                                            \
  BUILTIN void vstorea_half##n##mode(VECTOR(n) v, size_t index, half* p) {     \
    if (n == 3) {                                                              \
      vstore##n(halves##mode(v), 0, p + 4 * index);                            \
    } else {                                                                   \
      ((half##n*)p)[index] = halves##mode(v);                                  \
    }                                                                          \
  }
#define STORE_HALVES(n) EACH_ROUNDING(STORE_HALVES_ROUNDED, n)
EACH_WIDTH(STORE_HALVES)
#endif

#define SHUFFLES(from, to)                                                       \
  BUILTIN VECTOR(to) shuffle(VECTOR(from) v, CAT(U, to) mask) {                  \
    VECTOR(to) result;                                                           \
    UNROLLED for (int i = 0; i < to; ++i) result[i] = v[(uint)mask[i] % from];   \
    return result;                                                               \
  }                                                                              \
  BUILTIN VECTOR(to) shuffle2(VECTOR(from) a, VECTOR(from) b, CAT(U, to) mask) { \
    return (mask & (U)from) != (U)0 ? shuffle(b, mask) : shuffle(a, mask);       \
  }
#define SHUFFLES_FROM(from) SHUFFLES(from, 2) SHUFFLES(from, 4) SHUFFLES(from, 8) SHUFFLES(from, 16)
SHUFFLES_FROM(2)
SHUFFLES_FROM(4)
SHUFFLES_FROM(8)
SHUFFLES_FROM(16)

// The stride is that of the side in global memory. SLM is small, so 32 bits count the elements.
#define COPIES(Element, Moved)                                                                           \
  BUILTIN event_t async_work_group_strided_copy(Element* to, const Element* from, size_t count,          \
                                                size_t stride, event_t event) {                          \
    const size_t to_stride = __gen_is_local(to) ? 1 : stride;                                            \
    const size_t from_stride = __gen_is_local(to) ? stride : 1;                                          \
    for (uint i = get_local_linear_id(); i < (uint)count; i += items_in_group()) {                       \
      ((Moved*)to)[i * to_stride] = ((const Moved*)from)[i * from_stride];                               \
    }                                                                                                    \
    return event;                                                                                        \
  }                                                                                                      \
  BUILTIN event_t async_work_group_copy(Element* to, const Element* from, size_t count, event_t event) { \
    return async_work_group_strided_copy(to, from, count, 1, event);                                     \
  }
COPIES(T, T)
COPIES(VECTOR(2), VECTOR(2))
COPIES(VECTOR(3), VECTOR(4))
COPIES(VECTOR(4), VECTOR(4))
COPIES(VECTOR(8), VECTOR(8))
COPIES(VECTOR(16), VECTOR(16))

// The hardware hides latency behind other threads.
BUILTIN void prefetch(const T* p, size_t count) {}
