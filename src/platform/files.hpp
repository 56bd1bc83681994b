#pragma once

#include <cstddef>
#include <string>

#include "support/error.hpp"

namespace surefoot::os {

/// The whole of a regular file. Anything else (a FIFO, a directory), or more than `limit` bytes,
/// is an error at once, which names the path.
Result<std::string> read_file(const std::string& path, std::size_t limit);

/// The value of an environment variable, or nothing if it is unset.
[[nodiscard]] std::optional<std::string> environment(const char* name);

/// Empty if the directory is gone.
[[nodiscard]] std::string working_directory();

/// The directory that holds Surefoot's bin/ and lib/: the one above the library or program that
/// this code is linked into. So an install can be moved.
[[nodiscard]] const std::string& install_root();

}  // namespace surefoot::os
