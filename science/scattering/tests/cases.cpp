#include "scattering/tests/cases.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

namespace surefoot::scattering {

std::vector<Case> read_cases(const std::filesystem::path& path) {
  using Values = std::vector<double>;
  const nlohmann::json file = nlohmann::json::parse(std::ifstream(path));
  std::vector<Case> cases;
  for (const auto& entry : file.at("cases")) {
    Parameters parameters{Model(entry.at("model").get<std::string>())};
    for (const auto& [name, value] : entry.at("parameters").items())
      parameters.set(name, value.get<double>());
    for (const auto& [name, spread] : entry.at("dispersity").items()) {
      parameters.parse(name + "_pd_type", spread.at("type").get<std::string>())
          .set(name + "_pd", spread.at("width").get<double>())
          .set(name + "_pd_n", spread.at("npts").get<double>())
          .set(name + "_pd_nsigma", spread.at("nsigmas").get<double>());
    }
    Points points{entry.at(entry.contains("q") ? "q" : "qx").get<Values>(),
                  entry.value("qy", Values())};
    if (entry.contains("resolution")) points.dq = entry["resolution"].at("dq").get<Values>();
    cases.push_back({entry.at("id"), parameters, points, entry.at("cutoff"),
                     entry.at("I").get<Values>(), entry.value("tolerance", 1e-6)});
  }
  return cases;
}

std::filesystem::path own_cases() {
  if (const char* named = std::getenv("SUREFOOT_TEST_CASES")) return named;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / SOURCE_FROM_TESTS /
         "science/scattering/tests/sasmodels_cases.json";
}

std::filesystem::path shared_reference(const std::string& name) {
  const char* const folder = std::getenv("SUREFOOT_REFERENCE_DIR");
  return folder == nullptr ? "" : std::filesystem::path(folder) / "scattering" / name;
}

double largest_gap(const std::vector<double>& found, const std::vector<double>& expected) {
  if (found.size() != expected.size()) return unbounded;
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double gap = std::abs(found[i] / expected[i] - 1);
    largest = std::isnan(gap) ? unbounded : std::max(largest, gap);
  }
  return largest;
}

}  // namespace surefoot::scattering
