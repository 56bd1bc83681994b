#include "compiler/facts/element_types.hpp"

#include "compiler/frontend/clang.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

StringRef listed(const Argument& parameter, const char* list) {
  const MDNode* names = parameter.getParent()->getMetadata(list);
  return cast<MDString>(names->getOperand(parameter.getArgNo()))->getString();
}

/// Whether a vector of three is stored with a fourth component that has no value.
bool is_padded(const Instruction& instruction) {
  if (!isa<StoreInst>(instruction)) return false;
  const Value* value = instruction.getOperand(0);
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(value)) {
    return shuffle->getShuffleMask().back() == PoisonMaskElem;
  }
  return isa<Constant>(value) && cast<Constant>(value)->containsUndefOrPoisonElement();
}

/// IR's integers have no sign, so `integer` gives their kind.
ElementType element_of(const Type* type, ElementType::Kind integer) {
  const Type* scalar = type->getScalarType();
  const bool is_real = scalar->isFloatTy() || scalar->isDoubleTy();
  const unsigned bits = scalar->getScalarSizeInBits();
  if (!is_real && !(scalar->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, bits))) return {};
  const auto* vector = dyn_cast<FixedVectorType>(type);
  const unsigned width = vector != nullptr ? vector->getNumElements() : 1;
  return {is_real ? ElementType::real : integer, static_cast<std::uint8_t>(bits / 8),
          static_cast<std::uint8_t>(is_contained({2U, 4U, 8U, 16U}, width) ? width : 1)};
}

/// Whether an access would be the same whatever the type of the data.
bool is_type_blind(const Instruction& instruction) {
  if (!isa<StoreInst>(instruction)) return is_only_copied(instruction);
  const Value* value = instruction.getOperand(0);
  const auto* constant = dyn_cast<Constant>(value);
  return is_only_copied(*value) || (constant != nullptr && constant->isNullValue());
}

class ElementInference {
 public:
  explicit ElementInference(const Argument& parameter)
      : element_(declared_element(parameter, component_types_metadata)),
        integer_(element_.kind == ElementType::signed_integer ? element_.kind
                                                              : ElementType::unsigned_integer),
        is_bytes_(listed(parameter, element_types_metadata) == "void" ||
                  (element_.kind != ElementType::none && element_ == ElementType{integer_, 1, 1})) {
  }

  void add(const Instruction& instruction, const MemoryAccess& access) {
    if (access.type == nullptr || access.type->isVoidTy()) return;
    if (isa<LoadInst>(instruction) && instruction.use_empty()) return;
    if (!is_bytes_) {
      const bool is_blind = is_type_blind(instruction);
      if (!is_blind && !accesses_as(instruction, access, element_)) element_ = {};
      return;
    }
    const ElementType used = element_of(access.type, integer_);
    if (!std::exchange(is_used_, true)) element_ = used;
    if (element_.width != used.width) element_.width = 1;
    if (!accesses_as(instruction, access, element_)) element_ = {};
  }

  [[nodiscard]] ElementType element() const { return element_; }

 private:
  ElementType element_;
  ElementType::Kind integer_;
  bool is_bytes_;
  bool is_used_ = false;
};

}  // namespace

ElementType declared_element(const Argument& parameter, const char* list) {
  using enum ElementType::Kind;
  static constexpr std::pair<std::string_view, ElementType> scalars[] = {
      {"char", {signed_integer, 1}},
      {"signed char", {signed_integer, 1}},
      {"uchar", {unsigned_integer, 1}},
      {"short", {signed_integer, 2}},
      {"ushort", {unsigned_integer, 2}},
      {"int", {signed_integer, 4}},
      {"uint", {unsigned_integer, 4}},
      {"long", {signed_integer, 8}},
      {"ulong", {unsigned_integer, 8}},
      {"float", {real, 4}},
      {"double", {real, 8}}};
  const StringRef name = listed(parameter, list);
  const StringRef scalar = name.rtrim("0123456789");
  const StringRef width = name.drop_front(scalar.size());
  for (auto [known, element] : scalars) {
    if (scalar != StringRef(known)) continue;
    const bool is_plain =
        width.empty() || (!width.getAsInteger(10, element.width) && element.width <= 16);
    return is_plain ? element : ElementType{};
  }
  return {};
}

bool accesses_as(const Instruction& instruction, const MemoryAccess& access,
                 const ElementType& element) {
  if (access.type == nullptr) return true;
  return element.kind != ElementType::none &&
         access.type->getScalarSizeInBits() == 8U * element.size &&
         access.type->isFPOrFPVectorTy() == (element.kind == ElementType::real) &&
         (element.width == 3 || !is_padded(instruction));
}

std::vector<ElementType> infer_elements(Function& kernel, const PointsTo& points_to) {
  std::vector<ElementInference> parameters;
  for (const Argument& parameter : kernel.args()) parameters.emplace_back(parameter);
  for (Instruction& instruction : instructions(kernel)) {
    for (const MemoryAccess& access : accesses_of(instruction)) {
      for (const unsigned object : points_to.targets(access.pointer)) {
        if (object < parameters.size()) parameters[object].add(instruction, access);
      }
    }
  }
  std::vector<ElementType> elements(parameters.size());
  std::ranges::transform(parameters, elements.begin(), &ElementInference::element);
  return elements;
}

}  // namespace surefoot::compiler::facts
