#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot::photon {

/// A file of words between blanks, a line at a time. # starts a comment, and a backslash at a
/// line's end joins the next.
class WordLines {
 public:
  WordLines(const std::filesystem::path& path, std::uint64_t limit);

  /// Moves to the next line that has words, if there is one.
  bool next();
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }
  [[nodiscard]] std::uint32_t line() const { return line_; }
  /// "file:line".
  [[nodiscard]] std::string place() const;

  /// A word as a finite number. `what` names it in the message if it is none.
  [[nodiscard]] double number(std::size_t word, std::string_view what) const;

 private:
  std::string name_;
  std::string text_;
  std::size_t at_ = 0;
  std::uint32_t line_ = 0;
  std::vector<std::string_view> words_;
};

/// `name` with only what is safe in a file's name.
[[nodiscard]] std::string run_name_from(std::string_view name);

}  // namespace surefoot::photon
