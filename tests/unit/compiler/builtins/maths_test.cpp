#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>

#include "unit/compiler/builtins/table.hpp"

// The oracle is the C library's long double maths. MATHS_SAMPLES in the environment sets the number
// of random arguments for each function, and has the errors printed as rows of a table.
namespace surefoot::testing {
namespace {

constexpr Number pi = std::numbers::pi_v<Number>;
constexpr Number infinity = INFINITY;
constexpr Number not_a_number = NAN;

enum class Arguments { one, two, three, with_int, power };

struct MathsFunction {
  std::string code;
  Arguments arguments;
  double limit;  ///< In ulp, from the specification. Half an ulp is correct rounding.
  Number (*oracle)(Number x, Number y, Number z, const Type& type);
  bool gives_int = false;
};

#define EXACT(...)                                                                    \
  []([[maybe_unused]] Number x, [[maybe_unused]] Number y, [[maybe_unused]] Number z, \
     [[maybe_unused]] const Type& type) -> Number { return __VA_ARGS__; }
#define AS_IN_C_1(name, limit) {#name "(x)", one, limit, EXACT(name##l(x))}
#define AS_IN_C_2(name, limit) {#name "(x, y)", two, limit, EXACT(name##l(x, y))}

Number sin_pi(Number x) {
  const Number rest = remainderl(x, 2);
  const Number folded = fabsl(rest) > 0.5 ? copysignl(1, rest) - rest : rest;
  return folded == 0 ? copysignl(0, x) : sinl(pi * folded);
}

Number cos_pi(Number x) {
  return sinl(pi * (0.5L - fabsl(remainderl(x, 2))));
}

/// glibc's powl(-infinity, -0x1p63) is infinite, and should be zero.
Number power_of(Number x, Number y) {
  return std::isinf(x) ? pow(static_cast<double>(x), static_cast<double>(y)) : powl(x, y);
}

Number pow_r(Number x, Number y) {
  const bool undefined = x < 0 || std::isnan(x) || std::isnan(y) ||
                         (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return undefined ? not_a_number : powl(fabsl(x), y);
}

Number root_n(Number x, Number n) {
  const bool odd = fmodl(n, 2) != 0;
  if (n == 0 || (x < 0 && !odd)) return not_a_number;
  if (x == 0 || !std::isfinite(x)) return copysignl(powl(fabsl(x), n > 0 ? 1 : -1), odd ? x : 1);
  const Number rough = powl(fabsl(x), 1 / n);
  return copysignl(rough * (1 + (fabsl(x) / powl(rough, n) - 1) / n), x);
}

Number fraction(Number x, const Type& type) {
  if (x == 0 || std::isinf(x)) return copysignl(0, x);
  return std::isnan(x) ? x : fminl(x - floorl(x), type.from_bits(type.to_bits(1) - 1));
}

Number low_quotient(Number x, Number y) {
  if (!std::isfinite(x) || std::isnan(y) || y == 0) return 0;
  const Number count =
      (fmodl(fabsl(x), 128 * fabsl(y)) - remainderl(fabsl(x), fabsl(y))) / fabsl(y);
  const int low = static_cast<int>(roundl(count)) % 128;
  return std::signbit(x) != std::signbit(y) ? -low : low;
}

Number gamma_sign(Number x) {
  int sign = 0;
  if (x > 0 || (x < 0 && x != floorl(x))) lgammal_r(x, &sign);
  return sign;
}

Number next_after(Number x, Number y, const Type& type) {
  if (type.bits == 32) return nextafterf(static_cast<float>(x), static_cast<float>(y));
  return nextafter(static_cast<double>(x), static_cast<double>(y));
}

Number exponent(Number x) {
  return std::isfinite(x) && x != 0 ? ilogbl(x) + 1 : 0;
}

/// Of two zeros, the specification lets fmin and fmax give either, so these add a zero.
Number by_magnitude(Number x, Number y, bool larger) {
  if (fabsl(x) < fabsl(y) || fabsl(x) > fabsl(y))
    return (fabsl(x) > fabsl(y)) == larger ? x + 0.0L : y + 0.0L;
  return (larger ? fmaxl(x, y) : fminl(x, y)) + 0.0L;
}

using enum Arguments;

std::vector<MathsFunction> trigonometric() {
  return {
      AS_IN_C_1(sin, 4),
      AS_IN_C_1(cos, 4),
      AS_IN_C_1(tan, 5),
      {"sincos(x, &t)", one, 4, EXACT(sinl(x))},
      {"sincos(x, &t), t", one, 4, EXACT(cosl(x))},
      {"sinpi(x)", one, 4, EXACT(sin_pi(x))},
      {"cospi(x)", one, 4, EXACT(cos_pi(x))},
      {"tanpi(x)", one, 6, EXACT(sin_pi(x) / cos_pi(x))},
      AS_IN_C_1(asin, 4),
      AS_IN_C_1(acos, 4),
      AS_IN_C_1(atan, 5),
      AS_IN_C_2(atan2, 6),
      {"asinpi(x)", one, 5, EXACT(asinl(x) / pi)},
      {"acospi(x)", one, 5, EXACT(acosl(x) / pi)},
      {"atanpi(x)", one, 5, EXACT(atanl(x) / pi)},
      {"atan2pi(x, y)", two, 6, EXACT(atan2l(x, y) / pi)},
  };
}

std::vector<MathsFunction> exponential() {
  return {
      AS_IN_C_1(exp, 3),   AS_IN_C_1(exp2, 3),  AS_IN_C_1(exp10, 3), AS_IN_C_1(expm1, 3),
      AS_IN_C_1(log, 3),   AS_IN_C_1(log2, 3),  AS_IN_C_1(log10, 3), AS_IN_C_1(log1p, 2),
      AS_IN_C_1(sinh, 4),  AS_IN_C_1(cosh, 4),  AS_IN_C_1(tanh, 5),  AS_IN_C_1(asinh, 4),
      AS_IN_C_1(acosh, 4), AS_IN_C_1(atanh, 5),
  };
}

std::vector<MathsFunction> powers_and_special() {
  return {
      {"pow(x, y)", power, 16, EXACT(power_of(x, y))},
      {"powr(x, y)", power, 16, EXACT(pow_r(x, y))},
      {"pown(x, y)", with_int, 16, EXACT(powl(x, y))},
      {"rootn(x, y)", with_int, 16, EXACT(root_n(x, y))},
      {"pow(x, (T)2)", one, 0.5, EXACT(x * x)},
      {"pow(x, (T)-1)", one, 0.5, EXACT(1 / x)},
      {"pown(x, 5)", one, 16, EXACT(powl(x, 5))},
      {"pow(x, (T)6)", one, 16, EXACT(powl(x, 6))},
      AS_IN_C_1(sqrt, 0.5),
      {"rsqrt(x)", one, 2, EXACT(1 / sqrtl(x))},
      AS_IN_C_1(cbrt, 2),
      AS_IN_C_2(hypot, 4),
      AS_IN_C_1(erf, 16),
      AS_IN_C_1(erfc, 16),
      AS_IN_C_1(tgamma, 16),
      // The specification sets no limit, since the function has zeros. Away from them, we do.
      {"fmax(fabs(lgamma(x)), (T)1)", one, 16, EXACT(fmaxl(fabsl(lgammal(x)), 1))},
      {"lgamma_r(x, &k), k", one, 0, EXACT(gamma_sign(x)), true},
  };
}

std::vector<MathsFunction> exact() {
  return {
      AS_IN_C_1(fabs, 0),
      AS_IN_C_1(ceil, 0),
      AS_IN_C_1(floor, 0),
      AS_IN_C_1(trunc, 0),
      AS_IN_C_1(rint, 0),
      AS_IN_C_1(round, 0),
      AS_IN_C_1(logb, 0),
      AS_IN_C_2(copysign, 0),
      AS_IN_C_2(fmod, 0),
      AS_IN_C_2(remainder, 0),
      AS_IN_C_2(fdim, 0.5),
      {"remquo(x, y, &k)", two, 0, EXACT(remainderl(x, y))},
      {"remquo(x, y, &k), k", two, 0, EXACT(low_quotient(x, y)), true},
      {"fmax(x, y) + 0", two, 0, EXACT(fmaxl(x, y) + 0.0L)},
      {"fmin(x, y) + 0", two, 0, EXACT(fminl(x, y) + 0.0L)},
      {"maxmag(x, y) + 0", two, 0, EXACT(by_magnitude(x, y, true))},
      {"minmag(x, y) + 0", two, 0, EXACT(by_magnitude(x, y, false))},
      {"nextafter(x, y)", two, 0, EXACT(next_after(x, y, type))},
      {"fma(x, y, z)", three, 0.5, EXACT(fmal(x, y, z))},
      {"fma(x, y, -(x * y))", two, 0.5,
       EXACT(fmal(x, y,
                  -(type.bits == 32 ? type.nearest(x * y)
                                    : static_cast<double>(x) * static_cast<double>(y))))},
      {"ldexp(x, y)", with_int, 0.5, EXACT(ldexpl(x, static_cast<int>(y)))},
      {"frexp(x, &k)", one, 0, EXACT(ldexpl(x, -static_cast<int>(exponent(x))))},
      {"frexp(x, &k), k", one, 0, EXACT(exponent(x)), true},
      {"ilogb(x)", one, 0,
       EXACT(x == 0             ? INT_MIN
             : std::isfinite(x) ? ilogbl(x)
                                : INT_MAX),
       true},
      {"modf(x, &t)", one, 0, EXACT(modfl(x, &z))},
      {"modf(x, &t), t", one, 0, EXACT(truncl(x))},
      {"fract(x, &t)", one, 0.5, EXACT(fraction(x, type))},
      {"fract(x, &t), t", one, 0, EXACT(floorl(x))},
      {"x > 0 ? (T)nan(0U) : (T)nan(7UL)", one, 0, EXACT(not_a_number)},
      {"bitselect(x, y, -(T)0)", two, 0, EXACT(copysignl(x, y))},
      {"degrees(x)", one, 2, EXACT(x * 180 / pi)},
      {"radians(x)", one, 2, EXACT(x * pi / 180)},
      {"sign(x)", one, 0,
       EXACT(std::isnan(x) ? 0
             : x == 0      ? x
                           : copysignl(1, x))},
      {"step(x, y)", two, 0, EXACT(y < x ? 0 : 1)},
      {"max(x, y)", two, 0, EXACT(x < y ? y : x)},
      {"min(x, y)", two, 0, EXACT(y < x ? y : x)},
      {"clamp(x, y, z) + 0", three, 0, EXACT(fminl(fmaxl(x, y), z) + 0.0L)},
  };
}

/// Zeros, infinities and NaNs that are exact must be met exactly. An overflow counts as the first
/// number past the range.
double ulp_error(Number actual, Number expected, const Type& type) {
  if (identical(actual, expected)) return 0;
  if (!type.is_real || std::isnan(actual) || !std::isfinite(expected) || expected == 0)
    return infinity;
  if (std::isinf(actual) && actual == type.nearest(expected)) return 0;
  const bool single = type.bits == 32;
  if (std::isinf(actual)) actual = copysignl(ldexpl(1, single ? FLT_MAX_EXP : DBL_MAX_EXP), actual);
  const int scale = std::max(ilogbl(expected) + 1, single ? FLT_MIN_EXP : DBL_MIN_EXP);
  return static_cast<double>(
      ldexpl(fabsl(actual - expected), (single ? FLT_MANT_DIG : DBL_MANT_DIG) - scale));
}

const char* requested_samples() {
  return std::getenv("MATHS_SAMPLES");
}

std::vector<Column> arguments_for(Arguments arguments, const Type& type) {
  const std::size_t rows = requested_samples() != nullptr ? std::stoul(requested_samples()) : 6000;
  if (arguments == one) {
    std::vector<Column> columns = sample({type}, rows);
    // Where the gamma functions are about to underflow and overflow.
    for (const Number x : {-37.99988L, -34.0001L, -176.0025L, -170.0001L, 4.07e36L, 2.559e305L}) {
      columns[0].values.push_back(type.nearest(x));
    }
    return columns;
  }
  if (arguments == three) return sample({type, type, type}, rows);
  std::vector<Column> columns = sample({type, arguments == with_int ? int_type : type}, rows);
  if (arguments != power) return columns;
  // Random powers nearly all overflow or vanish, so half are aimed across the whole range.
  const std::size_t total = columns[0].values.size();
  for (std::size_t row = total - rows / 2; row < total; ++row) {
    const Number base = columns[0].values[row] = fabsl(columns[0].values[row]);
    const Number aim = sinl(row) * (type.bits == 32 ? 150 : 1075);
    columns[1].values[row] = type.nearest(aim / log2l(base));
  }
  return columns;
}

/// Returns the worst error on any target. `results` holds the values from each of `all_targets`.
double check(const MathsFunction& function, const std::vector<Column>& inputs,
             const std::vector<Numbers>& results) {
  const Type& type = inputs[0].type;
  Numbers expected(inputs[0].values.size());
  for (std::size_t row = 0; row < expected.size(); ++row) {
    const auto input = [&](std::size_t index) {
      return index < inputs.size() ? inputs[index].values[row] : 0;
    };
    expected[row] = function.oracle(input(0), input(1), input(2), type);
  }
  double worst_of_all = 0;
  for (std::size_t target = 0; target < results.size(); ++target) {
    const Numbers& actual = results[target];
    double worst = 0;
    std::size_t worst_row = 0;
    for (std::size_t row = 0; row < expected.size(); ++row) {
      const double error =
          ulp_error(actual[row], expected[row], function.gives_int ? int_type : type);
      if (error > worst) std::tie(worst, worst_row) = std::pair(error, row);
    }
    EXPECT_LE(worst, function.limit) << fmt::format(
        "{} on {} is {:.21g}, not {:.21g}, for{}", function.code, name_of(all_targets[target]),
        actual[worst_row], expected[worst_row], describe_row(inputs, worst_row));
    worst_of_all = std::max(worst_of_all, worst);
  }
  expect_identical(results[0], results[1], inputs, function.code + " in vector code");
  return worst_of_all;
}

/// Runs functions that take the same arguments in one kernel, and returns their worst errors.
std::vector<double> check_together(std::span<const MathsFunction> functions, const Type& type) {
  const std::vector<Column> inputs = arguments_for(functions[0].arguments, type);
  std::vector<Expression> expressions;
  for (const MathsFunction& function : functions) {
    expressions.push_back({function.gives_int ? int_type : type, function.code});
  }
  std::vector<std::vector<Numbers>> results(functions.size());
  for (const Target target : all_targets) {
    auto of_function = results.begin();
    for (Numbers& values : evaluate(target, inputs, expressions)) {
      (of_function++)->push_back(std::move(values));
    }
  }
  std::vector<double> errors(functions.size());
  for (std::size_t index = 0; index < functions.size(); ++index) {
    errors[index] = check(functions[index], inputs, results[index]);
  }
  return errors;
}

void check(const std::vector<MathsFunction>& all) {
  for (const Arguments arguments : {one, two, three, with_int, power}) {
    std::vector<MathsFunction> functions = all;
    std::erase_if(functions,
                  [&](const MathsFunction& other) { return other.arguments != arguments; });
    if (functions.empty()) continue;
    const std::vector<double> single = check_together(functions, float_type);
    const std::vector<double> twice = check_together(functions, double_type);
    for (std::size_t index = 0; requested_samples() != nullptr && index < single.size(); ++index) {
      fmt::print("| `{}` | {} | {:.2f} | {:.2f} |\n", functions[index].code, functions[index].limit,
                 single[index], twice[index]);
    }
  }
}

TEST(Maths, TrigonometricFunctionsAreWithinTheirLimits) {
  check(trigonometric());
}

TEST(Maths, ExponentialsAndLogarithmsAreWithinTheirLimits) {
  check(exponential());
}

TEST(Maths, PowersAndSpecialFunctionsAreWithinTheirLimits) {
  check(powers_and_special());
}

TEST(Maths, ExactFunctionsAreExact) {
  check(exact());
}

// Reassociating the library's code would undo its reductions, and leave no digit right.
TEST(Maths, RelaxedOptionsLeaveTheBuiltInsAlone) {
  for (const Type& type : real_types) {
    std::vector<Column> inputs{{type, Numbers(480)}};
    std::iota(inputs[0].values.begin(), inputs[0].values.end(), 1);
    for (Number& value : inputs[0].values) value /= 8;
    const std::vector<Expression> calls{{type, "sin(x)"},
                                        {type, "exp(x)"},
                                        {type, "log1p(x)"},
                                        {type, "pow(x, (T)1.25f)"},
                                        {type, "fmod((T)100, x)"}};
    const std::vector<Numbers> strict = evaluate(Target::engine, inputs, calls);
    const std::vector<Numbers> relaxed = evaluate(Target::fast_math, inputs, calls);
    for (std::size_t index = 0; index < calls.size(); ++index) {
      expect_identical(relaxed[index], strict[index], inputs, calls[index].code);
    }
  }
}

// The specification allows an error here, but programs truncate these or compare them.
TEST(Maths, FamiliarResultsAreExact) {
  for (const Type& type : real_types) {
    std::vector<Column> inputs{{type, {}}, {type, {}}, {type, {}}};
    for (int base = 2; base < 50; ++base) {
      for (int power = 0; powl(base, power) < (type.bits == 32 ? 0x1p24 : 0x1p53); ++power) {
        inputs[0].values.push_back(base);
        inputs[1].values.push_back(power);
        inputs[2].values.push_back(roundl(powl(base, power)));
      }
    }
    const std::vector<Expression> differences{
        {type, "pow(x, y) - z"},
        {type, "pown(x, (int)y) - z"},
        {type, "y == 0 ? 0 : rootn(z, (int)y) - x"},
        {type, "x == 2 ? fabs(exp2(y) - z) + fabs(log2(z) - y) : 0"},
        {type, "x == 10 ? fabs(exp10(y) - z) + fabs(log10(z) - y) : 0"},
        {type, "y == 0 ? fabs(exp(y) - 1) + fabs(cos(y) - 1) + fabs(cosh(y) - 1) : 0"},
        {type, "y == 1 ? fabs(4 * atan(y) - (T)M_PI) + fabs(acos(-y) - (T)M_PI) : 0"},
        {type, "y == 1 ? fabs(2 * asin(y) - (T)M_PI) + fabs(atan2pi(y, -y) - 0.75f) : 0"}};
    for (const Target target : all_targets) {
      const std::vector<Numbers> results = evaluate(target, inputs, differences);
      for (std::size_t index = 0; index < results.size(); ++index) {
        expect_identical(results[index], Numbers(results[index].size()), inputs,
                         differences[index].code);
      }
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
