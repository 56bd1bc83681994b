// Seeded random tensors, each with its twin on the host.
#pragma once

#include <surefoot/philox.hpp>

#include "tensor/tests/reference.hpp"
#include "unit/api/support.hpp"

namespace surefoot::testing {

template <typename T>
struct Twins {
  Tensor<T> tensor;
  Reference host;
};

/// The difference may be `tolerance` times the larger of 1 and the expected size.
template <typename T>
::testing::AssertionResult agrees(const Tensor<T>& tensor, const Reference& host,
                                  double tolerance = 0) {
  using ::testing::PrintToString;
  if (tensor.shape() != host.shape) {
    return ::testing::AssertionFailure() << "the shape is " << PrintToString(tensor.shape())
                                         << ", not " << PrintToString(host.shape);
  }
  const std::vector<T> found = tensor.to_vector();
  const std::vector<double> wanted = host.values();
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    const auto value = static_cast<double>(found[at]);
    const double gap = std::abs(value - wanted[at]) / std::max(1.0, std::abs(wanted[at]));
    if (value == wanted[at] || gap <= tolerance || (std::isnan(value) && std::isnan(wanted[at])))
      continue;
    return ::testing::AssertionFailure()
           << "element " << at << " of shape " << PrintToString(host.shape) << " is " << value
           << ", not " << wanted[at];
  }
  return ::testing::AssertionSuccess();
}

class Trial {
 public:
  Trial(const Context& on, std::uint64_t seed) : context(on), random_(seed) {}

  /// From `low` to `high`, both included.
  Index between(Index low, Index high) { return low + random_() % (high - low + 1); }
  bool one_in(Index odds) { return between(1, odds) == 1; }
  /// The same axis or index, sometimes counted from the end.
  Index either_way(Index index, Index size) { return one_in(2) ? index - size : index; }

  /// Most sizes are small, a few are 0, and one may be long enough to be cut into parts.
  Shape shape(Index least_rank = 0, Index most_elements = 30'000) {
    Shape sizes(between(least_rank, 4));
    for (Index& size : sizes) size = one_in(30) ? 0 : between(1, one_in(4) ? 40 : 5);
    if (sizes.empty()) return sizes;
    const Index axis = between(0, std::ssize(sizes) - 1);
    const Index room = most_elements / std::max<Index>(1, count_in(changed(sizes, axis, 1)));
    if (one_in(2) || sizes[axis] > room)
      sizes[axis] = between(1, std::max<Index>(1, room >> between(0, 5)));
    return sizes;
  }

  /// One that broadcasts to `sizes`.
  Shape narrower(Shape sizes) {
    if (one_in(3)) sizes.erase(sizes.begin(), sizes.begin() + between(0, std::ssize(sizes)));
    for (Index& size : sizes) size = one_in(4) ? 1 : size;
    return sizes;
  }

  Shape order(Index rank) {
    Shape axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    for (Index last = rank - 1; last > 0; --last) std::swap(axes[last], axes[between(0, last)]);
    return axes;
  }

  /// Of whole numbers, so that sums and products are exact in any order.
  template <typename T>
  Twins<T> plain(const Shape& sizes, Index low = -9, Index high = 9) {
    if (std::same_as<T, bool>) low = 0, high = 1;
    return upload<T>(Reference::of(sizes, [&](const Shape&) { return between(low, high); }));
  }

  template <typename T>
  Twins<T> upload(const Reference& host) {
    const std::vector<double> values = host.values();
    return {Tensor<T>(context, std::vector<T>(values.begin(), values.end()), host.shape), host};
  }

  /// A view with its axes in any order, and with gaps, offsets and backward steps.
  template <typename T>
  Twins<T> strided(const Shape& sizes, Index low = -9, Index high = 9) {
    if (one_in(4)) return plain<T>(sizes, low, high);
    const Shape axes = order(std::ssize(sizes));
    Shape outer = sizes;
    Shape steps;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      steps.push_back((one_in(5) ? 2 : 1) * (one_in(5) ? -1 : 1));
      outer[axes[axis]] = sizes[axis] * std::abs(steps.back()) + (one_in(4) ? 1 : 0);
    }
    Twins<T> made = plain<T>(outer, low, high);
    made = {made.tensor.permute(axes), made.host.permute(axes)};
    for (Index axis = 0; axis < std::ssize(sizes); ++axis) {
      const Index step = steps[axis];
      const Index length = made.host.shape[axis];
      const Index first = step > 0 ? length - sizes[axis] * step : length - 1;
      made = {made.tensor.slice(axis, first, {}, step).narrow(axis, 0, sizes[axis]),
              made.host.slice(axis, first, sizes[axis], step)};
    }
    return made;
  }

  /// Calls `check` with a zero of a random element type.
  template <typename Check>
  void with_any_type(const Check& check) {
    const Index choice = between(0, 5);
    if (choice == 0) return check(false);
    if (choice == 1) return check(std::int32_t{});
    if (choice == 2) return check(std::int64_t{});
    return choice == 3 ? check(0.0) : check(0.0F);
  }

  const Context context;

 private:
  Philox random_;
};

// The properties. Each checks one random case.
void check_views(Trial& trial);
void check_elements(Trial& trial);
void check_programs(Trial& trial);
void check_reductions(Trial& trial);
void check_scans(Trial& trial);
void check_indexing(Trial& trial);
void check_products(Trial& trial);

}  // namespace surefoot::testing
