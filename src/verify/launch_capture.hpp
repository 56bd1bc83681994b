#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hal/command.hpp"
#include "support/error.hpp"

namespace surefoot::verify {

/// A range of one buffer that covers some arguments whole, and overlaps no other range.
struct CapturedRange {
  BufferId buffer{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  HostMemory before;
  HostMemory after;
};

/// A launch, and what its buffers held on the device before and after it.
struct LaunchCapture {
  std::shared_ptr<const ProgramSource> source;
  Launch launch;
  std::vector<CapturedRange> ranges;

  /// With room for the contents, which are yet to be read. Fails if the host could not also hold
  /// the engine's copies.
  static Result<LaunchCapture> prepare(std::shared_ptr<const ProgramSource> source, Launch launch);

  /// The index of the range that covers an argument.
  [[nodiscard]] std::size_t range_index(const BufferArgument& argument) const;
  /// What the device left in an argument.
  [[nodiscard]] std::span<const std::byte> outcome(const BufferArgument& argument) const;
};

}  // namespace surefoot::verify
