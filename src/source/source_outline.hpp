#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace surefoot {

/// Some of a program's functions.
struct FunctionSet {
  bool all = false;
  std::set<std::string, std::less<>> names;

  [[nodiscard]] bool has(std::string_view name) const { return all || names.contains(name); }
  [[nodiscard]] bool has_any() const { return all || !names.empty(); }
};

/// Which of a program's functions and macros mention which words, read without preprocessing, so
/// that it holds for every device and every branch.
class SourceOutline {
 public:
  /// `code` has no comments or line splices, and must outlive this.
  explicit SourceOutline(std::string_view code);

  [[nodiscard]] bool pastes_tokens() const { return !pasting_macros_.empty(); }

  /// The functions that may come to a word that `is_sought`, through any calls and macros. Where
  /// macros or conditionals hide what is defined, that is all of them.
  [[nodiscard]] FunctionSet functions_reaching(
      const std::function<bool(std::string_view)>& is_sought) const;

 private:
  using Words = std::vector<std::string_view>;

  /// A macro, or whatever stands at file scope up to a semicolon or a closing brace.
  struct Definition {
    Words names;    ///< Of a function, the words before its parentheses.
    Words heading;  ///< The words outside all brackets.
    bool is_macro = false;
    bool is_obscure = false;
  };

  void read_directive(const Words& tokens);
  void read_token(std::string_view token);
  void mention(std::string_view word, std::size_t definition);
  [[nodiscard]] bool is_plain(const Definition& definition,
                              const std::unordered_set<std::string_view>& reached) const;

  std::vector<Definition> definitions_{1};
  std::unordered_map<std::string_view, std::vector<std::size_t>> mentions_;
  std::unordered_set<std::string_view> macros_;
  std::vector<std::size_t> pasting_macros_;
  bool nests_plainly_ = true;

  // While reading.
  std::size_t open_ = 0;  ///< The definition at file scope that the next token belongs to.
  int depth_ = 0;
  std::vector<int> depths_of_conditionals_;
  std::string_view previous_;
};

}  // namespace surefoot
