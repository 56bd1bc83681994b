#include "backends/opencl/empty_kernels.hpp"

#include <vector>

#include "source/tokenizer.hpp"

namespace surefoot::driver {
namespace {

std::vector<Token> tokens_outside_directives(std::string_view source) {
  std::vector<Token> code;
  for (Tokenizer tokenizer(source); const Line* line = tokenizer.next_line();) {
    if (!line->is_directive()) code.insert(code.end(), line->tokens.begin(), line->tokens.end());
  }
  return code;
}

}  // namespace

bool is_empty_kernel_fault(std::string_view log) {
  return log.find("Parsing error near '}'") != std::string_view::npos;
}

std::string with_spare_parameters(std::string_view source) {
  const std::vector<Token> code = tokens_outside_directives(source);
  std::string result;
  std::size_t copied = 0;
  int depth = 0;
  bool is_kernel = false;
  for (std::size_t at = 0; at + 1 < code.size(); ++at) {
    const Token& token = code[at];
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (token == ";" || token == "{" || token == "}") is_kernel = false;
    const bool names_function = code[at + 1] == "(";
    is_kernel = is_kernel || (!names_function && (token.spelling.ends_with("kernel") ||
                                                  token.spelling.ends_with("KERNEL")));
    if (depth != 0 || !is_kernel || token != "(") continue;
    const Token& first = code[at + 1];
    const bool says_void = first == "void" && at + 2 < code.size() && code[at + 2] == ")";
    if (!says_void && first != ")") continue;
    result.append(source, copied, first.begin - copied).append("int ").append(spare_parameter);
    copied = says_void ? first.end : first.begin;
  }
  return result.append(source, copied);
}

}  // namespace surefoot::driver
