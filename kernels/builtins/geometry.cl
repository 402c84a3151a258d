// The geometric functions on vectors of N elements of T, which are passed as four. Each work-item gives 16
// results.
#ifndef T
#define T float
#define N 3
#define FAST 1
#endif

#define PASTE(a, b) a##b
#define CAT(a, b) PASTE(a, b)

#if N == 1
#define USED x
#elif N == 2
#define USED xy
#elif N == 3
#define USED xyz
#else
#define USED xyzw
#endif

kernel void geometry(global const CAT(T, 4) * first, global const CAT(T, 4) * second,
                     global CAT(T, 4) * out) {
  const uint id = get_global_id(0);
  const CAT(T, 4) a = first[id], b = second[id];
  CAT(T, 4) scalars = 0, unit = 0, fast_unit = 0, product = 0;
  scalars.x = dot(a.USED, b.USED);
  scalars.y = length(a.USED);
  scalars.z = distance(a.USED, b.USED);
  unit.USED = normalize(a.USED);
#if N >= 3
  product.USED = cross(a.USED, b.USED);
#endif
#if FAST
  scalars.w = fast_distance(a.USED, b.USED) + fast_length(a.USED);
  fast_unit.USED = fast_normalize(a.USED);
#endif
  out += 4 * id;
  out[0] = scalars, out[1] = unit, out[2] = product, out[3] = fast_unit;
}
