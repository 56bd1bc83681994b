#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "unit/compiler/builtins/table.hpp"

// What vectors add to the scalar functions: other truth values, geometry and permutations.
namespace surefoot::testing {
namespace {

Numbers for_each_row(const std::vector<Column>& inputs,
                     const std::function<Number(std::size_t)>& value) {
  Numbers values(inputs[0].values.size());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = value(row);
  return values;
}

TEST(Vectors, MathsGivesEachComponentTheScalarResult) {
  for (const auto& [type, width] : {std::pair{float_type, 3}, {float_type, 16}, {double_type, 2}}) {
    const std::vector<Column> inputs = sample({type, type, int_type}, 200);
    const std::vector<Expression> expressions{
        {type, "exp(x)"},
        {type, "erf(x)"},
        {type, "ldexp(x, z)"},
        {type, "ldexp(x, 3)"},
        {type, fmt::format("clamp(x, ({0})-1, ({0})2)", type.name)},
        {type, "pow(x, (T)3)"},
        {type, "sincos(x, &t), t"},
        {int_type, "frexp(x, &k), k"},
        {int_type, "ilogb(x)"},
        {type, fmt::format("step(({})0, y)", type.name)}};
    const std::vector<Numbers> scalar = evaluate(Target::scalar_engine, inputs, expressions);
    const std::vector<Numbers> vector = evaluate(Target::engine, inputs, expressions, width);
    for (std::size_t index = 0; index < expressions.size(); ++index) {
      expect_identical(vector[index], scalar[index], inputs, expressions[index].code);
    }
  }
}

TEST(Vectors, RoughFunctionsAreTheAccurateOnes) {
  std::vector<Expression> expressions;
  for (const char* prefix : {"", "half_", "native_"}) {
    for (const char* call :
         {"sin(x)", "cos(x)", "tan(x)", "exp(x)", "exp2(x)", "exp10(x)", "log(x)", "log2(x)",
          "log10(x)", "sqrt(x)", "rsqrt(x)", "powr(x, y)"}) {
      expressions.push_back({float_type, fmt::format("{}{}", prefix, call)});
    }
    expressions.push_back(
        {float_type, *prefix == 0 ? "x / y" : fmt::format("{}divide(x, y)", prefix)});
    expressions.push_back({float_type, *prefix == 0 ? "1 / x" : fmt::format("{}recip(x)", prefix)});
  }
  const std::vector<Column> inputs = sample({float_type, float_type}, 200);
  const std::vector<Numbers> results = evaluate(Target::engine, inputs, expressions, 2);
  const std::size_t count = expressions.size() / 3;
  for (std::size_t index = count; index < results.size(); ++index) {
    expect_identical(results[index], results[index % count], inputs, expressions[index].code);
  }
}

TEST(Vectors, TruthIsOneForScalarsAndAllBitsForVectors) {
  using Test = std::function<bool(Number, Number, Number)>;
#define TEST_OF(code, ...)                                             \
  std::pair<const char*, Test> {                                       \
    code, []([[maybe_unused]] Number x, [[maybe_unused]] Number y,     \
             [[maybe_unused]] Number smallest) { return __VA_ARGS__; } \
  }
  const std::vector tests{TEST_OF("isequal(x, y)", x == y),
                          TEST_OF("isnotequal(x, y)", x != y),
                          TEST_OF("isgreater(x, y)", x > y),
                          TEST_OF("isgreaterequal(x, y)", x >= y),
                          TEST_OF("isless(x, y)", x < y),
                          TEST_OF("islessequal(x, y)", x <= y),
                          TEST_OF("islessgreater(x, y)", x < y || x > y),
                          TEST_OF("isordered(x, y)", !std::isunordered(x, y)),
                          TEST_OF("isunordered(x, y)", std::isunordered(x, y)),
                          TEST_OF("isfinite(x)", std::isfinite(x)),
                          TEST_OF("isinf(x)", std::isinf(x)),
                          TEST_OF("isnan(x)", std::isnan(x)),
                          TEST_OF("signbit(x)", std::signbit(x)),
                          TEST_OF("isnormal(x)", std::isfinite(x) && fabsl(x) >= smallest)};
  for (const Type& type : real_types) {
    const std::vector<Column> inputs = sample({type, type}, 200);
    const Number smallest = type.bits == 32 ? 0x1p-126 : 0x1p-1022;
    for (const int width : {1, 4}) {
      std::vector<Expression> expressions;
      expressions.reserve(tests.size());
      for (const auto& test : tests) {
        expressions.push_back({Type::integer(width == 1 ? 32 : type.bits, true), test.first});
      }
      const std::vector<Numbers> results = evaluate(Target::engine, inputs, expressions, width);
      for (std::size_t index = 0; index < tests.size(); ++index) {
        const Numbers expected = for_each_row(inputs, [&](std::size_t row) {
          const bool holds =
              tests[index].second(inputs[0].values[row], inputs[1].values[row], smallest);
          return holds ? (width == 1 ? 1 : -1) : 0;
        });
        expect_identical(results[index], expected, inputs, tests[index].first);
      }
    }
  }
}

TEST(Vectors, SelectAnyAndAllLookAtTheTopBit) {
  for (const Type& type :
       {Type::integer(8, false), Type::integer(16, true), float_type, double_type}) {
    const Type choice = Type::integer(type.bits, true);
    const std::vector<Column> inputs = sample({type, type, choice}, 500);
    const Numbers& z = inputs[2].values;
    for (const std::size_t width : {1, 3}) {
      const std::string spread = fmt::format("({})", vector_name(int_type, width));
      const std::vector<Numbers> results = evaluate(
          Target::engine, inputs,
          {{type, "select(x, y, z)"}, {int_type, spread + "any(z)"}, {int_type, spread + "all(z)"}},
          width);
      const auto chosen = [&](std::size_t row) {
        return inputs[(width == 1 ? z[row] != 0 : z[row] < 0) ? 1 : 0].values[row];
      };
      const auto negatives = [&](std::size_t row) -> std::size_t {
        return std::ranges::count_if(std::span(z).subspan(row / width * width, width),
                                     [](Number n) { return n < 0; });
      };
      expect_identical(results[0], for_each_row(inputs, chosen), inputs, "select");
      expect_identical(results[1],
                       for_each_row(inputs, [&](auto row) { return negatives(row) > 0; }), inputs,
                       "any");
      expect_identical(results[2],
                       for_each_row(inputs, [&](auto row) { return negatives(row) == width; }),
                       inputs, "all");
    }
  }
}

TEST(Vectors, ShufflesUseTheLowBitsOfTheMask) {
  for (const auto& pair : {std::pair{Type::integer(8, true), 16},
                           {Type::integer(16, false), 8},
                           {float_type, 4},
                           {double_type, 2}}) {
    const Type type = pair.first;
    const std::uint64_t width = pair.second;
    const std::vector<Column> inputs = sample({type, type, Type::integer(type.bits, false)}, 200);
    const auto picked = [&](std::uint64_t choices, std::uint64_t source_width) {
      return for_each_row(inputs, [&](std::size_t row) {
        const std::uint64_t choice = static_cast<std::uint64_t>(inputs[2].values[row]) % choices;
        return inputs[choice / source_width].values[row / width * width + choice % source_width];
      });
    };
    const std::string narrow = width == 2 ? "x" : "x.s01";
    for (const Target target : engines) {
      const std::vector<Numbers> results = evaluate(target, inputs,
                                                    {{type, "shuffle(x, z)"},
                                                     {type, "shuffle2(x, y, z)"},
                                                     {type, "shuffle(" + narrow + ", z)"}},
                                                    pair.second);
      expect_identical(results[0], picked(width, width), inputs, "shuffle");
      expect_identical(results[1], picked(2 * width, width), inputs, "shuffle2");
      expect_identical(results[2], picked(2, 2), inputs, "shuffle of a narrower vector");
    }
  }
}

/// Within `ulps` of `scale`, or of the smallest numbers. What overflows must be infinite.
void expect_close(Number actual, Number expected, Number scale, int ulps, const Type& type,
                  const std::string& what) {
  if (identical(actual, type.nearest(expected))) return;
  const Number ulp = std::max(ldexpl(fabsl(scale), type.bits == 32 ? -23 : -52), type.from_bits(1));
  EXPECT_LE(fabsl(actual - expected), ulps * ulp)
      << what << " is " << actual << ", not " << expected;
}

Number length_of(std::span<const Number> point) {
  Number square = 0;
  for (const Number x : point) square += x * x;
  return sqrtl(square);
}

Number unit_component(std::span<const Number> point, std::size_t axis) {
  const Number length = length_of(point);
  if (!std::isinf(length)) return length == 0 ? point[axis] : point[axis] / length;
  const auto infinities = std::ranges::count_if(point, [](Number x) { return std::isinf(x); });
  return copysignl(std::isinf(point[axis]) ? 1 / sqrtl(infinities) : 0, point[axis]);
}

TEST(Geometry, LengthsSurviveTheEndsOfTheRange) {
  for (const Type& type : real_types) {
    for (const std::size_t width : {1, 2, 3, 4}) {
      const Column edges =
          sample({type, type}, 600)[1];  // Runs of one edge value, then random ones.
      for (const Target target : {Target::engine, Target::baseline}) {
        const auto results =
            evaluate(target, {edges}, {{type, "(T)length(x)"}, {type, "normalize(x)"}}, width);
        for (std::size_t row = 0; row < edges.values.size() && !HasFailure(); ++row) {
          const auto point = std::span(edges.values).subspan(row / width * width, width);
          const std::string where =
              fmt::format(" of {} with{}", width, describe_row({{type, {point[row % width]}}}, 0));
          expect_close(results[0][row], length_of(point), length_of(point), 2, type,
                       "length" + where);
          const Number unit = unit_component(point, row % width);
          expect_close(results[1][row], unit, unit, 3, type, "normalize" + where);
        }
      }
    }
  }
}

TEST(Geometry, ProductsAndBlendsMatchTheirDefinitions) {
  for (const auto& [type, width] : {std::pair{float_type, 3}, {float_type, 4}, {double_type, 3}}) {
    std::vector<Column> inputs{{type, {}}, {type, {}}};
    for (std::size_t row = 0; row < 10 * row_multiple; ++row) {
      inputs[0].values.push_back(type.nearest(sinl(row * row + 1)));
      inputs[1].values.push_back(type.nearest(cosl(row * 7)));
    }
    const std::string fast = type.bits == 32 ? "fast_" : "";
    const std::vector<Expression> expressions{{type, "(T)dot(x, y)"},
                                              {type, "cross(x, y)"},
                                              {type, "(T)distance(x, y)"},
                                              {type, "(T)" + fast + "distance(x, y)"},
                                              {type, fast + "normalize(x)"},
                                              {type, "mix(x, y, x)"},
                                              {type, "smoothstep(y - 1, y, x)"},
                                              {type, "mad(x, y, x)"}};
    const std::vector<Numbers> results = evaluate(Target::engine, inputs, expressions, width);
    for (std::size_t row = 0; row < inputs[0].values.size() && !HasFailure(); ++row) {
      const auto x = std::span(inputs[0].values).subspan(row / width * width, width);
      const auto y = std::span(inputs[1].values).subspan(row / width * width, width);
      const std::size_t axis = row % width, next = (axis + 1) % 3, last = (axis + 2) % 3;
      Number dot = 0;
      for (int i = 0; i < width; ++i) dot += x[i] * y[i];
      Numbers gap(width);
      std::ranges::transform(x, y, gap.begin(), std::minus());
      const Number t = std::clamp(x[axis] - y[axis] + 1, 0.0L, 1.0L);
      const Numbers expected{dot,
                             axis == 3 ? 0 : x[next] * y[last] - x[last] * y[next],
                             length_of(gap),
                             length_of(gap),
                             unit_component(x, axis),
                             x[axis] + (y[axis] - x[axis]) * x[axis],
                             t * t * (3 - 2 * t),
                             x[axis] * y[axis] + x[axis]};
      for (std::size_t index = 0; index < expected.size(); ++index) {
        expect_close(results[index][row], expected[index], 1, 6, type, expressions[index].code);
      }
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
