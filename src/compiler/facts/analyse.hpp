#pragma once

#include "compiler/options.hpp"
#include "hal/program.hpp"
#include "hal/program_facts.hpp"

namespace surefoot::compiler::facts {

struct Analysed {
  ProgramFacts facts;
  bool depends_on_files = false;  ///< Whether the same source could give other facts later.
};

/// Runs the front end and analyses every kernel. Its time is linear in the size of the program: a
/// kernel that would take more gets the cautious answer. Different parameters are taken to be
/// different memory, and kernels to have no data races but those on memory that atomics update.
[[nodiscard]] Analysed analyse(const ProgramSource& source, const Options& options);

}  // namespace surefoot::compiler::facts
