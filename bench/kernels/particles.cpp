#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* particles_source = R"(
typedef struct { float4 position; float4 velocity; } Particle;
typedef struct { float4 field; float stiffness; float dt; int steps; } Trap;

kernel void particles(global Particle* after, global const Particle* before, Trap trap) {
  Particle p = before[get_global_id(0)];
  for (int step = 0; step < trap.steps; step++) {
    float4 force = cross(p.velocity, trap.field) - trap.stiffness * p.position;
    p.velocity += trap.dt * (force - 0.1f * length(p.velocity) * p.velocity);
    p.position += trap.dt * p.velocity;
  }
  after[get_global_id(0)] = p;
})";

struct Trap {
  cl_float4 field;
  float stiffness;
  float dt;
  int steps;
};

void advance_particle(double* x, double* v, const Trap& trap) {
  const float* b = trap.field.s;
  for (int step = 0; step < trap.steps; ++step) {
    const double turn[] = {v[1] * b[2] - v[2] * b[1], v[2] * b[0] - v[0] * b[2],
                           v[0] * b[1] - v[1] * b[0], 0};
    const double speed = std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
    for (int axis = 0; axis < 4; ++axis) {
      v[axis] += trap.dt * (turn[axis] - trap.stiffness * x[axis] - 0.1 * speed * v[axis]);
      x[axis] += trap.dt * v[axis];
    }
  }
}

void particles(Kernel& kernel, int scale) {
  const size_t n = 65'536 * scale;
  const Trap trap{{{0.3F, 0.2F, 1, 0}}, 2, 0.01F, 24};
  const auto before = random_values<float>(8 * n, -1, 1, 1);
  std::vector<double> expected(before.begin(), before.end());
  for (size_t i = 0; i < n; ++i) advance_particle(&expected[8 * i], &expected[8 * i + 4], trap);
  cl_mem after = kernel.output<float>(8 * n, {1e-5}, [=](size_t i) { return expected[i]; });
  kernel.configure({{n}, {128}}, after, kernel.input(before), trap);
}

const Registration particles_job =
    kernel_job("particles", "float4 and structs", particles_source, particles);

}  // namespace
}  // namespace bench
