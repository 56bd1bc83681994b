#pragma once

#include <cstdint>
#include <optional>

#include "backend/region.hpp"

// How a Write or Read of any size passes through a staging area of fixed size.
namespace surefoot {

/// A part of a box that is itself a box.
struct Piece {
  std::uint64_t column = 0;
  std::uint64_t row = 0;
  std::uint64_t slice = 0;
  Extent extent;

  /// Where this piece lies, given where the whole box does.
  [[nodiscard]] Layout within(const Layout& whole) const {
    return {whole.offset + column + row * whole.row_pitch + slice * whole.slice_pitch,
            whole.row_pitch, whole.slice_pitch};
  }
};

/// The next piece of `whole`, of at most `limit` bytes, after pieces of `done` bytes in all.
[[nodiscard]] Piece next_piece(const Extent& whole, std::uint64_t done, std::uint64_t limit);

/// Lends out ranges of a staging area, which come back in the order that they were lent.
class StagingRing {
 public:
  explicit StagingRing(std::uint64_t capacity) : capacity_(capacity) {}

  struct Loan {
    std::uint64_t offset = 0;
    std::uint64_t cost = 0;  ///< With padding, and any end of the area that had to be skipped.
  };

  /// Nothing if there is no room until earlier loans come back.
  [[nodiscard]] std::optional<Loan> lend(std::uint64_t size);
  void take_back(const Loan& loan);

 private:
  std::uint64_t capacity_;
  std::uint64_t next_ = 0;
  std::uint64_t lent_ = 0;
};

}  // namespace surefoot
