#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace surefoot {

/// `text` as one line of valid UTF-8 that a terminal only displays. Control characters, those that
/// reorder text, and invalid bytes become escapes such as \n and \x1b.
[[nodiscard]] std::string printable(std::string_view text);

/// `text` without the ASCII white space at its ends.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// The trimmed parts of `text` between separators, without the empty ones.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

/// Lowers ASCII letters only, whatever the locale.
[[nodiscard]] std::string lower_case(std::string_view text);

}  // namespace surefoot
