#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* walk_source = R"(
float uniform(uint* state) {
  *state ^= *state << 13;
  *state ^= *state >> 17;
  *state ^= *state << 5;
  return ((*state >> 8) + 1) / 16777216.0f;
}

kernel void walk(global float* paths, global const uint* seeds, float thickness, float albedo) {
  int i = get_global_id(0);
  uint state = seeds[i];
  float depth = 0.0f, direction = 1.0f, path = 0.0f;
  while (true) {
    float step = -log(uniform(&state));
    depth += step * direction;
    path += step;
    if (depth < 0.0f || depth > thickness) break;
    float fate = uniform(&state);
    if (fate > albedo) break;
    if (fate < 0.5f * albedo) direction = 2.0f * uniform(&state) - 1.0f;
    else direction = 0.9f * direction + 0.1f * (2.0f * uniform(&state) - 1.0f);
  }
  paths[i] = path;
})";

double path_of_walk(cl_uint state, double thickness, float albedo) {
  const auto uniform = [&] {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return ((state >> 8) + 1) * 0x1p-24;
  };
  for (double depth = 0, direction = 1, path = 0;;) {
    const double step = -std::log(uniform());
    depth += step * direction;
    path += step;
    if (depth < 0 || depth > thickness) return path;
    const double fate = uniform();
    if (fate > albedo) return path;
    const double turn = 2 * uniform() - 1;
    direction = fate < 0.5 * albedo ? turn : 0.9 * direction + 0.1 * turn;
  }
}

void walk(Kernel& kernel, int scale) {
  const auto seeds = random_values<cl_uint>(65'536 * scale, 1, 4e9, 1);
  cl_mem paths = kernel.output<float>(seeds.size(), {1e-4, 1e-3},
                                      [=](size_t i) { return path_of_walk(seeds[i], 20, 0.98F); });
  kernel.configure({{seeds.size()}, {64}}, paths, kernel.input(seeds), 20.0F, 0.98F);
}

const Registration walk_job = kernel_job("walk", "divergent random walk", walk_source, walk);

}  // namespace
}  // namespace bench
