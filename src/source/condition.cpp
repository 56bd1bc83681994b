#include "source/condition.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <utility>

#include "source/macro_expansion.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

constexpr std::size_t deepest_expression = 200;

using StateOf = std::function<MacroState(const std::string&)>;
using Facts = std::vector<Condition::Fact>;

/// The value of an expression in the preprocessor's 64-bit arithmetic.
struct Operand {
  std::optional<std::uint64_t> bits;
  bool is_unsigned = false;
  Facts if_true;
  Facts if_false;

  [[nodiscard]] bool is(bool truth) const { return bits && (*bits != 0) == truth; }
};

Operand boolean(bool truth) {
  return {truth ? 1 : 0};
}

Operand negation(Operand operand) {
  if (operand.bits) return boolean(*operand.bits == 0);
  return {std::nullopt, false, std::move(operand.if_false), std::move(operand.if_true)};
}

Operand conjunction(Operand left, Operand right) {
  if (left.is(false) || right.is(false)) return boolean(false);
  if (left.bits) return negation(negation(std::move(right)));
  if (right.bits) return negation(negation(std::move(left)));
  std::ranges::move(right.if_true, std::back_inserter(left.if_true));
  return {std::nullopt, false, std::move(left.if_true)};
}

Operand definedness(const std::string& name, const MacroState& state) {
  if (state.may_be_undefined != state.may_be_defined()) return boolean(state.may_be_defined());
  return {std::nullopt, false, {{name, true}}, {{name, false}}};
}

Operand integer(std::string_view spelling) {
  const std::string text = lower_case(spelling);
  const int base = text.starts_with("0x") ? 16 : text.starts_with('0') ? 8 : 10;
  const char* const last = text.data() + text.size();
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(text.data() + (base == 16 ? 2 : 0), last, bits, base);
  const std::string_view suffix(end, last);
  if (error != std::errc() || suffix.find_first_not_of("ul") != std::string_view::npos) return {};
  return {bits, suffix.find('u') != std::string_view::npos ||
                    bits > std::numeric_limits<std::int64_t>::max()};
}

/// 0 for a token that is no binary operator.
int precedence_of(const Token& token) {
  constexpr std::string_view levels[] = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                         " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};
  const auto* level = std::ranges::find_if(levels, [&](std::string_view signs) {
    return signs.find(" " + token.spelling + " ") != std::string_view::npos;
  });
  return level == std::end(levels) ? 0 : 1 + static_cast<int>(level - levels);
}

/// Unknown wherever C leaves the result undefined.
Operand arithmetic(std::string_view sign, const Operand& left, const Operand& right) {
  if (!left.bits || !right.bits) return {};
  const std::uint64_t a = *left.bits;
  const std::uint64_t b = *right.bits;
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const auto order = is_unsigned ? a <=> b : signed_a <=> signed_b;
  if (sign == "==" || sign == "!=") return boolean(std::is_eq(order) == (sign == "=="));
  if (sign == "<" || sign == ">=") return boolean(std::is_lt(order) == (sign == "<"));
  if (sign == ">" || sign == "<=") return boolean(std::is_gt(order) == (sign == ">"));
  if (sign == "<<" || sign == ">>") {
    if (b >= 64) return {};
    const std::uint64_t shifted_right = left.is_unsigned ? a >> b : signed_a >> b;
    return {sign == "<<" ? a << b : shifted_right, left.is_unsigned};
  }
  if (sign == "/" || sign == "%") {
    if (b == 0 || signed_b == -1) return {};
    const std::uint64_t quotient = is_unsigned ? a / b : signed_a / signed_b;
    return {sign == "/" ? quotient : a - quotient * b, is_unsigned};
  }
  const std::uint64_t results[] = {a + b, a - b, a * b, a & b, a | b, a ^ b};
  return {results[std::string_view("+-*&|^").find(sign)], is_unsigned};
}

/// Evaluates an expression whose macros have been replaced as far as they are known.
class ExpressionReader {
 public:
  ExpressionReader(Tokens tokens, const StateOf& state_of) : rest_(tokens), state_of_(state_of) {}

  Operand read_all() {
    Operand value = read_choice(0);
    return is_malformed_ || !rest_.empty() ? Operand() : value;
  }

 private:
  bool accept(std::string_view spelling) {
    if (rest_.empty() || rest_[0] != spelling) return false;
    take();
    return true;
  }
  void expect(std::string_view spelling) { is_malformed_ |= !accept(spelling); }
  const Token& take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  Operand read_choice(std::size_t depth) {
    Operand test = read_binary(1, depth);
    if (is_malformed_ || !accept("?")) return test;
    const Operand first = read_choice(depth + 1);
    expect(":");
    const Operand second = read_choice(depth + 1);
    if (!test.bits || !first.bits || !second.bits) return {};
    return {test.is(true) ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
  }

  Operand read_binary(int lowest, std::size_t depth) {
    Operand left = read_unary(depth);
    while (!is_malformed_ && !rest_.empty() && precedence_of(rest_[0]) >= lowest) {
      const Token& sign = take();
      Operand right = read_binary(precedence_of(sign) + 1, depth + 1);
      if (sign == "&&") {
        left = conjunction(std::move(left), std::move(right));
      } else if (sign == "||") {
        left = negation(conjunction(negation(std::move(left)), negation(std::move(right))));
      } else {
        left = arithmetic(sign.spelling, left, right);
      }
    }
    return left;
  }

  Operand read_unary(std::size_t depth) {
    is_malformed_ |= rest_.empty() || depth > deepest_expression;
    if (is_malformed_) return {};
    const Token& token = take();
    if (token == "!") return negation(read_unary(depth + 1));
    if (token == "+" || token == "-") return arithmetic(token.spelling, {0}, read_unary(depth + 1));
    if (token == "~") return arithmetic("^", {~std::uint64_t{0}}, read_unary(depth + 1));
    if (token == "(") {
      Operand inner = read_choice(depth + 1);
      expect(")");
      return inner;
    }
    if (token == "defined") return read_defined();
    if (token.kind == Token::identifier) return read_name(token.spelling);
    is_malformed_ |= token.kind == Token::punctuator;
    return token.kind == Token::number ? integer(token.spelling) : Operand();
  }

  Operand read_defined() {
    const bool is_enclosed = accept("(");
    is_malformed_ |= rest_.empty();
    if (is_malformed_) return {};
    const std::string& name = take().spelling;
    if (is_enclosed) expect(")");
    return definedness(name, state_of_(name));
  }

  Operand read_name(const std::string& name) {
    if (accept("(")) {  // A macro that only the compiler knows, such as __has_builtin.
      for (std::size_t depth = 1; depth != 0 && !rest_.empty();) {
        const Token& token = take();
        if (token == "(") ++depth;
        if (token == ")") --depth;
      }
      return {};
    }
    const MacroState state = state_of_(name);
    if (name == "true") return {};  // A keyword in OpenCL C, and not in C.
    if (!state.may_be_defined() || state.sure_definition() != nullptr) return boolean(false);
    return {std::nullopt, false, {{name, true}}};
  }

  Tokens rest_;
  const StateOf& state_of_;
  bool is_malformed_ = false;
};

Operand evaluate(Tokens operands, const MacroTable& macros, const StateOf& state_of) {
  const auto tokens = expand_macros(
      operands, [&](const std::string& name) -> std::optional<const MacroDefinition*> {
        const MacroState state = state_of(name);
        if (state.may_be_defined() && state.sure_definition() == nullptr) return std::nullopt;
        return state.sure_definition();
      });
  if (!tokens) return {};
  Operand value = ExpressionReader(*tokens, state_of).read_all();
  const auto may_change = [&](const Token& token) {
    return macros.was_assigned(token.spelling) || token == "__LINE__" || token == "__COUNTER__";
  };
  if (value.bits || std::ranges::any_of(*tokens, may_change)) return value;
  // A test of the compiler's own macros comes out the same each time. The table remembers how, as
  // if the test were a name that is defined where it holds.
  const std::string test = "#if " + spelled(*tokens);
  if (Operand earlier = definedness(test, macros[test]); earlier.bits) return earlier;
  value.if_true.push_back({test, true});
  value.if_false.push_back({test, false});
  return value;
}

}  // namespace

Condition Condition::of(std::string_view directive, Tokens operands, const MacroTable& macros,
                        const std::function<bool(const std::string&)>& is_absent) {
  const StateOf state_of = [&](const std::string& name) {
    MacroState state = macros[name];
    const bool has_alternative = state.may_be_undefined || !state.definitions.empty();
    if (has_alternative && is_absent && is_absent(name)) state.may_be_predefined = false;
    return state;
  };
  Operand value;
  if (directive == "else") {
    value = boolean(true);
  } else if (directive == "if" || directive == "elif") {
    value = evaluate(operands, macros, state_of);
  } else if (!operands.empty()) {
    value = definedness(operands[0].spelling, state_of(operands[0].spelling));
    if (directive.ends_with("ndef")) value = negation(std::move(value));
  }
  Condition condition{std::nullopt, std::move(value.if_true), std::move(value.if_false)};
  if (value.bits) condition.truth = value.is(true);
  return condition;
}

void Condition::suppose(bool outcome, MacroTable& macros) const {
  for (const auto& [name, is_defined] : outcome ? if_true : if_false) {
    MacroState state = is_defined ? macros[name] : MacroState::undefined();
    state.may_be_undefined = !is_defined || !state.may_be_defined();
    macros.narrow(name, std::move(state));
  }
}

}  // namespace surefoot
