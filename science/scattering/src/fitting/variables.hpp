#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "fitting/formula.hpp"
#include "surefoot/scattering/fit.hpp"

namespace surefoot::scattering {

/// One parameter of one measurement.
struct Target {
  std::size_t measurement;
  std::string name;

  bool operator==(const Target&) const = default;
};

/// A value that a fit varies.
struct Unknown {
  /// The intensities are linear in the scales and backgrounds together.
  enum class Role { shape, scale, background };

  std::string name;
  std::vector<Target> targets;
  double start = 0;
  double lower = -unbounded;
  double upper = unbounded;
  bool is_angle = false;
  Role role = Role::shape;
};

struct TiedValue {
  std::string name;
  Target target;
  Formula formula;
  std::vector<Target> inputs;
};

/// How a fit's unknowns and ties set the parameters of its measurements.
class Variables {
 public:
  /// Throws if a name is unknown, cannot be fitted, or depends on itself. It reads no data.
  Variables(std::span<const Measurement> measurements, const FitOptions& options);

  [[nodiscard]] const std::vector<Unknown>& unknowns() const { return unknowns_; }
  /// Each comes after those that it reads.
  [[nodiscard]] const std::vector<TiedValue>& ties() const { return ties_; }

  /// Throws if a tie gives a value that is out of bounds.
  void assign(std::span<const double> values, std::span<Parameters> parameters) const;

 private:
  [[nodiscard]] std::vector<Target> targets_of(const std::string& name) const;
  [[nodiscard]] std::string name_of(const Target& target) const;
  [[nodiscard]] bool is_tied(const Target& target) const;
  [[nodiscard]] bool is_read(const Target& target) const;
  void add_ties(const std::vector<Tie>& ties);
  void order_ties();
  void add_free(const Free& free, const std::vector<Free>& all);
  void add_unknown(const std::string& name, std::vector<Target> targets, const Free& free);
  [[nodiscard]] Unknown::Role role_of(const Target& target) const;

  std::span<const Measurement> measurements_;
  std::vector<std::string> labels_;
  std::vector<Unknown> unknowns_;
  std::vector<TiedValue> ties_;
};

}  // namespace surefoot::scattering
