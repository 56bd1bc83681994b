#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hal/program.hpp"
#include "support/error.hpp"

namespace surefoot {

/// Ends the text of a unit whose headers are all left to the compiler. As a part of the text, it
/// reaches workers and program binaries.
inline constexpr std::string_view unpasted_mark = "\n\n// Surefoot has left the headers on disk.\n";

/// Makes a unit that builds the same on any device, from any directory, at any later time, by
/// pasting in the headers that `text` includes. They are sought in `named_headers` (those of
/// clCompileProgram), beside the including file, in the -I directories of `options` and in the
/// working directory. An #include that is not found is left to the compiler. So are all of them if
/// they are on disk and only the compiler can tell which are needed, as when a header includes
/// itself on a test of a compiler's macro. Nesting past 200 headers or 1,000 conditionals, or a
/// result over 64 MiB, is an error, with CL_BUILD_PROGRAM_FAILURE.
Result<SourceUnit> capture_unit(const std::string& text, const std::string& options,
                                const std::map<std::string, std::string>& named_headers = {});

struct CapturedFile {
  SourceUnit unit;
  std::vector<std::string> headers_read;  ///< The real paths of those that came from disk.
};

/// The same for the text of a file, whose `name` messages then show, with `prelude` put before it.
/// Every header that is found is pasted, and what rules that out is an error.
Result<CapturedFile> capture_file(const std::string& name, const std::string& prelude,
                                  const std::string& text, const std::string& options,
                                  const std::map<std::string, std::string>& named_headers);

}  // namespace surefoot
