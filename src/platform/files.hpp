#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace surefoot::os {

/// The whole of a regular file. Anything else (a FIFO, a directory), or more than `limit` bytes,
/// is an error at once, which names the path.
Result<std::string> read_file(const std::string& path, std::size_t limit);

enum class Readers { owner, anyone };

/// Readers see the old contents or the new, never a part.
Result<void> replace_file(const std::string& path, std::string_view contents, Readers readers);

/// The value of an environment variable, or nothing if it is unset.
[[nodiscard]] std::optional<std::string> environment(const char* name);

/// Empty if the directory is gone.
[[nodiscard]] std::string working_directory();

/// The directory that holds Surefoot's bin/ and lib/: the one above the library or program that
/// this code is linked into. So an install can be moved.
[[nodiscard]] const std::string& install_root();

}  // namespace surefoot::os
