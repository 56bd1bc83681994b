#include "fitting/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "component.hpp"
#include "reject.hpp"

namespace surefoot::scattering {

class Formula::Parser {
 public:
  Parser(std::string_view text, Formula& formula) : text_(text), rest_(text), formula_(formula) {}

  void parse() {
    if (text_.size() > 4096) fail("it has over 4096 characters");
    sum();
    if (!rest_.empty()) expected("an operator");
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    reject("the formula " + science::in_quotes(text_) + ": " + cause);
  }

  [[noreturn]] void expected(const std::string& what) const {
    fail(what + " is missing " +
         (rest_.empty() ? "at its end" : "before " + science::in_quotes(rest_)));
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void emit(Step step) { formula_.steps_.push_back(step); }

  void sum() {
    product();
    for (bool adds = false; (adds = take("+")) || take("-");) {
      product();
      if (!adds) emit({.unary = [](double x) { return -x; }});
      emit({.binary = [](double x, double y) { return x + y; }});
    }
  }

  void product() {
    power();
    for (bool multiplies = false; (multiplies = take("*")) || take("/");) {
      power();
      emit({.binary = multiplies ? +[](double x, double y) { return x * y; }
                                 : +[](double x, double y) { return x / y; }});
    }
  }

  /// With its sign, which binds less tightly: -x^2 is negative.
  void power() {
    if (++depth_ > 64) fail("it has over 64 levels");
    if (take("-")) {
      power();
      emit({.unary = [](double x) { return -x; }});
    } else if (take("+")) {
      power();
    } else if (operand(); take("^") || take("**")) {
      power();
      emit({.binary = [](double x, double y) { return std::pow(x, y); }});
    }
    --depth_;
  }

  void rest_of_brackets() {
    sum();
    if (!take(")")) expected("a closing bracket");
  }

  void operand() {
    if (take("(")) return rest_of_brackets();
    const bool is_number = !rest_.empty() && rest_[0] <= '9';
    std::size_t length = 0;
    for (; length < rest_.size(); ++length) {
      const char letter = rest_[length];
      const bool signs_exponent = is_number && (letter == '-' || letter == '+') && length > 0 &&
                                  (rest_[length - 1] | 0x20) == 'e';
      if (!is_name_letter(letter) && letter != '.' && !signs_exponent) break;
    }
    if (length == 0) expected("a number or a name");
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (is_number) {
      const auto number = science::parse_number(word);
      if (!number) fail(science::in_quotes(word) + " is not a number");
      emit({.number = *number});
    } else if (take("(")) {
      call(word);
    } else if (word == "pi") {
      emit({.number = std::numbers::pi});
    } else {
      formula_.names_.emplace_back(word);
      emit({.is_name = true});
    }
  }

  void call(std::string_view name) {
    const std::array<std::string, 3> names{"sqrt", "exp", "log"};
    const std::array functions{+[](double x) { return std::sqrt(x); },
                               +[](double x) { return std::exp(x); },
                               +[](double x) { return std::log(x); }};
    const auto* found = std::ranges::find(names, name);
    if (found == names.end())
      fail("unknown function " + science::in_quotes(name) + science::suggestion(name, names));
    rest_of_brackets();
    emit({.unary = functions.at(found - names.begin())});
  }

  std::string_view text_;
  std::string_view rest_;
  Formula& formula_;
  int depth_ = 0;
};

Formula::Formula(std::string_view text) {
  Parser(text, *this).parse();
}

double Formula::operator()(std::span<const double> values) const {
  std::vector<double> stack;
  auto next = values.begin();
  for (const Step& step : steps_) {
    if (step.unary) {
      stack.back() = step.unary(stack.back());
    } else if (step.binary) {
      stack.end()[-2] = step.binary(stack.end()[-2], stack.back());
      stack.pop_back();
    } else {
      stack.push_back(step.is_name ? *next++ : step.number);
    }
  }
  return stack.back();
}

}  // namespace surefoot::scattering
