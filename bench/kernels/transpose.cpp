#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* transpose_source = R"(
#define TILE 16
kernel void transpose(global float* out, global const float* in, int width, int height) {
  local float tile[TILE][TILE + 1];
  int lx = get_local_id(0), ly = get_local_id(1);
  int x = get_group_id(0) * TILE, y = get_group_id(1) * TILE;
  if (x + lx < width && y + ly < height) tile[ly][lx] = in[(y + ly) * width + x + lx];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (y + lx < height && x + ly < width) out[(x + ly) * height + y + lx] = tile[lx][ly];
})";

void transpose(Kernel& kernel, int scale) {
  const size_t width = 1500;
  const size_t height = 1800 * scale;
  const auto in = random_values<float>(width * height, 0, 1, 1);
  cl_mem out = kernel.output<float>(in.size(), {},
                                    [=](size_t i) { return in[i % height * width + i / height]; });
  kernel.configure({{width, height}, {16, 16}}, out, kernel.input(in), int(width), int(height));
}

const Registration transpose_job =
    kernel_job("transpose", "tiled transposition", transpose_source, transpose);

}  // namespace
}  // namespace bench
