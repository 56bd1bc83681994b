#pragma once

#include <string>
#include <string_view>

namespace surefoot::driver {

/// NVIDIA's compiler ignores #line in its messages, and names places as "<kernel>:N:" by counting
/// all of `source`, with our prelude and the pasted headers. This gives them the files and lines
/// that the source states.
[[nodiscard]] std::string with_stated_lines(std::string_view log, std::string_view source);

}  // namespace surefoot::driver
