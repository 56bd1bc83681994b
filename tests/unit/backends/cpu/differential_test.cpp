// Generated kernels must give the same bits as vector code and as scalar code.
// SUREFOOT_TEST_SEEDS=FIRST,END runs other seeds than the usual few.

#include <gtest/gtest.h>

#include <random>

#include "platform/files.hpp"
#include "support/text.hpp"
#include "unit/backends/cpu/generator.hpp"
#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

using Words = std::vector<std::uint32_t>;

Grid random_grid(std::mt19937& random) {
  const std::vector<Grid> grids{line(128, 64),
                                line(192, 32),
                                line(150, 50),
                                line(38, 19),
                                line(120, 8),
                                {2, {}, {32, 6, 1}, {{16, 3, 1}}},
                                {2, {}, {42, 4, 1}, {{21, 2, 1}}}};
  return grids[random() % grids.size()];
}

Mode random_mode(std::mt19937& random) {
  const auto targets = os::host_targets();
  const os::Target& target =
      random() % 4 == 0 ? targets[random() % targets.size()] : targets.back();
  constexpr std::array lanes{2U, 4U, 8U, 8U, 8U, 16U, 16U, 32U};
  const unsigned chosen = lanes[random() % lanes.size()];
  return {target.vector_bytes == 16 ? std::min(chosen, 8U) : chosen, target};
}

/// The outputs and totals of a few launches.
Words results_of(const std::string& source, const Mode& mode, const Grid& grid, Words in) {
  Rig rig(source, mode, "-w");
  Words all;
  for (const std::uint32_t parameter : {in[0], in[1] % 8, 0xfffffff0 + in[2] % 16, 0x7ffffffbU}) {
    Words out(generated_outputs * grid.global[0] * grid.global[1]);
    Words totals(generated_totals);
    rig.launch(grid, {in, out, totals, parameter});
    all.insert(all.end(), out.begin(), out.end());
    all.insert(all.end(), totals.begin(), totals.end());
  }
  return all;
}

TEST(Differential, VectorCodeEqualsScalarCode) {
  const auto seeds = split(os::environment("SUREFOOT_TEST_SEEDS").value_or("0,24"), ',');
  unsigned vectorised = 0;
  unsigned tried = 0;
  std::string summaries;
  for (std::uint32_t seed = std::stoul(seeds.at(0)); seed < std::stoul(seeds.at(1));
       ++seed, ++tried) {
    std::mt19937 random(~seed);
    const std::string source = generate_kernel(seed);
    const Grid grid = random_grid(random);
    const Mode mode = random_mode(random);
    SCOPED_TRACE(fmt::format("seed {}, {}, local size {},{}{}", seed, name_of(mode),
                             (*grid.local)[0], (*grid.local)[1], source));
    Words in(generated_inputs);
    std::ranges::generate(in, std::ref(random));

    const Words scalar = results_of(source, {1, mode.target}, grid, in);
    Words vector;
    ASSERT_NO_THROW(vector = results_of(source, mode, grid, in));
    vectorised += Rig::summary().find(" lanes") != std::string::npos ? 1 : 0;
    summaries += Rig::summary();
    const std::size_t first_difference = std::ranges::mismatch(scalar, vector).in1 - scalar.begin();
    ASSERT_EQ(first_difference, scalar.size());
  }
  EXPECT_GE(vectorised, tried * 9 / 10);
  for (const char* note : {"waterfall", "two loops as one"})
    EXPECT_NE(summaries.find(note), std::string::npos) << "no kernel had " << note;
}

}  // namespace
}  // namespace surefoot::testing
