// The work for one element, as a flat list of steps. Being flat, it needs no recursion to copy,
// compile or destroy.
#pragma once

#include "layout.hpp"
#include "workspace.hpp"

namespace surefoot::tensor::core {

/// A step's place in its expression.
using Value = std::size_t;

struct Step {
  enum class Kind { load, place, constant, formula };

  Kind kind;
  DType type;
  std::uint64_t id = 0;  ///< Copies keep it, so that a part that two operands share is done once.
  std::shared_ptr<Allocation> memory = {};
  Layout layout = {};     ///< Of a load or a place. It is broadcast to the shape of the work.
  std::int64_t bits = 0;  ///< Of a constant.
  std::string text = {};
  std::vector<Value> inputs = {};

  [[nodiscard]] bool has_layout() const { return kind == Kind::load || kind == Kind::place; }
};

class Expression {
 public:
  Value load(std::shared_ptr<Allocation> memory, Layout layout);
  /// Where the layout puts the element, as an int64.
  Value place(Layout layout);
  /// It is passed to the kernel, so another number needs no new build.
  Value constant(Scalar number, DType type);
  /// OpenCL C in which the inputs are x, y, z and w, and `memory`, if given, is the array m.
  Value formula(DType type, std::string text, std::vector<Value> inputs,
                std::shared_ptr<Allocation> memory = {});
  Value cast(Value value, DType type);
  /// Adds the steps of another, and returns where its `value` now is.
  Value include(const Expression& other, Value value);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] DType type_of(Value value) const { return steps_[value].type; }

 private:
  Value add(Step step);

  std::vector<Step> steps_;
};

/// The text with each $ replaced by the type's name in kernels.
std::string for_type(std::string_view text, DType type);

}  // namespace surefoot::tensor::core
