// Text files as people save them. Failures are surefoot::Error, and start with `name`.
#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace surefoot::science {

/// A file's bytes, which may be UTF-16, as UTF-8 with LF line ends and no byte-order mark. Binary
/// files are refused.
[[nodiscard]] std::string decoded_text(const std::string& name, std::string_view bytes);

/// As `decoded_text`, and typographic blanks and minus signs become plain ones.
[[nodiscard]] std::string plain_text(const std::string& name, std::string_view bytes);

/// These remove what they return from the front of `text`.
std::string_view take_line(std::string_view& text);
std::string_view take_word(std::string_view& text);
/// What comes before the first of `separators`. That one is removed too.
std::string_view take_until(std::string_view& text, std::string_view separators);

}  // namespace surefoot::science
