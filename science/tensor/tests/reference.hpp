// A plain tensor on the host, to compare with. It knows no strides: a view lists its places.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <surefoot/tensor.hpp>

namespace surefoot::testing {

using tensor::Index;
using tensor::Shape;

inline Index count_in(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

/// Visits the positions in C order.
inline void for_positions(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape position(shape.size());
  for (Index left = count_in(shape); left > 0; --left) {
    visit(position);
    for (Index axis = std::ssize(shape) - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) {
      position[axis] = 0;
    }
  }
}

inline Shape changed(Shape shape, Index axis, Index value) {
  shape[axis] = value;
  return shape;
}

struct Reference {
  Shape shape;
  std::shared_ptr<std::vector<double>> store = std::make_shared<std::vector<double>>();
  std::vector<Index> places = {};

  static Reference of(const Shape& shape, const std::function<double(const Shape&)>& value) {
    Reference made{shape};
    for_positions(shape, [&](const Shape& position) {
      made.places.push_back(std::ssize(made.places));
      made.store->push_back(value(position));
    });
    return made;
  }

  /// The position may be one of a shape that this broadcasts to.
  [[nodiscard]] Index place(const Shape& position) const {
    const Index* last = position.data() + position.size() - shape.size();
    Index flat = 0;
    for (const Index size : shape) flat = flat * size + *last++ % size;
    return places[flat];
  }
  double& operator[](const Shape& position) const { return (*store)[place(position)]; }

  [[nodiscard]] Reference view(const Shape& sizes,
                               const std::function<Shape(Shape)>& origin) const {
    Reference made{sizes, store};
    for_positions(sizes,
                  [&](const Shape& position) { made.places.push_back(place(origin(position))); });
    return made;
  }

  [[nodiscard]] Reference slice(Index axis, Index first, Index count, Index step) const {
    return view(changed(shape, axis, count),
                [&](const Shape& at) { return changed(at, axis, first + at[axis] * step); });
  }

  [[nodiscard]] Reference permute(const Shape& order) const {
    Shape sizes;
    for (const Index axis : order) sizes.push_back(shape[axis]);
    return view(sizes, [&](const Shape& at) {
      Shape origin = at;
      for (std::size_t axis = 0; axis < at.size(); ++axis) origin[order[axis]] = at[axis];
      return origin;
    });
  }

  [[nodiscard]] Reference expand(const Shape& sizes) const {
    return view(sizes, [](Shape at) { return at; });
  }
  [[nodiscard]] Reference reshape(const Shape& sizes) const { return {sizes, store, places}; }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> all;
    all.reserve(places.size());
    for (const Index at : places) all.push_back((*store)[at]);
    return all;
  }

  void assign(const Reference& source) const {
    const std::vector<double> before = source.expand(shape).values();
    for (std::size_t index = 0; index < places.size(); ++index)
      (*store)[places[index]] = before[index];
  }
};

}  // namespace surefoot::testing
