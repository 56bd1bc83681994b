#pragma once

#include <string>
#include <vector>

#include "support/error.hpp"

namespace surefoot {

struct ConfigEntry {
  std::string key;
  std::string
      value;  ///< As it would be spelled in a variable. A list's items are joined by commas.
  unsigned line = 0;
};

/// The entries of a flat TOML file of up to 64 KiB, but for `version`, which must be 1 if it is
/// there. An error names the file and, where there is one, the line.
Result<std::vector<ConfigEntry>> read_config_file(const std::string& path);

}  // namespace surefoot
