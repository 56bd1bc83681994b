#include "backends/opencl/build_log.hpp"

#include <fmt/core.h>

#include <charconv>

#include "source/source_text.hpp"

namespace surefoot::driver {
namespace {

constexpr std::string_view unnamed_file = "<kernel>";

std::string stated_place(const std::vector<Directive>& directives, std::size_t counted_line) {
  std::string_view file = unnamed_file;
  std::size_t line = counted_line;
  for (const Directive& directive : directives) {
    if (directive.next_line > counted_line) break;
    const std::string_view operand = directive.operand;
    std::size_t stated = 0;
    std::from_chars(operand.begin(), operand.end(), stated);
    if (directive.name != "line" || stated == 0) continue;
    line = stated + (counted_line - directive.next_line);
    if (const auto open = operand.find('"'), close = operand.rfind('"'); open != close) {
      file = operand.substr(open + 1, close - open - 1);
    }
  }
  return fmt::format("{}:{}", file, line);
}

}  // namespace

std::string with_stated_lines(std::string_view log, std::string_view source) {
  const std::string marker = std::string(unnamed_file) + ":";
  if (log.find(marker) == std::string_view::npos) return std::string(log);
  const std::vector<Directive> directives = find_directives(source);
  std::string result;
  for (std::size_t at = 0; (at = log.find(marker)) != std::string_view::npos;) {
    result += log.substr(0, at);
    log.remove_prefix(at + marker.size());
    std::size_t line = 0;
    const char* end = std::from_chars(log.begin(), log.end(), line).ptr;
    result += end == log.begin() ? marker : stated_place(directives, line);
    log.remove_prefix(end - log.begin());
  }
  return result.append(log);
}

}  // namespace surefoot::driver
