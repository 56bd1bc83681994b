#pragma once

#include "compiler/abi.hpp"

namespace surefoot::engine {

/// A local size that divides `global`, for a launch that gives none. It fills the lanes and leaves
/// enough groups to keep `threads` busy even if their costs differ.
[[nodiscard]] compiler::Sizes choose_local_size(const compiler::Sizes& global, unsigned threads);

}  // namespace surefoot::engine
