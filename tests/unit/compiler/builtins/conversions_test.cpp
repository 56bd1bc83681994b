#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <optional>

#include "unit/compiler/builtins/table.hpp"

// The oracle is the x87 unit, in each of its rounding modes.
namespace surefoot::testing {
namespace {

struct Rounding {
  const char* suffix;
  int for_integers;
  int for_reals = for_integers;
};

constexpr Rounding roundings[] = {{"", FE_TOWARDZERO, FE_TONEAREST},
                                  {"_rte", FE_TONEAREST},
                                  {"_rtz", FE_TOWARDZERO},
                                  {"_rtp", FE_UPWARD},
                                  {"_rtn", FE_DOWNWARD}};

struct Conversion {
  Type to;
  bool saturates;
  Rounding rounding;
};

/// Nothing where the result is left to the implementation.
std::optional<Number> converted(Number value, const Type& from, const Conversion& conversion) {
  const Type& to = conversion.to;
  std::fesetround(to.is_real ? conversion.rounding.for_reals : conversion.rounding.for_integers);
  const Number rounded = to.is_real ? to.nearest(value) : rintl(value);
  std::fesetround(FE_TONEAREST);
  if (to.is_real) return rounded;
  if (conversion.saturates) {
    return std::isnan(value) ? 0 : std::clamp(rounded, to.lowest(), to.highest()) + 0.0L;
  }
  if (from.is_real && !(rounded >= to.lowest() && rounded <= to.highest())) return std::nullopt;
  return to.from_bits(to.to_bits(rounded));
}

/// `every` thins the conversions out, which keeps the kernels of wide vectors small.
void check(Target target, const Type& from, int width, int every) {
  std::vector<Conversion> conversions;
  std::vector<Expression> expressions;
  int count = 0;
  for (const Type& to : all_types()) {
    for (const Rounding& rounding : roundings) {
      for (const bool saturates : {false, true}) {
        if ((saturates && to.is_real) || count++ % every != 0) continue;
        conversions.push_back({to, saturates, rounding});
        expressions.push_back({to, fmt::format("convert_{}{}{}(x)", vector_name(to, width),
                                               saturates ? "_sat" : "", rounding.suffix)});
      }
    }
  }
  const std::vector<Column> inputs = sample({from}, 1000);
  const std::vector<Numbers> results = evaluate(target, inputs, expressions, width);
  for (std::size_t index = 0; index < results.size(); ++index) {
    Numbers expected = results[index];
    for (std::size_t row = 0; row < expected.size(); ++row) {
      expected[row] =
          converted(inputs[0].values[row], from, conversions[index]).value_or(expected[row]);
    }
    expect_identical(results[index], expected, inputs,
                     expressions[index].code + " on " + name_of(target));
  }
}

TEST(Conversions, ScalarsRoundAndSaturate) {
  for (const Type& from : all_types()) {
    for (const Target target : all_targets) check(target, from, 1, 1);
  }
}

TEST(Conversions, VectorsRoundAndSaturate) {
  const int widths[] = {16, 8, 4, 3, 2};
  int turn = 0;
  for (const Type& from : all_types()) check(Target::engine, from, widths[turn++ % 5], 7);
}

/// Every half that is not negative or NaN, in the order of its bits. The last stands for infinity.
Numbers positive_halves() {
  Numbers values;
  for (int bits = 0; bits <= 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    values.push_back(
        std::ldexp((bits & 0x3ff) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25));
  }
  return values;
}

unsigned half_bits(Number value, int mode) {
  static const Numbers halves = positive_halves();
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  const Number size = fabsl(value);
  if (std::isinf(value)) return sign | 0x7c00;
  const unsigned below =
      std::upper_bound(halves.begin(), halves.end() - 1, size) - halves.begin() - 1;
  if (halves[below] == size) return sign | below;
  const Number middle = (halves[below] + halves[below + 1]) / 2;
  const bool outward = mode == FE_TONEAREST ? size > middle || (size == middle && below % 2 == 1)
                                            : mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  return sign | (below + (outward ? 1 : 0));
}

TEST(Halves, EveryOneLoads) {
  const Numbers halves = positive_halves();
  std::vector<Column> inputs{{Type::integer(16, false), {}}};
  Numbers expected;
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const unsigned size = bits & 0x7fff;
    const Number value = size < 0x7c00 ? halves[size] : size == 0x7c00 ? INFINITY : NAN;
    inputs[0].values.push_back(bits);
    expected.push_back(bits == size ? value : -value);
  }
  const Expression load{float_type, "vload_half(i, (const global half*)in0)"};
  for (const Target target : all_targets) {
    expect_identical(evaluate(target, inputs, {load})[0], expected, inputs, load.code);
  }
}

/// Random numbers, and those on and next to the midpoints between halves.
std::vector<Column> numbers_to_store(const Type& type) {
  std::vector<Column> inputs = sample({type}, 2000);
  const Numbers halves = positive_halves();
  for (std::size_t bits = 0; bits < 0x7c00; bits += bits < 8 || bits > 0x7be0 ? 1 : 13) {
    const std::uint64_t middle = type.to_bits((halves[bits] + halves[bits + 1]) / 2);
    for (const Number size : {halves[bits], type.from_bits(middle - 1), type.from_bits(middle),
                              type.from_bits(middle + 1)}) {
      inputs[0].values.insert(inputs[0].values.end(), {size, -size});
    }
  }
  return inputs;
}

TEST(Halves, StoresRoundInEveryMode) {
  for (const Type& type : real_types) {
    const std::vector<Column> inputs = numbers_to_store(type);
    std::vector<Expression> stores;
    for (const Rounding& rounding : roundings) {
      stores.push_back(
          {Type::integer(16, false),
           fmt::format("vstore_half{}(x, 0, (half*)&k), *(ushort*)&k", rounding.suffix)});
    }
    for (const Target target : all_targets) {
      const std::vector<Numbers> results = evaluate(target, inputs, stores);
      for (std::size_t index = 0; index < stores.size(); ++index) {
        Numbers expected = inputs[0].values;
        for (std::size_t row = 0; row < expected.size(); ++row) {
          const auto any_nan = static_cast<unsigned>(results[index][row]) | 0x7e00;
          expected[row] = std::isnan(expected[row])
                              ? any_nan
                              : half_bits(expected[row], roundings[index].for_reals);
        }
        expect_identical(results[index], expected, inputs, stores[index].code);
      }
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
