#include "recovery/checkpoint/shadows.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include "runtime/hazards.hpp"
#include "unit/recovery/model_chain.hpp"

namespace surefoot::testing {
namespace {

TEST(Shadows, DrainWhatHasChangedWhileAnotherIsBeingMade) {
  constexpr std::uint64_t size = 256;
  const JournalLimits limits{.chunk_size = 128, .page_size = 16};
  DeviceInfo device;
  device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, 1 << 20);
  const Chain chain{{device}};
  Programs programs(chain);
  Replica replica(
      programs, 0,
      order_by_hazards(std::make_unique<ModelDevice>(device, Habits(), healthy, nullptr)));
  const auto pool = std::make_shared<ChunkPool>(limits.chunk_size, 0);
  Shadows shadows(replica, *pool, limits);
  Changes changes;

  Sequence sequence = 0;
  const auto submit = [&](const Command& command) {
    std::vector<Access> found;
    accesses(command, nullptr, found);
    changes.note({std::make_shared<Command>(command)}, sequence++, found);
    replica.submit(command, {}, {});
  };
  const auto begin_a_shadow = [&](std::uint64_t id) {
    submit(Allocate{BufferId{id}, size});
    submit(Fill{BufferId{id}, 0, size, Bytes(1)});
    shadows.prepare(changes, 0);
  };
  const auto come_to_rest = [&] {
    for (; replica.in_flight() != 0 || !shadows.is_idle(); shadows.advance()) {
      const auto step = must(replica.wait(no_deadline));
      if (step && step->tag.purpose != Replica::Purpose::upkeep) shadows.take(*step);
    }
  };
  const auto bytes_drained_after = [&](std::uint64_t changed, std::uint8_t round) {
    submit(Fill{BufferId{1}, 0, changed, {std::byte{round}}});
    begin_a_shadow(round);
    EXPECT_TRUE(shadows.capture(BufferId{1}, {{0, size}}, {}));
    come_to_rest();
    const std::vector<SavedRange> all = shadows.take_saved().value();
    std::uint64_t bytes = 0;
    for (const SavedRange& saved : all) bytes += saved.range.size();
    return bytes;
  };

  begin_a_shadow(1);
  come_to_rest();
  EXPECT_EQ(bytes_drained_after(size, 2), size);
  EXPECT_EQ(bytes_drained_after(32, 3), 32U);
  EXPECT_EQ(bytes_drained_after(64, 4), 64U);
}

}  // namespace
}  // namespace surefoot::testing
