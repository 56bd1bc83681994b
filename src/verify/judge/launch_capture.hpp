#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "hal/command.hpp"
#include "support/error.hpp"

namespace surefoot {
struct KernelFacts;
}

namespace surefoot::verify {

using Contents = std::span<const std::byte>;

/// A range of one buffer that covers some arguments whole, and overlaps no other range.
struct CapturedRange {
  BufferId buffer{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool may_change = false;
  /// Whether it may hold bytes that nothing has written, which two reads need not give alike.
  bool may_be_unset = false;
  HostMemory before;
  HostMemory after;  ///< The same as `before`, unless it may change.
};

/// A launch, and what its buffers held on the device before and after it.
class LaunchCapture {
 public:
  /// How much has come from the device.
  enum class Stage : std::uint8_t { nothing, inputs, everything, never };

  /// `facts` may be null.
  LaunchCapture(std::shared_ptr<const ProgramSource> built_from, Launch captured,
                const KernelFacts* facts);

  /// What must be downloaded.
  [[nodiscard]] std::uint64_t bytes() const;
  /// Makes room for that. Fails if the host could not also hold the engine's copies.
  Result<void> allocate();

  void advance_to(Stage stage);
  /// Blocks until then. False if that will never be.
  [[nodiscard]] bool await(Stage stage) const;
  [[nodiscard]] bool is_abandoned() const { return stage_ == Stage::never; }

  /// The index of the range that covers an argument's memory.
  [[nodiscard]] std::size_t range_index(const BufferArgument& memory) const;
  /// An argument's part of a copy of its range.
  [[nodiscard]] Contents part_of(const std::byte* range, const BufferArgument& memory) const;
  /// The launch, moved to other buffers: one for each range, which starts at `offset` in it.
  [[nodiscard]] Launch moved_to(std::span<const BufferId> buffers, std::uint64_t offset) const;
  /// The command that makes a device's own buffer for a range.
  [[nodiscard]] Allocate allocation_for(std::size_t range, BufferId buffer) const;

  std::shared_ptr<const ProgramSource> source;
  Launch launch;
  std::shared_ptr<const Reach> reachable;  ///< Taken from `launch`, since none of it is captured.
  std::vector<CapturedRange> ranges;

 private:
  std::atomic<Stage> stage_ = Stage::nothing;
};

}  // namespace surefoot::verify
