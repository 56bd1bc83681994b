#include <CL/cl.h>

#include <algorithm>
#include <filesystem>

#include "cli/cause.hpp"
#include "cli/portability.hpp"
#include "platform/files.hpp"
#include "source/headers.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

constexpr std::size_t largest_source = std::size_t{16} << 20;

/// As directives, since vendors differ on spaces and quotes in options.
Result<std::string> definitions(const std::vector<std::string>& macros) {
  std::string text = "#line 1 \"<command line>\"\n";
  for (std::string macro : macros) {
    if (macro.empty() || macro.starts_with('=') || macro.ends_with('\\') ||
        macro.find_first_of("\r\n") != std::string::npos) {
      return make_error(Fault::caller, CL_INVALID_VALUE,
                        "-D takes NAME or NAME=VALUE, on one line, not '{}'", macro);
    }
    const std::size_t equals = macro.find('=');
    text += "#define " +
            (equals == std::string::npos ? macro + " 1" : macro.replace(equals, 1, " ")) + "\n";
  }
  return text;
}

}  // namespace

Result<SourceFile> read_source_file(const CheckRequest& request) {
  auto text = os::read_file(request.file, largest_source);
  SUREFOOT_TRY(text);
  if (text->starts_with("\xef\xbb\xbf")) text->erase(0, 3);
  while (text->ends_with('\x1a')) text->pop_back();  // The end-of-file mark of DOS.
  if (text->find('\0') != std::string::npos) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "{} is not UTF-8 text", request.file);
  }
  if (trimmed(*text).empty()) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "{} is empty", request.file);
  }

  std::vector<std::string> directories = request.include_directories;
  for (const std::string& directory : directories) {
    if (std::error_code ignored; !std::filesystem::is_directory(directory, ignored)) {
      return make_error(Fault::caller, CL_INVALID_VALUE, "-I {}: there is no such directory",
                        directory);
    }
  }
  const std::string beside = std::filesystem::path(request.file).parent_path();
  if (!beside.empty()) directories.insert(directories.begin(), beside);
  std::string all_options;
  std::string plain_options;
  for (const std::string& directory : directories) {
    all_options += " -I " + double_quoted(directory);
    if (shell_quoted(directory) == directory) plain_options += " -I " + directory;
  }

  const auto defined = definitions(request.macros);
  SUREFOOT_TRY(defined);
  auto unit = capture_unit(
      fmt::format("{}#line 1 {}\n{}", *defined, double_quoted(printable(request.file)), *text),
      all_options);
  if (!unit) return unit.error().during("{}", request.file);
  unit->options = plain_options;  // The headers are pasted in, but for those that a macro chooses.
  return SourceFile{request.file, *std::move(unit)};
}

}  // namespace surefoot::cli
