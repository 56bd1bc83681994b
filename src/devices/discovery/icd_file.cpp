#include "devices/discovery/icd_file.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

constexpr std::size_t largest_file = std::size_t{16} << 10;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_binary(char letter) {
  return static_cast<unsigned char>(letter) < ' ' && letter != '\t' && letter != '\n';
}

/// A # in the middle of a word is part of a file's name.
std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  return trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

}  // namespace

Result<std::string> read_icd_file(const std::string& path) {
  const auto problem = [&](std::string_view cause) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "{} {}", path, cause);
  };
  auto contents = os::read_file(path, largest_file);
  SUREFOOT_TRY(contents);
  std::string& text = *contents;
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  // Some installers write the terminator of a C string, and some editors a DOS end-of-file mark.
  while (text.ends_with('\0') || text.ends_with('\x1a')) text.pop_back();
  std::ranges::replace(text, '\r', '\n');
  if (std::ranges::any_of(text, is_binary)) return problem("is not UTF-8 text");

  std::string library;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view name = without_comment(line);
    if (name.empty() || name == library) continue;
    if (!library.empty()) return problem("names more than one library");
    library = name;
  }
  if (library.empty()) return problem("names no library");
  return library;
}

}  // namespace surefoot::registry
