#include "tensor/tests/trial.hpp"

namespace surefoot::testing {
namespace {

using Ints = Twins<int>;

Shape inserted(Shape shape, Index axis, Index value) {
  shape.insert(shape.begin() + axis, value);
  return shape;
}

Shape erased(Shape shape, Index axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

Ints any_slice(Trial& trial, const Ints& from, Index axis) {
  const Index size = from.host.shape[axis];
  const Index step = trial.between(1, 3) * (trial.one_in(2) ? 1 : -1);
  const Index start = trial.between(-size - 2, size + 2);
  const Index stop = trial.between(-size - 2, size + 2);
  Shape taken;
  const Index end = stop < 0 ? stop + size : stop;
  const Index wanted = start < 0 ? start + size : start;
  const Index first = step > 0 ? std::max<Index>(wanted, 0) : std::min(wanted, size - 1);
  for (Index at = first; at >= 0 && at < size && (step > 0 ? at < end : at > end); at += step) {
    taken.push_back(at);
  }
  return {from.tensor.slice(trial.either_way(axis, from.tensor.rank()), start, stop, step),
          from.host.slice(axis, first, std::ssize(taken), step)};
}

Ints any_reshape(Trial& trial, const Ints& from) {
  Shape sizes;
  Index left = count_in(from.host.shape);
  while (sizes.size() < 4 && left > 1) {
    Index factor = trial.between(1, std::min<Index>(left, 12));
    while (left % factor != 0) --factor;
    sizes.push_back(factor);
    left /= factor;
  }
  sizes.push_back(left);
  const Tensor<int> tensor = from.tensor.reshape(changed(sizes, std::ssize(sizes) - 1, -1));
  const Reference host = from.host.reshape(sizes);
  if (tensor.shares_storage_with(from.tensor)) return {tensor, host};
  EXPECT_FALSE(from.tensor.is_contiguous());
  return {tensor, Reference::of(sizes, [&](const Shape& at) { return host[at]; })};
}

Ints any_view(Trial& trial, const Ints& from) {
  const auto& [tensor, host] = from;
  const Index rank = tensor.rank();
  const Index axis = rank == 0 ? 0 : trial.between(0, rank - 1);
  const Index size = rank == 0 ? 0 : host.shape[axis];
  const Index start = trial.between(0, std::max<Index>(size - 1, 0));
  switch (size == 0 ? 0 : trial.between(0, 9)) {
    case 0: {
      const Shape sizes = inserted(host.shape, axis, 1);
      const Shape wider = changed(sizes, axis, trial.between(1, 3));
      return {tensor.unsqueeze(axis).expand(wider), host.reshape(sizes).expand(wider)};
    }
    case 1: {
      const Shape order = trial.order(rank);
      return {tensor.permute(order), host.permute(order)};
    }
    case 2:
      return {tensor.select(axis, trial.either_way(start, size)),
              host.slice(axis, start, 1, 1).reshape(erased(host.shape, axis))};
    case 3: {
      const Index window = trial.between(1, std::min<Index>(size, 3));
      const Index step = trial.between(1, 3);
      const Shape sizes =
          inserted(changed(host.shape, axis, (size - window) / step + 1), rank, window);
      return {tensor.unfold(axis, window, step), host.view(sizes, [&](const Shape& at) {
                return erased(changed(at, axis, at[axis] * step + at[rank]), rank);
              })};
    }
    case 4: {
      Shape sizes = host.shape;
      std::erase(sizes, 1);
      return {tensor.squeeze(), host.reshape(sizes)};
    }
    case 5:
      return {tensor.split({start, size - start}, axis)[1],
              host.slice(axis, start, size - start, 1)};
    case 6: {
      const Shape sizes = changed(host.shape, axis, size + start);
      return {cat({tensor, tensor.narrow(axis, 0, start)}, axis),
              Reference::of(sizes, [&](const Shape& at) { return host[at]; })};
    }
    case 7:
      return any_slice(trial, from, axis);
    default:
      return any_reshape(trial, from);
  }
}

}  // namespace

void check_views(Trial& trial) {
  const Ints base = trial.plain<int>(trial.shape(1, 500), -999, 999);
  Ints view = base;
  for (Index left = trial.between(1, 5); left > 0; --left) view = any_view(trial, view);
  ASSERT_TRUE(agrees(view.tensor, view.host));

  Shape places = view.host.places;
  std::ranges::sort(places);
  const bool overlaps = std::ranges::adjacent_find(places) != places.end();
  const Ints source = trial.plain<int>(trial.narrower(view.host.shape));
  try {
    view.tensor.assign(source.tensor);
    EXPECT_FALSE(overlaps);
    view.host.assign(source.host);
  } catch (const Error& error) {
    EXPECT_HOLDS(error.what(), "may share places");
  }
  EXPECT_TRUE(agrees(base.tensor, base.host));
}

/// Any mixture of lazy results, writes through overlapping views and reads gives what doing each
/// step at once would.
void check_programs(Trial& trial) {
  constexpr int modulus = 1009;
  const Index side = trial.between(2, 20);
  const Shape square{side, side};
  std::vector<Ints> live;
  live.reserve(4);
  while (live.size() < 4) live.push_back(trial.plain<int>(square, 0, modulus - 1));
  const auto any = [&]() -> Ints& { return live[trial.between(0, 3)]; };
  const auto turned = [&](const Ints& from) -> Ints {
    const Index choice = trial.between(0, 5);
    if (choice == 0) return {from.tensor.t(), from.host.permute({1, 0})};
    if (choice == 1) return {from.tensor.flip(0), from.host.slice(0, side - 1, side, -1)};
    return from;
  };
  const auto mixed = [&](const Ints& a, const Ints& b) -> Ints {
    return {(a.tensor * 3 + b.tensor) % modulus, Reference::of(a.host.shape, [&](const Shape& at) {
              return std::fmod(a.host[at] * 3 + b.host[at], modulus);
            })};
  };
  const auto part = [&](const Ints& from) -> Ints {
    const Index first = trial.between(0, 1);
    return {from.tensor.narrow(0, first, side - 1), from.host.slice(0, first, side - 1, 1)};
  };
  for (int step = 0; step < 10; ++step) {
    const Index action = trial.between(0, 6);
    Ints target = turned(any());
    Ints source = turned(any());
    if (action < 2) {
      any() = mixed(target, source);
    } else if (action == 2) {
      any() = {source.tensor.clone(),
               Reference::of(square, [&](const Shape& at) { return source.host[at]; })};
    } else if (action < 6) {
      if (action == 3) target = part(target), source = part(source);
      Ints result = mixed(target, source);
      target.tensor.assign(std::move(result.tensor));
      target.host.assign(result.host);
    } else {
      const std::vector<double> values = source.host.values();
      ASSERT_EQ(source.tensor.sum().item(), std::accumulate(values.begin(), values.end(), 0.0));
    }
  }
  for (const Ints& each : live) EXPECT_TRUE(agrees(each.tensor, each.host));
}

}  // namespace surefoot::testing
