"""Streams frames through an inner image and an inner buffer, and checks each against NumPy.

frame_stream.py ROWS_LEFT_OUT
Later frames leave so many rows of each as the first frame made them.
"""

import sys
import time

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void widen(global const uint* in, write_only image2d_t out, int rows) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (y < rows) write_imageui(out, (int2)(x, y), in[y * get_image_width(out) + x] + (uint4)(0, 1, 2, 3));
}
kernel void sum(read_only image2d_t in, global uint* out, int rows) {
  const int x = get_global_id(0), y = get_global_id(1);
  const uint4 pixel = read_imageui(in, (int2)(x, y));
  if (y < rows) out[y * get_global_size(0) + x] = pixel.x + pixel.w;
}
kernel void flip(global const uint* in, global uint* out) {
  out[get_global_id(0)] = ~in[get_global_id(0)];
}"""
SIDE = 1536
left_out = int(sys.argv[1])

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
widen, add, flip = program.widen, program.sum, program.flip
pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
image = cl.Image(context, cl.mem_flags.READ_WRITE, pixels, shape=(SIDE, SIDE))
frame = np.random.default_rng(1).integers(1, 1 << 30, (SIDE, SIDE), np.uint32)
source, inner, target = (cl.Buffer(context, 0, frame.nbytes) for _ in range(3))
expected, seen = np.empty_like(frame), np.empty_like(frame)
time.sleep(0.5)  # The program's facts come meanwhile.

for number in range(40):
    rows = SIDE - left_out if number else SIDE
    frame += 1
    cl.enqueue_copy(queue, source, frame)
    widen(queue, (SIDE, SIDE), None, source, image, np.int32(rows))
    add(queue, (SIDE, SIDE), None, image, inner, np.int32(rows))
    flip(queue, (frame.size,), None, inner, target)
    cl.enqueue_copy(queue, seen, target)
    expected[:rows] = ~(2 * frame[:rows] + 3)
    assert np.array_equal(seen, expected), number
print("right")
