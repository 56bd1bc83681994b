#pragma once

#include "backend/program.hpp"

namespace surefoot {

/// What a program's kernels may do, judged from the words in its source and options. It errs only
/// towards "may".
struct SourceTraits {
  bool order_dependent = false;  ///< Two runs from the same inputs may differ: atomics.
  bool prints = false;
  bool sees_groups = false;  ///< Its results may depend on the size of its work-groups.
};

[[nodiscard]] SourceTraits traits_of(const ProgramSource& source);

}  // namespace surefoot
