// Arithmetic on shapes and strides.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "surefoot/tensor/core.hpp"

namespace surefoot::tensor::core {

/// As Python prints it: "(2, 3)", "(4,)".
std::string text_of(const Shape& shape);

/// Throws for a negative size, too many axes or too many elements.
Index count_of(const Shape& shape);

Layout c_order(const Shape& shape);

/// Counts a negative axis from the end, or throws. `extra` axes are about to be added.
std::size_t checked_axis(std::string_view operation, Index axis, const Shape& shape,
                         Index extra = 0);

/// Axes as bits, with axis 0 the lowest.
using AxisSet = std::uint64_t;
AxisSet checked_axes(std::string_view operation, const Axes& axes, const Shape& shape);

constexpr AxisSet only(std::size_t axis) {
  return AxisSet{1} << axis;
}

/// With size 1 along these axes.
Shape collapsed(Shape shape, AxisSet axes);
Layout without(const Layout& layout, AxisSet axes);

[[noreturn]] void fail_index(std::string_view operation, Index index, std::size_t axis,
                             const Shape& shape);

std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// The stride along an axis of the shape of rank `rank` that the layout is broadcast to.
Index broadcast_stride(const Layout& layout, std::size_t axis, std::size_t rank);

/// Whether the two, broadcast to `b`'s shape, put each element in the same place.
bool coincide(const Layout& a, const Layout& b);

/// These err on the side of true.
bool may_overlap(const Layout& a, const Layout& b);
bool may_overlap_itself(const Layout& layout);

constexpr Index divide_up(Index dividend, Index divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

constexpr Index power_of_two_for(Index count) {
  return static_cast<Index>(std::bit_ceil<std::uint64_t>(count));
}

}  // namespace surefoot::tensor::core
