#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

#include "hal/device_info.hpp"
#include "hal/submission.hpp"
#include "platform/memory.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace surefoot {

/// One end of a two-way stream of messages, through rings in shared memory. Nothing that the other
/// end writes there is trusted. For one thread at a time.
class Channel {
 public:
  enum class Side { host, worker };

  static constexpr std::size_t ring_size = std::size_t{1} << 20;
  static constexpr std::size_t staging_size = std::size_t{32} << 20;
  /// A whole number of pages of any size, since drivers pin the staging area.
  static constexpr std::size_t header_size = std::size_t{64} << 10;
  static constexpr std::size_t shared_size = header_size + 2 * ring_size + staging_size;
  static constexpr std::size_t largest_message = std::size_t{256} << 20;

  /// `shared` is `shared_size` bytes, zeroed before either end first used them.
  Channel(HostMemory shared, Side side);

  /// Memory that both ends see, for the data of transfers.
  [[nodiscard]] std::span<std::byte> staging() const;

  /// Never blocks: what does not fit in the ring is kept until `flush` finds room.
  void send(std::span<const std::byte> message);
  /// The same, but the other end need not see it before the next `flush`.
  void append(std::span<const std::byte> message);
  /// Whether all that was sent is now in the ring.
  bool flush();

  /// The next whole message, valid until the next call. An error means that the stream is damaged.
  Result<std::optional<std::span<const std::byte>>> receive();

  enum Want : std::uint32_t { input = 1, room = 2 };

  /// Waits for input or, if something is left to flush, for room: whichever of them is in `wants`.
  /// It spins for `spin`, then sleeps. False if `deadline` came first.
  bool await(std::uint32_t wants, Deadline deadline, std::chrono::nanoseconds spin);

  /// Makes the `await` that is under way return, or else the next. Safe from any thread.
  void interrupt();

  /// Whether `receive` may have a message.
  [[nodiscard]] bool has_input() const { return inbox_start_ != inbox_.size() || has(input); }

  /// A worker says so before it starts on the `count`th request of a queue. After its death, the
  /// host can then tell the commands that may have run in part from those that never began.
  void count_begun(QueueId queue, std::uint64_t count) {
    own_->begun[queue].store(count, std::memory_order_release);
  }
  [[nodiscard]] std::uint64_t begun_by_peer(QueueId queue) const {
    return peer_->begun[queue].load();
  }

 private:
  /// What one end publishes. Counts are of all bytes ever, and each has a cache line to itself.
  struct Counters {
    alignas(128) std::atomic<std::uint64_t> written;
    alignas(128) std::atomic<std::uint64_t> read;
    alignas(128) std::atomic<std::uint32_t> asleep_for;
    alignas(128) std::atomic<std::uint32_t> processor;  ///< On which it last waited.
    alignas(128) PerQueue<std::atomic<std::uint64_t>> begun;
    alignas(128) std::atomic<bool> interrupted;  ///< Only its own end looks at it.
  };

  [[nodiscard]] bool has(std::uint32_t wants) const;
  [[nodiscard]] std::size_t room_for(std::size_t wanted);
  void put(std::span<const std::byte> bytes);
  void publish();
  bool take_input();
  void wake_peer_for(Want want);

  HostMemory shared_;
  Counters* own_;
  Counters* peer_;
  std::byte* outgoing_ring_;
  const std::byte* incoming_ring_;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t published_written_ = 0;
  std::uint64_t published_read_ = 0;
  std::uint64_t peer_read_ = 0;  // As last seen, which spares the peer's cache line.
  Bytes outbox_;
  std::size_t outbox_start_ = 0;
  Bytes inbox_;
  std::size_t inbox_start_ = 0;
};

}  // namespace surefoot
