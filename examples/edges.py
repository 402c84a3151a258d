"""Draws the Mandelbrot set into an image, finds its edges with a Sobel filter, and writes both as one picture.

scripts/run python3 examples/edges.py edges.pgm
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

WIDTH, HEIGHT = 384, 256
SOURCE = """
kernel void draw(write_only image2d_t picture) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 c = convert_float2(at) * 2.4f / get_image_height(picture) - (float2)(2.4f, 1.2f), z = 0;
  int steps = 0;
  for (; steps < 32 && dot(z, z) < 4; ++steps) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  write_imagef(picture, at, steps / 32.0f);
}

constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t picture, write_only image2d_t edges) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 slope = 0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      slope += read_imagef(picture, nearest, at + (int2)(x, y)).x * (float2)(y ? x : 2 * x, x ? y : 2 * y);
    }
  }
  write_imagef(edges, at, length(slope));
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()

grey = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNORM_INT8)
images = [cl.Image(context, cl.mem_flags.READ_WRITE, grey, shape=(WIDTH, HEIGHT)) for _ in range(2)]
program.draw(queue, (WIDTH, HEIGHT), None, images[0])
program.sobel(queue, (WIDTH, HEIGHT), None, *images)

pixels = np.empty((2, HEIGHT, WIDTH), np.uint8)
for half, image in zip(pixels, images):
    cl.enqueue_copy(queue, half, image, origin=(0, 0), region=(WIDTH, HEIGHT))
path = Path(sys.argv[1] if len(sys.argv) > 1 else "edges.pgm")
path.write_bytes(f"P5 {WIDTH} {2 * HEIGHT} 255\n".encode() + pixels.tobytes())
print(f"Wrote {path}.")
