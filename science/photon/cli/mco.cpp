// MCML 1's output file, in text. Scripts read it by counting lines, so those of comments are as
// many as MCML writes. Its scales are MCML's too, which CONV undoes.

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "photon/cli/report.hpp"

namespace surefoot::photon {
namespace {

using std::numbers::pi;

/// Bins, each with the length, area or solid angle by which its light is divided.
struct McoAxis {
  McoAxis(const char* name, std::size_t bins, const std::function<double(double)>& size_at_middle)
      : name(name) {
    for (std::size_t bin = 0; bin < bins; ++bin)
      sizes.push_back(size_at_middle(static_cast<double>(bin) + 0.5));
  }

  const char* name;
  std::vector<double> sizes;
};

std::string input_section(const Report& report) {
  const Scene& scene = report.run.scene;
  const Profiles& bins = scene.profiles;
  std::string text = fmt::format(
      "InParm\t# The input, in cm\n{}.mco\tA\t# This file, as text\n{}\t# Photons\n"
      "{}\t{}\t# dz, dr\n{}\t{}\t{}\t# nz, nr, na\n\n"
      "{}\t# Layers\n#n\tmua\tmus\tg\td\n{}\t# n above\n",
      report.run.name, report.result.photons, bins.depth_step, bins.radial_step, bins.depth_bins,
      bins.radial_bins, bins.angle_bins, scene.layers.size(), scene.above.n);
  for (std::size_t index = 0; index < scene.layers.size(); ++index) {
    const Material& material = scene.layers[index].material;
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t# layer {}\n", material.n, material.mu_a,
                        material.mu_s, material.g, scene.layers[index].thickness, index + 1);
  }
  return text + fmt::format("{}\t# n below\n\n", scene.below.n);
}

std::string totals_section(const Result& result) {
  std::string text = fmt::format(
      "RAT # Fractions of the beam\n{:<14.6G}\t#Specular reflectance\n{:<14.6G}\t#Diffuse "
      "reflectance\n"
      "{:<14.6G}\t#Absorbed fraction\n{:<14.6G}\t#Transmittance\n\nA_l # By layer\n",
      result.specular.value, result.diffuse_reflectance.value, result.absorbed.value,
      result.transmittance.value);
  for (const RegionResult& layer : result.layers)
    text += fmt::format("{:12.6G}\n", layer.absorbed.value);
  return text + '\n';
}

/// A joint profile summed over one of its axes. Along `axis`, bins are `stride` values apart.
std::string profile_section(const char* flag, const char* unit, const std::vector<double>& shares,
                            const McoAxis& axis, std::size_t stride) {
  std::vector<double> sums(axis.sizes.size());
  for (std::size_t at = 0; at < shares.size(); ++at) sums[at / stride % sums.size()] += shares[at];
  std::string text = fmt::format("{} # By {}, in {}\n", flag, axis.name, unit);
  for (std::size_t bin = 0; bin < sums.size(); ++bin)
    text += fmt::format("{:12.4E}\n", sums[bin] / axis.sizes[bin]);
  return text + '\n';
}

std::string joint_section(const char* flag, const char* unit, const std::vector<double>& shares,
                          const McoAxis& rings, const McoAxis& axis) {
  std::string text = fmt::format(
      "#\n# By radius and {0}, in {1}.\n# The {0} varies fastest.\n"
      "# The last ring also has all that lies beyond it.\n#\n{2}\n",
      axis.name, unit, flag);
  const std::size_t bins = axis.sizes.size();
  for (std::size_t at = 0; at < shares.size(); ++at) {
    text += fmt::format("{:12.4E} ", shares[at] / rings.sizes[at / bins] / axis.sizes[at % bins]);
    if (at % 5 == 4) text += '\n';
  }
  return text + '\n';
}

}  // namespace

std::string to_mco(const Report& report) {
  const Profiles& bins = report.run.scene.profiles;
  const double dr = bins.radial_step;
  const double da = pi / 2 / static_cast<double>(bins.angle_bins);
  const McoAxis depths("depth", bins.depth_bins, [&](double /*at*/) { return bins.depth_step; });
  const McoAxis rings("radius", bins.radial_bins, [&](double at) { return 2 * pi * at * dr * dr; });
  const McoAxis cones("angle", bins.angle_bins,
                      [&](double at) { return 2 * pi * std::sin(at * da) * da; });
  // With the cosine by which a ring looks smaller from that angle.
  const McoAxis views("angle", bins.angle_bins,
                      [&](double at) { return 2 * pi * std::sin(2 * at * da) * std::sin(da / 2); });
  const auto& [absorbed, reflected, transmitted] = report.result.joint;
  return "A1\t# The format's version\n\n####\n# An MCML output file, from surefoot photon.\n"
         "# After the input come the totals,\n# the profiles along one axis,\n# and those along "
         "two.\n"
         "####\n\n" +
         fmt::format("# Seed {}\n\n", report.run.seed) + input_section(report) +
         totals_section(report.result) + profile_section("A_z", "1/cm", absorbed, depths, 1) +
         profile_section("Rd_r", "1/cm2", reflected, rings, bins.angle_bins) +
         profile_section("Rd_a", "1/sr", reflected, cones, 1) +
         profile_section("Tt_r", "1/cm2", transmitted, rings, bins.angle_bins) +
         profile_section("Tt_a", "1/sr", transmitted, cones, 1) +
         joint_section("A_rz", "1/cm3", absorbed, rings, depths) +
         joint_section("Rd_ra", "1/(cm2 sr)", reflected, rings, views) +
         joint_section("Tt_ra", "1/(cm2 sr)", transmitted, rings, views);
}

}  // namespace surefoot::photon
