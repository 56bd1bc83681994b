#include "text.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/files.hpp"

namespace surefoot::scattering {
namespace {

/// Characters beyond 16 bits can only be in comments, and become replacement characters.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    unsigned code = static_cast<unsigned char>(bytes[i + !big_endian]) << 8 |
                    static_cast<unsigned char>(bytes[i + big_endian]);
    if (code >= 0xD800 && code < 0xE000) code = 0xFFFD;
    if (code >= 0x800) {
      text += static_cast<char>(0xE0 | code >> 12);
      text += static_cast<char>(0x80 | (code >> 6 & 0x3F));
    } else if (code >= 0x80) {
      text += static_cast<char>(0xC0 | code >> 6);
    }
    text += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3F));
  }
  return text;
}

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> plain_forms{{
    {"\r\r\n", "\n"},  // CRLF that went through a text-mode stream again.
    {"\r\n", "\n"},
    {"\r", "\n"},
    {"\x1A", ""},  // DOS's end of file.
    {"\uFEFF", ""},
    {"\u200B", ""},
    {"\u00A0", " "},
    {"\u202F", " "},
    {"\u2212", "-"},
}};

}  // namespace

std::string plain_text(const std::string& name, std::string_view bytes) {
  std::string decoded;
  const bool even = bytes.size() % 2 == 0;
  const bool wide = even && bytes.size() >= 4;
  const bool big = bytes.starts_with("\xFE\xFF") || (wide && bytes[0] == 0 && bytes[2] == 0);
  if (big || bytes.starts_with("\xFF\xFE") || (wide && bytes[1] == 0 && bytes[3] == 0)) {
    if (!even) science::reject_file(name, "it is UTF-16 that ends in half a character");
    decoded = from_utf16(bytes, big);
    bytes = decoded;
  }
  if (bytes.find('\0') != bytes.npos) science::reject_file(name, "it is a binary file, not text");

  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto starts_here = [&](const auto& form) { return bytes.starts_with(form.first); };
    const bool ordinary =
        (bytes[0] >= ' ' && bytes[0] <= '~') || bytes[0] == '\n' || bytes[0] == '\t';
    const auto* form =
        ordinary ? plain_forms.end() : std::ranges::find_if(plain_forms, starts_here);
    if (form == plain_forms.end()) {
      text += bytes[0];
      bytes.remove_prefix(1);
    } else {
      text += form->second;
      bytes.remove_prefix(form->first.size());
    }
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trimmed(text.substr(word.size()));
  return word;
}

}  // namespace surefoot::scattering
