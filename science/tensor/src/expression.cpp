#include "expression.hpp"

#include <atomic>

namespace surefoot::tensor::core {

Value Expression::add(Step step) {
  static std::atomic<std::uint64_t> last_id = 0;
  for (Value value = 0; value < steps_.size(); ++value) {
    const Step& known = steps_[value];
    const bool is_same_load = step.kind == Step::Kind::load && known.kind == step.kind &&
                              known.memory == step.memory && known.layout == step.layout;
    if (known.id == step.id || is_same_load) return value;
  }
  if (step.id == 0) step.id = ++last_id;
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

Value Expression::load(std::shared_ptr<Allocation> memory, Layout layout) {
  const DType type = memory->type;
  return add({.kind = Step::Kind::load,
              .type = type,
              .memory = std::move(memory),
              .layout = std::move(layout)});
}

Value Expression::place(Layout layout) {
  return add({.kind = Step::Kind::place, .type = DType::int64, .layout = std::move(layout)});
}

Value Expression::constant(Scalar number, DType type) {
  return add({.kind = Step::Kind::constant, .type = type, .bits = bits_of(number, type)});
}

Value Expression::formula(DType type, std::string text, std::vector<Value> inputs,
                          std::shared_ptr<Allocation> memory) {
  return add({.kind = Step::Kind::formula,
              .type = type,
              .memory = std::move(memory),
              .text = std::move(text),
              .inputs = std::move(inputs)});
}

Value Expression::cast(Value value, DType type) {
  const DType from = type_of(value);
  if (from == type) return value;
  const bool saturates = is_real(from) && kind_of(type) == 1;
  return formula(type, saturates ? for_type("x != x ? 0 : convert_$_sat(x)", type) : "x", {value});
}

Value Expression::include(const Expression& other, Value value) {
  std::vector<Value> moved_to;
  moved_to.reserve(other.steps_.size());
  for (Step step : other.steps_) {
    for (Value& input : step.inputs) input = moved_to[input];
    moved_to.push_back(add(std::move(step)));
  }
  return moved_to[value];
}

std::string for_type(std::string_view text, DType type) {
  std::string result;
  for (const char letter : text) {
    if (letter == '$') {
      result += facts(type).in_kernels;
    } else {
      result += letter;
    }
  }
  return result;
}

}  // namespace surefoot::tensor::core
