#pragma once

#include <string>
#include <string_view>

// Places in source whose headers are pasted in, as "file:line" by its #line directives.
namespace surefoot::cli {

/// Of a kernel's definition. Empty if a macro makes its name.
[[nodiscard]] std::string location_of_kernel(const std::string& kernel, const std::string& source);

/// Does not build, and its log shows how a compiler names places.
inline constexpr std::string_view calibration_source = "#line 1 \"calibration\"\n#error measured\n";

/// Some compilers name every place by its line in all that they were given. This puts the file and
/// line back into the log of `source`, given the same compiler's log of `calibration_source`.
[[nodiscard]] std::string with_source_locations(const std::string& log, const std::string& source,
                                                const std::string& calibration_log);

}  // namespace surefoot::cli
