#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "hal/accesses.hpp"
#include "hal/backend.hpp"
#include "platform/write_watch.hpp"

namespace surefoot {

class Buffer;

/// Makes buffers seem to lie in the program's own memory, as a CPU's driver has them.
///
/// What the host has changed is written ahead of each command that uses it. A command that may
/// write to such a buffer is reported only once the host has its changes, and one fetch serves all
/// that are queued by then. These are ordinary commands to the backend inside, so they are
/// journalled and verified. The program's memory is touched only while a command on it is pending.
class CoherentBackend final : public BackendDecorator {
 public:
  /// The commands of `inner` take effect as if in order.
  explicit CoherentBackend(std::unique_ptr<Backend> inner);
  ~CoherentBackend() override;

  /// Ties a buffer that no command has used to `host`. Safe from any thread.
  Result<void> bind(Buffer& buffer, void* host, bool kernels_may_write);

  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;

 private:
  struct Binding;

  /// A command of the caller's, until it is reported.
  struct Pending {
    std::optional<Completion> completion;
    ByteRange addresses;  ///< Of a transfer's host memory.
    /// The host must first have the effects of that many writes to each of these.
    std::vector<std::pair<Binding*, std::uint64_t>> needs;
  };

  /// What a completion from inside is for. A `skipped` command gets none, and ends in its turn.
  struct Sent {
    enum class Kind { passed, skipped, upload, fetch } kind;
    Pending* pending = nullptr;
    Binding* binding = nullptr;
    ByteRange range;
  };

  /// An access of the command at hand to a bound buffer.
  struct Use {
    Binding* binding;
    ByteRange range;
    bool writes;
    std::vector<ByteRange> host_changes;
  };

  void adopt_new_bindings();
  void forget(BufferId buffer);
  template <typename Visit>
  void for_each_binding_at(ByteRange addresses, const Visit& visit);

  bool try_to_start(const Command& command, const Submission& how);
  void find_uses(const Command& command, const Submission& how);
  bool awaits_fetch(ByteRange addresses, const Binding* except);
  bool awaits_transfer(Binding& binding);
  bool find_host_changes();
  void upload_host_changes(const Submission& how);
  void send(const Command& command, const Submission& how, const Sent& sent);
  void end_skipped(QueueId queue);

  void start_stalled();
  std::optional<Completion> take_ready(bool is_awaited);
  void fetch(Binding& binding);
  Result<void> take(Completion&& completion);

  os::WriteWatch watch_;
  std::mutex mutex_;  // For `new_bindings_`.
  std::vector<std::unique_ptr<Binding>> new_bindings_;
  std::atomic<bool> has_new_bindings_{false};
  std::unordered_map<BufferId, std::unique_ptr<Binding>> bindings_;
  std::multimap<std::uint64_t, Binding*> by_address_;
  std::uint64_t largest_binding_ = 0;

  PerQueue<std::deque<Pending>> pending_;
  PerQueue<std::deque<Sent>> sent_;
  QueueSet busy_;
  /// The first of these needs host memory that earlier commands have yet to fill or read.
  std::deque<std::pair<Command, Submission>> stalled_;
  const Binding* stalled_on_ = nullptr;  // If set, trying again is vain until this is at rest.
  Deadline last_submit_{};
  std::vector<Access> accesses_;  // These two are kept between commands to spare allocations.
  std::vector<Use> uses_;
};

}  // namespace surefoot
