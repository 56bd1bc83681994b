#include "verify/vendor_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "backends/cpu/info/engine_device.hpp"
#include "source/source_text.hpp"

namespace surefoot::verify {
namespace {

constexpr std::string_view word_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

constexpr std::string_view compilers_prefixes[] = {"_", "cl_", "CL_", "FP_FAST_", "POCL_", "LLVM_"};

/// Every compiler of OpenCL C defines these, or none does.
constexpr std::string_view common_macros[] = {"CL_VERSION_1_0",
                                              "CL_VERSION_1_1",
                                              "CL_VERSION_1_2",
                                              "__ENDIAN_LITTLE__",
                                              "__FAST_RELAXED_MATH__",
                                              "__cplusplus",
                                              "__CUDACC__",
                                              "__HIPCC__",
                                              "_OPENMP",
                                              "_MSC_VER",
                                              "_WIN32"};

/// The engine's compiler defines these, so code that uses their values builds there too.
constexpr std::string_view varying_values[] = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__",
                                               "__clang_major__", "__FILE__", "__TIME__"};

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = text.find_first_of(word_letters); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_not_of(word_letters, at);
    words.push_back(text.substr(at, end - at));
    at = text.find_first_of(word_letters, end);
  }
  return words;
}

/// Which macros may differ between compilers, at one point in a file.
class Macros {
 public:
  explicit Macros(const DeviceInfo& device) : device_(device) {}

  void define(std::string_view definition) {
    const auto words = words_in(definition);
    if (!words.empty() && first_in(definition.substr(words.front().size()), true)) {
      derived_.emplace(words.front());
    }
  }

  [[nodiscard]] std::optional<std::string> first_in(std::string_view text, bool uses_values) const {
    for (const std::string_view word : words_in(text)) {
      const bool is_version = word == "__OPENCL_VERSION__";
      if (is_version ? uses_values : may_differ(word)) return std::string(word);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool may_differ(std::string_view word) const {
    if (derived_.contains(word)) return true;
    if (std::ranges::count(common_macros, word) != 0) return false;
    if (std::ranges::count(engine_extensions, word) != 0) return !device_.has_extension(word);
    return std::ranges::any_of(compilers_prefixes,
                               [&](auto start) { return word.starts_with(start); });
  }

  const DeviceInfo& device_;
  std::set<std::string, std::less<>> derived_;
};

bool is_conditional(const Directive& directive) {
  return directive.name.starts_with("if") || directive.name.starts_with("elif");
}

std::optional<std::string> varying_value_in(std::string text,
                                            std::span<const Directive> directives) {
  for (const Directive& directive : directives) {
    if (!is_conditional(directive)) continue;
    std::fill(text.begin() + directive.begin, text.begin() + directive.end, '\n');
  }
  const std::string code = without_comments(text);
  for (const std::string_view macro : varying_values) {
    if (code.find(macro) != std::string::npos) return std::string(macro);
  }
  return std::nullopt;
}

bool is_include_guard(const Directive& test, const Directive& next) {
  const auto tested = words_in(test.operand);
  const auto defined = words_in(next.operand);
  return next.name == "define" && !tested.empty() && !defined.empty() &&
         tested.back() == defined.front() && (defined.size() == 1 || next.precedes_code);
}

/// Blanks each #error that lies under a further conditional, in the group that `rest` is inside.
void blank_nested_errors(std::string& text, std::span<const Directive> rest) {
  int depth = 0;
  for (const Directive& directive : rest) {
    if (directive.name.starts_with("if")) ++depth;
    if (directive.name == "endif" && --depth < 0) return;
    if (directive.name != "error" || depth == 0) continue;
    std::replace_if(
        text.begin() + directive.begin, text.begin() + directive.end,
        [](char letter) { return letter != '\n'; }, ' ');
  }
}

}  // namespace

VendorConditionals::VendorConditionals(const ProgramSource& source, const DeviceInfo& device)
    : source_(source) {
  for (std::size_t unit = 0; unit < source.units.size(); ++unit) {
    Macros macros(device);
    const std::vector<Directive> directives = find_directives(source.units[unit].text);
    if (!macro_in_code_) macro_in_code_ = varying_value_in(source.units[unit].text, directives);
    for (std::size_t at = 0; at + 1 < directives.size(); ++at) {
      const Directive& directive = directives[at];
      if (directive.name == "define") macros.define(directive.operand);
      if (!is_conditional(directive)) continue;
      const bool continues = directive.name.starts_with("elif");
      const bool compares = directive.operand.find_first_of("<=>") != std::string::npos;
      const auto macro = macros.first_in(directive.operand, compares);
      if (!macro || is_include_guard(directive, directives[at + 1])) continue;
      conditionals_.push_back({unit, directive.begin, directive.end, continues, *macro});
    }
  }
}

ProgramSource VendorConditionals::decided(std::size_t first, std::size_t last, bool taken) const {
  ProgramSource source = source_;
  // A vendor's code may refuse old versions of its compiler, as the engine's would seem to be.
  for (std::size_t index = first; index < last; ++index) {
    const Conditional& conditional = conditionals_.at(index);
    const auto directives = find_directives(source_.units[conditional.unit].text);
    blank_nested_errors(
        source.units[conditional.unit].text,
        {std::ranges::upper_bound(directives, conditional.begin, {}, &Directive::begin),
         directives.end()});
  }
  while (last-- > first) {
    const Conditional& conditional = conditionals_.at(last);
    std::string& text = source.units[conditional.unit].text;
    const std::size_t size = conditional.end - conditional.begin;
    const auto lines = std::ranges::count(text.substr(conditional.begin, size), '\n');
    text.replace(conditional.begin, size,
                 fmt::format("#{} {:d}{}", conditional.continues ? "elif" : "if", taken,
                             std::string(lines, '\n')));
  }
  return source;
}

}  // namespace surefoot::verify
