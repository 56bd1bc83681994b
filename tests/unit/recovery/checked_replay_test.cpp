// A replay must reproduce what the host has seen, or say that it has not.
#include <limits>

#include "unit/recovery/model_chain.hpp"

namespace surefoot::testing {
namespace {

using enum ModelKernel;

bool has(const std::string& text, std::string_view words) {
  return text.find(words) != std::string::npos;
}

class CheckedReplay : public ModelChain {
 protected:
  CheckedReplay() { settings.checkpoint_budget = 0; }

  void start_with(const std::vector<ModelKernel>& kernels) {
    start({breakable(), healthy});
    build(kernels);
  }

  BufferArgument buffer_of_floats(std::uint64_t id, std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t index = 0; index < count; ++index) {
      values[index] = static_cast<float>(index + 1) / static_cast<float>(count + 2);
    }
    run(Allocate{BufferId{id}, count * sizeof(float)});
    run(Write{BufferId{id}, {}, {count * sizeof(float)}, borrowed(values.data())});
    return {BufferId{id}, 0, count * sizeof(float)};
  }

  void expect_other_meaning() {
    is_broken = true;
    const std::string error = error_of(probe());
    EXPECT_TRUE(has(error, "so the program does not mean the same there")) << error;
    EXPECT_TRUE(warnings().empty());
  }
};

TEST_F(CheckedReplay, AnotherMeaningShowsInASmallRead) {
  habits_of_first.flaw = 1;
  start_with({mix});
  const auto y = buffer_of_ones(1, 8);
  run(launch_of(mix, y, y));
  first_byte(y);
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherMeaningShowsInOneByteOfALargeRead) {
  habits_of_first.flaw = 1;
  start_with({mix});
  const auto y = buffer_of_ones(1, 3'000'000);
  run(launch_of(mix, {y.buffer, 1'234'567, 1}, y));
  contents(y);
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherMeaningShowsInACheckpointThoughNothingWasRead) {
  habits_of_first.flaw = 1;
  limits.shortest_interval = {};
  settings.checkpoint_budget = 1e9;
  start_with({mix});
  const auto y = buffer_of_ones(1, 8);
  for (int step = 0; step < 10; ++step) run(launch_of(mix, y, y));
  run(probe());
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherMeaningShowsInAWitnessThoughNothingWasReadOrSaved) {
  habits_of_first.flaw = 1;
  settings.checkpoint_budget = 0.02;
  limits.shortest_interval = Seconds(1e3);
  for (const ModelKernel kernel : {mix, halve}) {
    is_broken = false;
    start_with({kernel});
    const auto y = buffer_of_floats(1, 100'000);
    backend->submit(launch_of(kernel, y, y), {.refusable = true});
    must(backend->wait(no_deadline));
    expect_other_meaning();
  }
}

TEST_F(CheckedReplay, AnotherMeaningShowsInFloatsThatCouldBeRestored) {
  habits_of_first.flaw = 1;
  start_with({halve});
  const auto y = buffer_of_floats(1, 64);
  run(launch_of(halve, y, y));
  contents(y);
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherMeaningShowsInOneFloatOfMany) {
  habits_of_first.flaw = 1;
  start_with({halve});
  const auto y = buffer_of_floats(1, 1000);
  run(launch_of(halve, {y.buffer, 400, 4}, y));
  contents(y);
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherMeaningShowsInFloatsThatAreOffByUnderAPercent) {
  habits_of_first.rounding = 0.005F;
  start_with({halve});
  const auto y = buffer_of_floats(1, 64);
  run(launch_of(halve, y, y));
  contents(y);
  expect_other_meaning();
}

TEST_F(CheckedReplay, AnotherGpuWhoseFloatsMeanSomethingElseIsPassedOver) {
  habits_of_second.flaw = 1;
  start({breakable(), healthy, healthy});
  build({halve});
  const auto y = buffer_of_floats(1, 64);
  run(launch_of(halve, y, y));
  contents(y);
  is_broken = true;
  run(probe());
  EXPECT_TRUE(has(warning(), "with nothing lost, on device 2")) << warning();
}

TEST_F(CheckedReplay, AMoveWhoseWitnessesDifferIsNotCalledLossless) {
  habits_of_first.rounding = 1e-6F;
  settings.checkpoint_budget = 0.02;
  limits.shortest_interval = Seconds(1e3);
  start_with({mix, orbit});
  const auto x = buffer_of_ones(1, 8);
  const auto y = buffer_of_floats(2, 64);
  run(launch_of(mix, x, x));
  run(launch_of(orbit, y, y));
  first_byte(x);
  while (backend->has_own_work()) must(backend->wait(no_deadline));
  is_broken = true;
  run(probe());
  EXPECT_TRUE(has(warning(), "but other results differ")) << warning();
}

TEST_F(CheckedReplay, FloatsWithinRoundingPassAndAreRestoredExactly) {
  habits_of_first.rounding = 1e-6F;
  for (const std::size_t count : {64, 300'000}) {
    is_broken = false;
    warnings().clear();
    start_with({halve});
    const auto y = buffer_of_floats(1, count);
    run(launch_of(halve, y, y));
    const Bytes seen = contents(y);
    is_broken = true;
    EXPECT_TRUE(contents(y) == seen);
    EXPECT_TRUE(has(warning(), "with nothing lost, on device 1")) << warning();
  }
}

TEST_F(CheckedReplay, ChaosIsForgivenIfAllOfItWasReadButNotCalledLossless) {
  habits_of_first.rounding = 1e-6F;
  start_with({orbit});
  const auto y = buffer_of_floats(1, 64);
  run(launch_of(orbit, y, y));
  const Bytes seen = contents(y);
  is_broken = true;
  EXPECT_EQ(contents(y), seen);
  EXPECT_TRUE(has(warning(), "goes on, on device 1: its state is restored exactly")) << warning();
}

TEST_F(CheckedReplay, ChaosThatWasSeenInPartIsAnErrorWithoutACover) {
  habits_of_first.rounding = 1e-6F;
  start_with({orbit});
  const auto y = buffer_of_floats(1, 64);
  run(launch_of(orbit, y, y));
  contents({y.buffer, 0, 16});
  is_broken = true;
  EXPECT_TRUE(
      has(error_of(probe()), "it differs in data that the program has read, which depends"));
}

TEST_F(CheckedReplay, ACoverLetsWhatWasSeenInPartSurvive) {
  settings.checkpoint_budget = 0.02;
  start_with({shuffle});
  const auto y = buffer_of_ones(1, 8);
  run(launch_of(shuffle, y, y));
  const int seen = first_byte(y);
  is_broken = true;
  EXPECT_EQ(contents(y), Bytes(8, static_cast<std::byte>(seen)));
}

TEST_F(CheckedReplay, ReadsThatAreQueuedTogetherEachGetTheirCover) {
  settings.checkpoint_budget = 1;
  limits.longest_wait_to_cover = Seconds(1e3);
  start_with({shuffle});
  const std::array buffers{buffer_of_ones(1, 8), buffer_of_ones(2, 8)};
  std::array<std::byte, 2> seen{};
  for (std::size_t index = 0; index < 2; ++index) {
    const BufferArgument& y = buffers.at(index);
    backend->submit(launch_of(shuffle, y, y), {});
    backend->submit(Read{y.buffer, {}, {1}, borrowed(&seen.at(index))}, {});
  }
  while (must(backend->wait(no_deadline))) {
  }
  is_broken = true;
  EXPECT_EQ(contents(buffers[0]), Bytes(8, seen[0]));
  EXPECT_EQ(contents(buffers[1]), Bytes(8, seen[1]));
}

TEST_F(CheckedReplay, WhatWasSeenOfAGroupSizeThatTheDeviceChoseStaysTrue) {
  settings.checkpoint_budget = 0.02;
  start_with({regroup});
  const auto y = buffer_of_ones(1, 8);
  run(launch_of(regroup, y, y));
  const int seen = first_byte(y);
  is_broken = true;
  EXPECT_EQ(contents(y), Bytes(8, static_cast<std::byte>(seen)));
  EXPECT_EQ(opened[1], 1);
}

TEST_F(CheckedReplay, WithoutEvidenceAMoveIsNotCalledLossless) {
  limits.most_command_bytes = 2000;
  start_with({mix});
  const auto y = buffer_of_ones(1);
  run(launch_of(mix, y, y));
  for (int count = 0; count < 50; ++count) run(probe());
  is_broken = true;
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_TRUE(has(warning(), "no earlier result was at hand")) << warning();
}

TEST_F(CheckedReplay, ProgramScopeVariablesSurviveByAReplayFromTheStart) {
  limits.shortest_interval = {};
  settings.checkpoint_budget = std::numeric_limits<double>::infinity();
  start_with({count});
  const auto y = buffer_of_ones(1);
  unsigned char expected = 1;
  for (int step = 1; step <= 20; ++step) {
    is_broken = step > 10;
    run(launch_of(count, y, y));
    expected = expected * 4 + 5 + step;
    EXPECT_EQ(first_byte(y), expected);
  }
}

TEST_F(CheckedReplay, ProgramScopeVariablesThatOutgrewTheJournalAreSaidToBeLost) {
  limits.most_command_bytes = 2000;
  start_with({count});
  const auto y = buffer_of_ones(1);
  for (int step = 0; step < 100; ++step) run(launch_of(count, y, y));
  is_broken = true;
  EXPECT_TRUE(
      error_of(probe()).ends_with("the program-scope variables of count were lost with it"));
}

}  // namespace
}  // namespace surefoot::testing
