#include "compiler/builtins/signature.hpp"

#include <charconv>

namespace surefoot::builtins {
namespace {

constexpr std::string_view atomic_qualifier = "U7_Atomic";

class Demangler {
 public:
  explicit Demangler(std::string_view text) : rest_(text) {}

  std::optional<Signature> signature() {
    // Clang calls `to_global` and its like by these names, which have no overloads.
    if (rest_ == "__to_global" || rest_ == "__to_local" || rest_ == "__to_private")
      return Signature{rest_, {{.is_pointer = true}}};
    if (!take("_Z")) return std::nullopt;
    Signature signature{.name = identifier()};
    if (signature.name.empty()) return std::nullopt;
    takes_booleans_ = signature.name.starts_with("sub_group_");
    if (rest_ == "v") return signature;
    while (!rest_.empty()) {
      const std::optional<ParameterType> type = parameter();
      if (!type) return std::nullopt;
      signature.parameters.push_back(*type);
    }
    return signature;
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::optional<unsigned> number() {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::string_view identifier() {
    const unsigned length = number().value_or(0);
    if (length > rest_.size()) return {};
    const std::string_view found = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return found;
  }

  std::optional<ParameterType> parameter() {
    if (!take("P")) return value();
    const std::size_t before = rest_.size();
    if (!rest_.starts_with(atomic_qualifier) && take("U")) identifier();
    while (take("r") || take("V") || take("K")) {
    }
    const bool qualified = rest_.size() != before;
    std::optional<ParameterType> type = value();
    if (!type) return std::nullopt;
    if (qualified) seen_.push_back(*type);
    type->is_pointer = true;
    return seen_.emplace_back(*type);
  }

  std::optional<ParameterType> value() {
    if (take("S")) {
      const std::optional<unsigned> number_before = number();
      const std::size_t index = number_before ? std::size_t{*number_before} + 1 : 0;
      if (!take("_") || index >= seen_.size()) return std::nullopt;
      return seen_[index];
    }
    if (take("Dv")) {
      const unsigned width = number().value_or(0);
      const std::optional<Element> found = take("_") ? element() : std::nullopt;
      if (!found || width < 2 || width > 16) return std::nullopt;
      return seen_.emplace_back(ParameterType{*found, width});
    }
    if (take(atomic_qualifier)) {
      const std::optional<Element> found = element();
      if (!found) return std::nullopt;
      return seen_.emplace_back(ParameterType{.element = *found, .is_atomic = true});
    }
    if (take("9ocl_event") || take("12memory_order") || take("12memory_scope"))
      return seen_.emplace_back();
    if (take("v")) return ParameterType{};
    const std::optional<Element> found = element();
    return found ? std::optional(ParameterType{*found}) : std::nullopt;
  }

  std::optional<Element> element() {
    if (take("Dh")) return Element::half;
    if (takes_booleans_ && take("b")) return Element::u8;
    for (const char letter : std::string_view("chstijlmfd")) {
      if (take({&letter, 1})) return static_cast<Element>(letter);
    }
    return std::nullopt;
  }

  std::string_view rest_;
  bool takes_booleans_ = false;      ///< SPIR-V's sub-group instructions can move them.
  std::vector<ParameterType> seen_;  ///< What `S_`, `S0_` and so on stand for.
};

}  // namespace

bool is_signed(Element element) {
  using enum Element;
  return element == i8 || element == i16 || element == i32 || element == i64;
}

bool is_unsigned(Element element) {
  using enum Element;
  return element == u8 || element == u16 || element == u32 || element == u64;
}

unsigned size_of(Element element) {
  using enum Element;
  if (element == i8 || element == u8) return 1;
  if (element == i16 || element == u16 || element == half) return 2;
  return element == i32 || element == u32 || element == f32 ? 4 : 8;
}

std::optional<Signature> demangle(std::string_view mangled) {
  return Demangler(mangled).signature();
}

std::string scalar_overload(const Signature& signature) {
  std::string mangled = "_Z" + std::to_string(signature.name.size());
  mangled += signature.name;
  for (const ParameterType& parameter : signature.parameters) {
    if (parameter.is_pointer) mangled += 'P';
    mangled += static_cast<char>(parameter.element);
  }
  return mangled;
}

}  // namespace surefoot::builtins
