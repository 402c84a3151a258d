// Reads and writes of an IMAGE whose coordinates have COORDINATES elements and whose texels are a COLOR.
#ifndef IMAGE
#define IMAGE image2d_t
#define COORDINATES xy
#define SUFFIX f
#define COLOR float4
#endif

#define PASTE(a, b) a##b
#define CAT(a, b) PASTE(a, b)
#define READ CAT(read_image, SUFFIX)
#define WRITE CAT(write_image, SUFFIX)
#define AT at[get_global_id(0)].COORDINATES

kernel void write(write_only IMAGE image, global const int4* at, global const COLOR* colors) {
  WRITE(image, AT, colors[get_global_id(0)]);
}

kernel void fetch(read_only IMAGE image, global const int4* at, global COLOR* colors) {
  colors[get_global_id(0)] = READ(image, AT);
}

#ifndef UNSAMPLED
kernel void sample_at_ints(read_only IMAGE image, global const int4* at, global COLOR* colors,
                           sampler_t sampler) {
  colors[get_global_id(0)] = READ(image, sampler, AT);
}

kernel void sample_at_floats(read_only IMAGE image, global const float4* at, global COLOR* colors,
                             sampler_t sampler) {
  colors[get_global_id(0)] = READ(image, sampler, AT);
}
#endif

#ifdef __opencl_c_read_write_images
// Swaps each texel with a colour, and reads the new one back too.
kernel void swap(read_write IMAGE image, global const int4* at, global COLOR* colors, global COLOR* after) {
  const COLOR old = READ(image, AT);
  WRITE(image, AT, colors[get_global_id(0)]);
  atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
  after[get_global_id(0)] = READ(image, AT);
  colors[get_global_id(0)] = old;
}
#endif

kernel void describe(read_only image3d_t volume, write_only image2d_array_t planes,
                     read_only image1d_array_t lines, global int* out) {
  vstore4(get_image_dim(volume), 0, out);
  vstore2(get_image_dim(planes), 2, out);
  out[6] = get_image_array_size(planes);
  out[7] = get_image_width(lines);
  out[8] = get_image_array_size(lines);
  out[9] = get_image_channel_order(volume) == CLK_RGBA;
  out[10] = get_image_channel_data_type(planes) == CLK_UNORM_INT8;
}

#ifdef cl_khr_depth_images
// Takes the first depth from the others, into the second layer.
kernel void subtract_depths(read_only image2d_depth_t in, write_only image2d_array_depth_t out) {
  const sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
  const int x = get_global_id(0);
  const float first = read_imagef(in, sampler, (float2)(1.0625f, 0.5f));
  write_imagef(out, (int4)(x, 0, get_image_array_size(out) - 1, 0), read_imagef(in, (int2)(x, 0)) - first);
}
#endif
