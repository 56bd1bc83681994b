#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace surefoot {

/// The words of an OpenCL option string. Quotes and backslashes work as in a shell, and are
/// removed; a quote that is never closed runs to the end. Nothing is expanded. But a single quote
/// quotes only at the start of a word, or straight after -D or -I, so -DV='a' defines a character.
[[nodiscard]] std::vector<std::string> split_options(std::string_view options);

}  // namespace surefoot
