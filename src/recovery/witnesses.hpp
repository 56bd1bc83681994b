#pragma once

#include <map>
#include <span>

#include "recovery/checkpoint/checkpointer.hpp"

namespace surefoot {

/// Reads the two ends of what one launch of each kernel has written. After a move, those show
/// whether the kernel means the same there, even if the program has not looked at its results.
class Witnesses {
 public:
  Witnesses(Journal& journal, Checkpointer& checkpointer)
      : journal_(journal), checkpointer_(checkpointer) {}

  /// For the last launch that was fed, unless its kernel has had its turn or the budget is spent.
  /// Returns whether anything was asked for.
  bool ask(Replica& replica, std::span<const Access> accesses, const Submission& how);

  /// Takes the number of a step whose purpose is `witness`.
  void take(std::uint64_t number);

  [[nodiscard]] bool are_arriving() const { return !asked_.empty(); }
  void forget() { asked_.clear(); }

 private:
  Journal& journal_;
  Checkpointer& checkpointer_;
  std::map<std::uint64_t, std::pair<Sequence, SavedRange>> asked_;
  std::uint64_t last_number_ = 0;
};

}  // namespace surefoot
