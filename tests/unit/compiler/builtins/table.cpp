#include "unit/compiler/builtins/table.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>

namespace surefoot::testing {
namespace {

using Random = std::mt19937_64;

Number uniform(Random& random, Number low, Number high) {
  return low + (high - low) * std::ldexp(static_cast<Number>(random()), -64);
}

Number random_real(const Type& type, Random& random) {
  const Number sign = random() % 2 == 0 ? 1 : -1;
  const Number nudge = std::ldexp(uniform(random, -1, 1), -static_cast<int>(random() % 56));
  const Number count = std::floor(std::exp2(uniform(random, 0, 36)));
  switch (random() % 10) {
    case 0:
    case 1:
      return type.from_bits(random());
    case 2:
      return uniform(random, -1, 1);
    case 3:
      return uniform(random, -8, 8);
    case 4:
      return uniform(random, -1, 1) * (type.bits == 32 ? 160 : 1100);
    case 5:
      return sign * std::exp2(uniform(random, -66, 66));
    case 6:
      return sign + nudge;
    case 7:
      return sign * count * std::numbers::pi_v<Number> / 2;
    case 8:
      return sign * count / 2;
    default:
      return uniform(random, -200, 200);
  }
}

Number random_value(const Type& type, Random& random) {
  if (type.is_real) return type.nearest(random_real(type, random));
  const std::uint64_t pattern = random() >> (random() % 2 == 0 ? 0 : random() % 64);
  return type.from_bits(random() % 2 == 0 ? pattern : ~pattern);
}

template <typename T>
Numbers real_edges() {
  using Limits = std::numeric_limits<T>;
  Numbers values{Limits::quiet_NaN()};
  const T whole = 1 / Limits::epsilon();
  for (const T size : {T(0),
                       Limits::denorm_min(),
                       Limits::min() - Limits::denorm_min(),
                       Limits::min(),
                       std::nextafter(T(0.5), T(0)),
                       T(0.5),
                       std::nextafter(T(1), T(0)),
                       T(1),
                       1 + Limits::epsilon(),
                       T(1.5),
                       T(2),
                       T(2.5),
                       T(3),
                       T(10),
                       T(127.5),
                       T(255.5),
                       T(32768),
                       T(0x1p31),
                       T(0x1p32),
                       T(0x1p63),
                       T(0x1p64),
                       whole - T(0.5),
                       whole + 1,
                       2 * whole,
                       std::log(Limits::max()),
                       std::log(Limits::max()) + T(0.6),
                       Limits::max(),
                       Limits::infinity()}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

std::vector<std::byte> pack(const Column& column) {
  const std::size_t size = column.type.bits / 8;
  std::vector<std::byte> bytes(column.values.size() * size);
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    const std::uint64_t pattern = column.type.to_bits(column.values[row]);
    std::memcpy(&bytes[row * size], &pattern, size);
  }
  return bytes;
}

/// Each expression has `rows` words of the one output buffer.
std::string kernel_for(const std::vector<Column>& inputs,
                       const std::vector<Expression>& expressions, int width) {
  std::string parameters;
  std::string body;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Type& type = inputs[index].type;
    parameters += fmt::format(", global const {}* in{}", type.name, index);
    body += fmt::format("  {} {} = LOAD(in{});\n", vector_name(type, width), "xyz"[index], index);
  }
  for (std::size_t index = 0; index < expressions.size(); ++index) {
    body += fmt::format("  STORE(({}), ((global {}*)(out + {})));\n", expressions[index].code,
                        expressions[index].type.name, index * inputs[0].values.size());
  }
  const std::string access =
      width == 1
          ? "#define LOAD(p) p[i]\n#define STORE(v, p) p[i] = v\n"
          : fmt::format("#define LOAD(p) vload{0}(i, p)\n#define STORE(v, p) vstore{0}(v, i, p)\n",
                        width);
  return fmt::format(
      "{}typedef {} T;\nkernel void run(global ulong* out{}) {{\n"
      "  size_t i = get_global_id(0);\n  T t;\n  {} k;\n{}}}\n",
      access, vector_name(inputs[0].type, width), parameters, vector_name(int_type, width), body);
}

}  // namespace

Number Type::lowest() const {
  return is_signed ? -std::ldexp(1.0L, bits - 1) : 0;
}

Number Type::highest() const {
  return std::ldexp(1.0L, is_signed ? bits - 1 : bits) - 1;
}

Number Type::from_bits(std::uint64_t pattern) const {
  if (is_real && bits == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(pattern));
  if (is_real) return std::bit_cast<double>(pattern);
  const std::uint64_t top = pattern << (64 - bits);
  if (is_signed) return static_cast<std::int64_t>(top) >> (64 - bits);
  return top >> (64 - bits);
}

std::uint64_t Type::to_bits(Number value) const {
  if (is_real && bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_real) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  return value < 0 ? static_cast<std::int64_t>(value) : static_cast<std::uint64_t>(value);
}

Type Type::integer(int bits, bool is_signed) {
  return integer_types[2 * std::countr_zero(bits / 8U) + (is_signed ? 0 : 1)];
}

std::vector<Type> all_types() {
  std::vector<Type> types(std::begin(integer_types), std::end(integer_types));
  types.insert(types.end(), std::begin(real_types), std::end(real_types));
  return types;
}

std::string vector_name(const Type& type, int width) {
  return type.name + (width == 1 ? "" : std::to_string(width));
}

std::vector<Numbers> evaluate(Target target, const std::vector<Column>& inputs,
                              const std::vector<Expression>& expressions, int width) {
  const std::size_t rows = inputs[0].values.size();
  std::vector<std::uint64_t> output(rows * expressions.size());
  std::vector<std::vector<std::byte>> packed(inputs.size());
  std::vector<Memory> buffers{output};
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    buffers.emplace_back(packed[index] = pack(inputs[index]));
  }
  launch(target, kernel_for(inputs, expressions, width), buffers, rows / width);

  std::vector<Numbers> results;
  for (const Expression& expression : expressions) {
    const std::size_t size = expression.type.bits / 8;
    const auto* bytes = reinterpret_cast<const std::byte*>(&output[rows * results.size()]);
    Numbers& values = results.emplace_back(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint64_t pattern = 0;
      std::memcpy(&pattern, bytes + row * size, size);
      values[row] = expression.type.from_bits(pattern);
    }
  }
  return results;
}

Numbers edge_values(const Type& type) {
  if (type.is_real) return type.bits == 32 ? real_edges<float>() : real_edges<double>();
  Numbers values;
  for (const int power : {0, 1, 2, 7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    if (power >= type.bits) break;
    const std::uint64_t bit = std::uint64_t{1} << power;
    for (const std::uint64_t pattern : {bit - 1, bit, bit + 1, -bit, ~bit}) {
      values.push_back(type.from_bits(pattern));
    }
  }
  return values;
}

std::vector<Column> sample(const std::vector<Type>& types, std::size_t random_rows) {
  std::vector<Numbers> edges;
  edges.reserve(types.size());
  for (const Type& type : types) edges.push_back(edge_values(type));
  const std::size_t edge_rows = edges[0].size() * (types.size() > 1 ? edges[1].size() : 1);
  const std::size_t rows = ((edge_rows + random_rows) / row_multiple + 1) * row_multiple;
  std::vector<Column> columns;
  for (std::size_t index = 0; index < types.size(); ++index) {
    Random random(index + 1);
    Numbers values(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t edge = index == 0 ? row : index == 1 ? row / edges[0].size() : random();
      values[row] = row < edge_rows ? edges[index][edge % edges[index].size()]
                                    : random_value(types[index], random);
    }
    columns.push_back({types[index], std::move(values)});
  }
  return columns;
}

bool identical(Number a, Number b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

std::string describe_row(const std::vector<Column>& inputs, std::size_t row) {
  std::string text;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    text += fmt::format(" {} {} = {:.21g}", inputs[index].type.name, "xyz"[index],
                        inputs[index].values[row]);
  }
  return text;
}

void expect_identical(const Numbers& actual, const Numbers& expected,
                      const std::vector<Column>& inputs, const std::string& what) {
  for (std::size_t row = 0; row < expected.size(); ++row) {
    if (identical(actual[row], expected[row])) continue;
    ADD_FAILURE() << fmt::format("{} is {:.21g}, not {:.21g}, for{}", what, actual[row],
                                 expected[row], describe_row(inputs, row));
    return;
  }
}

}  // namespace surefoot::testing
