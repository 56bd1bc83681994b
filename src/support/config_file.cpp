#include "support/config_file.hpp"

#include <CL/cl.h>

#define TOML_HEADER_ONLY 1
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 4
#include <toml++/toml.h>

#include "platform/files.hpp"

namespace surefoot {
namespace {

constexpr std::size_t largest_file = std::size_t{64} << 10;
constexpr std::int64_t format_version = 1;
/// Each dot in a key nests a table, and the parser recurses through those without a limit.
constexpr unsigned most_dots_in_a_line = 200;

Error problem(const std::string& path, unsigned line, std::string_view cause) {
  return make_error(Fault::caller, CL_INVALID_VALUE, "{}:{}: {}", path, line, cause);
}

Result<void> check_text(const std::string& path, std::string_view text) {
  unsigned line = 1;
  unsigned dots = 0;
  for (const char letter : text) {
    if (letter == '\0') return problem(path, line, "this is not UTF-8 text");
    if (letter == '.' && ++dots > most_dots_in_a_line) {
      return problem(path, line, fmt::format("more than {} dots in a line", most_dots_in_a_line));
    }
    if (letter == '\n') {
      ++line;
      dots = 0;
    }
  }
  return {};
}

Result<void> check_version(const std::string& path, const toml::node* version) {
  if (version == nullptr) return {};
  const std::int64_t number = version->value_exact<std::int64_t>().value_or(0);
  if (number == format_version) return {};
  const unsigned line = version->source().begin.line;
  if (number < format_version) return problem(path, line, "version must be the number 1");
  return problem(path, line,
                 fmt::format("version {} is for a later Surefoot; this one reads version {}",
                             number, format_version));
}

std::optional<std::string> spelling(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  const auto* list = node.as_array();
  if (list == nullptr) return std::nullopt;
  std::string joined;
  for (const toml::node& item : *list) {
    if (!item.is_string()) return std::nullopt;
    joined.append(joined.empty() ? "" : ",").append(item.as_string()->get());
  }
  return joined;
}

}  // namespace

Result<std::vector<ConfigEntry>> read_config_file(const std::string& path) {
  const auto text = os::read_file(path, largest_file);
  SUREFOOT_TRY(text);
  SUREFOOT_TRY(check_text(path, *text));
  const toml::parse_result parsed = toml::parse(*text);
  if (!parsed) {
    return problem(path, parsed.error().source().begin.line, parsed.error().description());
  }
  SUREFOOT_TRY(check_version(path, parsed.table().get("version")));
  std::vector<ConfigEntry> entries;
  for (const auto& [key, node] : parsed.table()) {
    if (key == "version") continue;
    const unsigned line = key.source().begin.line;
    auto value = spelling(node);
    if (!value) {
      return problem(path, line,
                     fmt::format("'{:.80}' must be a string, number, boolean or list of strings; "
                                 "the file has no sections",
                                 key.str()));
    }
    entries.push_back({std::string(key.str()), *std::move(value), line});
  }
  return entries;
}

}  // namespace surefoot
