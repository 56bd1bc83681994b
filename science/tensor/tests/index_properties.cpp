#include "tensor/tests/trial.hpp"

namespace surefoot::testing {
namespace {

void check_masks(Trial& trial, Twins<float> a) {
  const Twins<bool> mask = trial.strided<bool>(trial.narrower(a.host.shape));
  Reference chosen{{0}, a.host.store};
  for_positions(a.host.shape, [&](const Shape& at) {
    if (mask.host[at] != 0) chosen.places.push_back(a.host.place(at));
  });
  chosen.shape = {std::ssize(chosen.places)};
  EXPECT_TRUE(agrees(a.tensor.masked_select(mask.tensor), chosen));
  a.tensor.masked_fill_(mask.tensor, 0.5);
  for (const Index place : chosen.places) (*a.host.store)[place] = 0.5;
  EXPECT_TRUE(agrees(a.tensor, a.host));
}

}  // namespace

void check_indexing(Trial& trial) {
  Twins<float> a = trial.strided<float>(trial.shape(1, 2000), -999, 999);
  const Shape shape = a.host.shape;
  const Index axis = trial.between(0, a.tensor.rank() - 1);
  const Index size = shape[axis];
  if (size == 0 || trial.one_in(4)) return check_masks(trial, a);

  const bool picks_slices = trial.one_in(2);
  Shape own(picks_slices ? trial.between(0, 2) : 1);
  for (Index& length : own) length = trial.between(0, 7);
  Shape picked(shape.begin(), shape.begin() + axis);
  picked.insert(picked.end(), own.begin(), own.end());
  picked.insert(picked.end(), shape.begin() + axis + 1, shape.end());
  const Twins<Index> indices = trial.strided<Index>(picks_slices ? own : picked, -size, size - 1);
  const Reference view = a.host.view(picked, [&](Shape at) {
    const auto first = at.begin() + axis;
    const auto last = first + std::ssize(own);
    const auto index = static_cast<Index>(indices.host[picks_slices ? Shape(first, last) : at]);
    at.insert(at.erase(first, last), (index + size) % size);
    return at;
  });
  const Index along = trial.either_way(axis, a.tensor.rank());
  const Twins<float> values = trial.strided<float>(trial.narrower(picked));
  if (picks_slices) {
    EXPECT_TRUE(agrees(a.tensor.index(along, indices.tensor.cast<int>()), view));
    a.tensor.index_put_(along, indices.tensor, values.tensor);
  } else {
    EXPECT_TRUE(agrees(a.tensor.gather(along, indices.tensor), view));
    a.tensor.scatter_(along, indices.tensor, values.tensor);
  }
  view.assign(values.host);
  EXPECT_TRUE(agrees(a.tensor, a.host));
}

}  // namespace surefoot::testing
