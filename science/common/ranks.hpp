#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace surefoot::science {

class Mpi;

/// The processes that mpirun or srun started together, or else this one alone. Use it from one
/// thread. Its waits sleep, so they take no core from the ranks that still work.
class Ranks {
 public:
  using Bytes = std::vector<std::byte>;
  struct Message {
    int from;
    Bytes bytes;
  };

  /// This process alone.
  Ranks() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  // Every rank must make these calls, in the same order.

  /// Runs `step` on every rank. If it throws on any, it throws on all: the lowest such rank's own
  /// exception there, and on the others one that ends `with_ranks` in silence. So a bad file gives
  /// one message. `step` must not use this object.
  void together(const std::function<void()>& step) const;
  /// Rank 0's bytes.
  [[nodiscard]] Bytes broadcast(Bytes bytes) const;
  /// Each rank's `numbers`, which must be equally many, in the order of the ranks.
  [[nodiscard]] std::vector<std::uint64_t> exchange(std::span<const std::uint64_t> numbers) const;
  /// Adds the others' `numbers` to rank 0's.
  void add_to_first(std::span<std::uint64_t> numbers) const;

  // Between two different ranks. One sender's blocks arrive in order, and may be of any size.

  /// It may wait until the block is received.
  void send(int to, std::span<const std::byte> bytes) const;
  /// The next block from that rank, or from any.
  [[nodiscard]] Message receive(std::optional<int> from = {}) const;
  /// The same, if one has arrived.
  [[nodiscard]] std::optional<Message> try_receive(std::optional<int> from = {}) const;

 private:
  friend int with_ranks(const std::function<int(const Ranks&)>& body);

  const Mpi* mpi_ = nullptr;
  int rank_ = 0;
  int size_ = 1;
};

/// Runs `body`, once in a process, and returns its exit status. MPI is loaded only if a
/// launcher has started several ranks; if it is then missing, that is an error, since each rank
/// would otherwise do the whole job. An exception passes through. Unless it came from `together`,
/// the other ranks are ended when this process exits, so none is left waiting.
int with_ranks(const std::function<int(const Ranks&)>& body);

}  // namespace surefoot::science
