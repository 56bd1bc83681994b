#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace surefoot {

struct KernelFacts;

/// One of a backend's in-order queues. They exist from the start, and cost nothing until used.
enum class QueueId : std::uint8_t {
  context,     ///< Allocations, releases, and whatever else belongs to no queue of the program's.
  build,       ///< Only builds. They run beside all other commands.
  checkpoint,  ///< Takes copies of buffers,
  drain,       ///< and brings those that stay on the device to the host.
  first_program,  ///< The program's queues share this one and those after it.
};
inline constexpr std::size_t queue_count = 20;

template <typename T>
struct PerQueue : std::array<T, queue_count> {
  T& operator[](QueueId queue) { return this->data()[static_cast<std::size_t>(queue)]; }
  const T& operator[](QueueId queue) const { return this->data()[static_cast<std::size_t>(queue)]; }
};

/// A set of queues. A loop over it visits those that were in it when the loop began.
class QueueSet {
 public:
  struct Iterator {
    std::uint32_t left;
    QueueId operator*() const { return static_cast<QueueId>(std::countr_zero(left)); }
    void operator++() { left &= left - 1; }
    bool operator==(const Iterator&) const = default;
  };

  void insert(QueueId queue) { bits_ |= bit(queue); }
  void erase(QueueId queue) { bits_ &= ~bit(queue); }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] bool contains(QueueId queue) const { return (bits_ & bit(queue)) != 0; }
  [[nodiscard]] bool has_other_than(QueueId queue) const { return (bits_ & ~bit(queue)) != 0; }
  [[nodiscard]] Iterator begin() const { return {bits_}; }
  [[nodiscard]] static Iterator end() { return {0}; }

 private:
  static std::uint32_t bit(QueueId queue) { return 1U << static_cast<unsigned>(queue); }

  std::uint32_t bits_ = 0;
};

/// The moment at which the first `count` commands of a queue have completed.
struct Timepoint {
  QueueId queue{};
  std::uint64_t count = 0;
};

/// Whether a command's completion must say when it ran. Timing slows some drivers.
enum class Timed : bool { no, yes };

/// Who will look at the data that a Read brings.
enum class Audience : std::uint8_t {
  program,
  journal,  ///< A recovery may go on from it.
  nobody,   ///< It is only ever compared.
};

/// How a command is to be run.
struct Submission {
  QueueId queue = QueueId::context;
  Timed timed = Timed::no;
  /// The caller waits for this command, and takes a refusal of it as an answer: see
  /// `Completion::error`. Otherwise a refusal ends the stream.
  bool refusable = false;
  /// The program has no other queue, so nothing is held up if the backend blocks on this one.
  bool alone = false;
  bool may_print = true;  ///< Of a launch.
  /// Of a launch, or null for the cautious answer. It need last only for the call.
  const KernelFacts* facts = nullptr;
  /// Of commands that were submitted earlier. It starts, and is reported, only after those.
  std::vector<Timepoint> after;
  Audience audience = Audience::program;
  /// The caller's own number for a launch or a transfer, by which a `Doubt` names it. It never
  /// falls.
  std::uint64_t position = 0;
  /// In a context of several devices: the one that is to run it, if that matters.
  std::optional<std::uint8_t> device;
};

}  // namespace surefoot
