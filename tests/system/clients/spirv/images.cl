const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((noinline)) uint4 right_of(read_only image2d_t image, sampler_t how, int2 at) {
  return read_imageui(image, how, at + (int2)(1, 0));
}

// Even rows end in a zero, and odd ones as `given` says.
kernel void shift(read_only image2d_t in, sampler_t given, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const uint4 pixel = at.y % 2 ? right_of(in, given, at) : right_of(in, nearest, at);
  write_imageui(out, at, pixel + (uint)get_image_width(in));
}
