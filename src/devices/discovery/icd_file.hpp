#pragma once

#include <string>

#include "base/error.hpp"

namespace surefoot::fleet {

/// The library that an .icd file names. A BOM, CRLF, blank lines, spaces at a line's ends and
/// comments that start with # are ignored. An error names the file and the cause.
Result<std::string> read_icd_file(const std::string& path);

}  // namespace surefoot::fleet
