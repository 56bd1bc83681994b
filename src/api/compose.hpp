#pragma once

#include <string>

#include "source/headers.hpp"
#include "surefoot/program.hpp"

namespace surefoot::v1::detail {

/// The one text that any device builds for `source`: with its precision, defines and headers.
[[nodiscard]] CapturedFile compose(const Source& source, const BuildOptions& options);

[[nodiscard]] std::string read_source_file(const std::string& path);

}  // namespace surefoot::v1::detail
