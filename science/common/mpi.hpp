#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <thread>

namespace surefoot::science {

/// What Ranks needs of MPI. Each call sleeps until it is complete. Sizes are below 2 GiB.
class Mpi {
 public:
  virtual ~Mpi() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void broadcast(std::span<std::byte> bytes) const = 0;
  virtual void gather_on_all(std::span<const std::byte> mine, std::byte* all) const = 0;
  virtual void add_to_first(std::span<std::uint64_t> numbers) const = 0;
  virtual void send(int to, std::span<const std::byte> bytes) const = 0;
  virtual void receive(int from, std::span<std::byte> bytes) const = 0;
  /// The sender of a message that has arrived from `from`, or from any rank.
  [[nodiscard]] virtual std::optional<int> sender(std::optional<int> from) const = 0;
  virtual void finish() const = 0;
  virtual void abort(int status) const = 0;
};

/// Loads the library that goes with the launcher, Open MPI or one with MPICH's ABI, and starts it.
/// It is not linked, so that one build runs with either or neither. The result lives as long as the
/// process.
[[nodiscard]] const Mpi& start_mpi();

/// Returns when `is_done` does: at once for short waits, and sleeping through long ones.
template <typename Test>
void poll_until(const Test& is_done) {
  for (unsigned tries = 0; !is_done(); ++tries) {
    if (tries > 200) std::this_thread::sleep_for(std::chrono::microseconds(tries > 400 ? 500 : 20));
  }
}

}  // namespace surefoot::science
