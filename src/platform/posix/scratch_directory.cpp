#include "platform/scratch_directory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "platform/trusted_path.hpp"

namespace surefoot::os {

bool is_writable_place(const std::string& path) {
  for (std::filesystem::path place = path; place.has_relative_path(); place = place.parent_path()) {
    if (faccessat(AT_FDCWD, (place / ".").c_str(), W_OK | X_OK, AT_EACCESS) == 0) return true;
    if (errno != ENOENT) return false;
  }
  return false;
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  if (!path.empty()) std::filesystem::remove_all(path, ignored);
}

std::vector<std::string> writable_candidates(const std::string& preferred) {
  std::vector<std::string> places = temporary_directories();
  if (is_private_directory(preferred)) places.insert(places.begin(), preferred);
  return places;
}

ScratchDirectory::ScratchDirectory(const std::vector<std::string>& parents) {
  for (const std::string& parent : parents) {
    std::string name = parent + "/surefoot-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) continue;
    path_ = std::move(name);
    break;
  }
}

}  // namespace surefoot::os
