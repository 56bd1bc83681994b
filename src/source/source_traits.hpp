#pragma once

#include "hal/program.hpp"
#include "source/source_outline.hpp"

namespace surefoot {

/// Which of a program's kernels may do what, judged from the words in its source and options. It
/// errs only towards "may".
struct SourceTraits {
  FunctionSet order_dependent;  ///< Two runs from the same inputs may differ: atomics.
  FunctionSet prints;
  FunctionSet sees_groups;  ///< Their results may depend on the size of their work-groups.
};

[[nodiscard]] SourceTraits traits_of(const ProgramSource& source);

}  // namespace surefoot
