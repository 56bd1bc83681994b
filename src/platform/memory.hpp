#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "platform/descriptor.hpp"
#include "support/error.hpp"

namespace surefoot {

/// An address in this process, which keeps its memory alive unless it is `borrowed`.
using HostMemory = std::shared_ptr<std::byte>;

/// Names memory that its owner keeps alive.
inline HostMemory borrowed(const void* address) {
  return {HostMemory(), static_cast<std::byte*>(const_cast<void*>(address))};
}

/// Zeroed memory, aligned for every OpenCL type. Large blocks cost nothing until they are touched.
Result<HostMemory> allocate_host_memory(std::size_t size);

namespace os {

/// 4, 16 or 64 KiB, as the kernel was built.
[[nodiscard]] std::size_t page_size();

inline std::size_t whole_pages(std::size_t size) {
  return (size + page_size() - 1) & -page_size();
}

/// Whether a mapping is followed by addresses that fault. Such a mapping also follows a page of
/// zeros that can be read, as GPUs forgive reading just before a buffer.
enum class Guard { none, after };

/// Zeroed, page-aligned, private memory.
Result<HostMemory> map_private(std::size_t size, Guard guard = Guard::none);

/// Asks for large pages, which are quicker to fault in, for memory that will be used whole.
void prefer_large_pages(std::byte* address, std::size_t size);

class SharedSegment;

/// A sparse file in memory that processes share. It can grow, but no process can shrink it under
/// another's mappings. Where the limit on file size is in the way, a System V segment stands in.
class SharedFile {
 public:
  static Result<SharedFile> create(std::uint64_t size);
  /// Takes the descriptor of one that another process has made, and still has or maps.
  explicit SharedFile(Descriptor descriptor);

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  Result<void> grow(std::uint64_t size) const;
  /// `offset` is a multiple of the page size. The mapping may outlive this object.
  Result<HostMemory> map(std::uint64_t offset, std::size_t size, Guard guard = Guard::none) const;
  /// The same at `address`, with no guard. Fails if any of those addresses is in use.
  Result<HostMemory> map_fixed(std::uint64_t address, std::uint64_t offset, std::size_t size) const;
  /// Gives a range's pages back to the system. It then reads as zeros.
  void discard(std::uint64_t offset, std::size_t size) const;
  /// Replaces a mapping of this range by a copy-on-write one. False if that is impossible.
  bool remap_privately(std::byte* address, std::uint64_t offset, std::size_t size) const;

 private:
  Descriptor descriptor_;
  std::shared_ptr<const SharedSegment> segment_;  ///< Null if the file itself holds the memory.
};

}  // namespace os
}  // namespace surefoot
