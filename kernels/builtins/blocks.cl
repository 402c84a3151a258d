// Intel's block reads and writes of T. Each sub-group copies 15 rows of one element for each lane, adding the
// lane's id, and 1 more in the last row but one.
#ifndef T
#define T uint
#define SUFFIX _ui
#define WIDTH 16
#endif

#define KERNEL __attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void
#define PASTE(a, b, c) a##b##c
#define CAT(a, b, c) PASTE(a, b, c)
#define READ(n) CAT(intel_sub_group_block_read, SUFFIX, n)
#define WRITE(n) CAT(intel_sub_group_block_write, SUFFIX, n)
#define COPY_ROWS(FROM, TO)                                         \
  const T lane = get_sub_group_local_id();                          \
  WRITE(8)(TO(0), READ(8)(FROM(0)) + lane);                         \
  WRITE(4)(TO(8), READ(4)(FROM(8)) + lane);                         \
  WRITE(2)(TO(12), READ(2)(FROM(12)) + lane + (CAT(T, 2, ))(0, 1)); \
  WRITE()(TO(14), (T)(READ()(FROM(14)) + lane))

#define FIRST_ROW ((uint)get_global_id(0) / WIDTH * 15)
#define IN_BUFFER(row) in + (FIRST_ROW + row) * WIDTH
#define OUT_BUFFER(row) out + (FIRST_ROW + row) * WIDTH
#define IN_IMAGE(row) in, (int2)(4, FIRST_ROW + row)
#define OUT_IMAGE(row) out, (int2)(4, FIRST_ROW + row)

KERNEL copy_buffer(global const T* in, global T* out) { COPY_ROWS(IN_BUFFER, OUT_BUFFER); }

// The blocks begin at the second texel of each row.
KERNEL copy_image(read_only image2d_t in, write_only image2d_t out) { COPY_ROWS(IN_IMAGE, OUT_IMAGE); }
