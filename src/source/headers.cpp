#include "source/headers.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "platform/files.hpp"
#include "source/build_options.hpp"
#include "source/source_text.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_nesting = 200;
constexpr std::size_t largest_unit = std::size_t{64} << 20;

struct File {
  std::string name;  ///< As messages show it.
  std::string text;
  std::vector<Directive> directives;
  std::string guard;           ///< A macro that, once defined, makes including it do nothing.
  bool guard_is_ours = false;  ///< It stands for #pragma once, which pasting would disable.
};

std::string macro_name(const std::string& definition) {
  return definition.substr(0, definition.find_first_of(" \t(="));
}

/// The macro of `#ifndef X`, `#if !defined X` or `#if !defined(X)`. Other text for any other.
std::string macro_tested_absent(const Directive& directive) {
  std::string test = directive.operand;
  std::erase_if(test, [](char letter) {
    return std::string_view(" \t()").find(letter) != std::string_view::npos;
  });
  constexpr std::string_view not_defined = "!defined";
  if (directive.name == "if" && test.starts_with(not_defined))
    return test.substr(not_defined.size());
  return directive.name == "ifndef" ? test : "#";
}

/// The macro of an #ifndef, #define, #endif that holds all of a file, if there is one.
std::string include_guard(const std::vector<Directive>& directives) {
  if (directives.size() < 3 || directives.front().follows_code || directives.back().precedes_code ||
      directives[1].name != "define" ||
      macro_name(directives[1].operand) != macro_tested_absent(directives[0])) {
    return {};
  }
  int depth = 0;
  for (const Directive& directive : directives) {
    if (directive.name.starts_with("if")) ++depth;
    if (directive.name.starts_with("el") && depth == 1) return {};
    if (directive.name == "endif" && --depth == 0 && &directive != &directives.back()) return {};
  }
  return depth == 0 ? macro_name(directives[1].operand) : std::string();
}

bool is_conditional(const Directive& directive) {
  return directive.name.starts_with("if") || directive.name.starts_with("el") ||
         directive.name == "endif";
}

bool is_pragma_once(const Directive& directive) {
  return directive.name == "pragma" && directive.operand == "once";
}

File parse(std::string name, std::string text, std::size_t number) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  File file{std::move(name), std::move(text)};
  file.directives = find_directives(file.text);
  file.guard_is_ours = std::ranges::any_of(file.directives, is_pragma_once);
  file.guard = file.guard_is_ours
                   ? fmt::format("SUREFOOT_ONCE_{:x}", std::hash<std::string>{}(file.text) + number)
                   : include_guard(file.directives);
  return file;
}

std::string as_string_literal(const std::string& name) {
  std::string literal = "\"";
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\' || letter == '?') literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

/// What #line must say for messages to name the right place, given the file's own #line directives.
class Position {
 public:
  explicit Position(const File& file) : name_(as_string_literal(file.name)) {}

  void follow(const Directive& line) {
    std::size_t number = 0;
    std::from_chars(line.operand.data(), line.operand.data() + line.operand.size(), number);
    if (number == 0) return;
    shift_ = number - line.next_line;
    if (const auto quote = line.operand.find('"'); quote != std::string::npos) {
      name_ = line.operand.substr(quote);
    }
  }
  [[nodiscard]] std::string at(std::size_t line) const {
    return fmt::format("#line {} {}\n", line + shift_, name_);
  }

 private:
  std::string name_;
  std::size_t shift_ = 0;  // Wraps when the numbers go back.
};

class Paster {
 public:
  Paster(const std::string& options, const std::map<std::string, std::string>& named_headers)
      : named_headers_(named_headers) {
    const std::vector<std::string> words = split_options(options);
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (*word == "-I" && word + 1 != words.end()) {
        directories_.emplace_back(*++word);
      } else if (word->starts_with("-I")) {
        directories_.emplace_back(word->substr(2));
      } else if (word->starts_with("-D")) {
        const bool apart = *word == "-D" && word + 1 != words.end();
        define(apart ? *++word : word->substr(2));
      }
    }
  }

  Result<std::string> paste_all(const std::string& text) {
    const File main = parse("<source>", text, 0);
    SUREFOOT_TRY(paste(main));
    return std::move(result_);
  }

  Result<std::string> paste_all(const File& prelude, const File& main) {
    SUREFOOT_TRY(paste(prelude));
    result_ += Position(main).at(1);
    SUREFOOT_TRY(paste(main));
    return std::move(result_);
  }

  [[nodiscard]] const std::vector<std::string>& headers_read() const { return headers_read_; }

 private:
  /// Null if the header is not found, or is named by a macro that could stand for several names.
  Result<const File*> find(std::string operand, const File& includer) {
    if (const auto macro = macros_.find(operand); macro != macros_.end()) {
      operand = macro->second;
    }
    const bool quoted = operand.starts_with('"');
    const std::size_t close = operand.find(quoted ? '"' : '>', 1);
    if ((!quoted && !operand.starts_with('<')) || close == std::string::npos) return nullptr;
    const fs::path name = operand.substr(1, close - 1);
    const fs::path beside = fs::path(includer.name).parent_path() / name;
    for (const fs::path& key : {name, beside.lexically_normal()}) {
      if (const auto named = named_headers_.find(key); named != named_headers_.end()) {
        return &remember(key, key, named->second);
      }
    }
    std::vector<fs::path> candidates;
    if (quoted) candidates.push_back(beside);
    for (const fs::path& directory : directories_) candidates.push_back(directory / name);
    candidates.push_back(name);
    for (const fs::path& path : candidates) {
      std::error_code missing;
      const std::string key = fs::canonical(path, missing);
      if (missing || fs::is_directory(key, missing)) continue;
      if (const auto known = files_.find(key); known != files_.end()) return &known->second;
      auto text = os::read_file(key, largest_unit);
      if (!text) return Error{Fault::caller, CL_BUILD_PROGRAM_FAILURE, text.error().message};
      headers_read_.push_back(key);
      return &remember(key, path, *text);
    }
    return nullptr;
  }

  /// A condition with each __has_include of a header that is found replaced by 1, since the
  /// compiler would seek it from elsewhere.
  Result<std::string> with_headers_found(std::string condition, const File& includer) {
    constexpr std::string_view test = "__has_include";
    for (auto at = condition.find(test); at != std::string::npos;
         at = condition.find(test, at + 1)) {
      const std::size_t open = condition.find_first_not_of(" \t", at + test.size());
      const std::size_t close = condition.find(')', open);
      if (close == std::string::npos || condition[open] != '(') continue;
      const auto header =
          find(std::string(trimmed(condition.substr(open + 1, close - open - 1))), includer);
      SUREFOOT_TRY(header);
      if (*header != nullptr) condition.replace(at, close + 1 - at, "1");
    }
    return condition;
  }

  /// Notes a macro, which may name a header. One with several definitions names none that we know.
  void define(const std::string& definition) {
    const std::string name = macro_name(definition);
    const std::string value(
        trimmed(definition.substr(std::min(name.size() + 1, definition.size()))));
    std::string& header = macros_.try_emplace(name, value).first->second;
    if (header != value) header.clear();
  }

  const File& remember(const std::string& key, const std::string& name, const std::string& text) {
    if (const auto known = files_.find(key); known != files_.end()) return known->second;
    return files_[key] = parse(name, text, files_.size() + 1);
  }

  /// Whether including `header` here is sure to do nothing. Without this, headers that include one
  /// another would be pasted endlessly, and those that share headers exponentially often.
  [[nodiscard]] bool is_already_in(const File& header) const {
    return !header.guard.empty() && std::ranges::any_of(defined_, [&](const auto& in_branch) {
      return in_branch.contains(header.guard);
    });
  }

  Result<void> include(const File& header, const File& includer) {
    if (is_already_in(header)) return {};
    if (open_.size() >= deepest_nesting) {
      return make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE,
                        "{}: #include is nested more than {} deep", includer.name, deepest_nesting);
    }
    // A file that includes itself on some condition is left to the compiler, which can tell.
    if (std::ranges::count(open_, &header) != 0) {
      result_ += "#include " + as_string_literal(header.name) + "\n";
      return {};
    }
    defined_.back().insert(header.guard);
    if (header.guard_is_ours) result_ += fmt::format("#ifndef {0}\n#define {0}\n", header.guard);
    result_ += Position(header).at(1);
    SUREFOOT_TRY(paste(header));
    result_ += header.guard_is_ours ? "\n\n#endif\n" : "\n\n";
    return {};
  }

  void track_conditionals(const Directive& directive, const File& file, bool guard_is_its_own) {
    // A guard hides nothing, unless something other than its own file may have defined it.
    if (!file.guard.empty() && !file.guard_is_ours && guard_is_its_own &&
        (&directive == &file.directives[0] || &directive == &file.directives[1] ||
         &directive == &file.directives.back())) {
      return;
    }
    if (directive.name == "define") define(directive.operand);
    if (directive.name.starts_with("if")) defined_.emplace_back();
    if (directive.name.starts_with("el")) defined_.back().clear();
    if (directive.name == "endif" && defined_.size() > 1) defined_.pop_back();
    if (directive.name == "undef") {
      for (auto& in_branch : defined_) in_branch.erase(directive.operand);
    }
  }

  Result<void> paste(const File& file) {
    open_.push_back(&file);
    const bool guard_is_its_own = !macros_.contains(file.guard);
    Position position(file);
    std::size_t copied = 0;
    bool pasted_any = false;
    const auto copy_up_to = [&](std::size_t offset) {
      result_.append(file.text, copied, offset - copied);
      copied = offset;
    };
    for (const Directive& directive : file.directives) {
      track_conditionals(directive, file, guard_is_its_own);
      if (directive.name == "line") position.follow(directive);
      if (directive.name == "if" || directive.name == "elif") {
        const auto condition = with_headers_found(directive.operand, file);
        SUREFOOT_TRY(condition);
        if (*condition != directive.operand) {
          copy_up_to(directive.begin);
          copied = directive.end;
          result_ += fmt::format("#{} {}\n", directive.name, *condition);
          pasted_any = true;
        }
      }
      const auto header = directive.name == "include" ? find(directive.operand, file) : nullptr;
      SUREFOOT_TRY(header);
      if (*header != nullptr || (is_pragma_once(directive) && open_.size() > 1)) {
        copy_up_to(directive.begin);
        copied = directive.end;
        if (*header != nullptr) SUREFOOT_TRY(include(**header, file));
        result_ += position.at(directive.next_line);
        pasted_any = true;
      } else if (pasted_any && is_conditional(directive)) {
        // The branch that ends here may have been skipped, and our #line directives with it.
        copy_up_to(directive.end);
        result_ += "\n" + position.at(directive.next_line);
      }
      if (result_.size() > largest_unit) break;
    }
    copy_up_to(file.text.size());
    open_.pop_back();
    if (result_.size() <= largest_unit) return {};
    return make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE,
                      "the source with its headers is larger than {} MiB", largest_unit >> 20);
  }

  const std::map<std::string, std::string>& named_headers_;
  std::vector<fs::path> directories_;
  std::map<std::string, File> files_;
  std::vector<std::string> headers_read_;
  std::vector<const File*> open_;
  /// For each conditional branch that is open, the guards known to be defined inside it.
  std::vector<std::set<std::string>> defined_{1};
  std::map<std::string, std::string> macros_;  ///< Those defined other than as a guard.
  std::string result_;
};

}  // namespace

Result<SourceUnit> capture_unit(const std::string& text, const std::string& options,
                                const std::map<std::string, std::string>& named_headers) {
  auto pasted = Paster(options, named_headers).paste_all(text);
  SUREFOOT_TRY(pasted);
  return SourceUnit{*std::move(pasted), options, os::working_directory()};
}

Result<CapturedFile> capture_file(const std::string& name, const std::string& prelude,
                                  const std::string& text, const std::string& options,
                                  const std::map<std::string, std::string>& named_headers) {
  Paster paster(options, named_headers);
  auto pasted = paster.paste_all(parse("<prelude>", prelude, 0), parse(name, text, 0));
  SUREFOOT_TRY(pasted);
  return CapturedFile{{*std::move(pasted), options, os::working_directory()},
                      paster.headers_read()};
}

}  // namespace surefoot
