#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "hal/backend.hpp"
#include "ipc/connection.hpp"
#include "ipc/staging_ring.hpp"

namespace surefoot {

/// A backend that lives in a worker. The worker never sees the program's own memory: transfers pass
/// through the staging area, or the host copies to and from a buffer that it shares.
class RemoteBackend final : public Backend {
 public:
  RemoteBackend(std::shared_ptr<Connection> connection, DeviceInfo device);

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }
  Result<HostMemory> shareable_memory(std::uint64_t size) override;
  void submit(const Command& command, Timed timed) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  void abandon() override { connection_->kill(); }

 private:
  struct Pending {
    Command command;
    Timed timed = Timed::no;
    std::uint64_t bytes_sent = 0;
    std::size_t replies_due = 0;
    Completion completion;
  };

  /// A Submit that the worker has not answered. A transfer may take many, or none.
  struct Flight {
    Pending* pending = nullptr;
    Piece piece;
    StagingRing::Loan loan;
  };

  [[nodiscard]] std::uint64_t capacity() const;
  void send_what_can_go();
  /// Each returns false if the command must wait for earlier ones.
  bool send(Pending& pending);
  bool send_allocate(Pending& pending, Allocate& allocate);
  template <typename Transfer>
  bool send_transfer(Pending& pending, const Transfer& transfer);
  [[nodiscard]] bool is_being_read_into(std::span<const std::byte> bytes) const;
  void launch_flight(const Flight& flight, const Command& command,
                     std::optional<protocol::HeapPlace> place = {});

  Result<void> land_flight(Completion completion);
  Error fail(Error error);

  std::shared_ptr<Connection> connection_;
  DeviceInfo device_;
  std::deque<Pending> pending_;
  std::size_t sent_ = 0;  // How many of `pending_`, from its front, are wholly sent.
  std::deque<Flight> flights_;
  std::deque<std::span<const std::byte>> reads_in_flight_;  // The host memory that they will fill.
  StagingRing staging_{Channel::staging_size};
  std::unordered_map<BufferId, HostMemory> shared_buffers_;
  std::optional<Error> unsendable_;  // Why `pending_[sent_]` will fail, when its turn comes.
  std::optional<Error> failure_;
};

}  // namespace surefoot
