#pragma once

#include <string>
#include <vector>

#include "platform/files.hpp"

// Whoever can write to a directory can replace what is in it, with a link for instance. These
// functions tell the places where only this user and root can.
namespace surefoot::os {

/// Whether no other user can change what the absolute `path` leads to, or what is in it. Every
/// directory and link on the way counts. A path that does not exist yet is judged by the part that
/// does, so ask again after making it.
[[nodiscard]] bool is_private_directory(const std::string& path);

/// Makes the directory and its parents, those that are missing. It is an error unless it is then
/// private and this user's own.
Result<void> make_private_directory(const std::string& path, Readers readers = Readers::owner);

/// $TMPDIR, /tmp and /var/tmp, but for those in which another user could replace our files.
[[nodiscard]] std::vector<std::string> temporary_directories();

/// `preferred` if it is private. Otherwise a private path in a temporary directory, which has
/// `name` in it and is the same for all this user's processes. Empty if there is none.
[[nodiscard]] std::string private_directory_or_fallback(const std::string& preferred,
                                                        const std::string& name);

}  // namespace surefoot::os
