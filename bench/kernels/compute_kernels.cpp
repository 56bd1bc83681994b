// Kernels that are bound by arithmetic.

#include <cmath>
#include <type_traits>

#include "kernels.hpp"

namespace bench {
namespace {

constexpr const char* nbody_source = R"(
kernel void nbody(global float* pulls, global const float* x, global const float* y,
                  global const float* z, global const float* mass, int sources, int n) {
  int i = get_global_id(0);
  float px = x[i], py = y[i], pz = z[i], fx = 0.0f, fy = 0.0f, fz = 0.0f;
  for (int j = 0; j < sources; j++) {
    float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = mass[j] * inverse * inverse * inverse;
    fx += pull * dx;
    fy += pull * dy;
    fz += pull * dz;
  }
  pulls[i] = fx;
  pulls[n + i] = fy;
  pulls[2 * n + i] = fz;
})";

void nbody(Job& job, int scale) {
  const size_t sources = 3072;
  const size_t n = sources * scale;
  const std::vector<float> at[] = {random_values<float>(n, -1, 1, 1),
                                   random_values<float>(n, -1, 1, 2),
                                   random_values<float>(n, -1, 1, 3)};
  const auto mass = random_values<float>(sources, 0, 0.01, 4);
  cl_mem pulls = job.output<float>(3 * n, {1e-4}, [=](size_t index) {
    const size_t i = index % n;
    double sum = 0;
    for (size_t j = 0; j < sources; ++j) {
      const double d[] = {at[0][j] - at[0][i], at[1][j] - at[1][i], at[2][j] - at[2][i]};
      const double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
      sum += mass[j] * d[index / n] / (square * std::sqrt(square));
    }
    return sum;
  });
  job.configure({{n}, {64}}, pulls, job.input(at[0]), job.input(at[1]), job.input(at[2]),
                job.input(mass), int(sources), int(n));
}

constexpr const char* scatter_float_source = R"(
kernel void scatter_float(global float* intensity, global const float* q, global const float* r,
                          global const float* blur, int atoms) {
  int i = get_global_id(0);
  float re = 0.0f, im = 0.0f;
  for (int j = 0; j < atoms; j++) {
    float damping = exp(-blur[j] * q[i] * q[i]);
    re += damping * cos(q[i] * r[j]);
    im += damping * sin(q[i] * r[j]);
  }
  intensity[i] = re * re + im * im;
})";

constexpr const char* scatter_double_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void scatter_double(global double* intensity, global const double* q, global const double* r,
                           global const double* blur, int atoms) {
  int i = get_global_id(0);
  double re = 0.0, im = 0.0;
  for (int j = 0; j < atoms; j++) {
    double damping = exp(-blur[j] * q[i] * q[i]);
    re += damping * cos(q[i] * r[j]);
    im += damping * sin(q[i] * r[j]);
  }
  intensity[i] = re * re + im * im;
})";

template <typename Real>
void scatter(Job& job, int scale) {
  const size_t atoms = 100;
  const size_t n = 8192 * scale;
  const auto q = random_values<Real>(n, 0, 2, 1);
  const auto r = random_values<Real>(atoms, 0, 20, 2);
  const auto blur = random_values<Real>(atoms, 0, 1, 3);
  const Tolerance tolerance{std::is_same_v<Real, float> ? 1e-4 : 1e-12};
  cl_mem intensity = job.output<Real>(n, tolerance, [=](size_t i) {
    double re = 0;
    double im = 0;
    for (size_t j = 0; j < atoms; ++j) {
      const double damping = std::exp(-double(blur[j]) * q[i] * q[i]);
      re += damping * std::cos(double(q[i]) * r[j]);
      im += damping * std::sin(double(q[i]) * r[j]);
    }
    return re * re + im * im;
  });
  job.configure({{n}, {}}, intensity, job.input(q), job.input(r), job.input(blur), int(atoms));
}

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

void walk(Job& job, int scale) {
  const auto seeds = random_values<cl_uint>(65'536 * scale, 1, 4e9, 1);
  cl_mem paths = job.output<float>(seeds.size(), {1e-4, 1e-3},
                                   [=](size_t i) { return path_of_walk(seeds[i], 20, 0.98F); });
  job.configure({{seeds.size()}, {64}}, paths, job.input(seeds), 20.0F, 0.98F);
}

constexpr const char* mandelbrot_source = R"(
kernel void mandelbrot(global int* counts, float dx, float dy, int limit) {
  int px = get_global_id(0), py = get_global_id(1);
  float cx = -2.0f + px * dx, cy = -1.2f + py * dy, x = 0.0f, y = 0.0f;
  int n = 0;
  while (n < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    n++;
  }
  counts[py * get_global_size(0) + px] = n;
})";

void mandelbrot(Job& job, int scale) {
  const size_t width = 640;
  const size_t height = 480 * scale;
  const float dx = 3.0F / width;
  const float dy = 2.4F / float(height);
  const int limit = 256;
  cl_mem counts = job.output<int>(width * height, {0, 5e-3}, [=](size_t i) {
    const size_t row = i / width;
    const double cx = -2 + double(i % width) * dx;
    const double cy = -1.2F + double(row) * dy;
    int n = 0;
    for (double x = 0, y = 0; n < limit && x * x + y * y <= 4; ++n) {
      const double next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    return n;
  });
  job.configure({{width, height}, {16, 16}}, counts, dx, dy, limit);
}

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

void particles(Job& job, int scale) {
  const size_t n = 65'536 * scale;
  const Trap trap{{{0.3F, 0.2F, 1, 0}}, 2, 0.01F, 24};
  const auto before = random_values<float>(8 * n, -1, 1, 1);
  std::vector<double> expected(before.begin(), before.end());
  for (size_t i = 0; i < n; ++i) advance_particle(&expected[8 * i], &expected[8 * i + 4], trap);
  cl_mem after = job.output<float>(8 * n, {1e-5}, [=](size_t i) { return expected[i]; });
  job.configure({{n}, {128}}, after, job.input(before), trap);
}

constexpr Benchmark compute_table[] = {
    {"nbody", "n-body", nbody_source, nbody},
    {"scatter_float", "sin, cos and exp in a loop, float", scatter_float_source, scatter<float>},
    {"scatter_double", "sin, cos and exp in a loop, double", scatter_double_source,
     scatter<double>},
    {"walk", "divergent random walk", walk_source, walk},
    {"mandelbrot", "Mandelbrot", mandelbrot_source, mandelbrot},
    {"particles", "float4 and structs", particles_source, particles},
};

}  // namespace

std::span<const Benchmark> compute_benchmarks() {
  return compute_table;
}

}  // namespace bench
