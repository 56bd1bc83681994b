#include "recovery/journal/changes.hpp"

#include <gtest/gtest.h>

namespace surefoot {
namespace {

/// Of `copy`, after a kernel that fills `tickets` in the order of atomics and then copies `source`.
Variance variance_of_copy(BufferArgument tickets, BufferArgument source) {
  const BufferArgument copy{BufferId{3}, 0, 64};
  const KernelFacts facts{
      "k", {{true, {}, variance::order, 0}, {false}, {true, {}, 0, 0b010}}, false, 0, false};
  Changes changes;
  std::vector<Access> found;
  Sequence sequence = 0;
  const auto note = [&](Command command, KernelRecord* kernel) {
    accesses(command, &facts, found);
    changes.note(
        {std::make_shared<Command>(std::move(command)), std::make_shared<ProgramRecord>(), kernel},
        sequence++, found);
  };
  for (const std::uint64_t id : {1, 2, 3}) note(Allocate{BufferId{id}, 128}, nullptr);
  KernelRecord kernel{.facts = &facts};
  note(Launch{{}, "k", {tickets, source, copy}}, &kernel);
  return changes.contents(copy.buffer, {0, copy.size}).variance;
}

TEST(Changes, VariancePassesBetweenParametersThatShareMemory) {
  const BufferArgument tickets{BufferId{1}, 0, 64};
  EXPECT_EQ(variance_of_copy(tickets, {BufferId{2}, 0, 64}), 0);
  EXPECT_EQ(variance_of_copy(tickets, {BufferId{1}, 64, 64}), 0);
  EXPECT_EQ(variance_of_copy(tickets, {BufferId{1}, 32, 64}), variance::order);
  EXPECT_EQ(variance_of_copy(tickets, tickets), variance::order);
}

}  // namespace
}  // namespace surefoot
