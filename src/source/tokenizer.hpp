#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// OpenCL C as the preprocessor reads it, before any directive takes effect. All that the host needs
// to know of source text, it learns from here.
namespace surefoot {

/// A preprocessing token.
struct Token {
  enum Kind : std::uint8_t { identifier, number, literal, punctuator };

  Kind kind = punctuator;
  /// Without line splices, and with trigraphs and digraphs replaced. A literal is a string, a
  /// character or the `<name>` of an #include; one that is never closed runs to the line's end.
  std::string spelling;
  bool follows_space = false;  ///< Or a comment.
  std::size_t begin = 0;       ///< Offsets in the text.
  std::size_t end = 0;

  bool operator==(std::string_view text) const { return spelling == text; }
};

using Tokens = std::span<const Token>;

/// A line that has tokens, with all that splices and comments join to it.
struct Line {
  std::vector<Token> tokens;
  std::size_t end = 0;          ///< The offset just past its line break.
  std::size_t next_number = 0;  ///< The number of the line that starts at `end`, counting from 1.

  [[nodiscard]] std::size_t begin() const { return tokens.front().begin; }
  [[nodiscard]] bool is_directive() const { return tokens.front() == "#"; }
  /// Such as "include". Empty for a line of code, and for a # alone.
  [[nodiscard]] std::string_view directive() const;
  /// What follows a directive's name.
  [[nodiscard]] Tokens operands() const;

  [[nodiscard]] bool includes() const;               ///< #include, #include_next or #import.
  [[nodiscard]] bool opens_conditional() const;      ///< #if, #ifdef or #ifndef.
  [[nodiscard]] bool continues_conditional() const;  ///< #else, or #elif in any of its forms.
  [[nodiscard]] bool closes_conditional() const { return directive() == "endif"; }
};

/// Reads any bytes, in time proportional to their number. A line ends at LF, CRLF or CR.
class Tokenizer {
 public:
  /// `text` must outlive this.
  explicit Tokenizer(std::string_view text);

  /// Valid until the next call. Null at the end of the text.
  const Line* next_line();

 private:
  /// A character after trigraphs and splices, and the offsets around it.
  struct Character {
    char value;
    std::size_t begin, end;
  };

  [[nodiscard]] Character character_at(std::size_t offset) const;
  [[nodiscard]] bool at_end() const { return next_.begin == text_.size(); }
  [[nodiscard]] char second() const { return character_at(next_.end).value; }
  void advance() { next_ = character_at(next_.end); }
  void take(Token& token);
  bool skip_space();
  void read_token(Token& token);
  void read_number(Token& token);
  void read_literal(Token& token, char closer, bool has_escapes);
  void read_punctuator(Token& token);

  std::string_view text_;
  Character next_;
  Line line_{.next_number = 1};
};

/// All the tokens of a short text.
[[nodiscard]] std::vector<Token> tokenize(std::string_view text);

/// The tokens on one line, with a space wherever they had any.
[[nodiscard]] std::string spelled(Tokens tokens);

/// The directives of `text`, in order, whether or not a conditional skips them.
[[nodiscard]] std::vector<Line> find_directives(std::string_view text);

[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);

}  // namespace surefoot
