#pragma once

#include <string>

#include "support/error.hpp"

namespace surefoot::registry {

/// The library that an .icd file names. A BOM, CRLF, blank lines, spaces at a line's ends and
/// comments that start with # are ignored. An error names the file and the cause.
Result<std::string> read_icd_file(const std::string& path);

}  // namespace surefoot::registry
