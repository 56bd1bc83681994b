#pragma once

#include <cstdint>
#include <vector>

#include "compiler/compiler.hpp"
#include "hal/command.hpp"

namespace surefoot::engine {

/// Empty for a question that does not apply to the engine.
[[nodiscard]] std::vector<std::uint64_t> answer_to(const Query& query,
                                                   const compiler::Kernel& kernel,
                                                   unsigned threads);

}  // namespace surefoot::engine
