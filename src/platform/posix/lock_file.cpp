#include "platform/lock_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "platform/descriptor.hpp"
#include "platform/scratch_directory.hpp"

// A marker is a symbolic link, whose target is its text.
namespace surefoot::os {
namespace {

std::string directory_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

void flush_directory_of(const std::string& path) {
  const Descriptor directory(open(directory_of(path).c_str(), O_DIRECTORY | O_CLOEXEC));
  if (directory) fsync(directory.get());
}

}  // namespace

Marking make_marker(const std::string& path, const std::string& text) {
  make_private_directories(directory_of(path));
  if (symlink(text.c_str(), path.c_str()) != 0) {
    return errno == EEXIST ? Marking::exists : Marking::failed;
  }
  flush_directory_of(path);
  return Marking::made;
}

std::string read_marker(const std::string& path) {
  std::error_code absent;
  return std::filesystem::read_symlink(path, absent);
}

bool remove_marker(const std::string& path) {
  if (unlink(path.c_str()) != 0) return errno == ENOENT;
  flush_directory_of(path);
  return true;
}

}  // namespace surefoot::os
