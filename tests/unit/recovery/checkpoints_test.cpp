// What checkpoints take from the device, and what the journal does when memory is short.
#include "unit/recovery/model_chain.hpp"

namespace surefoot::testing {
namespace {

using enum ModelKernel;

class Checkpoints : public ModelChain {
 protected:
  void start_counting() {
    const auto counting = [this](const Command& command) {
      // A worker's memory comes free when it is replaced.
      if (std::exchange(worker, opened[0]) != opened[0]) device_bytes = 0;
      if (const auto* read = std::get_if<Read>(&command)) bytes_read += read->extent.bytes();
      if (const auto* allocate = std::get_if<Allocate>(&command)) {
        if (device_bytes + allocate->size > device_memory) return Mishap::refuses;
        device_bytes += sizes[allocate->buffer] = allocate->size;
      }
      if (const auto* free = std::get_if<Free>(&command)) device_bytes -= sizes[free->buffer];
      return is_broken || std::exchange(is_broken_once, false) ? Mishap::fails : Mishap::none;
    };
    start({counting, healthy});
    build({mix, shuffle});
    bytes_read = 0;
  }

  void use_shadows() {
    has_own_memory = true;
    limits = {.chunk_size = 1024, .page_size = 64, .smallest_shadowed = 1, .shortest_interval = {}};
    settings.checkpoint_budget = 1e9;
  }

  /// Runs a launch, and lets any drain end.
  void step(const BufferArgument& target, const BufferArgument& source) {
    run(launch_of(mix, target, source));
    while (backend->has_own_work()) must(backend->wait(no_deadline));
  }

  bool is_broken_once = false;
  int worker = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t device_memory = 1 << 30;
  std::uint64_t device_bytes = 0;
  std::map<BufferId, std::uint64_t> sizes;
};

TEST_F(Checkpoints, AReadThatAReplayRepeatsNeedsNone) {
  limits.shortest_interval = Seconds(1e3);
  start_counting();
  const auto y = buffer_of_ones(1, 10'000);
  step(y, y);
  bytes_read = 0;
  for (int count = 0; count < 50; ++count) {
    run(launch_of(mix, y, y));
    first_byte(y);
  }
  EXPECT_EQ(bytes_read, 50U);
}

TEST_F(Checkpoints, ACoverLeavesOutWhatAReplayRepeats) {
  limits.shortest_interval = Seconds(1e3);
  start_counting();
  const auto large = buffer_of_ones(1, 2'000'000);
  const auto small = buffer_of_ones(2, 100);
  run(launch_of(shuffle, small, large));
  step(large, buffer_of_ones(3));
  bytes_read = 0;
  first_byte(small);
  EXPECT_EQ(bytes_read, 100U);
}

TEST_F(Checkpoints, AStreamOfUploadsThatReplaceTheirBuffersNeedsNoDownloads) {
  limits = {.chunk_size = 10'000,
            .most_command_bytes = 60'000,
            .most_bytes = 200'000,
            .shortest_interval = Seconds(1e3)};
  settings.checkpoint_budget = 0;
  start_counting();
  const std::array lanes{buffer_of_ones(1, 10'000), buffer_of_ones(2, 10'000)};
  for (int frame = 0; frame < 60; ++frame) {
    const BufferArgument& lane = lanes.at(frame % 2);
    const Bytes data(lane.size, static_cast<std::byte>(frame));
    run(Write{lane.buffer, {}, {lane.size}, borrowed(data.data())});
    run(launch_of(mix, lane, lane));
  }
  EXPECT_EQ(bytes_read, 0U);
  is_broken = true;
  EXPECT_EQ(first_byte(lanes[0]), 58 * 4 + 5);
  EXPECT_EQ(first_byte(lanes[1]), 59 * 4 + 5);
}

TEST_F(Checkpoints, APipelinesInnerBuffersAreNotDownloadedForEveryFrame) {
  limits = {.chunk_size = 33'000,
            .largest_small_read = 100,
            .most_command_bytes = 100'000,
            .shortest_interval = Seconds(1e3)};
  settings.checkpoint_budget = 0;
  start_counting();
  constexpr std::uint64_t frame_size = 33'000;
  constexpr std::uint64_t inner_size = 8 * frame_size;
  constexpr std::uint64_t frames = 90;
  const auto in = buffer_of_ones(1, frame_size);
  const auto inner = buffer_of_ones(2, inner_size);
  const auto out = buffer_of_ones(3, frame_size);
  Bytes seen;
  for (std::uint64_t frame = 0; frame < frames; ++frame) {
    const Bytes data(frame_size, static_cast<std::byte>(frame));
    run(Write{in.buffer, {}, {frame_size}, borrowed(data.data())});
    run(launch_of(mix, inner, in));
    run(launch_of(mix, out, inner));
    seen = contents(out);
  }
  EXPECT_LT(bytes_read - frames * frame_size, frames * inner_size * 2 / 5);
  is_broken = true;
  EXPECT_TRUE(contents(out) == seen);
}

TEST_F(Checkpoints, WhatWasJustReadIsNeitherFetchedNorHeldAgain) {
  // There is room for the buffer twice, and not three times.
  limits = {.chunk_size = 1000,
            .largest_small_read = 100,
            .most_command_bytes = 10'000,
            .most_bytes = 250'000,
            .shortest_interval = Seconds(1e3)};
  settings.checkpoint_budget = 0;
  start_counting();
  const auto y = buffer_of_ones(1, 100'000);
  Bytes seen;
  for (int frame = 0; frame < 5; ++frame) {
    run(launch_of(shuffle, y, y));
    seen = contents(y);
  }
  run(probe());
  EXPECT_EQ(bytes_read, 5 * y.size);
  EXPECT_TRUE(warnings().empty()) << warning();
  is_broken = true;
  EXPECT_TRUE(contents(y) == seen);
}

TEST_F(Checkpoints, ReleasedBuffersDoNotPileUp) {
  limits = {.chunk_size = 10'000,
            .most_command_bytes = 100'000,
            .most_bytes = 200'000,
            .shortest_interval = Seconds(1e3)};
  start_counting();
  const Bytes data(10'000, std::byte{1});
  for (std::uint64_t id = 1; id <= 30; ++id) {
    run(Allocate{BufferId{id}, data.size()});
    run(Write{BufferId{id}, {}, {data.size()}, borrowed(data.data())});
    run(Free{BufferId{id}});
  }
  EXPECT_TRUE(warnings().empty()) << warning();
}

TEST_F(Checkpoints, DataThatIsUploadedAfterAProbeOfMemoryIsNeverDownloaded) {
  limits.shortest_interval = {};
  settings.checkpoint_budget = 1e9;
  start_counting();
  const BufferArgument table{BufferId{1}, 0, 100'000};
  Bytes data(table.size, std::byte{3});
  std::byte unused{};
  run(Allocate{table.buffer, table.size});
  backend->submit(Read{table.buffer, {}, {1}, borrowed(&unused)}, {.refusable = true});
  must(backend->wait(no_deadline));
  run(Write{table.buffer, {}, {table.size}, borrowed(data.data())});
  const auto y = buffer_of_ones(2);
  for (int count = 0; count < 10; ++count) step(y, table);
  EXPECT_LT(bytes_read, 100U);
  is_broken = true;
  EXPECT_TRUE(contents(table) == data);
}

TEST_F(Checkpoints, ALongRunOfReadsIsNotAllReplayed) {
  limits.shortest_interval = {};
  settings.checkpoint_budget = 1e9;
  start_counting();
  const auto y = buffer_of_ones(1, 100);
  for (int count = 0; count < 500; ++count) contents(y);
  bytes_read = 0;
  is_broken_once = true;
  EXPECT_EQ(first_byte(y), 1);
  EXPECT_EQ(opened, (std::vector{2, 0}));
  EXPECT_LT(bytes_read, 1000U);
}

TEST_F(Checkpoints, OnlyPagesThatChangedLeaveTheDevice) {
  use_shadows();
  start_counting();
  // A launch may write anywhere in its target, but with these values it changes one byte.
  const BufferArgument y{BufferId{1}, 0, 64'000};
  const BufferArgument x{BufferId{2}, 0, 64'000};
  Bytes addends(x.size, static_cast<std::byte>(256 - 5));
  addends[30'000] = std::byte{2};
  run(Allocate{y.buffer, y.size});
  run(Allocate{x.buffer, x.size});
  run(Write{x.buffer, {}, {x.size}, borrowed(addends.data())});
  Bytes expected(y.size);
  for (int count = 0; count < 40; ++count) {
    if (count == 20) bytes_read = 0;
    step(y, x);
    expected[30'000] = static_cast<std::byte>(static_cast<int>(expected[30'000]) * 3 + 7);
  }
  EXPECT_LE(bytes_read, 20 * (64 + 4 * y.size / 64));
  is_broken = true;
  EXPECT_TRUE(contents(y) == expected);
}

TEST_F(Checkpoints, ShadowsGiveWayToTheProgramsBuffers) {
  use_shadows();
  device_memory = 30'000;
  start_counting();
  const auto y = buffer_of_ones(1, 10'000);
  while (device_bytes < 20'000) step(y, y);
  const int before = first_byte(y);
  backend->submit(Allocate{BufferId{2}, 15'000}, {.refusable = true});
  EXPECT_FALSE(must(backend->wait(no_deadline)).value().error.has_value());
  EXPECT_EQ(first_byte(y), before);
  EXPECT_TRUE(warnings().empty());
}

class SmallJournal : public ModelChain {
 protected:
  SmallJournal() {
    limits = {.chunk_size = 100, .most_command_bytes = 2000, .most_bytes = 5000};
    start({breakable(), healthy});
  }

  /// Enough commands to force a checkpoint. Each fills only half, so that the rest must be saved.
  void work_on(const BufferArgument& buffer, std::byte value) {
    for (int count = 0; count < 30; ++count) run(Fill{buffer.buffer, 0, buffer.size / 2, {value}});
  }
};

TEST_F(SmallJournal, ZerosCostNothing) {
  const BufferArgument huge{BufferId{1}, 0, 1'000'000};
  run(Allocate{huge.buffer, huge.size});
  work_on(huge, std::byte{0});
  work_on({huge.buffer, 0, 20}, std::byte{7});
  is_broken = true;
  Bytes expected(huge.size);
  std::fill_n(expected.begin(), 10, std::byte{7});
  EXPECT_TRUE(contents(huge) == expected);
}

TEST_F(SmallJournal, PastItsLimitWorkGoesOnAndAFaultIsAnError) {
  const auto huge = buffer_of_ones(1, 100'000);
  work_on(huge, std::byte{7});
  EXPECT_EQ(first_byte(huge), 7);
  ASSERT_EQ(warnings().size(), 1U);
  EXPECT_NE(warnings()[0].find("cannot be recovered from"), std::string::npos);
  is_broken = true;
  const Error error = surefoot::run(*backend, probe()).error();
  EXPECT_NE(error.message.find("too large to keep a copy of"), std::string::npos);
}

TEST_F(SmallJournal, ProtectionResumesWhenTheBuffersShrink) {
  const auto small = buffer_of_ones(1, 250);
  const auto huge = buffer_of_ones(2, 100'000);
  work_on(huge, std::byte{7});
  run(Free{huge.buffer});
  run(Fill{small.buffer, 1, 1, {std::byte{2}}});
  is_broken = true;
  EXPECT_EQ(first_byte(small), 1);
  EXPECT_EQ(opened, (std::vector{2, 1}));
}

}  // namespace
}  // namespace surefoot::testing
