#pragma once

#include <map>
#include <optional>
#include <vector>

#include "hal/accesses.hpp"
#include "hal/program_facts.hpp"

namespace surefoot {

/// The types with which kernels have written the parts of a buffer. Its sub-buffers, or its
/// allocations of shared virtual memory, may each have their own.
class ElementMap {
 public:
  /// Bytes that had another type have none afterwards.
  void add(ByteRange range, ElementType element);
  void remove(ByteRange range);

  [[nodiscard]] bool empty() const { return parts_.empty(); }
  /// Nothing if no kernel has written there, and of no kind if the range has several.
  [[nodiscard]] std::optional<ElementType> of(ByteRange range) const;
  /// Cuts a range wherever the type changes.
  [[nodiscard]] std::vector<ByteRange> split(ByteRange range) const;

 private:
  struct Part {
    std::uint64_t begin = 0;
    ElementType element;
  };

  void cut_at(std::uint64_t offset);

  std::map<std::uint64_t, Part> parts_;  // By their ends.
};

}  // namespace surefoot
