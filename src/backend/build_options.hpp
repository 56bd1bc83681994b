#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace surefoot {

/// The words of an OpenCL option string. Quotes and backslashes work as in a shell, and are
/// removed; a quote that is never closed runs to the end. Nothing is expanded.
[[nodiscard]] std::vector<std::string> split_options(std::string_view options);

}  // namespace surefoot
