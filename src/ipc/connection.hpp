#pragma once

#include <memory>
#include <optional>

#include "ipc/channel.hpp"
#include "ipc/protocol.hpp"
#include "ipc/shared_heap.hpp"
#include "ipc/worker.hpp"
#include "platform/child.hpp"

namespace surefoot {

enum class WorkerKind { driver, engine };

/// A worker process and the host's end of the channel to it. For one thread at a time.
class Connection {
 public:
  /// Without `heap`, it makes one.
  static Result<std::shared_ptr<Connection>> start(WorkerKind kind, os::ChildSpec spec,
                                                   std::shared_ptr<SharedHeap> heap);
  Connection(WorkerKind kind, Channel channel, std::shared_ptr<SharedHeap> heap,
             std::unique_ptr<os::Child> process);

  /// Never blocks.
  void send(const protocol::Request& request);
  /// Of a request that is encoded already.
  void send_encoded(std::span<const std::byte> request);

  /// The next Loaded, Devices or Completion, or nothing at the deadline. Log lines are passed on.
  /// After an error the worker is dead, and every call returns that error.
  Result<std::optional<protocol::Reply>> receive(Deadline deadline);

  /// Ends a worker whose reply was well-formed but made no sense.
  Error reject(std::string_view reason);

  /// How long a wait spins after the last message, before it sleeps.
  void set_spin(std::chrono::nanoseconds time) { spin_ = time; }
  void kill() { process_->kill(); }

  /// The last lines of its output, joined.
  [[nodiscard]] std::string last_words();

  /// Empty until a command has completed.
  [[nodiscard]] const protocol::Opened& opened() const { return opened_; }
  [[nodiscard]] WorkerKind kind() const { return kind_; }
  [[nodiscard]] WorkerEnd end() const { return end_; }
  [[nodiscard]] bool crashed() const { return crashed_; }
  [[nodiscard]] int process_id() const { return process_->id(); }
  [[nodiscard]] std::span<std::byte> staging() const { return channel_.staging(); }
  [[nodiscard]] std::uint64_t requests_begun(QueueId queue) const {
    return channel_.begun_by_peer(queue);
  }
  [[nodiscard]] SharedHeap& heap() const { return *heap_; }

 private:
  Result<std::optional<protocol::Reply>> take_reply();
  Error fail(WorkerEnd end, Error error);
  [[nodiscard]] Error own_error(std::string_view what_happened) const;

  WorkerKind kind_;
  Channel channel_;
  std::shared_ptr<SharedHeap> heap_;
  std::unique_ptr<os::Child> process_;
  Deadline next_health_check_{};
  bool busy_ = false;  // A message has passed since the last wait, so another may follow soon.
  std::chrono::nanoseconds spin_{};
  Deadline spin_until_{};
  Bytes scratch_;
  protocol::Opened opened_;
  WorkerEnd end_ = WorkerEnd::none;
  bool crashed_ = false;
  std::optional<Error> failure_;
};

}  // namespace surefoot
