#include "tensor/tests/trial.hpp"

namespace surefoot::testing {
namespace {

using Line = std::vector<double>;

/// The values that each result of a reduction comes from, in C order.
Reference reduced(const Reference& host, const Shape& axes, bool keeps,
                  const std::function<double(const Line&)>& fold) {
  Shape order;
  Shape sizes;
  for (Index axis = 0; axis < std::ssize(host.shape); ++axis) {
    const bool stays = std::ranges::count(axes, axis) == 0;
    if (stays) order.push_back(axis);
    if (stays || keeps) sizes.push_back(stays ? host.shape[axis] : 1);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  const Line all = host.permute(order).values();
  auto next = all.begin();
  return Reference::of(sizes, [&](const Shape&) {
    const auto first = std::exchange(next, next + std::ssize(all) / count_in(sizes));
    return fold(Line(first, next));
  });
}

double total_of(const Line& line) {
  return std::accumulate(line.begin(), line.end(), 0.0);
}

Index place_of_extreme(const Line& line, double sign) {
  Index best = 0;
  for (Index at = 1; at < std::ssize(line) && !std::isnan(line[best]); ++at) {
    if (std::isnan(line[at]) || sign * line[at] > sign * line[best]) best = at;
  }
  return best;
}

/// Signs, and a few other factors, so that products are exact and in range.
template <typename T>
Twins<T> factors(Trial& trial, const Shape& shape) {
  const Index odds = count_in(shape) / 6 + 1;
  const Reference host = Reference::of(shape, [&](const Shape&) {
    return static_cast<T>(trial.one_in(odds) ? trial.between(0, 8) / 3 * 2
                                             : trial.between(0, 1) * 2 - 1);
  });
  Twins<T> view = trial.strided<T>(shape);
  return {view.tensor.assign(trial.upload<T>(host).tensor), host};
}

template <typename T>
void check_reduction_of(Trial& trial) {
  const Shape shape = trial.shape();
  const Index choice = trial.between(0, 10);
  auto [a, host] = choice == 0 ? factors<T>(trial, shape) : trial.strided<T>(shape, -99, 99);
  for (int turn = 0; std::floating_point<T> && !a.empty() && turn < 3 && trial.one_in(3); ++turn) {
    Shape at = shape;
    Tensor<T> element = a;
    for (Index& index : at) element = element[index = trial.between(0, index - 1)];
    element.fill_(host[at] = NAN);
  }
  Shape listed;
  Shape sorted;
  const bool is_whole = trial.one_in(3);
  for (Index axis = 0; axis < a.rank(); ++axis) {
    if (!is_whole && trial.one_in(2)) continue;
    sorted.push_back(axis);
    listed.insert(listed.begin(), trial.either_way(axis, a.rank()));
  }
  const tensor::Axes axes = is_whole ? tensor::all_axes : listed;
  const bool keeps = trial.one_in(3);
  const tensor::KeepDims keep{keeps};
  SCOPED_TRACE("reduction " + std::to_string(choice) + " along " +
               ::testing::PrintToString(sorted) + " of " + ::testing::PrintToString(shape) +
               ::testing::PrintToString(a.strides()));
  const auto expect = [&, &host = host](const auto& result, double tolerance, const auto& fold) {
    EXPECT_TRUE(agrees(result, reduced(host, sorted, keeps, fold), tolerance));
  };
  const double rounding = std::same_as<T, float> ? 2e-6 : 1e-12;
  const bool has_no_values =
      std::ranges::any_of(sorted, [&](Index axis) { return shape[axis] == 0; });
  const double sign = choice % 2 == 0 ? 1 : -1;

  if (choice == 0) {
    expect(a.prod(axes, keep), 0, [](const Line& line) {
      return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies());
    });
  } else if (choice == 1) {
    expect(a.sum(axes, keep), 0, total_of);
  } else if (choice == 2) {
    expect(a.mean(axes, keep), rounding,
           [](const Line& line) { return total_of(line) / line.size(); });
  } else if (choice == 3) {
    const auto ddof = static_cast<double>(trial.between(0, 1));
    expect(a.var(axes, ddof, keep), rounding, [&](Line line) {
      const double mean = total_of(line) / line.size();
      for (double& value : line) value = (value - mean) * (value - mean);
      return total_of(line) / std::max(0.0, line.size() - ddof);
    });
  } else if (choice == 4) {
    const auto order = static_cast<double>(trial.between(1, 3));
    expect(a.norm(order, axes, keep), rounding, [&](Line line) {
      for (double& value : line) value = std::pow(std::abs(value), order);
      return std::pow(total_of(line), 1 / order);
    });
  } else if (choice == 5) {
    expect(a.all(axes, keep), 0, [](const Line& line) { return std::ranges::count(line, 0) == 0; });
  } else if (choice == 6) {
    expect((a == 7).any(axes, keep), 0,
           [](const Line& line) { return std::ranges::count(line, 7) > 0; });
  } else if (has_no_values) {
    EXPECT_THROW((void)a.argmax(axes), Error);
    EXPECT_THROW((void)a.min(axes), Error);
  } else if (choice < 9) {
    expect(sign > 0 ? a.max(axes, keep) : a.min(axes, keep), 0,
           [&](const Line& line) { return line[place_of_extreme(line, sign)]; });
  } else {
    expect(sign > 0 ? a.argmax(axes, keep) : a.argmin(axes, keep), 0,
           [&](const Line& line) { return place_of_extreme(line, sign); });
  }
}

template <typename T>
void check_scan_of(Trial& trial) {
  const Shape shape = trial.shape(1);
  const bool adds = trial.one_in(2);
  const Twins<T> a = adds ? trial.strided<T>(shape) : factors<T>(trial, shape);
  const bool is_flat = trial.one_in(4);
  const Index axis = is_flat ? 0 : trial.between(0, a.tensor.rank() - 1);
  const Reference source = is_flat ? a.host.reshape({count_in(shape)}) : a.host;
  const Reference running =
      Reference::of(source.shape, [&](const Shape& at) { return source[at]; });
  for_positions(running.shape, [&](const Shape& at) {
    if (at[axis] == 0) return;
    const double before = running[changed(at, axis, at[axis] - 1)];
    running[at] = adds ? before + running[at] : before * running[at];
  });
  const auto along =
      is_flat ? std::nullopt : std::optional(trial.either_way(axis, a.tensor.rank()));
  EXPECT_TRUE(agrees(adds ? a.tensor.cumsum(along) : a.tensor.cumprod(along), running));
}

template <typename T>
void check_product_of(Trial& trial) {
  const Index most = trial.one_in(4) ? 6 : 70;
  const auto size_up_to = [&](Index limit) {
    return trial.one_in(40) ? 0 : trial.between(1, limit);
  };
  const Index rows = size_up_to(most);
  const Index columns = size_up_to(most);
  const Index inner = size_up_to(std::min<Index>(1200, 60'000 / (rows * columns + 1)));
  Shape batch(trial.one_in(2) ? 0 : trial.between(1, 2));
  for (Index& size : batch) size = trial.between(1, 2);
  const bool narrows_left = trial.one_in(2);
  const auto shape_of = [](Shape sizes, Index first, Index second) {
    sizes.insert(sizes.end(), {first, second});
    return sizes;
  };
  const Twins<T> a =
      trial.strided<T>(shape_of(narrows_left ? trial.narrower(batch) : batch, rows, inner));
  const Twins<T> b =
      trial.strided<T>(shape_of(narrows_left ? batch : trial.narrower(batch), inner, columns));
  const Index last = std::ssize(batch) + 1;
  const Reference wanted = Reference::of(shape_of(batch, rows, columns), [&](const Shape& at) {
    double total = 0;
    for (Shape left = changed(at, last, 0), right = changed(at, last - 1, 0); left[last] < inner;
         ++left[last], ++right[last - 1]) {
      total += a.host[left] * b.host[right];
    }
    return static_cast<T>(total);
  });
  EXPECT_TRUE(agrees(matmul(a.tensor, b.tensor), wanted)) << "inner size " << inner;
  if (!batch.empty() || rows == 0 || columns == 0) return;
  const Tensor<T> row = a.tensor[0];
  const Tensor<T> column = b.tensor.select(1, 0);
  EXPECT_TRUE(agrees(matmul(row, b.tensor), wanted.slice(0, 0, 1, 1).reshape({columns})));
  EXPECT_TRUE(agrees(mv(a.tensor, column), wanted.slice(1, 0, 1, 1).reshape({rows})));
  EXPECT_EQ(dot(row, column).item(), wanted.values()[0]);
}

template <typename T>
void check_elements_of(Trial& trial) {
  const Shape shape = trial.shape();
  const Twins<T> a = trial.strided<T>(trial.narrower(shape));
  const Twins<int> b = trial.strided<int>(trial.narrower(shape));
  const Twins<float> c = trial.strided<float>(shape);
  const Tensor<T>& x = a.tensor;
  const Tensor<int>& y = b.tensor;
  const Tensor<float>& z = c.tensor;
  const auto expect = [&](const auto& result, double (*formula)(double, double, double)) {
    const auto value = [&](const Shape& at) { return formula(a.host[at], b.host[at], c.host[at]); };
    EXPECT_TRUE(agrees(result, Reference::of(shape, value)));
  };
  switch (trial.between(0, 3)) {
    case 0:
      return expect(x * y - z / 4, [](double x, double y, double z) { return x * y - z / 4; });
    case 1:
      return expect(where(x < y, z, clamp(y, -2, 3)), [](double x, double y, double z) {
        return x < y ? z : std::clamp(y, -2.0, 3.0);
      });
    case 2:
      return expect(Tensor<float>(z).addcmul_(x, y, 0.5),
                    [](double x, double y, double z) { return z + x * y / 2; });
    default:
      return expect(z.template map<bool>("max(x, (float)y) == z", x, y),
                    [](double x, double y, double z) { return std::max(z, x) == y ? 1.0 : 0.0; });
  }
}

}  // namespace

void check_elements(Trial& trial) {
  trial.with_any_type([&]<typename T>(T) { check_elements_of<T>(trial); });
}

void check_reductions(Trial& trial) {
  trial.with_any_type([&]<typename T>(T) { check_reduction_of<T>(trial); });
}

void check_scans(Trial& trial) {
  trial.with_any_type([&]<typename T>(T) { check_scan_of<T>(trial); });
}

void check_products(Trial& trial) {
  trial.with_any_type([&]<typename T>(T) { check_product_of<T>(trial); });
}

}  // namespace surefoot::testing
