#include <iostream>

#include "scattering/tests/cases.hpp"
#include "unit/api/support.hpp"

namespace surefoot::scattering {
namespace {

/// The engine, unless SUREFOOT_TEST_DEVICE names another: PoCL takes a second for each model.
std::string reference_device() {
  return testing::tested_devices().front();
}

void expect_cases(const std::vector<Case>& cases, const std::string& device, Precision precision) {
  ASSERT_FALSE(cases.empty());
  const Context context(device);
  context.on_failover([](const Failover& move) { ADD_FAILURE() << move.reason; });
  std::pair<double, std::string> worst;
  for (const Case& each : cases) {
    Calculator calculator(each.parameters.model(), each.points,
                          {.precision = precision, .cutoff = each.cutoff, .context = context});
    const double gap = largest_gap(calculator(each.parameters), each.expected);
    EXPECT_LT(gap, std::max(each.tolerance, precision == Precision::float32 ? 2e-4 : 0)) << each.id;
    worst = std::max(worst, {gap, each.id});
  }
  std::cout << cases.size() << " cases on " << context.device().name << "; the largest gap is "
            << worst.first << ", in " << worst.second << "\n";
}

class Sasmodels : public ::testing::TestWithParam<Precision> {};

TEST_P(Sasmodels, AgreesOnOurCases) {
  expect_cases(read_cases(own_cases()), reference_device(), GetParam());
}

TEST(EveryModel, AgreesWithSasmodelsAtRandomParameters) {
  const std::vector<Case> cases = read_cases(own_cases().replace_filename("every_model.json"));
  EXPECT_EQ(cases.size(), built_in_models().size());
  expect_cases(cases, reference_device(), Precision::float64);
}

TEST_P(Sasmodels, AgreesOnAllReferenceCases) {
  const auto path = shared_reference("cases.json");
  if (path.empty()) GTEST_SKIP() << "SUREFOOT_REFERENCE_DIR is not set";
  std::vector<Case> cases = read_cases(path);
  // sasmodels smears on the data's own q, which is not the integral.
  std::erase_if(cases, [](const Case& each) { return each.points.is_smeared(); });
  EXPECT_EQ(cases.size(), 28);
  expect_cases(cases, reference_device(), GetParam());
}

TEST_P(Sasmodels, AgreesOnPocl) {
  std::vector<Case> cases = read_cases(own_cases());
  const std::string id =
      GetParam() == Precision::float64 ? "cylinder_35x35" : "parallelepiped_2d_jitter";
  std::erase_if(cases, [&](const Case& each) { return each.id != id; });
  expect_cases(cases, testing::tested_devices().back(), GetParam());
}

INSTANTIATE_TEST_SUITE_P(In, Sasmodels, ::testing::Values(Precision::float64, Precision::float32),
                         [](const auto& each) { return each.index == 0 ? "double" : "float"; });

}  // namespace
}  // namespace surefoot::scattering
