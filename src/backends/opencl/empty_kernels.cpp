#include "backends/opencl/empty_kernels.hpp"

#include <algorithm>

#include "source/source_text.hpp"

namespace surefoot::driver {
namespace {

constexpr std::string_view white_space = " \t\r\n";

/// The offset of the last character of the literal or directive that starts at `at`.
std::size_t end_of_text(const std::string& code, std::size_t at) {
  const char closer = code[at] == '#' ? '\n' : code[at];
  while (++at < code.size() && code[at] != closer && code[at] != '\n')
    at += code[at] == '\\' ? 1 : 0;
  return at;
}

}  // namespace

bool is_empty_kernel_fault(std::string_view log) {
  return log.find("Parsing error near '}'") != std::string_view::npos;
}

std::string with_spare_parameters(std::string_view source) {
  std::string code = without_comments(source);
  int depth = 0;
  bool is_kernel = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char letter = code[at];
    if (letter == '#' || letter == '"' || letter == '\'') at = end_of_text(code, at);
    depth += letter == '{' ? 1 : letter == '}' ? -1 : 0;
    if (letter == ';' || letter == '{' || letter == '}') is_kernel = false;
    if (depth != 0 || at >= code.size()) continue;
    const std::string_view rest = std::string_view(code).substr(at);
    is_kernel = is_kernel || rest.starts_with("kernel ") || rest.starts_with("kernel\n") ||
                rest.starts_with("KERNEL ");
    if (letter != '(' || !is_kernel) continue;
    const std::size_t first = std::min(code.find_first_not_of(white_space, at + 1), code.size());
    const std::size_t length = code.compare(first, 4, "void") == 0 ? 4 : 0;
    const std::size_t close = code.find_first_not_of(white_space, first + length);
    if (close == std::string::npos || code[close] != ')') continue;
    code.replace(first, length, "int " + std::string(spare_parameter));
  }
  return code;
}

}  // namespace surefoot::driver
