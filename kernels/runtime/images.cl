// The range is the image's size; an array's layer is its last dimension.
size_t position(void) {
  return get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
}

#define AT_1 (int)get_global_id(0)
#define AT_2 (int2)(get_global_id(0), get_global_id(1))
#define AT_3 (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)

#define ACCESSORS(shape, at)                                                     \
  kernel void read_##shape(read_only shape##_t image, global uint4* texels) {    \
    texels[position()] = read_imageui(image, at);                                \
  }                                                                              \
  kernel void write_##shape(write_only shape##_t image, global uint4* texels) {  \
    write_imageui(image, at, texels[position()]);                                \
  }

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
ACCESSORS(image1d, AT_1)
ACCESSORS(image1d_buffer, AT_1)
ACCESSORS(image1d_array, AT_2)
ACCESSORS(image2d, AT_2)
ACCESSORS(image2d_array, AT_3)
ACCESSORS(image3d, AT_3)

// For any format. `kind` is 0 for floats, 1 for signed and 2 for unsigned integers.
kernel void read_any(read_only image2d_t image, global uint4* texels, int kind) {
  texels[position()] = kind == 0   ? as_uint4(read_imagef(image, AT_2))
                       : kind == 1 ? as_uint4(read_imagei(image, AT_2))
                                   : read_imageui(image, AT_2);
}

kernel void write_any(write_only image2d_t image, uint4 color, int kind) {
  if (kind == 0) write_imagef(image, AT_2, as_float4(color));
  if (kind == 1) write_imagei(image, AT_2, as_int4(color));
  if (kind == 2) write_imageui(image, AT_2, color);
}

kernel void sample_row(read_only image2d_t image, sampler_t sampler, global const float* xs, float y,
                       global float4* texels) {
  texels[position()] = read_imagef(image, sampler, (float2)(xs[position()], y));
}
