#pragma once

#include "compiler/abi.hpp"

namespace surefoot::engine {

/// A local size that divides `global`, for a launch that gives none. It fills the lanes and leaves
/// enough groups to keep `threads` busy even if their costs differ. With a `warp_width` other
/// than 0, it splits no warp that a GPU would keep whole.
[[nodiscard]] compiler::Sizes choose_local_size(const compiler::Sizes& global, unsigned threads,
                                                unsigned warp_width = 0);

}  // namespace surefoot::engine
