// Reading and writing at places that tensors give.

#include <algorithm>

#include "each.hpp"
#include "operations.hpp"

namespace surefoot::tensor::core {
namespace {

Index value_of(const Array& single) {
  Index value = 0;
  read(single, &value, 1);
  return value;
}

/// Indices along one axis of a shape, which are known to be in range.
class Picks {
 public:
  Picks(std::string_view operation, const Shape& from, Index axis, const Array& indices,
        Picking picking)
      : axis_(checked_axis(operation, axis, from)), size_(from[axis_]), indices_(indices) {
    if (picking == Picking::slices) {
      added_axes_ = std::ssize(indices.layout.shape) - 1;
      Shape padded = indices.layout.shape;
      padded.resize(padded.size() + from.size() - axis_ - 1, 1);
      indices_ = reshape(indices, padded);
    }
    const auto shape = broadcast(others(c_order(from)).shape, indices_.layout.shape);
    if (!shape || (picking == Picking::elements && indices.layout.shape.size() != from.size())) {
      fail(std::string(operation) + ": indices of shape " + text_of(indices.layout.shape) +
           " do not suit shape " + text_of(from) + " along axis " + std::to_string(axis_));
    }
    shape_ = *shape;
    if (size_of(indices_) != 0) check_range(operation, from);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Where the layout has each picked element.
  Value place_in(Expression& expression, const Layout& layout) const {
    return expression.formula(
        DType::int64, "x + (y < 0 ? y + z : y) * w",
        {expression.place(others(layout)), fuse(expression, indices_, count_of(shape_)),
         expression.constant(size_, DType::int64),
         expression.constant(layout.strides[axis_], DType::int64)});
  }

  /// Numbers the picks that could be of one element, in C order.
  [[nodiscard]] Layout turns(const Shape& from) const {
    Shape rivals = shape_;
    const Shape distinct = others(c_order(from)).shape;
    for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
      if (distinct[axis] != 1) rivals[axis] = 1;
    }
    return c_order(rivals);
  }

 private:
  /// The layout with axes of size 1 where the indices' go.
  [[nodiscard]] Layout others(const Layout& layout) const {
    Layout rest = without(layout, only(axis_));
    rest.shape.insert(rest.shape.begin() + static_cast<Index>(axis_), added_axes_ + 1, 1);
    rest.strides.insert(rest.strides.begin() + static_cast<Index>(axis_), added_axes_ + 1, 0);
    return rest;
  }

  void check_range(std::string_view operation, const Shape& from) const {
    // ~x mirrors the negative indices onto the others, so one maximum finds the worst.
    const Array reach = derive(operation, "x < 0 ? ~x : x", DType::int64, {as_it_is(indices_)});
    const Index furthest = value_of(reduce(Reduction::max, reach, {}, KeepDims::no));
    if (furthest < size_) return;
    const Array wide = convert({indices_, DType::int64});
    const bool is_high = value_of(reduce(Reduction::max, wide, {}, KeepDims::no)) == furthest;
    fail_index(operation, is_high ? furthest : ~furthest, axis_, from);
  }

  std::size_t axis_;
  Index size_;
  Index added_axes_ = 0;
  Array indices_;
  Shape shape_;
};

/// Adds to the work a field that tells whether no later pick is of the same element.
void let_last_pick_win(const Hold& hold, Work& work, const Picks& picks, const Shape& from) {
  const Layout turns = picks.turns(from);
  if (count_of(turns.shape) > INT32_MAX) {
    fail("cannot write through 2^31 or more indices along one axis: write them in parts");
  }
  const Array winners = allocate(hold, DType::int32, from);
  const auto add_turn_and_place = [&](Expression& expression) {
    return std::pair(expression.cast(expression.place(turns), DType::int32),
                     picks.place_in(expression, winners.layout));
  };
  Work contest{{}, work.shape, {0}};
  std::tie(contest.fields[0], contest.at) = add_turn_and_place(contest.expression);
  for_each(hold, contest, "target[value.at] = 0", *memory_of(winners));
  for_each(hold, contest, "atomic_max(target + value.at, value.x)", *memory_of(winners));
  const auto [turn, place] = add_turn_and_place(work.expression);
  work.fields.push_back(
      work.expression.formula(DType::boolean, "m[x] == y", {place, turn}, memory_of(winners)));
}

constexpr std::string_view store_if_effect = "if (value.y) target[value.at] = value.x";

}  // namespace

Array take(const Array& array, Index axis, const Array& indices, Picking picking) {
  const std::string_view operation = picking == Picking::slices ? "index" : "gather";
  const Hold hold(array);
  hold.admit(operation, indices);
  const Picks picks(operation, array.layout.shape, axis, indices, picking);
  Array result = allocate(hold, type_of(array), picks.shape());
  const std::shared_ptr<Allocation> source = memory_of(array);
  Expression expression;
  const Value value =
      expression.formula(source->type, "m[x]", {picks.place_in(expression, array.layout)}, source);
  store(hold, std::move(expression), value, *memory_of(result), result.layout);
  return result;
}

void put(const Array& target, Index axis, const Array& indices, Operand values, Picking picking) {
  const std::string_view operation = picking == Picking::slices ? "index_put" : "scatter";
  const Hold hold(target);
  hold.admit(operation, indices);
  check_writable(target);
  // These copies are made only if they read the target, when it is readied for writing.
  const Picks picks(operation, target.layout.shape, axis, convert(as_it_is(indices)), picking);
  if (!values.number) {
    hold.admit(operation, values.array);
    check_fits(operation, values.array.layout.shape, picks.shape());
    values.array = convert(values);
  }
  const Index count = count_of(picks.shape());
  if (count == 0) return;
  const std::shared_ptr<Allocation> memory = memory_for_writing(target);
  Work work{{}, picks.shape()};
  work.fields = {fuse(work.expression, values, count)};
  work.at = picks.place_in(work.expression, target.layout);
  const bool order_matters = !values.number && size_of(values.array) > 1;
  if (order_matters) let_last_pick_win(hold, work, picks, target.layout.shape);
  for_each(hold, work, order_matters ? store_if_effect : store_effect, *memory);
}

Array masked_select(const Array& array, const Array& mask) {
  const Hold hold(array);
  hold.admit("masked_select", mask);
  const auto shape = broadcast(array.layout.shape, mask.layout.shape);
  if (!shape) {
    fail("masked_select: a mask of shape " + text_of(mask.layout.shape) + " does not suit shape " +
         text_of(array.layout.shape));
  }
  const Index count = count_of(*shape);
  if (count == 0) return allocate(hold, type_of(array), {0});
  const Array so_far = accumulate(Reduction::sum, expand(mask, *shape), std::nullopt);
  Array result = allocate(hold, type_of(array), {value_of(select(so_far, 0, -1))});
  if (size_of(result) == 0) return result;
  Work work{{}, *shape};
  Expression& expression = work.expression;
  work.fields = {fuse(expression, array, count), fuse(expression, mask, count)};
  work.at =
      expression.formula(DType::int64, "x - 1", {fuse(expression, reshape(so_far, *shape), count)});
  for_each(hold, work, store_if_effect, *memory_of(result));
  return result;
}

}  // namespace surefoot::tensor::core
