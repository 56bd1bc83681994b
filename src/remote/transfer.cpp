#include "remote/transfer.hpp"

#include <algorithm>

namespace surefoot {

Piece next_piece(const Extent& whole, std::uint64_t done, std::uint64_t limit) {
  const std::uint64_t slice_bytes = whole.width * whole.rows;
  Piece piece{done % whole.width, done % slice_bytes / whole.width, done / slice_bytes};
  if (whole.width > limit) {
    piece.extent = {std::min(limit, whole.width - piece.column)};
  } else if (slice_bytes > limit) {
    piece.extent = {whole.width, std::min(limit / whole.width, whole.rows - piece.row)};
  } else {
    piece.extent = {whole.width, whole.rows,
                    std::min(limit / slice_bytes, whole.slices - piece.slice)};
  }
  return piece;
}

std::optional<StagingRing::Loan> StagingRing::lend(std::uint64_t size) {
  constexpr std::uint64_t alignment = 256;
  size = (size + alignment - 1) / alignment * alignment;
  const bool wraps = size > capacity_ - next_;
  const Loan loan{wraps ? 0 : next_, size + (wraps ? capacity_ - next_ : 0)};
  if (loan.cost > capacity_ - lent_) return std::nullopt;
  next_ = loan.offset + size;
  lent_ += loan.cost;
  return loan;
}

void StagingRing::take_back(const Loan& loan) {
  lent_ -= loan.cost;
  if (lent_ == 0) next_ = 0;  // Small transfers then keep to the same few pages.
}

}  // namespace surefoot
