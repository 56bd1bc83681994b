#include "platform/files.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "platform/descriptor.hpp"
#include "platform/resource_limits.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

/// The kernel's name for the file that holds this code. Unlike dladdr's it is absolute, so it
/// stays right when the program changes directory.
std::filesystem::path own_file() {
  const auto here = reinterpret_cast<std::uintptr_t>(&own_file);
  if (const auto maps = read_file("/proc/self/maps", std::size_t{64} << 20)) {
    for (const std::string& line : split(*maps, '\n')) {
      char* rest = nullptr;
      const std::uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
      const std::uintptr_t end = std::strtoull(rest + 1, nullptr, 16);
      const std::size_t path = line.find('/');
      if (begin <= here && here < end && path != std::string::npos) return line.substr(path);
    }
  }
  return {};
}

}  // namespace

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const auto unreadable = [&] {
    return Error{Fault::caller, CL_INVALID_VALUE, system_error("cannot read " + path).message};
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return unreadable();
  if (!S_ISREG(status.st_mode)) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "{} is not a regular file", path);
  }
  std::string text;
  std::array<char, 16384> block;
  // Files under /proc claim to be empty, so the size is checked as they are read too.
  while (std::max<std::size_t>(text.size(), status.st_size) <= limit) {
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count == 0) return text;
    if (count > 0) text.append(block.data(), count);
    if (count < 0 && errno != EINTR) return unreadable();
  }
  return make_error(Fault::caller, CL_INVALID_VALUE, "{} is larger than {} bytes", path, limit);
}

Result<void> replace_file(const std::string& path, std::string_view contents, Readers readers) {
  errno = EFBIG;
  if (contents.size() > file_size_limit()) return system_error("cannot write " + path);
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error("cannot write " + path);
  errno = ENOSPC;  // The cause of a short write, which sets none.
  if (write(file.get(), contents.data(), contents.size()) == std::ssize(contents) &&
      (readers == Readers::owner || fchmod(file.get(), 0644) == 0) &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = system_error("cannot write " + path);
  unlink(draft.c_str());
  return error;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::string working_directory() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

const std::string& install_root() {
  // Never destroyed: a program may use OpenCL from its exit handlers.
  static const auto* const root = new std::string(own_file().parent_path().parent_path());
  return *root;
}

}  // namespace surefoot::os
