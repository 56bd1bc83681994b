#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace surefoot::scattering {

/// A text file as UTF-8 with LF line ends and no byte-order mark. It may be UTF-16. Typographic
/// blanks and minus signs become plain ones. Binary files are refused under `name`.
[[nodiscard]] std::string plain_text(const std::string& name, std::string_view bytes);

/// These remove what they return from the front of `text`.
std::string_view take_line(std::string_view& text);
std::string_view take_word(std::string_view& text);

}  // namespace surefoot::scattering
