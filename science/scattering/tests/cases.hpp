#pragma once

#include <filesystem>
#include <string>
#include <surefoot/scattering.hpp>
#include <vector>

namespace surefoot::scattering {

/// A job, and the intensities that sasmodels gives for it.
struct Case {
  std::string id;
  Parameters parameters;
  Points points;
  double cutoff;
  std::vector<double> expected;
  double tolerance;  ///< In double.
};

std::vector<Case> read_cases(const std::filesystem::path& path);

/// The cases that come with the tests, or the file that SUREFOOT_TEST_CASES names.
std::filesystem::path own_cases();
/// A file under SUREFOOT_REFERENCE_DIR. Empty if that is not set.
std::filesystem::path shared_reference(const std::string& name);

/// The largest relative difference, or infinity if one is NaN or the lengths differ.
double largest_gap(const std::vector<double>& found, const std::vector<double>& expected);

}  // namespace surefoot::scattering
