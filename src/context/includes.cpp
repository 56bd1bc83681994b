#include "context/includes.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "backend/build_options.hpp"
#include "backend/source_text.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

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

/// The macro of an #ifndef, #define, #endif that holds all of a file, if there is one.
std::string include_guard(const std::vector<Directive>& directives) {
  if (directives.size() < 3 || directives.front().follows_code || directives.back().precedes_code ||
      directives[0].name != "ifndef" || directives[1].name != "define" ||
      macro_name(directives[1].operand) != directives[0].operand) {
    return {};
  }
  int depth = 0;
  for (const Directive& directive : directives) {
    if (directive.name.starts_with("if")) ++depth;
    if (directive.name.starts_with("el") && depth == 1) return {};
    if (directive.name == "endif" && --depth == 0 && &directive != &directives.back()) return {};
  }
  return depth == 0 ? directives[0].operand : std::string();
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
        defined_elsewhere_.insert(macro_name(apart ? *++word : word->substr(2)));
      }
    }
  }

  Result<std::string> paste_all(const std::string& text) {
    const File main = parse("<source>", text, 0);
    SUREFOOT_TRY(paste(main));
    return std::move(result_);
  }

 private:
  /// Null if the header is not found, or is named by a macro.
  Result<const File*> find(const std::string& operand, const File& includer) {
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
      return &remember(key, path, *text);
    }
    return nullptr;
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
    if (directive.name == "define") defined_elsewhere_.insert(macro_name(directive.operand));
    if (directive.name.starts_with("if")) defined_.emplace_back();
    if (directive.name.starts_with("el")) defined_.back().clear();
    if (directive.name == "endif" && defined_.size() > 1) defined_.pop_back();
    if (directive.name == "undef") {
      for (auto& in_branch : defined_) in_branch.erase(directive.operand);
    }
  }

  Result<void> paste(const File& file) {
    open_.push_back(&file);
    const bool guard_is_its_own = !defined_elsewhere_.contains(file.guard);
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
      const auto header = directive.name == "include" ? find(directive.operand, file) : nullptr;
      SUREFOOT_TRY(header);
      if (*header != nullptr || (is_pragma_once(directive) && open_.size() > 1)) {
        copy_up_to(directive.begin);
        copied = directive.end;
        if (*header != nullptr) SUREFOOT_TRY(include(**header, file));
        result_ += position.at(directive.next_line);
        pasted_any = true;
      } else if (pasted_any && (directive.name.starts_with("el") || directive.name == "endif")) {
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
  std::vector<const File*> open_;
  /// For each conditional branch that is open, the guards known to be defined inside it.
  std::vector<std::set<std::string>> defined_{1};
  std::set<std::string> defined_elsewhere_;  ///< Macros defined other than as a guard.
  std::string result_;
};

}  // namespace

Result<SourceUnit> capture_unit(const std::string& text, const std::string& options,
                                const std::map<std::string, std::string>& named_headers) {
  auto pasted = Paster(options, named_headers).paste_all(text);
  SUREFOOT_TRY(pasted);
  return SourceUnit{*std::move(pasted), options, os::working_directory()};
}

}  // namespace surefoot
