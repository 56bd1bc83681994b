#pragma once

#include <cstdint>
#include <optional>

namespace surefoot {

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
