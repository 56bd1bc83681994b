// SUREFOOT_TEST_SEEDS=FIRST,COUNT runs other cases, and SUREFOOT_TEST_DEVICE names another device.

#include "tensor/tests/trial.hpp"

namespace surefoot::testing {
namespace {

struct Property {
  const char* name;
  void (*check)(Trial&);
  int seeds;  ///< Most cases build a few kernels, which is what takes the time.
};

const Property properties[] = {
    {"views", check_views, 25},      {"elements", check_elements, 12},
    {"programs", check_programs, 6}, {"reductions", check_reductions, 30},
    {"scans", check_scans, 8},       {"indexing", check_indexing, 6},
    {"products", check_products, 6},
};

class Agrees : public ::testing::TestWithParam<Property> {
 protected:
  static void run(const Context& context, int first, int count) {
    if (const char* seeds = std::getenv("SUREFOOT_TEST_SEEDS")) {
      ASSERT_EQ(std::sscanf(seeds, "%d,%d", &first, &count), 2);
    }
    // It keeps the spare buffers, whose old contents must never show.
    const Tensor<int> anchor(context, 0);
    for (int seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      Trial trial(context, seed);
      GetParam().check(trial);
    }
    EXPECT_GT(tensor::statistics(context).launches, 0) << "these cases are all empty";
  }
};

TEST_P(Agrees, OnTheEngine) {
  run(Context("cpu"), 0, GetParam().seeds);
}

TEST_P(Agrees, OnADriver) {
  run(Context(tested_devices().back()), 101, std::max(1, GetParam().seeds / 12));
}

TEST_P(Agrees, WithAFailoverPartWay) {
  const int seeds = GetParam().seeds / 2;
  // The first crash gets the driver a fresh start, and a second moves the work to the engine.
  const int launch = std::max(2, seeds / 2);
  use_test_driver("crash launch " + std::to_string(launch) + (seeds % 2 == 0 ? " after" : ""));
  set_log_level(LogLevel::off);
  const Context context;
  ASSERT_EQ(context.device().name, "Test GPU");
  int failovers = 0;
  context.on_failover([&](const Failover&) { ++failovers; });
  run(context, 200, seeds);
  EXPECT_GT(failovers, 0);
}

INSTANTIATE_TEST_SUITE_P(WithTheHost, Agrees, ::testing::ValuesIn(properties),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace surefoot::testing
