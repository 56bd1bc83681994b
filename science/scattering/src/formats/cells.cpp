#include "formats/cells.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "common/numbers.hpp"
#include "common/text.hpp"

namespace surefoot::scattering {
namespace {

/// Whether `digits` is like 1,234,567.
bool is_in_thousands(std::string_view digits, char group_mark) {
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.size() % 4 == 0 || digits[0] == '0') return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool at_mark = (digits.size() - i) % 4 == 0;
    if (at_mark ? digits[i] != group_mark : digits[i] < '0' || digits[i] > '9') return false;
  }
  return true;
}

bool starts_with_spreadsheet_error(std::string_view text) {
  return std::ranges::any_of(std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
                                        "#NULL!", "#NV", "#WERT!"},
                             [&](const char* error) { return text.starts_with(error); });
}

/// Whether the '#' at that place is in one of Microsoft's forms of NaN, such as -1.#IND.
bool is_in_windows_nan(std::string_view text, std::size_t at) {
  return text.substr(0, at).ends_with("1.") &&
         std::ranges::any_of(std::array{"#ind", "#inf", "#qnan", "#snan"}, [&](const char* word) {
           return lower_case(text.substr(at, 5)).starts_with(word);
         });
}

}  // namespace

bool resembles_data(std::string_view line) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto letters =
      std::ranges::count_if(line, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
  const auto foreign = std::ranges::count_if(line, [](char c) { return (c & 0x80) != 0; });
  for (std::size_t i = 0; i + 2 < line.size(); ++i) {
    if (is_digit(line[i]) && line[i + 1] == '.' && is_digit(line[i + 2])) return true;
  }
  return std::ranges::count_if(line, is_digit) > letters || (letters == 0 && foreign > 0) ||
         starts_with_spreadsheet_error(trimmed(line));
}

std::string_view without_comment(std::string_view line) {
  const std::string_view text = trimmed(line);
  if (text.starts_with('%') || text.starts_with('!') || text.starts_with("//")) return {};
  for (auto at = line.find('#'); at != line.npos; at = line.find('#', at + 1)) {
    if (!starts_with_spreadsheet_error(line.substr(at)) && !is_in_windows_nan(line, at))
      return line.substr(0, at);
  }
  return line;
}

Cells split_cells(std::string_view line, char separator) {
  Cells cells;
  if (separator == ' ') line = trimmed(line);
  while (!line.empty()) {
    const std::size_t start = std::min(line.find_first_not_of(' '), line.size() - 1);
    const std::size_t closing = line[start] == '"' ? line.find('"', start + 1) : line.npos;
    const std::size_t from = closing == line.npos ? 0 : closing;
    const std::size_t end =
        separator == ' ' ? line.find_first_of(" \t", from) : line.find(separator, from);
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    line.remove_prefix(end == line.npos ? line.size() : end + 1);
    if (separator == ' ') line = trimmed(line);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> number_in(std::string_view cell, char mark) {
  if (cell.empty() || cell.size() > 400) return std::nullopt;
  if (mark == '.') {
    if (const auto value = science::parse_number(cell)) return value;
  }
  std::string text = lower_case(cell);
  for (const char* word : {"nan", "-nan", "+nan", "inf", "-inf", "+inf", "infinity", "-infinity",
                           "-nan(ind)", "na", "n/a", "#n/a"}) {
    if (text == word) return std::numeric_limits<double>::quiet_NaN();
  }
  if (const std::size_t at = text.find('#'); at <= 3 && is_in_windows_nan(text, at))
    return std::numeric_limits<double>::quiet_NaN();
  const char group_mark = mark == '.' ? ',' : '.';
  if (const auto last_group = text.rfind(group_mark); last_group != text.npos) {
    const std::size_t point = text.find(mark);
    if (point < last_group ||
        !is_in_thousands(std::string_view(text).substr(0, point), group_mark)) {
      return std::nullopt;
    }
    std::erase(text, group_mark);
  }
  std::ranges::replace(text, ',', '.');
  return science::parse_number(text);
}

}  // namespace surefoot::scattering
