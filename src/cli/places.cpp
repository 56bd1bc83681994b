#include "cli/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "source/line_map.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

/// Empty for a line before the first #line.
std::string stated_place(const LineMap& lines, long line) {
  const auto place = lines.place_of(std::max(line, 0L));
  return place ? fmt::format("{}:{}", place->file, place->line) : "";
}

/// The number that is at `at`, and where it ends. It is 0 if there is none.
std::pair<long, std::size_t> number_at(const std::string& text, std::size_t at) {
  constexpr std::size_t most_digits = 9;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
  if (end == at || end - at > most_digits) return {0, at};
  return {std::strtol(&text[at], nullptr, 10), end};
}

}  // namespace

std::string location_of_kernel(const std::string& kernel, const std::string& source) {
  const std::string_view text = source;
  for (std::size_t at = 0; (at = text.find(kernel, at)) != std::string::npos; ++at) {
    if (trimmed(text.substr(0, at)).ends_with("void") &&
        trimmed(text.substr(at + kernel.size())).starts_with('(')) {
      return stated_place(LineMap(source), 1 + std::ranges::count(text.substr(0, at), '\n'));
    }
  }
  return {};
}

std::string with_source_locations(const std::string& log, const std::string& source,
                                  const std::string& calibration_log) {
  constexpr long calibration_line = 2;
  std::string name;
  long shift = 0;
  for (const std::string& line : split(calibration_log, '\n')) {
    if (!name.empty() || line.find("measured") == std::string::npos) continue;
    for (const std::string& word : split(line, ' ')) {
      const std::size_t after_colon = word.find(':') + 1;
      const long number = number_at(word, after_colon).first;
      if (after_colon == 0 || number == 0) continue;
      name = word.substr(0, after_colon);
      shift = number - calibration_line;
      break;
    }
  }
  if (name.empty() || name == "calibration:") return log;

  const LineMap map(source);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = log.find(name, at)) != std::string::npos; ++at) {
    const auto [line, end] = number_at(log, at + name.size());
    const std::string place = line == 0 || at < copied ? "" : stated_place(map, line - shift);
    if (place.empty()) continue;
    result.append(log, copied, at - copied).append(place);
    copied = end;
  }
  return result.append(log, copied);
}

}  // namespace surefoot::cli
