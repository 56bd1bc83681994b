#include "fold_rules.hpp"

namespace surefoot::tensor::core {

void define_rule(Launch& launch, Fold rule, const Work& work) {
  static constexpr std::array names{"SUM",     "PRODUCT",          "SCALED_PRODUCT",   "EXTREME",
                                    "EXTREME", "PLACE_OF_EXTREME", "PLACE_OF_EXTREME", "MOMENTS"};
  const TypeFacts& type = facts(work.expression.type_of(work.fields[0]));
  const bool seeks_least = rule == Fold::min || rule == Fold::argmin;
  const bool seeks_most = rule == Fold::max || rule == Fold::argmax;
  const bool multiplies = rule == Fold::product || rule == Fold::scaled_product;
  launch.define("FOLD", names[static_cast<std::size_t>(rule)]);
  launch.define("FIELDS", std::ssize(work.fields));
  launch.define("WRAPPING", type.wrapping);
  launch.define("BEATS", seeks_least ? "<" : ">");
  launch.define("START", seeks_least  ? type.highest
                         : seeks_most ? type.lowest
                         : multiplies ? "1"
                                      : "0");
}

std::vector<Array> allocate_fields(const Hold& hold, const Work& work, const Shape& shape) {
  std::vector<Array> arrays;
  arrays.reserve(work.fields.size());
  for (const Value field : work.fields) {
    arrays.push_back(allocate(hold, work.expression.type_of(field), shape));
  }
  return arrays;
}

void pass_fields(Launch& launch, const std::vector<Array>& arrays, std::size_t parameters) {
  for (std::size_t field = 0; field < parameters; ++field) {
    launch.pass(field < arrays.size() ? memory_of(arrays[field])->argument() : Argument(nullptr));
  }
}

Work work_on(const std::vector<Array>& arrays) {
  Work work{{}, arrays[0].layout.shape};
  for (const Array& array : arrays) {
    work.fields.push_back(work.expression.load(memory_of(array), array.layout));
  }
  return work;
}

}  // namespace surefoot::tensor::core
