#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// Files that many processes share without locks, and that may be lost at any time.
namespace surefoot::os {

/// The contents of a regular file that this user owns and no other can change. Marks it as used.
[[nodiscard]] std::optional<std::string> read_cache_file(const std::string& path,
                                                         std::size_t limit);

/// Readers see the old file or the whole new one. Makes the directories that are missing, and
/// refuses one that is not private.
Result<void> write_cache_file(const std::string& path, std::string_view contents);

/// Removes the files that were used longest ago, until the rest have `limit` bytes at most. Only
/// this user's files count, in a private directory, whose names start with 16 hexadecimal digits.
void trim_cache_directory(const std::string& directory, std::uint64_t limit);

/// The hash that the linker made of this program. Empty if it made none.
[[nodiscard]] std::string program_build_id();

}  // namespace surefoot::os
