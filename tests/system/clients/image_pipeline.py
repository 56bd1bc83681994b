"""Smooths a picture again and again with a linear sampler, and checks each frame against NumPy.

image_pipeline.py CHANNEL_TYPE [WIDTH]
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void smooth(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, how, convert_float2(at) + (float2)(0.75f, 0.5f)));
}"""
TYPES = {"UNORM_INT8": (np.uint8, 255), "HALF_FLOAT": (np.float16, 1), "FLOAT": (np.float32, 1)}

dtype, white = TYPES[sys.argv[1]]
sides = (int(sys.argv[2]), 2) if len(sys.argv) > 2 else (301, 203)
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
smooth = cl.Program(context, SOURCE).build().smooth
how = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
pixels = cl.ImageFormat(cl.channel_order.RGBA, getattr(cl.channel_type, sys.argv[1]))
images = [cl.Image(context, cl.mem_flags.READ_WRITE, pixels, shape=sides) for _ in range(2)]

frame = (white * np.random.default_rng(1).uniform(0.2, 1, (*sides[::-1], 4))).astype(dtype)
cl.enqueue_copy(queue, images[0], frame, origin=(0, 0), region=sides)
for _ in range(12):
    smooth(queue, sides, None, images[0], how, images[1])
    images.reverse()
    expected = 0.75 * frame + 0.25 * np.concatenate([frame[:, 1:], frame[:, -1:]], axis=1)
    cl.enqueue_copy(queue, frame, images[0], origin=(0, 0), region=sides)
    assert np.abs(frame - expected.astype(float)).max() <= white / 400
print("right")
