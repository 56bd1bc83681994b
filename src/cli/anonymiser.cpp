#include "cli/anonymiser.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

bool is_letter_at(const std::string& lower, std::size_t at) {
  return at < lower.size() && lower[at] >= 'a' && lower[at] <= 'z';
}

}  // namespace

Anonymiser::Anonymiser() {
  const auto add = [&](const std::string& words, const char* placeholder) {
    if (!words.empty()) replacements_.push_back({lower_case(words), placeholder});
  };
  std::string home = os::environment("HOME").value_or("");
  while (home.ends_with('/')) home.pop_back();
  add(home, "~");
  for (const std::string& name : os::user_names()) add(name, "<user>");
  for (const std::string& host : {os::host_name(), os::environment("HOSTNAME").value_or("")}) {
    add(host, "<host>");
    add(host.substr(0, host.find('.')), "<host>");
  }
  std::ranges::sort(replacements_, std::greater(),
                    [](const Replacement& one) { return one.words.size(); });
}

// A short name must stand apart from other letters, or "al" would garble half the report.
std::string Anonymiser::operator()(const std::string& text) const {
  constexpr std::size_t unmistakable_length = 6;
  constexpr std::string_view homes = "/home/";
  const std::string lower = lower_case(text);
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(lower).substr(at);
    const auto replacement = std::ranges::find_if(replacements_, [&](const Replacement& one) {
      if (!rest.starts_with(one.words)) return false;
      const bool stands_apart =
          (at == 0 || !is_letter_at(lower, at - 1)) && !is_letter_at(lower, at + one.words.size());
      return stands_apart || (one.words.size() >= unmistakable_length && one.placeholder != "~");
    });
    if (replacement != replacements_.end()) {
      result += replacement->placeholder;
      at += replacement->words.size();
    } else if (rest.starts_with(homes)) {  // A colleague's.
      result += "/home/<user>";
      at += std::min(rest.find_first_of("/ '\"\n", homes.size()), rest.size());
    } else {
      result += text[at++];
    }
  }
  return result;
}

}  // namespace surefoot::cli
