// Failover over model devices, whose faults can be placed exactly and which are quick enough for
// thousands of runs. Limits are tiny, so that short streams meet every kind of checkpoint.
#include <CL/cl.h>
#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "fixtures/backends.hpp"
#include "runtime/protect.hpp"
#include "source/source_traits.hpp"
#include "support/log.hpp"
#include "unit/recovery/model_device.hpp"

namespace surefoot::testing {
namespace {

constexpr ProgramId plain{1};
constexpr ProgramId atomic{2};
constexpr ProgramId printing{3};

std::vector<std::string> warnings;

Mishap healthy(const Command& /*command*/) {
  return Mishap::none;
}

template <typename Kind>
ModelDevice::Fate at_each(Mishap mishap) {
  return [=](const Command& command) {
    return std::holds_alternative<Kind>(command) ? mishap : Mishap::none;
  };
}

Launch launch_of(ProgramId program, BufferArgument target, BufferArgument source, int salt) {
  const char* kernel = program == plain ? "mix" : program == atomic ? "shuffle" : "say";
  return {program, kernel, {target, source, ValueArgument{bytes_of(salt)}}};
}

/// Makes random valid commands, and the host memory for them.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }

  std::vector<Command> next(bool with_atomics) {
    if (buffers_.size() < 2 || below(14) == 0) return {allocate(), fill(buffers_.back())};
    const BufferArgument first = part_of(buffers_[below(buffers_.size())]);
    const BufferArgument second = part_of(buffers_[below(buffers_.size())]);
    switch (below(12)) {
      case 0:
        return {free_one()};
      case 1:
        return {fill(first)};
      case 2:
        if (first.buffer == second.buffer) return {};
        return {Copy{first.buffer,
                     {first.offset},
                     second.buffer,
                     {second.offset},
                     {std::min(first.size, second.size)}}};
      case 3:
      case 4:
      case 5:
        return {transfer<Write>(first)};
      case 6:
      case 7:
        return {transfer<Read>(first)};
      default:
        return {launch_of(with_atomics ? ProgramId{1 + below(3)} : plain, first, second,
                          static_cast<int>(below(256)))};
    }
  }

  std::vector<Command> read_everything() {
    std::vector<Command> reads;
    reads.reserve(buffers_.size());
    for (const BufferArgument& whole : buffers_) {
      reads.emplace_back(
          Read{whole.buffer, {}, {whole.size}, must(allocate_host_memory(whole.size))});
    }
    return reads;
  }

 private:
  Command allocate() {
    buffers_.push_back({BufferId{++last_id_}, 0, 1 + below(below(3) == 0 ? 3000 : 200)});
    return Allocate{buffers_.back().buffer, buffers_.back().size};
  }

  Command free_one() {
    std::swap(buffers_[below(buffers_.size())], buffers_.back());
    const Free free{buffers_.back().buffer};
    buffers_.pop_back();
    return free;
  }

  Command fill(const BufferArgument& part) {
    return Fill{part.buffer, part.offset, part.size, {std::byte(below(2) * below(256))}};
  }

  BufferArgument part_of(const BufferArgument& whole) {
    if (below(2) == 0) return whole;
    const std::uint64_t offset = below(whole.size);
    return {whole.buffer, offset, 1 + below(whole.size - offset)};
  }

  template <typename Transfer>
  Command transfer(const BufferArgument& part) {
    const bool is_box = part.size >= 12 && below(3) == 0;
    const Extent extent = is_box ? Extent{1 + below(part.size / 6), 3, 2} : Extent{part.size};
    const HostMemory host = must(allocate_host_memory(extent.bytes()));
    if (below(4) != 0)
      std::generate_n(host.get(), extent.bytes(), [&] { return std::byte(random_()); });
    return Transfer{
        part.buffer, {part.offset, part.size / 6, part.size / 6 * 3}, extent, host, packed(extent)};
  }

  std::mt19937 random_;
  std::vector<BufferArgument> buffers_;
  std::uint64_t last_id_ = 0;
};

Bytes data_of(const Read& read) {
  return {read.host.get(), read.host.get() + read.extent.bytes()};
}

class Failover : public ::testing::Test {
 protected:
  Failover() {
    warnings.clear();
    set_log_sink([](LogLevel, std::string_view text) { warnings.emplace_back(text); });
    settings.patience = Seconds(1000);
  }
  ~Failover() override { set_log_sink(nullptr); }

  /// The devices are named 0, 1 and so on.
  void start(const std::vector<ModelDevice::Fate>& fates) {
    std::vector<Candidate> chain;
    opened.assign(fates.size(), 0);
    for (std::size_t index = 0; index < fates.size(); ++index) {
      DeviceInfo device;
      device.set_text(CL_DEVICE_NAME, fmt::format("device {}", index));
      device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, index == too_small ? 1 : 1 << 30);
      chain.push_back(
          {device, [=, this, fate = fates[index]]() -> Result<std::unique_ptr<Backend>> {
             ++opened[index];
             return std::make_unique<ModelDevice>(device, fate);
           }});
    }
    backend = must(protect(std::move(chain), settings, limits));
  }

  Completion run(const Command& command) { return must(surefoot::run(*backend, command)); }

  void build_programs() {
    run(Build{plain, source_of("kernel void mix() {}")});
    run(Build{atomic, source_of("kernel void shuffle() { atomic_inc(x); }")});
    run(Build{printing, source_of("kernel void say() { atom_inc(x); printf(y); }")});
  }

  BufferArgument buffer_of_ones(std::uint64_t id, std::uint64_t size = 1) {
    run(Allocate{BufferId{id}, size});
    run(Fill{BufferId{id}, 0, size, {std::byte{1}}});
    return {BufferId{id}, 0, size};
  }

  int first_byte(const BufferArgument& buffer) {
    unsigned char value = 0;
    run(Read{buffer.buffer, {}, {1}, borrowed(&value)});
    return value;
  }

  /// Each of the first two devices meets a mishap now and then, at any command at all.
  void start_unlucky(Author& author) {
    limits = {.chunk_size = 64 + 64 * author.below(4),
              .most_command_bytes = 1000 + author.below(9000)};
    if (author.below(3) == 0)
      limits = {.chunk_size = 256, .shortest_interval = {}, .share_of_time = 100};
    const auto unlucky = [&author, odds = 10 + author.below(200)](const Command&) {
      if (author.below(odds) != 0) return Mishap::none;
      return author.below(4) == 0 ? Mishap::hangs : Mishap::fails;
    };
    settings.patience = Seconds(0.001);
    start({unlucky, unlucky, healthy});
  }

  Settings settings;
  JournalLimits limits;
  std::size_t too_small = 99;
  std::vector<int> opened;
  std::unique_ptr<Backend> backend;
};

TEST_F(Failover, RandomStreamsWithRandomFaultsMatchThePlainModel) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    Author author(seed);
    start_unlucky(author);
    build_programs();
    Model model;
    model.run(Build{plain}, 0);
    std::deque<Command> pending;
    const auto complete_one = [&] {
      must(backend->wait(no_deadline)).value();
      const Command& command = pending.front();
      const auto* read = std::get_if<Read>(&command);
      const Bytes got = read != nullptr ? data_of(*read) : Bytes();
      model.run(command, 0);
      if (read != nullptr) {
        ASSERT_EQ(got, data_of(*read));
      }
      // The caller may now reuse its memory.
      if (const auto* write = std::get_if<Write>(&command)) {
        std::fill_n(write->host.get(), write->extent.bytes(), std::byte{0xee});
      }
      pending.pop_front();
    };
    for (int round = 0; round <= 80; ++round) {
      for (const Command& command : round < 80 ? author.next(false) : author.read_everything()) {
        backend->submit(pending.emplace_back(command), {});
      }
      while (!pending.empty() && (round == 80 || author.below(2) == 0)) {
        ASSERT_NO_FATAL_FAILURE(complete_one());
      }
    }
    ASSERT_FALSE(must(backend->wait(no_deadline)).has_value());
  }
  EXPECT_GT(warnings.size(), 300U) << "too few faults were met";
}

TEST_F(Failover, WhatTheHostHasSeenStaysTrue) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    Author author(seed);
    start_unlucky(author);
    build_programs();
    for (int round = 0; round < 40; ++round) {
      for (const Command& command : author.next(true)) {
        const std::string printed = run(command).printed;
        // Each look is taken again, a few times over, to let a fault fall between them.
        for (int again = 0; again < 4; ++again) {
          if (const auto* read = std::get_if<Read>(&command)) {
            const Bytes seen = data_of(*read);
            run(*read);
            ASSERT_EQ(data_of(*read), seen);
          } else if (!printed.empty()) {
            const auto target = std::get<BufferArgument>(std::get<Launch>(command).arguments[0]);
            unsigned char value = 0;
            run(Read{target.buffer, {target.offset}, {1}, borrowed(&value)});
            ASSERT_EQ(std::to_string(value), printed);
          }
        }
      }
    }
  }
}

TEST_F(Failover, ADeviceGetsOneFreshWorkerAndTheMoveOneLine) {
  too_small = 1;
  start({at_each<Launch>(Mishap::fails), healthy, healthy});
  build_programs();
  const auto y = buffer_of_ones(1, 8);
  run(launch_of(plain, y, y, 5));
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{2, 0, 1}));
  EXPECT_EQ(warnings, std::vector<std::string>{
                          "device 0 failed while launching mix: it broke. The work goes on, with "
                          "nothing lost, on device 2. Run `surefoot doctor` to learn more."});
}

TEST_F(Failover, AFaultThatFollowsTheWorkEndsInAnErrorAndBlamesNobody) {
  start({at_each<Launch>(Mishap::fails), at_each<Launch>(Mishap::fails)});
  build_programs();
  const auto y = buffer_of_ones(1);
  EXPECT_FALSE(surefoot::run(*backend, launch_of(plain, y, y, 5)));
  EXPECT_FALSE(backend->wait(no_deadline));
  EXPECT_EQ(opened, (std::vector{2, 1}));
  EXPECT_TRUE(warnings.empty());
}

TEST_F(Failover, TwoHungDevicesAreOutrunByTheLast) {
  const auto hangs = at_each<Launch>(Mishap::hangs);
  settings.patience = Seconds(0.001);
  start({hangs, hangs, hangs, healthy});
  build_programs();
  const auto y = buffer_of_ones(1);
  run(launch_of(plain, y, y, 5));
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{1, 1, 0, 1}));
}

TEST_F(Failover, ADeviceThatIsBlockedBehindALongKernelKeepsTheWork) {
  int racer_looks = 0;
  const auto blocked = [&](const Command& command) {
    return std::holds_alternative<Copy>(command) && racer_looks < 20 ? Mishap::lingers
                                                                     : Mishap::none;
  };
  const auto slower = [&](const Command& command) {
    if (!std::holds_alternative<Launch>(command)) return Mishap::none;
    ++racer_looks;
    return Mishap::lingers;
  };
  settings.patience = Seconds(0.001);
  start({blocked, slower});
  build_programs();
  const auto x = buffer_of_ones(1);
  const auto y = buffer_of_ones(2);
  backend->submit(Copy{x.buffer, {}, y.buffer, {}, {1}}, {});
  backend->submit(launch_of(plain, y, y, 5), {});
  while (must(backend->wait(no_deadline))) {
  }
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{1, 1}));
  EXPECT_TRUE(warnings.empty());
}

TEST_F(Failover, TimeSpentStoppedDoesNotCount) {
  settings.patience = Seconds(0.5);
  start({at_each<Allocate>(Mishap::hangs), healthy});
  backend->submit(Allocate{BufferId{1}, 1}, {});
  std::this_thread::sleep_for(Seconds(0.6));
  EXPECT_FALSE(must(backend->wait(no_waiting)).has_value());
  EXPECT_EQ(opened, (std::vector{1, 0}));
}

TEST_F(Failover, ThereIsNoRaceWithoutMemoryForIt) {
  settings.patience = Seconds(0.001);
  start({at_each<Allocate>(Mishap::hangs), healthy});
  backend->submit(Allocate{BufferId{1}, std::uint64_t{1} << 50}, {});
  EXPECT_FALSE(must(backend->wait(deadline_in(Seconds(0.05)))).has_value());
  EXPECT_EQ(opened, (std::vector{1, 0}));
}

TEST_F(Failover, WhatWasSeenOfAGroupSizeThatTheDeviceChoseStaysTrue) {
  start({at_each<Fill>(Mishap::fails), healthy});
  run(Build{atomic, source_of("kernel void shuffle() { get_num_groups(0); }")});
  const BufferArgument y{BufferId{1}, 0, 1};
  const std::byte one{1};
  run(Allocate{y.buffer, 2});
  run(Write{y.buffer, {}, {1}, borrowed(&one)});
  run(launch_of(atomic, y, y, 5));
  const int seen = first_byte(y);
  run(Fill{y.buffer, 1, 1, {one}});
  EXPECT_EQ(first_byte(y), seen);
  EXPECT_EQ(opened[1], 1);
}

TEST_F(Failover, AProgramThatOnlyBuildsElsewhereMovesAtItsFirstLaunch) {
  start({at_each<Build>(Mishap::refuses_to_build), healthy});
  EXPECT_EQ(run(Build{plain, source_of("")}).build->status, CL_SUCCESS);
  const auto y = buffer_of_ones(1);
  EXPECT_TRUE(warnings.empty());
  run(launch_of(plain, y, y, 5));
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened[0], 1);
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_NE(warnings[0].find("does not build there (error: not here)"), std::string::npos);
}

TEST_F(Failover, AProgramThatBuildsNowhereIsAnOrdinaryFailure) {
  start({at_each<Build>(Mishap::refuses_to_build), at_each<Build>(Mishap::refuses_to_build)});
  EXPECT_EQ(run(Build{plain, source_of("")}).build->status, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(first_byte(buffer_of_ones(1)), 1);
  EXPECT_TRUE(warnings.empty());
}

TEST_F(Failover, WithoutFallbackAFaultIsReturned) {
  settings.fallback = false;
  start({at_each<Allocate>(Mishap::fails), healthy});
  EXPECT_EQ(surefoot::run(*backend, Allocate{BufferId{1}, 1}).error().fault, Fault::device);
  EXPECT_EQ(opened, (std::vector{1, 0}));
}

TEST_F(Failover, ATimeLimitEndsACommandThatHangsEverywhere) {
  settings.timeout = Seconds(0.01);
  start({at_each<Allocate>(Mishap::hangs), at_each<Allocate>(Mishap::hangs)});
  const Error error = surefoot::run(*backend, Allocate{BufferId{1}, 1}).error();
  EXPECT_EQ(error.fault, Fault::timeout);
  EXPECT_EQ(error.message,
            "allocating 1 bytes: it took more than the 0.01 s that SUREFOOT_TIMEOUT allows");
  EXPECT_EQ(opened, (std::vector{1, 1}));
}

class SmallJournal : public Failover {
 protected:
  SmallJournal() {
    limits = {.chunk_size = 100, .most_command_bytes = 2000, .most_bytes = 5000};
    start({[this](const Command&) { return broken ? Mishap::fails : Mishap::none; }, healthy});
  }

  /// Enough commands to force a checkpoint.
  void work_on(const BufferArgument& buffer, std::byte value) {
    for (int count = 0; count < 30; ++count) run(Fill{buffer.buffer, 0, buffer.size, {value}});
  }

  bool broken = false;
};

TEST_F(Failover, UploadsBesideUnchangedBuffersNeedFewerCheckpoints) {
  const auto checkpoints_beside = [&](std::uint64_t unchanged_bytes) {
    limits = {
        .chunk_size = 10'000, .most_command_bytes = 30'000, .shortest_interval = Seconds(1e3)};
    int reads = 0;
    const auto count_reads = [&](const Command& command) {
      reads += std::holds_alternative<Read>(command) ? 1 : 0;
      return Mishap::none;
    };
    start({count_reads, healthy});
    run(Allocate{BufferId{1}, unchanged_bytes});
    run(Allocate{BufferId{2}, 10'000});
    run(Allocate{BufferId{3}, 10'000});
    const Bytes frame(10'000, std::byte{1});
    for (int count = 0; count < 60; ++count) {
      run(Write{BufferId{2}, {}, {frame.size()}, borrowed(frame.data())});
      run(Copy{BufferId{2}, {}, BufferId{3}, {}, {frame.size()}});
    }
    backend.reset();
    return reads;
  };
  EXPECT_GE(checkpoints_beside(1), 15);
  const int fewer = checkpoints_beside(200'000);
  EXPECT_GE(fewer, 2);
  EXPECT_LE(fewer, 6);
}

TEST_F(SmallJournal, ZerosCostNothing) {
  const BufferArgument huge{BufferId{1}, 0, 1'000'000};
  run(Allocate{huge.buffer, huge.size});
  work_on(huge, std::byte{0});
  work_on({huge.buffer, 0, 10}, std::byte{7});
  broken = true;
  Bytes expected(huge.size);
  std::fill_n(expected.begin(), 10, std::byte{7});
  const Read all{huge.buffer, {}, {huge.size}, must(allocate_host_memory(huge.size))};
  run(all);
  EXPECT_TRUE(data_of(all) == expected);
}

TEST_F(SmallJournal, PastItsLimitWorkGoesOnAndAFaultIsAnError) {
  const auto huge = buffer_of_ones(1, 100'000);
  work_on(huge, std::byte{7});
  EXPECT_EQ(first_byte(huge), 7);
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_NE(warnings[0].find("cannot be recovered from"), std::string::npos);
  broken = true;
  const Error error = surefoot::run(*backend, Free{huge.buffer}).error();
  EXPECT_NE(error.message.find("too large to keep a copy of"), std::string::npos);
}

TEST_F(SmallJournal, ProtectionResumesWhenTheBuffersShrink) {
  const auto small = buffer_of_ones(1, 250);
  const auto huge = buffer_of_ones(2, 100'000);
  work_on(huge, std::byte{7});
  run(Free{huge.buffer});
  run(Fill{small.buffer, 1, 1, {std::byte{2}}});
  broken = true;
  EXPECT_EQ(first_byte(small), 1);
  EXPECT_EQ(opened, (std::vector{2, 1}));
}

TEST(SourceTraits, ErrOnlyTowardsMay) {
  const auto is_order_dependent = [](const char* text, const char* options = "") {
    return traits_of(*source_of(text, options)).order_dependent.has_any();
  };
  EXPECT_FALSE(is_order_dependent("int atom_count, atom; /* atomic_add */ // atom_inc"));
  EXPECT_TRUE(is_order_dependent("atom_inc(p);"));
  EXPECT_TRUE(is_order_dependent("ato\\\nmic_inc(p);"));
  EXPECT_TRUE(is_order_dependent("#define DO(op) atom_##op\nvoid f() { DO(inc)(p); }"));
  EXPECT_TRUE(is_order_dependent("ADD(p, 1);", "-DADD=atomic_add"));
  EXPECT_TRUE(is_order_dependent("#include HEADER\n"));
}

}  // namespace
}  // namespace surefoot::testing
