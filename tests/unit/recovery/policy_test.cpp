// The policy and the budget, which need no process and no clock.
#include "recovery/policy.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <limits>

#include "recovery/checkpoint/budget.hpp"

namespace surefoot {
namespace {

using Incident = RecoveryPolicy::Incident;
using Setback = RecoveryPolicy::Setback;
using Places = std::vector<std::size_t>;

class Policy : public ::testing::Test {
 protected:
  /// Two GPUs, and the engine.
  static Incident crash(std::vector<bool> fits = {true, true, true}) {
    return {.cause = {Fault::device, CL_OUT_OF_RESOURCES, ""}, .fits = std::move(fits)};
  }

  /// Every attempt that is left, if each fails.
  Places rest_of_plan(Setback setback = Setback::fault) {
    Places places;
    waited = {};
    while (const auto attempt = policy.next()) {
      places.push_back(attempt->candidate);
      waited += attempt->delay;
      policy.note_setback(attempt->candidate, setback);
    }
    return places;
  }

  Chain chain = Chain(3);
  RecoveryPolicy policy{chain, {}};
  Seconds waited{};
};

TEST_F(Policy, AFreshWorkerComesFirstThenTheChainThenABackOff) {
  policy.begin(crash(), {});
  EXPECT_EQ(rest_of_plan(), (Places{0, 1, 2, 2, 2, 0, 0, 0, 0}));
  EXPECT_NEAR(waited.count(), 0.1 + 0.3 + 0.9 + 2.7, 1e-9);
}

/// The work has moved to the second of three devices, which are alike until a test says otherwise.
class PolicyAfterAMove : public Policy {
 protected:
  PolicyAfterAMove() {
    for (Candidate& candidate : chain) {
      candidate.device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, 1000);
      candidate.device.set<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 500);
      candidate.device.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 64);
    }
    policy.begin(crash(), {});
    policy.note_success(1, {});
  }

  bool moves(const Command& command, std::uint64_t live_bytes = 0) {
    return policy.moves_on_refusal(1, command, live_bytes);
  }
};

TEST_F(PolicyAfterAMove, ALaunchMovesOnFromADeviceWithLessLocalMemory) {
  EXPECT_FALSE(moves(Launch{}));
  chain[1].device.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 32);
  chain[2].device.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 32);
  EXPECT_TRUE(moves(Launch{}));
  EXPECT_FALSE(moves(Allocate{.size = 400}));
  EXPECT_FALSE(policy.moves_on_refusal(0, Launch{}, 0));
  EXPECT_FALSE(policy.moves_on_refusal(2, Launch{}, 0));
}

TEST_F(PolicyAfterAMove, ABufferMovesOnIfTheFirstDeviceAndTheEngineHaveRoom) {
  chain[1].device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, 600);
  EXPECT_TRUE(moves(Allocate{.size = 400}, 600));
  EXPECT_TRUE(moves(Read{}, 1000));
  EXPECT_FALSE(moves(Allocate{.size = 400}, 601));
  EXPECT_FALSE(moves(Read{}, 1001));
  EXPECT_FALSE(moves(Allocate{.size = 400, .address = 4096}));
  EXPECT_FALSE(moves(Launch{}));
  chain[2].device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, 999);
  EXPECT_FALSE(moves(Allocate{.size = 400}, 600));
}

TEST_F(PolicyAfterAMove, ALowerLimitOnOneBufferMovesOnlyThoseThatPassIt) {
  chain[1].device.set<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 250);
  EXPECT_FALSE(moves(Allocate{.size = 250}));
  EXPECT_TRUE(moves(Allocate{.size = 251}));
  EXPECT_FALSE(moves(Allocate{.size = 501}));
}

TEST_F(PolicyAfterAMove, APinnedContextIsToldOfTheRefusal) {
  chain[1].device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, 600);
  policy.begin(crash({true, true, false}), {});
  policy.note_success(1, {});
  EXPECT_FALSE(moves(Allocate{.size = 400}));
}

TEST_F(Policy, AFreshWorkerIsEarnedAgainAfterTenMinutes) {
  policy.begin(crash(), {});
  policy.note_success(0, {});
  policy.begin(crash(), Seconds(599));
  EXPECT_EQ(policy.next().value().candidate, 1U);
  policy.begin(crash(), Seconds(601));
  EXPECT_EQ(policy.next().value().candidate, 0U);
}

TEST_F(Policy, AFreshWorkerIsEarnedSoonerByTwiceAsMuchWorkEachTime) {
  Places places;
  for (int fault = 0; fault < 4; ++fault) {
    policy.note_work(Seconds(1.5));
    policy.begin(crash(), Seconds(2 * fault));
    places.push_back(policy.next().value().candidate);
    policy.note_success(places.back(), Seconds(2 * fault));
  }
  EXPECT_EQ(places, (Places{0, 0, 0, 1}));
}

TEST_F(Policy, WhatOnlyTheSameDriverRepeatsStaysThere) {
  policy.begin(crash(), {});
  policy.note_success(0, {});
  Incident fragile = crash();
  fragile.is_fragile = true;
  policy.begin(fragile, Seconds(1));
  EXPECT_EQ(policy.next().value().candidate, 0U);
}

TEST_F(Policy, APinnedContextBacksOffBeforeItTriesItsDriversOtherDevice) {
  policy.begin(crash({true, true, false}), {});
  EXPECT_EQ(rest_of_plan(), (Places{0, 0, 0, 0, 0, 1}));
}

TEST_F(Policy, AReplayThatDisagreesIsTriedAgainAndThenElsewhere) {
  policy.begin(crash(), {});
  EXPECT_EQ(rest_of_plan(Setback::disagreement), (Places{0, 0, 0, 1, 2}));
}

TEST_F(Policy, AWrongResultGoesToTheEngineForGood) {
  Incident wrong = crash();
  wrong.cause.fault = Fault::wrong_result;
  policy.begin(wrong, {});
  EXPECT_EQ(rest_of_plan(Setback::hopeless), Places{2});
  policy.note_success(2, {});
  policy.note_work(Seconds(1e6));
  EXPECT_FALSE(policy.is_time_to_return());
  Incident of_engine = crash();
  of_engine.failed = 2;
  policy.begin(of_engine, {});
  EXPECT_EQ(rest_of_plan(), (Places{2, 1, 2, 2, 2, 2}));
}

TEST_F(Policy, AStallIsRacedOnlyByOthers) {
  Incident stall = crash();
  stall.is_stall = true;
  policy.begin(stall, {});
  EXPECT_EQ(rest_of_plan(Setback::hopeless), (Places{1, 2}));
}

TEST_F(Policy, ARefusalUsesUpNoFreshWorker) {
  Incident refusal = crash();
  refusal.is_refusal = true;
  policy.begin(refusal, {});
  policy.note_success(0, {});
  policy.begin(crash(), Seconds(1));
  EXPECT_EQ(policy.next().value().candidate, 0U);
}

TEST_F(Policy, EachTryAtComingBackWaitsFourTimesAsLong) {
  policy.begin(crash(), {});
  policy.note_success(2, {});
  std::vector<int> tries;
  for (int second = 1; second <= 200; ++second) {
    policy.note_work(Seconds(1));
    if (policy.is_time_to_return()) tries.push_back(second);
  }
  EXPECT_EQ(tries, (std::vector{8, 8 + 32, 8 + 32 + 128}));
  policy.note_return();
  policy.note_work(Seconds(1e6));
  EXPECT_FALSE(policy.is_time_to_return());
}

using Urgency = CheckpointBudget::Urgency;

/// The share of 100 s that goes into covers which are wanted every millisecond.
double share_spent(CheckpointBudget budget, Urgency urgency) {
  constexpr Seconds cost{0.003};
  Seconds spent{};
  for (int step = 0; step < 100'000; ++step) {
    budget.earn(Seconds(1e-3));
    if (!budget.affords(cost, urgency)) continue;
    budget.spend(cost, urgency);
    spent += cost;
  }
  return spent.count() / 100;
}

TEST(Budget, KeepsToItsShare) {
  EXPECT_NEAR(share_spent(CheckpointBudget(0.02), Urgency::urgent), 0.02, 5e-4);
  EXPECT_NEAR(share_spent(CheckpointBudget(0.02), Urgency::routine), 0.005, 5e-4);
  EXPECT_EQ(share_spent(CheckpointBudget(0), Urgency::urgent), 0);
  EXPECT_NEAR(
      share_spent(CheckpointBudget(std::numeric_limits<double>::infinity()), Urgency::routine), 3,
      1e-6);
}

TEST(Budget, RoutineWorkLeavesCreditForUrgentWork) {
  CheckpointBudget budget(0.02);
  while (budget.affords(Seconds(1e-4), Urgency::routine))
    budget.spend(Seconds(1e-4), Urgency::routine);
  EXPECT_TRUE(budget.affords(Seconds(0.009), Urgency::urgent));
}

TEST(Budget, AQuietSpellPaysForOneLargeCheckpointOnly) {
  CheckpointBudget budget(0.02);
  budget.earn(Seconds(1000));
  ASSERT_TRUE(budget.affords(Seconds(1), Urgency::urgent));
  budget.spend(Seconds(1), Urgency::urgent);
  EXPECT_FALSE(budget.affords(Seconds(1), Urgency::urgent));
}

}  // namespace
}  // namespace surefoot
