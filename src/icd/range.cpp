#include "icd/range.hpp"

#include "icd/refusal.hpp"

namespace surefoot::icd {

std::optional<std::uint64_t> volume(const Sizes& sizes) {
  std::uint64_t product = 1;
  for (const std::uint64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product)) return std::nullopt;
  }
  return product;
}

Grid checked_range(const Limits& limits, cl_uint dimensions, const size_t* offset,
                   const size_t* global) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION,
          "a range has 1 to 3 dimensions, not {}", dimensions);
  Grid grid{.dimensions = dimensions};
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    const std::uint64_t size = grid.global[axis] = global != nullptr ? global[axis] : 0;
    const std::uint64_t start = grid.offset[axis] = offset != nullptr ? offset[axis] : 0;
    require(size <= limits.largest_index, CL_INVALID_GLOBAL_WORK_SIZE,
            "the global size in dimension {} is {}", axis, size);
    require(start <= limits.largest_index - size, CL_INVALID_GLOBAL_OFFSET,
            "{} items from {} pass the device's largest index", size, start);
  }
  require(is_empty(grid) || volume(grid.global).has_value(), CL_INVALID_GLOBAL_WORK_SIZE,
          "the range has more items than can be counted");
  return grid;
}

}  // namespace surefoot::icd
