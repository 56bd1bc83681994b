#pragma once

#include <string>
#include <vector>

// Reads libraries' files without loading them.
namespace surefoot::os {

/// What a library tells the dynamic linker.
struct DynamicSection {
  std::vector<std::string> needed;
  std::string rpath;    ///< Searched before LD_LIBRARY_PATH, for its dependencies' needs too.
  std::string runpath;  ///< Searched after that.
};

/// Empty if the file is no 64-bit library.
[[nodiscard]] DynamicSection read_dynamic_section(const std::string& path);

/// The processor that a library was built for, if that is not this program's. Empty if it is, or if
/// the file is no library.
[[nodiscard]] std::string foreign_architecture(const std::string& path);

}  // namespace surefoot::os
