#include "ipc/staging_ring.hpp"

namespace surefoot {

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
