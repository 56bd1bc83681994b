#include "photon/src/text_lines.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "photon/src/checks.hpp"

namespace surefoot::photon {

WordLines::WordLines(const std::filesystem::path& path, std::uint64_t limit)
    : name_(path.string()), text_(science::plain_text(name_, science::read_file(path, limit))) {}

bool WordLines::next() {
  constexpr std::string_view blanks = " \t\v\f";
  words_.clear();
  for (bool goes_on = true; at_ < text_.size() && (goes_on || words_.empty());) {
    const std::size_t end = std::min(text_.find('\n', at_), text_.size());
    std::string_view rest = std::string_view(text_).substr(at_, end - at_);
    at_ = end + 1;
    ++line_;
    rest = rest.substr(0, rest.find('#'));
    rest = rest.substr(0, rest.find_last_not_of(blanks) + 1);
    goes_on = rest.ends_with('\\');
    if (goes_on) rest.remove_suffix(1);
    for (std::size_t start = 0; (start = rest.find_first_not_of(blanks, start)) != rest.npos;) {
      words_.push_back(rest.substr(start, rest.find_first_of(blanks, start) - start));
      start += words_.back().size();
    }
  }
  return !words_.empty();
}

std::string WordLines::place() const {
  return name_ + ":" + std::to_string(std::max(line_, 1U));
}

double WordLines::number(std::size_t word, std::string_view what) const {
  if (word >= words_.size()) refuse(place(), std::string(what) + " is missing");
  if (const auto value = science::parse_number(words_[word])) return *value;
  const bool has_comma = words_[word].find(',') != std::string_view::npos;
  refuse(place(),
         std::string(what) + " must be a number, not " + science::in_quotes(words_[word]) +
             (has_comma ? " (write decimals with a point, and put blanks between numbers)" : ""));
}

std::string run_name_from(std::string_view name) {
  name = name.substr(name.find_last_of("/\\") + 1);
  std::string safe(name.substr(0, std::min<std::size_t>(name.rfind('.'), 100)));
  for (char& letter : safe) {
    const bool is_letter = (letter | 32) >= 'a' && (letter | 32) <= 'z';
    if (!is_letter && (letter < '0' || letter > '9') && letter != '-' && letter != '.')
      letter = '_';
  }
  return safe.empty() || safe[0] == '.' || safe[0] == '-' ? "run" + safe : safe;
}

}  // namespace surefoot::photon
