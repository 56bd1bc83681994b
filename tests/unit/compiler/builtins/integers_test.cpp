#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "unit/compiler/builtins/table.hpp"

namespace surefoot::testing {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

struct Function {
  std::string code;
  Wide (*oracle)(Wide x, Wide y, Wide z, const Type& type);
  bool gives_unsigned = false;
};

#define ORACLE(...)                                                             \
  []([[maybe_unused]] Wide x, [[maybe_unused]] Wide y, [[maybe_unused]] Wide z, \
     [[maybe_unused]] const Type& type) -> Wide { return __VA_ARGS__; }

Wide saturated(Wide x, const Type& type) {
  return std::clamp(x, static_cast<Wide>(type.lowest()), static_cast<Wide>(type.highest()));
}

std::uint64_t pattern(Wide x, const Type& type) {
  return static_cast<std::uint64_t>(x) << (64 - type.bits) >> (64 - type.bits);
}

Wide high_product(Wide x, Wide y, const Type& type) {
  return static_cast<Wide>(static_cast<UnsignedWide>(x) * y) >> type.bits;
}

Wide saturated_product(Wide x, Wide y, Wide z, const Type& type) {
  Wide product = 0;
  const bool overflows = __builtin_mul_overflow(x, y, &product) || product > Wide{1} << 100;
  return saturated(overflows ? Wide{1} << 100 : product + z, type);
}

Wide rotated(Wide x, Wide count, const Type& type) {
  const UnsignedWide shifted = UnsignedWide{pattern(x, type)} << (pattern(count, type) % type.bits);
  return static_cast<Wide>(shifted | shifted >> type.bits);
}

std::vector<Function> functions_of(const Type& of) {
  std::vector<Function> functions{
      {"abs(x)", ORACLE(x < 0 ? -x : x), true},
      {"abs_diff(x, y)", ORACLE(x < y ? y - x : x - y), true},
      {"add_sat(x, y)", ORACLE(saturated(x + y, type))},
      {"sub_sat(x, y)", ORACLE(saturated(x - y, type))},
      {"hadd(x, y)", ORACLE((x + y) >> 1)},
      {"rhadd(x, y)", ORACLE((x + y + 1) >> 1)},
      {"max(x, y)", ORACLE(std::max(x, y))},
      {"min(x, y)", ORACLE(std::min(x, y))},
      {"clamp(x, min(y, z), max(y, z))", ORACLE(std::clamp(x, std::min(y, z), std::max(y, z)))},
      {"clz(x)", ORACLE(type.bits - std::bit_width(pattern(x, type)))},
      {"popcount(x)", ORACLE(std::popcount(pattern(x, type)))},
      {"mul_hi(x, y)", ORACLE(high_product(x, y, type))},
      {"mad_hi(x, y, z)", ORACLE(high_product(x, y, type) + z)},
      {"mad_sat(x, y, z)", ORACLE(saturated_product(x, y, z, type))},
      {"rotate(x, y)", ORACLE(rotated(x, y, type))},
      {"bitselect(x, y, z)", ORACLE((x & ~z) | (y & z))},
  };
  if (of.bits == 32) {
    functions.push_back({"mul24(x >> 8, y >> 8)", ORACLE((x >> 8) * (y >> 8))});
    functions.push_back({"mad24(x >> 8, y >> 8, z)", ORACLE((x >> 8) * (y >> 8) + z)});
  }
  return functions;
}

void check(Target target, const Type& type, int width) {
  const std::vector<Column> inputs = sample({type, type, type}, 1000);
  const std::vector<Function> functions = functions_of(type);
  std::vector<Expression> expressions;
  expressions.reserve(functions.size());
  for (const Function& function : functions) {
    expressions.push_back(
        {function.gives_unsigned ? Type::integer(type.bits, false) : type, function.code});
  }
  const std::vector<Numbers> results = evaluate(target, inputs, expressions, width);
  for (std::size_t index = 0; index < functions.size(); ++index) {
    Numbers expected(results[index].size());
    for (std::size_t row = 0; row < expected.size(); ++row) {
      const auto input = [&](int column) { return static_cast<Wide>(inputs[column].values[row]); };
      const Wide exact = functions[index].oracle(input(0), input(1), input(2), type);
      expected[row] = expressions[index].type.from_bits(static_cast<std::uint64_t>(exact));
    }
    expect_identical(results[index], expected, inputs,
                     functions[index].code + " on " + name_of(target));
  }
}

TEST(Integers, ScalarsMatchWideArithmetic) {
  for (const Type& type : integer_types) {
    for (const Target target : all_targets) check(target, type, 1);
  }
}

TEST(Integers, VectorsMatchWideArithmetic) {
  const int widths[] = {16, 3, 8, 2, 4, 3, 2, 3};
  for (std::size_t index = 0; index < std::size(widths); ++index) {
    check(Target::engine, integer_types[index], widths[index]);
  }
}

TEST(Integers, UpsampleJoinsTwoHalves) {
  for (const Type& type : std::span(integer_types).first(6)) {
    const std::vector<Column> inputs = sample({type, Type::integer(type.bits, false)}, 200);
    Numbers expected = inputs[1].values;
    for (std::size_t row = 0; row < expected.size(); ++row) {
      expected[row] += inputs[0].values[row] * (inputs[1].type.highest() + 1);
    }
    const Expression joined{Type::integer(2 * type.bits, type.is_signed), "upsample(x, y)"};
    for (const int width : {1, 4}) {
      expect_identical(evaluate(Target::engine, inputs, {joined}, width)[0], expected, inputs,
                       joined.code);
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
