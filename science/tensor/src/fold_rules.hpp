// What reductions and scans share, beside kernels/folds.cl.
#pragma once

#include "fold.hpp"
#include "generator.hpp"

namespace surefoot::tensor::core {

/// On the engine each row of a chunk is a stream, and a core prefetches only so many.
inline constexpr Index engine_rows_at_once = 16;

void define_rule(Launch& launch, Fold rule, const Work& work);

/// An array of that shape for each of the work's fields.
std::vector<Array> allocate_fields(const Hold& hold, const Work& work, const Shape& shape);

/// Passes null for the `parameters` that have no array.
void pass_fields(Launch& launch, const std::vector<Array>& arrays, std::size_t parameters);

/// The work whose fields are those arrays, for the next launch.
Work work_on(const std::vector<Array>& arrays);

}  // namespace surefoot::tensor::core
