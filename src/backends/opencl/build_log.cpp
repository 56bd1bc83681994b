#include "backends/opencl/build_log.hpp"

#include <fmt/core.h>

#include <charconv>

#include "source/line_map.hpp"

namespace surefoot::driver {
namespace {

constexpr std::string_view unnamed_file = "<kernel>";

std::string stated_place(const LineMap& lines, std::size_t counted_line) {
  const auto [file, line] = lines.place_of(counted_line).value_or(LineMap::Place{"", counted_line});
  return fmt::format("{}:{}", file.empty() ? unnamed_file : file, line);
}

}  // namespace

std::string with_stated_lines(std::string_view log, std::string_view source) {
  const std::string marker = std::string(unnamed_file) + ":";
  if (log.find(marker) == std::string_view::npos) return std::string(log);
  const LineMap lines(source);
  std::string result;
  for (std::size_t at = 0; (at = log.find(marker)) != std::string_view::npos;) {
    result += log.substr(0, at);
    log.remove_prefix(at + marker.size());
    std::size_t line = 0;
    const char* end = std::from_chars(log.begin(), log.end(), line).ptr;
    result += end == log.begin() ? marker : stated_place(lines, line);
    log.remove_prefix(end - log.begin());
  }
  return result.append(log);
}

}  // namespace surefoot::driver
