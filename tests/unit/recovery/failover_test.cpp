// Where a context goes when its device fails, stalls or refuses.
#include <CL/cl.h>

#include <thread>

#include "runtime/context.hpp"
#include "unit/recovery/model_chain.hpp"

namespace surefoot::testing {
namespace {

using enum ModelKernel;
using Failover = ModelChain;

TEST_F(Failover, ADeviceGetsOneFreshWorkerAndTheMoveOneLine) {
  memory_of_second = 1;
  start({at_each<Launch>(Mishap::fails), healthy, healthy});
  build({mix});
  const auto y = buffer_of_ones(1, 8);
  run(launch_of(mix, y, y));
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{2, 0, 1}));
  EXPECT_EQ(warnings(), std::vector<std::string>{
                            "device 0 failed while launching mix: it broke. The work goes on, with "
                            "nothing lost, on device 2. Run `surefoot doctor` to learn more."});
}

TEST_F(Failover, AFaultThatFollowsTheWorkEndsInAnErrorAndBlamesNobody) {
  start({at_each<Launch>(Mishap::fails), at_each<Launch>(Mishap::crashes_by_its_own_fault)});
  build({mix});
  const auto y = buffer_of_ones(1);
  EXPECT_FALSE(surefoot::run(*backend, launch_of(mix, y, y)));
  EXPECT_FALSE(backend->wait(no_deadline));
  EXPECT_EQ(opened, (std::vector{2, 1}));
  EXPECT_TRUE(warnings().empty());
}

TEST_F(Failover, TwoHungDevicesAreOutrunByTheLast) {
  const auto hangs = at_each<Launch>(Mishap::hangs);
  settings.patience = Seconds(0.001);
  start({hangs, hangs, hangs, healthy});
  build({mix});
  const auto y = buffer_of_ones(1);
  run(launch_of(mix, y, y));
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
  build({mix});
  const auto x = buffer_of_ones(1);
  const auto y = buffer_of_ones(2);
  backend->submit(Copy{x.buffer, {}, y.buffer, {}, {1}}, {});
  backend->submit(launch_of(mix, y, y), {});
  while (must(backend->wait(no_deadline))) {
  }
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{1, 1}));
  EXPECT_TRUE(warnings().empty());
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

TEST_F(Failover, AProgramThatOnlyBuildsElsewhereMovesAtItsFirstLaunch) {
  start({at_each<Build>(Mishap::refuses_to_build), healthy});
  EXPECT_EQ(run(Build{static_cast<ProgramId>(mix), source_of("\nmix")}).build->status, CL_SUCCESS);
  const auto y = buffer_of_ones(1);
  EXPECT_TRUE(warnings().empty());
  run(launch_of(mix, y, y));
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened[0], 1);
  ASSERT_EQ(warnings().size(), 1U);
  EXPECT_NE(warnings()[0].find("does not build there (error: not here)"), std::string::npos);
}

TEST_F(Failover, AProgramThatBuildsNowhereIsAnOrdinaryFailure) {
  start({at_each<Build>(Mishap::refuses_to_build), at_each<Build>(Mishap::refuses_to_build)});
  EXPECT_EQ(run(Build{static_cast<ProgramId>(mix), source_of("\nmix")}).build->status,
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(first_byte(buffer_of_ones(1)), 1);
  EXPECT_TRUE(warnings().empty());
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

TEST_F(Failover, APinnedContextIsRestartedUntilItsDeviceWorks) {
  int failures = 0;
  start({[&](const Command&) { return failures-- > 0 ? Mishap::fails : Mishap::none; }, healthy});
  build({exotic});
  const auto y = buffer_of_ones(1);
  run(launch_of(exotic, y, y));
  for (int incident = 0; incident < 3; ++incident) {
    failures = 3;
    EXPECT_EQ(first_byte(y), 9);
  }
  EXPECT_EQ(opened, (std::vector{10, 0}));
}

TEST_F(Failover, APinnedContextSaysWhyItCannotMove) {
  start({breakable(), healthy});
  build({exotic});
  const auto y = buffer_of_ones(1);
  run(launch_of(exotic, y, y));
  is_broken = true;
  EXPECT_TRUE(
      error_of(probe()).ends_with("it cannot move elsewhere, as the program of exotic would not "
                                  "mean the same: it has an exotic "
                                  "instruction"));
  EXPECT_EQ(opened, (std::vector{6, 0}));
}

TEST_F(Failover, APinnedContextOutlivesTransfersThatHang) {
  settings.patience = limits.longest_transfer = Seconds(0.001);
  int hangs = 0;
  const auto fate = [&](const Command& command) {
    return std::holds_alternative<Read>(command) && hangs-- > 0 ? Mishap::hangs : Mishap::none;
  };
  start({fate, healthy});
  build({exotic});
  const auto y = buffer_of_ones(1);
  run(launch_of(exotic, y, y));
  hangs = 2;
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{3, 0}));
}

TEST_F(Failover, AProgramThatWasNeverLaunchedPinsNothing) {
  start({breakable(), healthy});
  build({mix, exotic});
  const auto y = buffer_of_ones(1);
  run(launch_of(mix, y, y));
  is_broken = true;
  EXPECT_EQ(first_byte(y), 9);
}

TEST_F(Failover, AFaultAtEveryCheckpointDoesNotRestartForEver) {
  limits.shortest_interval = {};
  settings.checkpoint_budget = 1e9;
  start({at_each<Read>(Mishap::fails), healthy});
  build({exotic});
  const auto y = buffer_of_ones(1);
  for (int step = 0; step < 20 && surefoot::run(*backend, launch_of(exotic, y, y)); ++step) {
  }
  EXPECT_LE(opened[0], 6 * 20);
}

TEST_F(Failover, WorkComesBackOnceTheFirstDeviceWorksAgain) {
  limits.first_absence = Seconds(1e-4);
  int launches_on_first = 0;
  const auto counting = [&](const Command& command) {
    launches_on_first += std::holds_alternative<Launch>(command) ? 1 : 0;
    return is_broken ? Mishap::fails : Mishap::none;
  };
  start({counting, healthy});
  build({mix});
  const auto y = buffer_of_ones(1);
  unsigned char expected = 1;
  const auto step = [&] {
    run(launch_of(mix, y, y));
    expected = expected * 4 + 5;
    EXPECT_EQ(first_byte(y), expected);
  };
  is_broken = true;
  while (opened[0] < 4) step();  // Two tries at coming back have failed.
  EXPECT_EQ(warnings().size(), 1U);
  is_broken = false;
  while (warnings().size() < 2) step();
  EXPECT_EQ(warnings()[1], "the work is back on device 0");
  launches_on_first = 0;
  step();
  EXPECT_EQ(launches_on_first, 1);
}

TEST_F(Failover, AKilledEngineIsRestartedToo) {
  int failures = 0;
  start(
      {breakable(), [&](const Command&) { return failures-- > 0 ? Mishap::fails : Mishap::none; }});
  build({mix});
  const auto y = buffer_of_ones(1);
  is_broken = true;
  run(launch_of(mix, y, y));
  failures = 1;
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened[1], 2);
}

TEST_F(Failover, ALaunchThatAKilledEngineCutShortRunsAgain) {
  int kills = 0;
  start({breakable(),
         [&](const Command&) { return kills-- > 0 ? Mishap::is_cut_short : Mishap::none; }});
  build({mix});
  const auto y = buffer_of_ones(1);
  is_broken = true;
  run(launch_of(mix, y, y));
  EXPECT_EQ(first_byte(y), 9);
  kills = 1;
  EXPECT_FALSE(run(launch_of(mix, y, y)).error.has_value());
  EXPECT_EQ(first_byte(y), 41);
}

TEST_F(Failover, AnAnalysisThatCouldNotStartPinsNothing) {
  engine_starts = false;
  start({breakable(), healthy});
  run(Build{static_cast<ProgramId>(mix), source_of("\nmix")});
  run(Build{ProgramId{99}, source_of("\nmix")});
  // Each analysis is tried twice, so by the third failure the first has its answer.
  while (failed_starts < 3) std::this_thread::yield();
  const auto y = buffer_of_ones(1);
  run(launch_of(mix, y, y));
  engine_starts = is_broken = true;
  EXPECT_EQ(first_byte(y), 9);
}

class Refusal : public ModelChain, public ::testing::WithParamInterface<Mishap> {};

TEST_P(Refusal, LeavesTheContextWholeAndOnItsDevice) {
  const auto small_memory = [](const Command& command) {
    const auto* allocate = std::get_if<Allocate>(&command);
    return allocate != nullptr && allocate->size > 1000 ? GetParam() : Mishap::none;
  };
  start({small_memory, healthy});
  build({mix});
  const auto y = buffer_of_ones(1);
  run(launch_of(mix, y, y));
  for (std::uint64_t id = 2; id < 6; ++id) {
    backend->submit(Allocate{BufferId{id}, 2000}, {.refusable = true});
    EXPECT_EQ(must(backend->wait(no_deadline)).value().error.value().code,
              CL_MEM_OBJECT_ALLOCATION_FAILURE);
    run(Free{BufferId{id}});
  }
  EXPECT_EQ(first_byte(y), 9);
  EXPECT_EQ(opened, (std::vector{GetParam() == Mishap::refuses ? 1 : 6, 0}));
  EXPECT_TRUE(warnings().empty());
}

TEST_P(Refusal, ThatComesAfterTheProgramHasGoneOnFailsItsNextWaitAndNoMore) {
  std::atomic<bool> has_gone_on = false;
  const auto slow_to_refuse = [&](const Command& command) {
    if (!std::holds_alternative<Launch>(command)) return Mishap::none;
    return has_gone_on ? GetParam() : Mishap::lingers;
  };
  start({slow_to_refuse, healthy});
  Context context(std::move(backend), Refusals::returned);
  const auto program = must(context.build(source_of("\nmix")));
  std::byte value{7};
  const auto buffer = must(context.create_buffer(1, &value));
  const auto queue = must(context.create_queue(Order::in_order, Timed::no));
  const BufferArgument y{buffer->id(), 0, 1};
  Launch launch = launch_of(mix, y, y);
  launch.program = program->id();
  must(queue->enqueue({.command = launch, .refusable = true}));
  has_gone_on = true;
  EXPECT_EQ(queue->finish().error().code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  value = {};
  must(must(queue->enqueue({Read{y.buffer, {}, {1}, borrowed(&value)}}))->wait());
  EXPECT_EQ(value, std::byte{7});
  EXPECT_EQ(opened[1], 0);
}

INSTANTIATE_TEST_SUITE_P(EarlyAndLate, Refusal,
                         ::testing::Values(Mishap::refuses, Mishap::refuses_late));

class LesserDevice : public ModelChain {
 protected:
  /// The work moves to a device that refuses what `is_refused`. Returns a buffer that holds 9.
  BufferArgument move_to_one_that_refuses(const std::function<bool(const Command&)>& is_refused) {
    memory_of_second = 1000;
    start({breakable(),
           [=](const Command& command) {
             return is_refused(command) ? Mishap::refuses : Mishap::none;
           },
           healthy});
    build({mix});
    const auto y = buffer_of_ones(1);
    is_broken = true;
    run(launch_of(mix, y, y));
    EXPECT_EQ(opened[2], 0);
    return y;
  }

  bool is_granted(const Command& command) {
    backend->submit(command, {.refusable = true});
    return !must(backend->wait(no_deadline)).value().error;
  }
};

TEST_F(LesserDevice, ABufferThatTheFirstWouldTakeMovesTheWorkOnAndNoOtherDoes) {
  const auto y = move_to_one_that_refuses([](const Command& command) {
    const auto* allocate = std::get_if<Allocate>(&command);
    return allocate != nullptr && allocate->size > 1000;
  });
  EXPECT_FALSE(is_granted(Allocate{BufferId{2}, 1 << 30}));
  run(Free{BufferId{2}});
  EXPECT_EQ(opened[2], 0);
  EXPECT_TRUE(is_granted(Allocate{BufferId{3}, 2000}));
  EXPECT_EQ(opened[2], 1);
  EXPECT_EQ(first_byte(y), 9);
}

TEST_F(LesserDevice, SoDoesOneThatIsRefusedOnlyAtItsFirstUse) {
  const auto y = move_to_one_that_refuses([](const Command& command) {
    const auto* read = std::get_if<Read>(&command);
    return read != nullptr && read->buffer == BufferId{3};
  });
  std::byte unused{};
  for (const BufferId buffer : {BufferId{2}, BufferId{3}}) {
    EXPECT_EQ(opened[2], 0);
    EXPECT_TRUE(is_granted(Allocate{buffer, 600}));
    EXPECT_TRUE(is_granted(Read{buffer, {}, {1}, borrowed(&unused)}));
  }
  EXPECT_EQ(opened[2], 1);
  EXPECT_EQ(first_byte(y), 9);
}

TEST_F(Failover, AReadDoesNotWaitBehindAnotherQueuesBacklog) {
  start({at_each<Launch>(Mishap::lingers), healthy});
  build({mix});
  const auto x = buffer_of_ones(1);
  const auto y = buffer_of_ones(2);
  for (int count = 0; count < 1000; ++count) {
    backend->submit(launch_of(mix, y, y), {.queue = QueueId::first_program});
  }
  EXPECT_EQ(first_byte(x), 1);
}

}  // namespace
}  // namespace surefoot::testing
