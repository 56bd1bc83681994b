#include "platform/trusted_path.hpp"

#include <CL/cl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <deque>
#include <filesystem>

#include "platform/gpu_hardware.hpp"
#include "platform/host.hpp"

namespace surefoot::os {
namespace {

/// In a sticky directory, such as /tmp, others can add files but cannot replace ours.
enum class Sticky { refused, allowed };

/// Many systems give each user a group of the same name, and a umask that lets it write.
bool is_personal_group(gid_t group) {
  return group == getegid() && group_name(group) == account_name();
}

bool others_can_write(const struct stat& status) {
  return (status.st_mode & S_IWOTH) != 0 ||
         ((status.st_mode & S_IWGRP) != 0 && !is_personal_group(status.st_gid));
}

bool is_trusted(const std::filesystem::path& path, Sticky at_the_end) {
  struct stat root{};
  if (!path.is_absolute() || stat("/", &root) != 0) return false;
  std::deque<std::filesystem::path> parts(path.begin(), path.end());
  std::filesystem::path here;  // Has no links in it.
  struct stat directory = root;
  for (int links_left = 40; !parts.empty();) {
    const std::filesystem::path next = here / parts.front();
    parts.pop_front();
    struct stat status{};
    if (lstat(next.c_str(), &status) != 0) return true;
    // In a user namespace, root's files show another owner.
    if (status.st_uid != geteuid() && status.st_uid != 0 && status.st_uid != root.st_uid) {
      return false;
    }
    if (S_ISLNK(status.st_mode)) {
      std::error_code failure;
      const std::filesystem::path target = std::filesystem::read_symlink(next, failure);
      if (failure || --links_left == 0) return false;
      parts.insert(parts.begin(), target.begin(), target.end());
    } else if (!S_ISDIR(status.st_mode)) {
      return true;  // Nothing can be in it.
    } else if ((status.st_mode & S_ISVTX) == 0 && others_can_write(status)) {
      return false;
    } else {
      here = next;
      directory = status;
    }
  }
  return at_the_end == Sticky::allowed || !others_can_write(directory);
}

}  // namespace

bool is_private_directory(const std::string& path) {
  return is_trusted(path, Sticky::refused);
}

Result<void> make_private_directory(const std::string& path, Readers readers) {
  const auto not_private = [&] {
    return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY,
                      "{} is not a directory that only this user can change", path);
  };
  if (!is_private_directory(path)) return not_private();
  const mode_t mode = readers == Readers::owner ? 0700 : 0755;
  if (mkdir(path.c_str(), mode) != 0 && errno == ENOENT) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      mkdir(path.substr(0, end).c_str(), mode);
    }
  }
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return system_error("cannot make " + path);
  // In a sticky directory, another user may have been quicker.
  if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && is_private_directory(path))
    return {};
  return not_private();
}

std::vector<std::string> temporary_directories() {
  std::vector<std::string> places{environment("TMPDIR").value_or(""), "/tmp", "/var/tmp"};
  std::erase_if(places, [](const std::string& path) { return !is_trusted(path, Sticky::allowed); });
  return places;
}

std::string private_directory_or_fallback(const std::string& preferred, const std::string& name) {
  if (is_private_directory(preferred)) return preferred;
  for (const std::string& parent : temporary_directories()) {
    std::string path = fmt::format("{}/surefoot-{}-{}", parent, name, geteuid());
    if (is_private_directory(path)) return path;
  }
  return {};
}

}  // namespace surefoot::os
