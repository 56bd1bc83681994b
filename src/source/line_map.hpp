#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/tokenizer.hpp"

namespace surefoot {

/// The files and line numbers that a text's #line directives state, skipped by a conditional or
/// not.
class LineMap {
 public:
  struct Place {
    std::string file;  ///< As between the quotes. Empty if no directive has named one.
    std::size_t line = 0;
  };

  LineMap() = default;
  explicit LineMap(std::string_view text);

  /// Takes note of a later directive than those so far, if it is a #line.
  void follow(const Line& directive);

  /// Where the text's line of that number is said to be. Nothing before the first #line.
  [[nodiscard]] std::optional<Place> place_of(std::size_t line) const;

 private:
  struct Range {
    std::size_t first_line;
    Place place;
  };
  std::vector<Range> ranges_;
};

}  // namespace surefoot
