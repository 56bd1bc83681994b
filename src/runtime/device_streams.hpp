#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hal/accesses.hpp"
#include "hal/backend.hpp"

namespace surefoot {

struct DeviceOpener {
  DeviceInfo device;
  /// The commands of what it makes take effect as if in order.
  std::function<Result<std::unique_ptr<Backend>>()> open;
};

/// The streams of several devices, and the order between them. Each device gets its commands in the
/// order given, so one that waits for another device holds back those behind it.
class DeviceStreams {
 public:
  struct Step {
    Command command;
    Submission how;
    std::optional<Completion> completion;

   private:
    friend class DeviceStreams;
    std::vector<std::shared_ptr<const Step>> after_;
    /// Of the two halves of a move: the bytes that they pass, and for the Read, where they go.
    std::uint64_t moved_bytes_ = 0;
    std::shared_ptr<Step> upload_;
  };

  /// Where a box of bytes lies.
  struct Place {
    std::size_t device = 0;
    BufferId buffer{};
    Layout layout;
  };

  explicit DeviceStreams(std::vector<DeviceOpener> devices);

  [[nodiscard]] std::size_t size() const { return streams_.size(); }
  [[nodiscard]] const DeviceInfo& info(std::size_t device) const;
  /// Starts the device's backend, unless it has been started.
  Result<Backend*> open(std::size_t device);
  [[nodiscard]] std::size_t open_count() const;

  /// The step starts once `after` has ended, if that is given, and every transfer on another device
  /// that has a claim on the same host memory.
  std::shared_ptr<Step> add(std::size_t device, Command command, Submission how,
                            std::shared_ptr<const Step> after = {});
  /// Copies a box from one device to another, and returns the step that ends last.
  std::shared_ptr<Step> move(const Place& from, const Place& to, const Extent& extent,
                             const Submission& how);
  /// Whether a transfer that has not ended conflicts with this use of host memory.
  [[nodiscard]] bool is_in_transfer(const Access& host) const;

  /// Gives the devices the steps that may start.
  Result<void> start_steps();
  /// Takes the completions that there are, or the first by the deadline. Says whether there was
  /// one.
  Result<bool> take_completions(Deadline deadline);
  [[nodiscard]] bool has_work() const;
  /// After an error: the device that it came from.
  [[nodiscard]] std::size_t failed_device() const { return current_; }
  void abandon();

 private:
  struct HostUse {
    Access access;
    std::shared_ptr<const Step> step;
  };

  struct Stream {
    DeviceOpener opener;
    std::unique_ptr<Backend> backend;
    std::deque<std::shared_ptr<Step>> waiting;
    PerQueue<std::deque<std::shared_ptr<Step>>> started;
    std::size_t started_count = 0;
    std::deque<HostUse> host_uses;

    [[nodiscard]] bool is_active() const {
      return started_count != 0 || (backend && backend->has_own_work());
    }
  };

  std::shared_ptr<Step> append(std::size_t device, Command command, Submission how);
  [[nodiscard]] bool may_start(const Step& step) const;
  Result<void> start(std::size_t device, const std::shared_ptr<Step>& step);
  Result<bool> take_from(std::size_t device, Deadline deadline);

  std::deque<Stream> streams_;
  std::deque<std::shared_ptr<const Step>> moves_;  // Their Writes, oldest first.
  std::uint64_t bytes_on_the_way_ = 0;
  Deadline last_news_{};
  std::size_t current_ = 0;
};

}  // namespace surefoot
