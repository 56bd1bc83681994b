#pragma once

#include <string_view>

#include "recovery/journal/changes.hpp"
#include "recovery/replay/comparison.hpp"

// Whether a replay has brought what the host saw.
namespace surefoot {

struct Judgement {
  enum class Agreement {
    exact,
    close,       ///< Within rounding.
    by_samples,  ///< Only samples could be compared, and those agree.
    in_sum,      ///< See `are_parts_of_one_sum`.
    unknown,
    none,
  };

  Agreement agreement = Agreement::exact;
  Difference difference;
};

[[nodiscard]] Judgement judge(const KeptPiece& seen, ByteView replayed,
                              const Changes::Contents& contents);

/// The part of other data for a piece that `judge` compares with what was kept.
[[nodiscard]] Bytes comparable_part(const KeptPiece& seen, ByteView data);

/// Compares the numbers in two launches' output, in any order, since drivers lay out the rest in
/// ways of their own. Integers must be equal, unless rounding bears on the output.
[[nodiscard]] Judgement judge_printed(std::string_view seen, std::string_view replayed,
                                      Variance variance);

}  // namespace surefoot
