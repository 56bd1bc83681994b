#pragma once

#include <string>
#include <vector>

#include "surefoot/photon.hpp"

namespace surefoot::photon {

/// A run and what came of it. It has fewer photons than the run asks for if it was interrupted.
struct Report {
  const Run& run;
  Result result;
  std::string device;
};

[[nodiscard]] std::string to_text(const Report& report);

/// One object.
[[nodiscard]] std::string to_json(const Report& report);
/// Several runs' objects as one document.
[[nodiscard]] std::string json_of_runs(const std::vector<std::string>& objects);

/// MCML's output file. The run must be MCML's, with joint profiles.
[[nodiscard]] std::string to_mco(const Report& report);

/// A row for each bin, with a value and an error for each of the named profiles.
[[nodiscard]] std::string to_csv(
    const std::string& position,
    const std::vector<std::pair<std::string, const Profile*>>& profiles);

}  // namespace surefoot::photon
