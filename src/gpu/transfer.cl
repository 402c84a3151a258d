// The driver's copies and fills. A work-item moves one unit of a row; the last one may find less than a unit.
// transfer.cpp passes the arguments in this order.

// A place is x, y, row pitch and slice pitch. A tiled one has the rows in a slice for a slice pitch.
uint locate(uint4 place, uint tiled, uint x, uint y, uint z) {
  x += place.x;
  y += place.y;
  if (!tiled) return x + y * place.z + z * place.w;
  // A Y tile has 32 rows, and is stored in columns of 16 bytes.
  y += z * place.w;
  return (y & ~31U) * place.z + (x & ~15U) * 32 + (y & 31) * 16 + (x & 15);
}

#define TRANSFER(Unit)                                                                              \
  kernel void copy_##Unit(global uchar* to, uint4 to_place, uint to_tiled, uint2 size,              \
                          global const uchar* from, uint4 from_place, uint from_tiled) {            \
    const uint x = get_global_id(0) * sizeof(Unit), y = get_global_id(1), z = get_global_id(2);     \
    if (x >= size.x || y >= size.y) return;                                                         \
    to += locate(to_place, to_tiled, x, y, z);                                                      \
    from += locate(from_place, from_tiled, x, y, z);                                                \
    if (size.x - x >= sizeof(Unit)) {                                                               \
      *(global Unit*)to = *(global const Unit*)from;                                                \
    } else {                                                                                        \
      _Pragma("nounroll") for (uint i = 0; i < size.x - x; ++i) to[i] = from[i];                    \
    }                                                                                               \
  }                                                                                                 \
                                                                                                    \
  kernel void fill_##Unit(global uchar* to, uint4 to_place, uint to_tiled, uint2 size, Pattern pattern) { \
    const uint x = get_global_id(0) * sizeof(Unit), y = get_global_id(1), z = get_global_id(2);     \
    if (x >= size.x || y >= size.y) return;                                                         \
    to += locate(to_place, to_tiled, x, y, z);                                                      \
    const uchar* from = (const uchar*)&pattern + x % sizeof pattern;                                \
    if (size.x - x >= sizeof(Unit)) {                                                               \
      *(global Unit*)to = *(const Unit*)from;                                                       \
    } else {                                                                                        \
      _Pragma("nounroll") for (uint i = 0; i < size.x - x; ++i) to[i] = from[i];                    \
    }                                                                                               \
  }

typedef struct {
  uint4 parts[8];
} Pattern;

TRANSFER(uchar)
TRANSFER(uint)
TRANSFER(uint4)
