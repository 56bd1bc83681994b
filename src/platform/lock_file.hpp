#pragma once

#include <string>

// Small notes on disk that are made whole or not at all, on NFS too, and that outlast a power cut.
namespace surefoot::os {

enum class Marking { made, exists, failed };

/// Of several processes that try at once, one makes it. Makes the directories that are missing.
[[nodiscard]] Marking make_marker(const std::string& path, const std::string& text);

/// Empty if there is no such marker.
[[nodiscard]] std::string read_marker(const std::string& path);

/// Whether it is gone.
bool remove_marker(const std::string& path);

}  // namespace surefoot::os
