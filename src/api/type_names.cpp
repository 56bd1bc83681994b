#include "api/type_names.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace surefoot::v1::detail {
namespace {

struct Number {
  std::string_view name;
  Type type;
};

constexpr std::array<Number, 10> numbers{{
    {"char", type_of<std::int8_t>},
    {"uchar", type_of<std::uint8_t>},
    {"short", type_of<std::int16_t>},
    {"ushort", type_of<std::uint16_t>},
    {"int", type_of<std::int32_t>},
    {"uint", type_of<std::uint32_t>},
    {"long", type_of<std::int64_t>},
    {"ulong", type_of<std::uint64_t>},
    {"float", type_of<float>},
    {"double", type_of<double>},
}};

}  // namespace

Type type_named(std::string_view name, std::optional<Precision> precision) {
  if (name.ends_with('*')) name.remove_suffix(1);
  name = trimmed(name);
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  std::string_view scalar = name.substr(0, digits);
  if (scalar == "real" && precision) scalar = precision == Precision::float32 ? "float" : "double";
  const auto* number = std::ranges::find(numbers, scalar, &Number::name);
  if (number == numbers.end()) return {};
  if (digits == name.size()) return number->type;
  for (const std::uint8_t lanes : {2, 3, 4, 8, 16}) {
    if (name.substr(digits) != std::to_string(lanes)) continue;
    return {number->type.kind, lanes, number->type.size * (lanes == 3 ? 4 : lanes)};
  }
  return {};
}

std::string name_of(const Type& type) {
  for (const auto& [name, number] : numbers) {
    if (number.kind != type.kind || number.size != lane_size(type)) continue;
    return std::string(name) + (type.lanes == 1 ? "" : std::to_string(type.lanes));
  }
  return "a type of " + std::to_string(type.size) + " bytes";
}

}  // namespace surefoot::v1::detail
