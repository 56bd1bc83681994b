#include "common/text.hpp"

#include <algorithm>
#include <initializer_list>
#include <locale>
#include <utility>

#include "common/files.hpp"

namespace surefoot::science {
namespace {

std::string from_utf16(const std::string& name, std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) reject_file(name, "it is UTF-16 that ends in half a character");
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const int shift = (at % 2 == 0) == big_endian ? 8 : 0;
    units[at / 2] |= static_cast<char16_t>(static_cast<unsigned char>(bytes[at]) << shift);
  }
  using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
  std::u8string text(3 * units.size(), 0);
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  const auto result = std::use_facet<Converter>(std::locale::classic())
                          .out(state, units.data(), units.data() + units.size(), read, text.data(),
                               text.data() + text.size(), written);
  if (result != Converter::ok) reject_file(name, "it is a binary file, or damaged UTF-16");
  return {text.data(), written};
}

using Spellings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// In place, so no replacement may be longer than what it replaces.
std::string respelt(std::string text, Spellings spellings) {
  std::size_t kept = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_ordinary = rest[0] >= ' ' && rest[0] <= '~';
    const auto starts_here = [&](const auto& spelling) { return rest.starts_with(spelling.first); };
    const auto* found =
        is_ordinary ? spellings.end() : std::ranges::find_if(spellings, starts_here);
    if (found == spellings.end()) {
      text[kept++] = rest[0];
      rest.remove_prefix(1);
    } else {
      kept += found->second.copy(&text[kept], found->second.size());
      rest.remove_prefix(found->first.size());
    }
  }
  text.resize(kept);
  return text;
}

}  // namespace

std::string decoded_text(const std::string& name, std::string_view bytes) {
  const bool may_be_wide = bytes.size() % 2 == 0 && bytes.size() >= 4;
  const bool big = bytes.starts_with("\xFE\xFF") || (may_be_wide && bytes[0] == 0 && bytes[2] == 0);
  const bool little =
      bytes.starts_with("\xFF\xFE") || (may_be_wide && bytes[1] == 0 && bytes[3] == 0);
  std::string text = big || little ? from_utf16(name, bytes, big) : std::string(bytes);
  if (text.find('\0') != std::string::npos) reject_file(name, "it is a binary file, not text");
  // The first is CRLF that went through a text-mode stream again, and 1A is DOS's end of file.
  return respelt(std::move(text),
                 {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x1A", ""}, {"\uFEFF", ""}});
}

std::string plain_text(const std::string& name, std::string_view bytes) {
  return respelt(decoded_text(name, bytes),
                 {{"\u200B", ""}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2212", "-"}});
}

std::string_view take_line(std::string_view& text) {
  return take_until(text, "\n");
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = take_until(text, " \t");
  text = trimmed(text);
  return word;
}

std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace surefoot::science
