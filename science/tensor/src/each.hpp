// Kernels that do one thing for each element.
#pragma once

#include "walk.hpp"

namespace surefoot::tensor::core {

/// `effect` is a statement about `value`, the work's Values, and `target`, an array of X.
void for_each(const Hold& hold, const Work& work, std::string_view effect, Allocation& target);

inline constexpr std::string_view store_effect = "target[value.at] = value.x";

/// Writes `value` to each element of a layout. It takes no care of overlaps or of readers.
void store(const Hold& hold, Expression expression, Value value, Allocation& target,
           const Layout& layout);

}  // namespace surefoot::tensor::core
