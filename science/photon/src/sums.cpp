#include "photon/src/sums.hpp"

#include <numeric>

namespace surefoot::photon {
namespace {

constexpr std::size_t cohorts = table::COHORTS;
constexpr double full_weight = table::FULL_WEIGHT;

}  // namespace

Sums::Sums(const Layout& layout)
    : layout_(layout),
      first_cell_(cohorts * layout.setup.slots),
      numbers_(cohorts + 2 * (first_cell_ + layout.cells())) {}

void Sums::add_photons(std::uint64_t first, std::uint64_t count) {
  for (std::size_t offset = 0; offset < cohorts; ++offset) {
    numbers_[(first + offset) % cohorts] += count / cohorts + (offset < count % cohorts ? 1 : 0);
  }
}

void Sums::add_counters(std::span<const std::uint64_t> counters) {
  add(0, counters);
}

void Sums::add_cells(std::span<const std::uint64_t> cells) {
  add(first_cell_, cells);
}

void Sums::add(std::size_t first, std::span<const std::uint64_t> amounts) {
  std::uint64_t* halves = numbers_.data() + cohorts + 2 * first;
  for (const std::uint64_t amount : amounts) {
    *halves++ += amount & 0xFFFFFFFF;
    *halves++ += amount >> 32;
  }
}

long double Sums::counter(std::size_t index) const {
  return numbers_[cohorts + 2 * index] + 0x1p32L * numbers_[cohorts + 2 * index + 1];
}

std::uint64_t Sums::photons() const {
  return std::accumulate(numbers_.begin(), numbers_.begin() + cohorts, std::uint64_t{0});
}

Estimate Sums::estimate(const Slots& added, const Slots& taken) const {
  std::array<long double, cohorts> weights{};
  for (std::size_t cohort = 0; cohort < cohorts; ++cohort) {
    for (const int slot : added) weights[cohort] += counter(cohort * layout_.setup.slots + slot);
    for (const int slot : taken) weights[cohort] -= counter(cohort * layout_.setup.slots + slot);
  }
  const long double count = std::max<std::uint64_t>(photons(), 1);
  const long double mean = std::accumulate(weights.begin(), weights.end(), 0.0L) / count;
  long double spread = 0;
  int samples = 0;
  for (std::size_t cohort = 0; cohort < cohorts; ++cohort) {
    if (numbers_[cohort] == 0) continue;
    const long double deviation = weights[cohort] / numbers_[cohort] - mean;
    spread += numbers_[cohort] * deviation * deviation;
    ++samples;
  }
  const long double error = samples > 1 ? std::sqrt(spread / (samples - 1) / count) : NAN;
  return {static_cast<double>(mean) / full_weight, static_cast<double>(error) / full_weight};
}

int Sums::surface_slot(int surface, int way) const {
  return layout_.setup.surface_slots + surface * table::SLOTS_OF_A_SURFACE + way;
}

RegionResult Sums::layer(int index) const {
  const auto down = [&](int plane) { return estimate({surface_slot(plane, table::INWARD)}); };
  const auto up = [&](int plane) { return estimate({surface_slot(plane, table::OUTWARD_BACK)}); };
  RegionResult region{
      layout_.layer_names[index],
      estimate({table::MEDIUM_SLOTS + 1 + index}),
      up(index),
      down(index + 1),
      {{"top", down(index), up(index)}, {"bottom", up(index + 1), down(index + 1)}}};
  if (layout_.setup.forward.z < 0) std::swap(region.reflectance, region.transmittance);
  return region;
}

RegionResult Sums::solid(const Layout::SolidEntry& entry) const {
  Slots back;
  Slots on;
  std::vector<SurfaceResult> surfaces;
  for (const std::string& name : entry.surfaces) {
    const int surface = entry.first_surface + static_cast<int>(surfaces.size());
    back.push_back(surface_slot(surface, table::OUTWARD_BACK));
    on.push_back(surface_slot(surface, table::OUTWARD_ON));
    surfaces.push_back({name, estimate({surface_slot(surface, table::INWARD)}),
                        estimate({back.back(), on.back()})});
  }
  return {entry.name, estimate({table::MEDIUM_SLOTS + entry.place}), estimate(back), estimate(on),
          surfaces};
}

void Sums::add_profiles(Result& result) const {
  // `measure` is the length, area or solid angle from the start up to a bin's edge.
  const auto profile = [&](int slot, int bins, double start, double step, bool has_outside,
                           double (*measure)(double)) {
    Profile made{start, step, {}, {}};
    for (int bin = 0; bin < bins; ++bin) {
      const Estimate share = estimate({slot + bin});
      const double size = measure(step * (bin + 1)) - measure(step * bin);
      made.density.push_back({share.value / size, share.error / size});
    }
    if (has_outside) made.outside = estimate({slot + bins});
    return made;
  };
  const auto depth = [](double z) { return z; };
  const auto disc = [](double radius) { return std::numbers::pi * radius * radius; };
  const auto cone = [](double degrees) {
    return 4 * std::numbers::pi * std::pow(std::sin(degrees * radians_per_degree / 2), 2);
  };

  const table::Setup& setup = layout_.setup;
  const Profiles& bins = layout_.profiles;
  const double degrees = 90.0 / std::max(setup.angle_bins, 1);
  result.absorbed_by_depth =
      profile(setup.depth_slots, setup.depth_bins, bins.depth_start, bins.depth_step, true, depth);
  result.reflectance_by_radius =
      profile(setup.radial_slots, setup.radial_bins, 0, bins.radial_step, true, disc);
  result.transmittance_by_radius = profile(setup.radial_slots + setup.radial_bins + 1,
                                           setup.radial_bins, 0, bins.radial_step, true, disc);
  result.reflectance_by_angle =
      profile(setup.angle_slots, setup.angle_bins, 0, degrees, false, cone);
  result.transmittance_by_angle =
      profile(setup.angle_slots + setup.angle_bins, setup.angle_bins, 0, degrees, false, cone);
}

std::vector<float> Sums::fluence() const {
  const Grid& grid = *layout_.grid;
  const Point size = grid.high - grid.low;
  const double width = size[0] / static_cast<double>(grid.cells[0]);
  const double height = size[2] / static_cast<double>(grid.cells[2]);
  const double path = layout_.setup.sample_spacing / full_weight /
                      static_cast<double>(std::max<std::uint64_t>(photons(), 1));
  std::vector<float> values(layout_.setup.joint_cells);
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    const std::size_t ring = cell / grid.cells[2];
    const double breadth = grid.rings ? std::numbers::pi * static_cast<double>(2 * ring + 1) * width
                                      : size[1] / static_cast<double>(grid.cells[1]);
    values[cell] =
        static_cast<float>(counter(first_cell_ + cell) * path / (width * breadth * height));
  }
  return values;
}

JointProfiles Sums::joint_profiles() const {
  const Profiles& bins = layout_.profiles;
  const double beam = full_weight * static_cast<double>(std::max<std::uint64_t>(photons(), 1));
  std::size_t next = first_cell_ + layout_.setup.joint_cells;
  const auto by_radius_and = [&](std::size_t others) {
    std::vector<double> shares(bins.radial_bins * others);
    for (double& share : shares) share = static_cast<double>(counter(next++) / beam);
    return shares;
  };
  return {by_radius_and(bins.depth_bins), by_radius_and(bins.angle_bins),
          by_radius_and(bins.angle_bins)};
}

Result Sums::result() const {
  Slots media(layout_.media.size());
  std::iota(media.begin(), media.end(), int{table::MEDIUM_SLOTS});
  Result result{photons(),
                estimate({table::SPECULAR_SLOT}),
                estimate({table::REFLECTED_SLOT}),
                estimate(media),
                estimate({table::TRANSMITTED_SLOT}),
                estimate({table::TRAPPED_SLOT}),
                estimate({table::LEAKED_SLOT}),
                estimate({table::KILLED_SLOT}, {table::BOOSTED_SLOT})};
  for (int index = 0; index + 1 < layout_.planes; ++index) result.layers.push_back(layer(index));
  for (const Layout::SolidEntry& entry : layout_.solids) result.solids.push_back(solid(entry));
  result.absorbed_by_world = estimate({table::MEDIUM_SLOTS});
  add_profiles(result);
  if (layout_.grid) result.fluence = fluence();
  if (layout_.profiles.joint) result.joint = joint_profiles();
  return result;
}

}  // namespace surefoot::photon
