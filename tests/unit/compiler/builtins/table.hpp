#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "unit/compiler/builtins/program.hpp"

// Evaluates expressions of OpenCL C over columns of numbers.
namespace surefoot::testing {

/// Holds any value of any scalar type exactly, with 11 bits more than a double.
using Number = long double;
using Numbers = std::vector<Number>;

struct Type {
  const char* name;
  int bits;
  bool is_signed;
  bool is_real = false;

  [[nodiscard]] Number lowest() const;   ///< Of an integer.
  [[nodiscard]] Number highest() const;  ///< Of an integer.
  [[nodiscard]] Number from_bits(std::uint64_t pattern) const;
  /// Rounds a real to the nearest. An integer must be in range.
  [[nodiscard]] std::uint64_t to_bits(Number value) const;
  [[nodiscard]] Number nearest(Number value) const { return from_bits(to_bits(value)); }
  /// The integer type of this many bits.
  [[nodiscard]] static Type integer(int bits, bool is_signed);
};

inline constexpr Type float_type{"float", 32, true, true};
inline constexpr Type double_type{"double", 64, true, true};
inline constexpr Type int_type{"int", 32, true};
inline constexpr Type real_types[] = {float_type, double_type};
inline constexpr Type integer_types[] = {
    {"char", 8, true}, {"uchar", 8, false}, {"short", 16, true}, {"ushort", 16, false},
    int_type,          {"uint", 32, false}, {"long", 64, true},  {"ulong", 64, false}};
[[nodiscard]] std::vector<Type> all_types();

/// The name of a vector of `width`, or of the scalar for 1.
[[nodiscard]] std::string vector_name(const Type& type, int width);

struct Column {
  Type type;
  Numbers values;
};

/// Code in the variables x, y and z. It may use T, the type of x, and the scratch variables `T t`
/// and `k`, which is of ints.
struct Expression {
  Type type;
  std::string code;
};

/// The values of each expression. `width` rows make one vector, and must divide their number.
std::vector<Numbers> evaluate(Target target, const std::vector<Column>& inputs,
                              const std::vector<Expression>& expressions, int width = 1);

/// Any width divides this.
inline constexpr std::size_t row_multiple = 48;

/// The numbers at which something changes: zeros, ends of ranges, halves, infinities.
[[nodiscard]] Numbers edge_values(const Type& type);

/// Columns that hold every combination of edge values, for up to two columns, and then about
/// `random_rows` seeded random ones.
[[nodiscard]] std::vector<Column> sample(const std::vector<Type>& types, std::size_t random_rows);

/// Equal with the same sign, or both NaN.
[[nodiscard]] bool identical(Number a, Number b);

[[nodiscard]] std::string describe_row(const std::vector<Column>& inputs, std::size_t row);

/// Fails the test at the first row in which the two are not identical.
void expect_identical(const Numbers& actual, const Numbers& expected,
                      const std::vector<Column>& inputs, const std::string& what);

}  // namespace surefoot::testing
