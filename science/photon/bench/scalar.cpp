#include "scalar.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "surefoot/philox.hpp"

namespace {

constexpr int full = 1 << 24;
constexpr float pi = std::numbers::pi_v<float>;

struct Slab {
  float free_path, absorbed_share, g, n, top, bottom;
};

struct Packet {
  float x = 0, y = 0, z = 0;
  float u = 0, v = 0, w = 1;
};

float uniform(std::uint32_t bits) {
  return static_cast<float>(bits >> 8 | 1) * 0x1p-24F;
}

void scatter(Packet& p, float g, float polar, float azimuthal) {
  const float tilt = 1 + g * (2 * polar - 1);
  const float versine = (1 - g) * (1 - g) * (1 - polar) * (1 + g + tilt) / (tilt * tilt);
  const float sine = std::sqrt(std::max(versine * (2 - versine), 0.0F));
  const float a = sine * std::cos(pi * (2 * azimuthal - 1));
  const float b = sine * std::sin(pi * (2 * azimuthal - 1));
  const float side = std::copysign(1.0F, p.w);
  const float scale = -1 / (side + p.w);
  const float mixed = p.u * p.v * scale;
  const float u = (1 - versine) * p.u + a * (1 + side * p.u * p.u * scale) + b * mixed;
  const float v = (1 - versine) * p.v + a * side * mixed + b * (side + p.v * p.v * scale);
  const float w = (1 - versine) * p.w - a * side * p.u - b * p.v;
  const float fix = 1.5F - 0.5F * (u * u + v * v + w * w);
  p.u = u * fix;
  p.v = v * fix;
  p.w = w * fix;
}

/// Refracts and returns true, or reflects.
bool passes(Packet& p, float ratio, float chance) {
  const float near = std::abs(p.w);
  const float far = std::sqrt(std::max(1 - ratio * ratio * (1 - near * near), 0.0F));
  const float across = (ratio * near - far) / (ratio * near + far);
  const float within = (near - ratio * far) / (near + ratio * far);
  if (chance <= (across * across + within * within) / 2) {
    p.w = -p.w;
    return false;
  }
  p.u *= ratio;
  p.v *= ratio;
  p.w = std::copysign(far, p.w);
  return true;
}

void add_to_bin(std::vector<std::uint64_t>& bins, float place, int weight) {
  bins[static_cast<int>(std::clamp(place, 0.0F, static_cast<float>(bins.size() - 1)))] += weight;
}

}  // namespace

double trace_in_a_plain_loop(const surefoot::photon::Scene& scene, std::uint64_t photons,
                             std::uint64_t seed) {
  std::vector<Slab> slabs{{.n = static_cast<float>(scene.above.n)}};
  for (const auto& [thickness, material, name, origin] : scene.layers) {
    const auto mu_t = static_cast<float>(material.mu_a + material.mu_s);
    slabs.push_back({1 / mu_t, static_cast<float>(material.mu_a) / mu_t,
                     static_cast<float>(material.g), static_cast<float>(material.n),
                     slabs.back().bottom, slabs.back().bottom + static_cast<float>(thickness)});
  }
  slabs.push_back({.n = static_cast<float>(scene.below.n)});
  const auto& bins = scene.profiles;
  const auto per_depth = static_cast<float>(1 / bins.depth_step);
  const auto per_radius = static_cast<float>(1 / bins.radial_step);
  const float per_angle = static_cast<float>(bins.angle_bins) * 2 / pi;
  std::vector<std::uint64_t> by_depth(bins.depth_bins + 1);
  std::vector by_radius(2, std::vector<std::uint64_t>(bins.radial_bins + 1));
  std::vector by_angle(2, std::vector<std::uint64_t>(bins.angle_bins + 1));
  const float specular = std::pow((slabs[0].n - slabs[1].n) / (slabs[0].n + slabs[1].n), 2.0F);

  for (std::uint64_t photon = 0; photon < photons; ++photon) {
    Packet p;
    int weight = static_cast<int>((1 - specular) * full);
    std::size_t layer = 1;
    for (std::uint64_t step = 2; weight > 0; ++step) {
      const auto bits = surefoot::Philox::block(seed, photon, step);
      const Slab& slab = slabs[layer];
      const float flight = -std::log(uniform(bits[0])) * slab.free_path;
      const float gap = std::max(p.w > 0 ? slab.bottom - p.z : p.z - slab.top, 0.0F);
      const bool meets_plane = flight * std::abs(p.w) > gap;
      const float distance = meets_plane ? gap / std::abs(p.w) : flight;
      p.x += distance * p.u;
      p.y += distance * p.v;
      p.z += distance * p.w;
      if (!meets_plane) {
        const int absorbed = std::min(
            weight,
            static_cast<int>(static_cast<float>(weight) * slab.absorbed_share + uniform(bits[3])));
        add_to_bin(by_depth, p.z * per_depth, absorbed);
        weight -= absorbed;
        scatter(p, slab.g, uniform(bits[1]), uniform(bits[2]));
        if (weight < full / 10000) weight = bits[0] % 8 == 0 ? 8 * weight : 0;
        continue;
      }
      const std::size_t next = p.w > 0 ? layer + 1 : layer - 1;
      if (slabs[next].n == slab.n || passes(p, slab.n / slabs[next].n, uniform(bits[3])))
        layer = next;
      if (layer == 0 || layer + 1 == slabs.size()) {
        add_to_bin(by_radius[layer == 0 ? 0 : 1], std::sqrt(p.x * p.x + p.y * p.y) * per_radius,
                   weight);
        add_to_bin(by_angle[layer == 0 ? 0 : 1],
                   std::acos(std::min(std::abs(p.w), 1.0F)) * per_angle, weight);
        weight = 0;
      }
    }
  }
  return std::accumulate(by_depth.begin(), by_depth.end(), 0.0) / full /
         static_cast<double>(photons);
}
