#include "source/headers.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "source/build_options.hpp"
#include "source/header_paster.hpp"

namespace surefoot {
namespace {

bool mentions_headers(std::string_view text) {
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    const auto asks = [](const Token& token) {
      return token.spelling.starts_with("__has_include");
    };
    if (line->includes() || std::ranges::any_of(line->tokens, asks)) {
      return true;
    }
  }
  return false;
}

/// Pastes the headers of one unit, assuming as little about the compiler as its size allows.
class UnitCapture {
 public:
  UnitCapture(std::vector<SourceFile> files, const ParsedOptions& options,
              const std::map<std::string, std::string>& named_headers)
      : files_(std::move(files)),
        options_("<options>", options.macro_directives()),
        search_(options.directories, named_headers) {
    for (const SourceFile& file : files_) search_.read_ahead(file);
  }

  /// Nothing if the headers are better left to the compiler, which `may_give_up` allows as long as
  /// they are all on disk.
  Result<std::optional<std::string>> paste(bool may_give_up) {
    auto compact =
        run({.assumes = true, .may_give_up = may_give_up && !search_.found_named_header()});
    if (!compact || !*compact || !has_assumed_) return compact;
    constexpr std::size_t slack = std::size_t{64} << 10;
    auto exact = run({.may_give_up = true,
                      .most_bytes = std::min(2 * (*compact)->size() + slack, largest_unit)});
    return exact && *exact ? std::move(exact) : std::move(compact);
  }

  [[nodiscard]] const std::vector<std::string>& headers_read() const {
    return search_.paths_read();
  }

 private:
  Result<std::optional<std::string>> run(HeaderPaster::Policy policy) {
    for (HeaderPaster::TrackedMacros tracked;;) {
      const std::size_t tracked_before = tracked.size();
      HeaderPaster paster(search_, options_, tracked, policy);
      auto text = paster.paste(files_);
      has_assumed_ = paster.has_assumed();
      if (!text || !*text || tracked.size() == tracked_before) return text;
    }
  }

  std::vector<SourceFile> files_;
  SourceFile options_;
  HeaderSearch search_;
  bool has_assumed_ = false;
};

}  // namespace

Result<SourceUnit> capture_unit(const std::string& text, const std::string& options,
                                const std::map<std::string, std::string>& named_headers) {
  SourceUnit unit{std::string(without_byte_order_mark(text)), options, os::working_directory()};
  if (text.size() <= largest_unit && !mentions_headers(text)) return unit;
  auto pasted = UnitCapture({SourceFile("<source>", text)}, ParsedOptions(options), named_headers)
                    .paste(true);
  SUREFOOT_TRY(pasted);
  unit.text = *pasted ? **std::move(pasted) : unit.text + std::string(unpasted_mark);
  return unit;
}

Result<CapturedFile> capture_file(const std::string& name, const std::string& prelude,
                                  const std::string& text, const std::string& options,
                                  const std::map<std::string, std::string>& named_headers) {
  UnitCapture capture({SourceFile("<prelude>", prelude), SourceFile(name, text)},
                      ParsedOptions(options), named_headers);
  auto pasted = capture.paste(false);
  SUREFOOT_TRY(pasted);
  return CapturedFile{{std::move(*pasted).value_or(""), options, os::working_directory()},
                      capture.headers_read()};
}

}  // namespace surefoot
