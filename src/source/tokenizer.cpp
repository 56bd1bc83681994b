#include "source/tokenizer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace surefoot {
namespace {

constexpr std::array<std::string_view, 23> long_punctuators{
    "##", "&&", "||", "<<", ">>", "<=", ">=", "==", "!=",  "++",  "--", "->",
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "..."};

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> digraphs{
    {{"<%", "{"}, {"%>", "}"}, {"<:", "["}, {":>", "]"}, {"%:", "#"}}};

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_in_identifier(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || is_digit(letter) ||
         letter == '_' || letter == '$' || (letter & 0x80) != 0;
}

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\v' || letter == '\f' || letter == '\0';
}

/// The length of the line break that starts `text`, or 0.
std::size_t line_break_length(std::string_view text) {
  if (text.starts_with("\r\n")) return 2;
  return text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

std::size_t count_line_breaks(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (line_break_length(text.substr(at)) == 1) ++count;
  }
  return count;
}

/// What the trigraph that starts `text` stands for, or 0.
char trigraph(std::string_view text) {
  if (text.size() < 3 || !text.starts_with("??")) return 0;
  const std::size_t which = std::string_view("=/'()!<>-").find(text[2]);
  return which == std::string_view::npos ? '\0' : "#\\^[]|{}~"[which];
}

}  // namespace

std::string_view Line::directive() const {
  return is_directive() && tokens.size() > 1 ? tokens[1].spelling : std::string_view();
}

Tokens Line::operands() const {
  return Tokens(tokens).subspan(std::min<std::size_t>(tokens.size(), 2));
}

bool Line::includes() const {
  return directive().starts_with("include") || directive() == "import";
}

bool Line::opens_conditional() const {
  const std::string_view name = directive();
  return name == "if" || name == "ifdef" || name == "ifndef";
}

bool Line::continues_conditional() const {
  const std::string_view name = directive();
  return name == "else" || name == "elif" || name == "elifdef" || name == "elifndef";
}

Tokenizer::Tokenizer(std::string_view text)
    : text_(text), next_(character_at(text.size() - without_byte_order_mark(text).size())) {}

/// Each line break is given as '\n', and so is the end of the text.
Tokenizer::Character Tokenizer::character_at(std::size_t offset) const {
  while (offset < text_.size()) {
    const char letter = text_[offset];
    if (letter == '\r') return {'\n', offset, offset + line_break_length(text_.substr(offset))};
    if (letter != '\\' && letter != '?') return {letter, offset, offset + 1};
    const char meant = trigraph(text_.substr(offset));
    const Character found =
        meant != 0 ? Character{meant, offset, offset + 3} : Character{letter, offset, offset + 1};
    if (found.value != '\\') return found;
    // Compilers allow blanks between the backslash and the line break.
    const std::size_t after = std::min(text_.find_first_not_of(" \t\v\f", found.end), text_.size());
    const std::size_t splice = line_break_length(text_.substr(after));
    if (splice == 0) return found;
    offset = after + splice;
  }
  return {'\n', text_.size(), text_.size()};
}

void Tokenizer::take(Token& token) {
  token.spelling += next_.value;
  token.end = next_.end;
  advance();
}

/// Skips blanks and comments, and tells whether there were any.
bool Tokenizer::skip_space() {
  const std::size_t start = next_.begin;
  while (true) {
    const char comment = next_.value == '/' ? second() : '\0';
    if (comment == '/') {
      while (next_.value != '\n') advance();
    } else if (comment == '*') {
      advance();
      advance();
      while (!at_end() && (next_.value != '*' || second() != '/')) advance();
      advance();
      advance();
    } else if (is_blank(next_.value)) {
      advance();
    } else {
      return next_.begin != start;
    }
  }
}

void Tokenizer::read_number(Token& token) {
  token.kind = Token::number;
  const auto is_exponent_sign = [&] {
    return (next_.value == '+' || next_.value == '-') &&
           std::string_view("eEpP").find(token.spelling.back()) != std::string_view::npos;
  };
  take(token);
  while (is_in_identifier(next_.value) || next_.value == '.' || is_exponent_sign()) take(token);
}

void Tokenizer::read_literal(Token& token, char closer, bool has_escapes) {
  token.kind = Token::literal;
  take(token);
  while (next_.value != '\n') {
    const char letter = next_.value;
    take(token);
    if (letter == closer) return;
    if (letter == '\\' && has_escapes && next_.value != '\n') take(token);
  }
}

void Tokenizer::read_punctuator(Token& token) {
  take(token);
  if (token == "." && next_.value == '.' && second() == '.') take(token);
  while (!is_in_identifier(next_.value) && next_.value != ' ' &&
         std::ranges::count(long_punctuators, token.spelling + next_.value) != 0) {
    take(token);
  }
  for (const auto& [digraph, meaning] : digraphs) {
    if (token != digraph.substr(0, 1) || next_.value != digraph[1]) continue;
    take(token);
    const bool is_doubled = meaning == "#" && next_.value == '%' && second() == ':';
    if (is_doubled) {
      take(token);
      take(token);
    }
    token.spelling = is_doubled ? "##" : meaning;
  }
}

void Tokenizer::read_token(Token& token) {
  const char first = next_.value;
  if (is_digit(first) || (first == '.' && is_digit(second()))) {
    read_number(token);
  } else if (is_in_identifier(first)) {
    token.kind = Token::identifier;
    while (is_in_identifier(next_.value)) take(token);
  } else if ((first == '<' || first == '"') && line_.tokens.size() == 3 && line_.includes()) {
    read_literal(token, first == '<' ? '>' : '"', false);
  } else if (first == '"' || first == '\'') {
    read_literal(token, first, true);
  } else {
    read_punctuator(token);
  }
}

const Line* Tokenizer::next_line() {
  line_.tokens.clear();
  while (!at_end() && line_.tokens.empty()) {
    for (bool space = skip_space(); next_.value != '\n'; space = skip_space()) {
      read_token(line_.tokens.emplace_back(Token{.follows_space = space, .begin = next_.begin}));
    }
    line_.next_number += count_line_breaks(text_.substr(line_.end, next_.end - line_.end));
    line_.end = next_.end;
    advance();
  }
  return line_.tokens.empty() ? nullptr : &line_;
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    const std::size_t first = tokens.size();
    tokens.insert(tokens.end(), line->tokens.begin(), line->tokens.end());
    if (first != 0) tokens[first].follows_space = true;
  }
  return tokens;
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.follows_space && !text.empty()) text += ' ';
    text += token.spelling;
  }
  return text;
}

std::vector<Line> find_directives(std::string_view text) {
  std::vector<Line> directives;
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    if (line->is_directive()) directives.push_back(*line);
  }
  return directives;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace surefoot
