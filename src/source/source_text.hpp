#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot {

/// A preprocessor directive in OpenCL C source.
struct Directive {
  std::size_t begin = 0;       ///< The offset of its '#'.
  std::size_t end = 0;         ///< The offset just past its last line.
  std::size_t next_line = 0;   ///< The number of the line that starts at `end`.
  std::string name;            ///< "include"
  std::string operand;         ///< Trimmed, and without comments or line splices.
  bool follows_code = false;   ///< Whether there is code between it and the directive before,
  bool precedes_code = false;  ///< or the one after.
};

/// The directives of `text`, in order, whether or not a conditional skips them.
[[nodiscard]] std::vector<Directive> find_directives(std::string_view text);

/// `text` with its lines spliced and each comment replaced by a space.
[[nodiscard]] std::string without_comments(std::string_view text);

}  // namespace surefoot
