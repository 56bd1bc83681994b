#include "source/source_text.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace surefoot {
namespace {

/// Reads source as the preprocessor does: lines spliced, and each comment as one space.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : text_(text) { skip_splices(); }

  [[nodiscard]] bool done() const { return at_ >= text_.size(); }
  [[nodiscard]] std::size_t offset() const { return at_; }
  [[nodiscard]] char peek() const { return done() ? '\n' : text_[at_]; }

  void skip_blanks() {
    while (true) {
      if (std::string_view(" \t\r\v\f").find(peek()) != std::string_view::npos) {
        take();
      } else if (!skip_comment()) {
        return;
      }
    }
  }

  std::string rest_of_line() {
    std::string line;
    char open_quote = 0;
    while (peek() != '\n') {
      if (open_quote == 0 && skip_comment()) {
        line += ' ';
        continue;
      }
      const char letter = take();
      line += letter;
      if (open_quote == 0) {
        if (letter == '"' || letter == '\'') open_quote = letter;
      } else if (letter == open_quote) {
        open_quote = 0;
      } else if (letter == '\\' && peek() != '\n') {
        line += take();
      }
    }
    take();
    return line;
  }

 private:
  char take() {
    const char letter = peek();
    at_ = std::min(at_ + 1, text_.size());
    skip_splices();
    return letter;
  }

  void skip_splices() {
    while (peek() == '\\') {
      const std::size_t after = text_.find_first_not_of(" \t\r", at_ + 1);
      if (after == std::string_view::npos || text_[after] != '\n') return;
      at_ = after + 1;
    }
  }

  bool skip_comment() {
    if (peek() != '/') return false;
    const std::size_t start = at_;
    take();
    const char kind = take();
    if (kind == '/') {
      while (peek() != '\n' && peek() != '\r') take();
    } else if (kind == '*') {
      while (!done() && (take() != '*' || peek() != '/')) {
      }
      take();
    } else {
      at_ = start;
    }
    return at_ != start;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Directive> find_directives(std::string_view text) {
  std::vector<Directive> directives;
  std::size_t counted = 0;
  std::size_t line_number = 1;
  bool code_seen = false;
  for (LineReader reader(text); !reader.done();) {
    reader.skip_blanks();
    const std::size_t begin = reader.offset();
    const std::string line = reader.rest_of_line();
    if (!line.starts_with('#')) {
      code_seen = code_seen || !line.empty();
      if (code_seen && !directives.empty()) directives.back().precedes_code = true;
      continue;
    }

    const std::size_t end = reader.offset();
    line_number += std::ranges::count(text.substr(counted, end - counted), '\n');
    counted = end;
    const std::string_view body = trimmed(std::string_view(line).substr(1));
    const std::size_t name_end =
        std::min(body.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), body.size());
    directives.push_back({begin, end, line_number, std::string(body.substr(0, name_end)),
                          std::string(trimmed(body.substr(name_end))),
                          std::exchange(code_seen, false)});
  }
  return directives;
}

std::string without_comments(std::string_view text) {
  std::string code;
  for (LineReader reader(text); !reader.done();) code += reader.rest_of_line() + '\n';
  return code;
}

}  // namespace surefoot
