#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hal/backend.hpp"
#include "ipc/connection.hpp"
#include "ipc/pinned_heap.hpp"
#include "ipc/staging_allocator.hpp"

namespace surefoot {

/// A backend that lives in a worker. Of the program's memory the worker sees only what is pinned.
/// Other transfers pass through the staging area, or the host copies to and from a buffer that it
/// shares with the engine.
class RemoteBackend final : public Backend {
 public:
  RemoteBackend(std::shared_ptr<Connection> connection, DeviceInfo device,
                std::shared_ptr<PinnedHeap> pinned);

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }
  Result<HostMemory> shareable_memory(const Allocate& allocate) override;
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const override;
  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  void abandon() override { connection_->kill(); }

 private:
  /// A command that has not been reported.
  struct Pending {
    Command command;  ///< Of a launch that went out at once, only the kernel's name.
    Submission how;
    std::uint64_t bytes_sent = 0;
    std::size_t replies_due = 0;
    std::uint64_t requests_through = 0;  ///< Its queue's `requests`, once it is wholly sent.
    Completion completion;
  };

  /// A request that the worker has not answered. A transfer may take many, or none.
  struct Request {
    Pending* pending = nullptr;
    std::uint64_t number = 0;  ///< Among those of all queues.
    Piece piece;
    ByteRange staged;
  };

  struct Queue {
    std::deque<Pending> pending;
    std::uint64_t reported = 0;  ///< These three count all that there ever were.
    std::uint64_t sent = 0;
    std::uint64_t requests = 0;
    std::deque<Request> unanswered;
    std::uint64_t staged_bytes = 0;

    [[nodiscard]] bool has_unsent() const { return sent - reported != pending.size(); }
    Pending& first_unsent() { return pending[sent - reported]; }
  };

  /// The launch of a kernel that the worker keeps.
  struct Slot {
    std::uint32_t number = 0;
    Launch launch;
  };

  [[nodiscard]] std::uint64_t capacity() const;
  void send_what_can_go();
  /// Each returns false if the command must wait for earlier ones.
  bool send(Pending& pending);
  bool send_allocate(Pending& pending, Allocate& allocate);
  template <typename Transfer>
  bool send_transfer(Pending& pending, const Transfer& transfer);
  template <typename Transfer>
  bool send_pieces(Pending& pending, const Transfer& transfer);
  void send_launch(const Command& command, const Submission& how);
  void send_request(const Request& request, const Command& command,
                    const std::optional<protocol::HeapPlace>& place = {});
  void note_request(Request request);
  void note_sent(Pending& pending);
  [[nodiscard]] Submission for_the_worker(const Submission& how) const;
  [[nodiscard]] bool are_reported(const std::vector<Timepoint>& timepoints) const;
  [[nodiscard]] bool is_being_read_into(ByteRange addresses) const;

  std::optional<Completion> take_finished();
  Result<void> take_reply(Completion completion);
  void forget_unused_blocks();
  [[nodiscard]] const Pending& oldest_unanswered() const;
  [[nodiscard]] std::vector<const Pending*> begun_commands() const;
  void note_end(Error cause);
  void interrupt(const Pending& pending, const Error& cause, bool blames_source);
  std::optional<Completion> take_interrupted();
  Error fail(Error error);

  std::shared_ptr<Connection> connection_;
  DeviceInfo device_;
  std::shared_ptr<PinnedHeap> pinned_;  // Null if the device pins nothing.
  PerQueue<Queue> queues_;
  QueueSet busy_;     // Those with pending commands,
  QueueSet blocked_;  // and with unsent ones.
  std::uint64_t requests_ = 0;
  std::vector<std::pair<const Pending*, ByteRange>> reads_;  // Begun and unreported: their targets.
  StagingAllocator staging_{Channel::staging_size};
  std::unordered_map<BufferId, HostMemory> shared_buffers_;
  std::unordered_map<ProgramId, std::unordered_map<std::string, Slot>> slots_;
  std::uint32_t last_slot_ = 0;
  Bytes encoded_;
  std::deque<Completion> interrupted_;  // They are reported ahead of `failure_`.
  std::optional<Error> failure_;
};

}  // namespace surefoot
