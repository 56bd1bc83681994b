#pragma once

#include <vector>

#include "hal/accesses.hpp"
#include "platform/write_watch.hpp"
#include "recovery/journal/range_set.hpp"

namespace surefoot {

/// Ranges that lie this close are moved by one transfer.
inline constexpr std::uint64_t cheaper_than_a_transfer = 16 << 10;

/// The program's memory behind a CL_MEM_USE_HOST_PTR buffer, and its twin: what host and device
/// last agreed on. Whichever side differs from the twin has written. Ranges are of offsets.
class HostPointer {
 public:
  /// `twin` is as large as `host`, and holds what the device does. `watch` outlives this.
  HostPointer(std::span<std::byte> host, HostMemory twin, os::WriteWatch& watch)
      : host_(host), twin_(std::move(twin)), watch_(watch) {}
  HostPointer(const HostPointer&) = delete;
  HostPointer& operator=(const HostPointer&) = delete;
  ~HostPointer();

  [[nodiscard]] const HostMemory& twin() const { return twin_; }

  /// Has the next look at this range compare all of it, whatever the watch says.
  void suspect(ByteRange range) { suspects_.add(range); }
  /// Parts of `range`, in order, that cover all that the host has changed there.
  [[nodiscard]] std::vector<ByteRange> changes(ByteRange range);
  /// Copies a change to the twin, from where it is to be sent.
  void accept(ByteRange change);

  /// Gives the host the bytes of `range` that differ between `device` and the twin. Outside
  /// `unused` it stores no others: the program may be writing them, or their pages be read-only.
  void merge(const std::byte* device, ByteRange range, ByteRange unused);

 private:
  void add_suspects(ByteRange range);
  [[nodiscard]] os::WriteWatch::Pages pages_within(ByteRange range) const;

  std::span<std::byte> host_;
  HostMemory twin_;
  os::WriteWatch& watch_;
  enum class Watched { not_yet, yes, never } watched_ = Watched::not_yet;
  RangeSet suspects_;
  unsigned vain_looks_ = 0;  // In a row: comparisons of much memory that found little.
};

}  // namespace surefoot
