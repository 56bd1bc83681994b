#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <thread>

#include "fixtures/backends.hpp"
#include "ipc/channel.hpp"
#include "ipc/protocol.hpp"
#include "ipc/shared_heap.hpp"
#include "ipc/staging_allocator.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace surefoot::testing {
namespace {

Bytes random_bytes(std::mt19937& random, std::size_t size) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

struct Channels {
  HostMemory shared = must(os::map_private(Channel::shared_size));
  Channel host{shared, Channel::Side::host};
  Channel worker{shared, Channel::Side::worker};
};

TEST(Channel, CarriesMessagesOfAnySizeBetweenSleepingEnds) {
  std::mt19937 random(1);
  std::vector<Bytes> messages{{}, random_bytes(random, 3 * Channel::ring_size + 5)};
  for (int count = 0; count < 500; ++count)
    messages.push_back(random_bytes(random, random() % 9000));
  Channels ends;
  std::thread sender([&] {
    for (const Bytes& message : messages) ends.host.send(message);
    while (!ends.host.flush()) ends.host.await(Channel::room, no_deadline, {});
  });
  std::vector<Bytes> received;
  while (received.size() < messages.size()) {
    if (const auto message = must(ends.worker.receive())) {
      received.emplace_back(message->begin(), message->end());
    } else {
      ends.worker.await(Channel::input, no_deadline, {});
    }
  }
  sender.join();
  EXPECT_TRUE(received == messages);
  EXPECT_FALSE(ends.worker.await(Channel::input, deadline_in(Seconds(0.01)), {}));
}

TEST(Channel, NoticesDamageToAnyByteOfAMessage) {
  constexpr std::size_t header_and_message = 16 + 8;
  for (std::size_t at = 0; at < header_and_message; ++at) {
    Channels ends;
    ends.worker.send(bytes_of(std::uint64_t{42}));
    ends.shared.get()[Channel::header_size + Channel::ring_size + at] ^= std::byte{0x10};
    EXPECT_FALSE(ends.host.receive()) << "byte " << at;
  }
}

TEST(Channel, SurvivesRandomCounters) {
  std::mt19937 random(2);
  Channels ends;
  std::ranges::copy(random_bytes(random, Channel::header_size), ends.shared.get());
  ends.host.send(random_bytes(random, 100));
  EXPECT_FALSE(ends.host.receive());
}

std::vector<protocol::Reply> sample_replies() {
  const BuildReport report{CL_SUCCESS, "log", {{.name = "k", .parameters = {{"x", "float*"}}}}};
  return {protocol::Loaded{"1"}, protocol::Devices{{engine_device({})}},
          Completion{1, 2, "printed", std::make_shared<const BuildReport>(report)},
          protocol::LogLine{LogLevel::info, "text"}, Error{Fault::device, -5, "lost"}};
}

TEST(Protocol, ALaunchComesThroughWhole) {
  const Launch launch{ProgramId{7},
                      "scale",
                      {NullArgument{}, ValueArgument{bytes_of(1.5)},
                       BufferArgument{BufferId{3}, 128, 64}, LocalArgument{32}},
                      {2, {1, 2, 0}, {8, 6, 1}, {{4, 3, 1}}}};
  Bytes bytes;
  protocol::encode(protocol::Submit{launch, {.timed = Timed::yes}}, bytes);
  const auto submit = std::get<protocol::Submit>(protocol::decode_request(bytes).value());
  const auto& copy = std::get<Launch>(submit.command);
  EXPECT_EQ(submit.how.timed, Timed::yes);
  EXPECT_EQ(copy.kernel, "scale");
  EXPECT_EQ(std::get<ValueArgument>(copy.arguments.at(1)).bytes, bytes_of(1.5));
  EXPECT_EQ(std::get<BufferArgument>(copy.arguments.at(2)).offset, 128U);
  EXPECT_EQ(std::get<LocalArgument>(copy.arguments.at(3)).size, 32U);
  EXPECT_EQ(copy.grid.local, launch.grid.local);
}

TEST(Protocol, RejectsEveryCutOrPaddedReply) {
  for (const protocol::Reply& reply : sample_replies()) {
    Bytes bytes;
    protocol::encode(reply, bytes);
    EXPECT_EQ(protocol::decode_reply(bytes).value().index(), reply.index());
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_FALSE(protocol::decode_reply(std::span(bytes).first(size)));
    }
    bytes.emplace_back();
    EXPECT_FALSE(protocol::decode_reply(bytes));
  }
}

TEST(Protocol, AMutatedReplyIsRejectedOrSound) {
  std::mt19937 random(5);
  int rejected = 0;
  for (const protocol::Reply& reply : sample_replies()) {
    for (int round = 0; round < 400; ++round) {
      Bytes bytes;
      protocol::encode(reply, bytes);
      bytes[random() % bytes.size()] = static_cast<std::byte>(random());
      LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
      rejected += protocol::decode_reply(bytes) ? 0 : 1;
    }
  }
  EXPECT_GT(rejected, 500);
}

TEST(Transfer, PiecesCoverABoxExactlyOnce) {
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    const Extent box{1 + random() % 9, 1 + random() % 5, 1 + random() % 4};
    const Layout layout{random() % 7, box.width + 2, (box.width + 2) * (box.rows + 1)};
    const std::uint64_t limit = 1 + random() % 60;
    const Bytes source = random_bytes(random, end_of(layout, box).value());
    Bytes expected(box.bytes());
    copy_box(expected.data(), packed(box), source.data(), layout, box);
    Bytes gathered(box.bytes());
    for (std::uint64_t done = 0; done < box.bytes();) {
      const Piece piece = next_piece(box, done, limit);
      ASSERT_LE(piece.extent.bytes(), std::min(limit, box.bytes() - done));
      copy_box(gathered.data(), packed(piece.extent, done), source.data(), piece.within(layout),
               piece.extent);
      done += piece.extent.bytes();
    }
    ASSERT_EQ(gathered, expected) << "round " << round;
  }
}

TEST(Transfer, LoansNeverOverlap) {
  constexpr std::uint64_t capacity = 8192;
  std::mt19937 random(4);
  StagingAllocator staging(capacity);
  std::vector<ByteRange> out;
  for (int round = 0; round < 5000; ++round) {
    const std::uint64_t size = 1 + random() % 3000;
    const auto loan = staging.allocate(size);
    if (!loan) {
      ASSERT_FALSE(out.empty());
      std::swap(out[random() % out.size()], out.back());
      staging.release(out.back());
      out.pop_back();
      continue;
    }
    ASSERT_GE(loan->size(), size);
    ASSERT_LE(loan->end, capacity);
    for (const ByteRange other : out) ASSERT_FALSE(loan->overlaps(other));
    out.push_back(*loan);
  }
  for (const ByteRange loan : out) staging.release(loan);
  EXPECT_TRUE(staging.allocate(capacity));
}

TEST(SharedHeap, ReusesBlocksWithFreshSlackAndRefusesTooMuch) {
  const auto heap = std::make_shared<SharedHeap>(must(os::SharedFile::create(0)));
  using enum SharedHeap::Contents;
  constexpr std::uint64_t capacity = 1 << 20;
  HostMemory memory = must(heap->allocate(4000, capacity, undefined));
  const std::byte* first = memory.get();
  std::fill_n(memory.get(), 4100, std::byte{1});
  memory.reset();
  memory = must(heap->allocate(3000, capacity, undefined));
  EXPECT_EQ(memory.get(), first);
  EXPECT_EQ(std::count(first + 3000, first + 3000 + engine_buffer_slack, std::byte{0}),
            engine_buffer_slack);
  EXPECT_EQ(heap->allocate(capacity, capacity, undefined).error().code,
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  memory.reset();
  EXPECT_EQ(*must(heap->allocate(3000, capacity, zeros)), std::byte{0});
  EXPECT_FALSE(heap->place_of(reinterpret_cast<const std::byte*>(&heap)));
}

}  // namespace
}  // namespace surefoot::testing
