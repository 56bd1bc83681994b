#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace surefoot::os {

using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

/// What tells a file from all others, whatever its names. Nothing if it does not exist.
[[nodiscard]] std::optional<FileIdentity> file_identity(const std::string& path);

}  // namespace surefoot::os
