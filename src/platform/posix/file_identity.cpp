#include "platform/file_identity.hpp"

#include <sys/stat.h>

namespace surefoot::os {

std::optional<FileIdentity> file_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

}  // namespace surefoot::os
