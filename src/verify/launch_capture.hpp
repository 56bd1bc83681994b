#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hal/command.hpp"
#include "support/error.hpp"

namespace surefoot::verify {

/// A range of one buffer that covers some arguments whole, and overlaps no other region.
struct Region {
  BufferId buffer{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  HostMemory before;
  HostMemory after;
};

/// A launch, and what its buffers held on the device before and after it.
struct Evidence {
  std::shared_ptr<const ProgramSource> source;
  Launch launch;
  std::vector<Region> regions;

  /// With room for the contents, which are yet to be read. Fails if the host could not also hold
  /// the engine's copies.
  static Result<Evidence> prepare(std::shared_ptr<const ProgramSource> source, Launch launch);

  /// The index of the region that covers an argument.
  [[nodiscard]] std::size_t region_of(const BufferArgument& argument) const;
  /// What the device left in an argument.
  [[nodiscard]] std::span<const std::byte> outcome(const BufferArgument& argument) const;
};

}  // namespace surefoot::verify
