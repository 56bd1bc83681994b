// Random streams over model devices that fail at random. Limits are tiny, so that short streams
// meet every kind of checkpoint.
#include <limits>
#include <random>

#include "unit/recovery/model_chain.hpp"

namespace surefoot::testing {
namespace {

constexpr std::uint64_t largest_buffer = 3000;

/// Makes random valid commands, and the host memory for them.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  [[nodiscard]] bool is_shared(const HostMemory& memory) const { return memory == shared_; }

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }

  std::vector<Command> next(bool with_atomics) {
    if (buffers_.size() < 2 || below(14) == 0) return {allocate()};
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
        return {launch_of(static_cast<ModelKernel>(1 + (with_atomics ? below(3) : 0)), first,
                          second, static_cast<int>(below(256)))};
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
    buffers_.push_back({BufferId{++last_id_}, 0, 1 + below(below(3) == 0 ? largest_buffer : 200)});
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
    // Pending commands often share the host's memory, as when data is read and sent back.
    const bool is_fresh = below(3) != 0;
    const HostMemory host = is_fresh ? must(allocate_host_memory(extent.bytes())) : shared_;
    if (is_fresh && below(4) != 0) {
      std::generate_n(host.get(), extent.bytes(), [&] { return std::byte(random_()); });
    }
    return Transfer{
        part.buffer, {part.offset, part.size / 6, part.size / 6 * 3}, extent, host, packed(extent)};
  }

  std::mt19937 random_;
  HostMemory shared_ = must(allocate_host_memory(largest_buffer));
  std::vector<BufferArgument> buffers_;
  std::uint64_t last_id_ = 0;
};

Bytes data_of(const Read& read) {
  return {read.host.get(), read.host.get() + read.extent.bytes()};
}

class RandomFaults : public ModelChain {
 protected:
  /// Each of the first two devices meets a mishap now and then, at any command at all.
  void start_unlucky(Author& author, bool may_hang = true) {
    limits = {.chunk_size = 64 + 64 * author.below(4),
              .page_size = 16,
              .largest_small_read = author.below(400),
              .most_command_bytes = 2000 + author.below(40'000),
              .smallest_shadowed = author.below(500),
              .shortest_interval = Seconds(author.below(2) == 0 ? 1e-5 : 1e3),
              .longest_transfer = Seconds(0.1),
              .first_back_off = Seconds(1e-6),
              .first_absence = Seconds(author.below(2) == 0 ? 1e-5 : 1e3)};
    has_own_memory = author.below(2) == 0;
    const auto unlucky = [&author, may_hang, odds = 10 + author.below(400)](const Command&) {
      if (author.below(odds) != 0) return Mishap::none;
      return may_hang && author.below(4) == 0 ? Mishap::hangs : Mishap::fails;
    };
    settings.patience = Seconds(0.001);
    start({unlucky, unlucky, healthy});
  }

  static std::size_t count_warnings(std::string_view words) {
    return std::ranges::count_if(warnings(), [&](const std::string& warning) {
      return warning.find(words) != std::string::npos;
    });
  }
};

/// Runs each command at once, with host memory of its own, and remembers what each Read brings.
class Oracle {
 public:
  Oracle() { model_.run(Build{static_cast<ProgramId>(ModelKernel::mix)}, 0); }

  Bytes run(Command command, const Author& author) {
    if (auto* write = std::get_if<Write>(&command);
        write != nullptr && author.is_shared(write->host)) {
      write->host = shared_;
    }
    auto* read = std::get_if<Read>(&command);
    if (read != nullptr) {
      read->host =
          author.is_shared(read->host) ? shared_ : must(allocate_host_memory(read->extent.bytes()));
    }
    model_.run(command, 0);
    return read != nullptr ? data_of(*read) : Bytes();
  }

 private:
  Model model_;
  HostMemory shared_ = must(allocate_host_memory(largest_buffer));
};

TEST_F(RandomFaults, StreamsOnSeveralQueuesMatchThePlainModel) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Author author(seed);
    settings.checkpoint_budget = author.below(2) == 0 ? 0.02 : 100;
    start_unlucky(author);
    build({ModelKernel::mix});
    Oracle oracle;
    const std::uint64_t queues = 1 + author.below(3);
    PerQueue<std::deque<std::pair<Command, Bytes>>> pending;
    std::size_t pending_count = 0;
    const auto complete_one = [&] {
      auto& queue = pending[must(backend->wait(no_deadline)).value().queue];
      const auto& [command, expected] = queue.front();
      if (const auto* read = std::get_if<Read>(&command); read && !author.is_shared(read->host)) {
        ASSERT_EQ(data_of(*read), expected);
      }
      // The caller may now reuse its memory.
      if (const auto* write = std::get_if<Write>(&command);
          write && !author.is_shared(write->host)) {
        std::fill_n(write->host.get(), write->extent.bytes(), std::byte{0xee});
      }
      queue.pop_front();
      --pending_count;
    };
    for (int round = 0; round <= 120; ++round) {
      for (const Command& command : round < 120 ? author.next(false) : author.read_everything()) {
        const auto queue = static_cast<QueueId>(static_cast<std::uint64_t>(QueueId::first_program) +
                                                author.below(queues));
        pending[queue].emplace_back(command, oracle.run(command, author));
        ++pending_count;
        backend->submit(command, {.queue = queue, .alone = queues == 1});
      }
      while (pending_count != 0 && (round == 120 || author.below(2) == 0)) {
        ASSERT_NO_FATAL_FAILURE(complete_one());
      }
    }
    ASSERT_FALSE(must(backend->wait(no_deadline)).has_value());
    backend.reset();
  }
  EXPECT_GT(count_warnings("with nothing lost"), 150U) << "too few faults were met";
  EXPECT_GT(count_warnings("the work is back"), 10U);
}

TEST_F(RandomFaults, WhatTheHostHasSeenStaysTrueOrTheStreamEnds) {
  int errors = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Author author(seed);
    const bool covers_everything = seed % 2 == 0;
    settings.checkpoint_budget = covers_everything ? std::numeric_limits<double>::infinity() : 0;
    // A launch that hangs where no other device can take over is waited for.
    start_unlucky(author, covers_everything);
    const auto try_stream = [&]() -> Result<void> {
      for (int round = 0; round < 40; ++round) {
        for (const Command& command : author.next(true)) {
          const auto completion = surefoot::run(*backend, command);
          SUREFOOT_TRY(completion);
          // Each look is taken again, a few times over, to let a fault fall between them.
          for (int again = 0; again < 4; ++again) {
            if (const auto* read = std::get_if<Read>(&command)) {
              const Bytes seen = data_of(*read);
              SUREFOOT_TRY(surefoot::run(*backend, *read));
              EXPECT_EQ(data_of(*read), seen);
            } else if (!completion->printed.empty()) {
              const auto target = std::get<BufferArgument>(std::get<Launch>(command).arguments[0]);
              unsigned char value = 0;
              SUREFOOT_TRY(surefoot::run(
                  *backend, Read{target.buffer, {target.offset}, {1}, borrowed(&value)}));
              EXPECT_EQ(std::to_string(value), completion->printed);
            }
          }
        }
      }
      return {};
    };
    build({ModelKernel::mix, ModelKernel::shuffle, ModelKernel::say});
    const auto outcome = try_stream();
    backend.reset();
    ASSERT_FALSE(HasFailure());
    if (outcome) continue;
    ++errors;
    ASSERT_FALSE(covers_everything) << outcome.error().message;
    ASSERT_NE(outcome.error().message.find("depends on the order"), std::string::npos)
        << outcome.error().message;
  }
  EXPECT_GT(errors, 10) << "no replay was ever left without a cover";
}

}  // namespace
}  // namespace surefoot::testing
