#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "photon/src/layout.hpp"
#include "surefoot/photon/result.hpp"

namespace surefoot::photon {

/// All that has been tallied, on the host. Each counter is two numbers, the sums of the low and the
/// high halves of what the device handed over, so that merging needs no carry and nothing
/// overflows.
class Sums {
 public:
  explicit Sums(const Layout& layout);

  void add_photons(std::uint64_t first, std::uint64_t count);
  /// Every cohort's counters.
  void add_counters(std::span<const std::uint64_t> counters);
  void add_cells(std::span<const std::uint64_t> cells);

  [[nodiscard]] std::span<std::uint64_t> raw() { return numbers_; }
  [[nodiscard]] Result result() const;

 private:
  using Slots = std::vector<int>;

  void add(std::size_t first, std::span<const std::uint64_t> amounts);
  [[nodiscard]] long double counter(std::size_t index) const;
  [[nodiscard]] std::uint64_t photons() const;
  /// For each photon: the weight in the slots `added`, less that in `taken`.
  [[nodiscard]] Estimate estimate(const Slots& added, const Slots& taken = {}) const;
  [[nodiscard]] int surface_slot(int surface, int way) const;
  [[nodiscard]] RegionResult layer(int index) const;
  [[nodiscard]] RegionResult solid(const Layout::SolidEntry& entry) const;
  void add_profiles(Result& result) const;
  [[nodiscard]] std::vector<float> fluence() const;
  [[nodiscard]] JointProfiles joint_profiles() const;

  const Layout& layout_;
  std::size_t first_cell_;
  std::vector<std::uint64_t> numbers_;  // The cohorts' photons, then the counters, then the cells.
};

}  // namespace surefoot::photon
