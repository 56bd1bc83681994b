#include "platform/file_io.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

namespace surefoot::os {

Result<RegularFile> open_regular_file(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return system_error("cannot open");
  if (!S_ISREG(status.st_mode)) {
    return Error{Fault::caller, CL_INVALID_VALUE,
                 S_ISDIR(status.st_mode) ? "is a folder, not a file" : "not a regular file"};
  }
  return RegularFile{std::move(file), static_cast<std::uint64_t>(status.st_size)};
}

Result<std::size_t> read_at(const Descriptor& file, std::uint64_t offset,
                            std::span<std::byte> target) {
  std::size_t done = 0;
  while (done < target.size()) {
    const ssize_t count = pread(file.get(), target.data() + done, target.size() - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) done += static_cast<std::size_t>(count);
    if (count < 0 && errno != EINTR) return system_error("cannot read");
  }
  return done;
}

Result<Descriptor> open_for_appending(const std::string& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
  if (!file) return system_error("cannot write");
  return file;
}

Result<CreatedFile> create_unique_file(const std::string& prefix, std::string_view suffix) {
  // Not mkstemp, which ignores the umask: the file is to become the user's result.
  static std::atomic<unsigned> attempts{0};
  while (true) {
    std::string path = fmt::format("{}{}-{}{}", prefix, getpid(), attempts++, suffix);
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file) return CreatedFile{std::move(file), std::move(path)};
    if (errno != EEXIST) return system_error("cannot write");
  }
}

Result<void> append_to_file(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) return system_error("cannot write");
  }
  return {};
}

Result<void> allocate_space(const Descriptor& file, std::uint64_t offset, std::uint64_t count) {
  do {
    errno = posix_fallocate(file.get(), static_cast<off_t>(offset), static_cast<off_t>(count));
  } while (errno == EINTR);
  // Some file systems cannot reserve, and the writes themselves will tell.
  if (errno == 0 || errno == EOPNOTSUPP || errno == EINVAL) return {};
  return system_error("cannot write");
}

Result<void> sync_to_disk(const Descriptor& file) {
  if (fsync(file.get()) != 0 && errno != EINVAL) return system_error("cannot write");
  return {};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): its destructor is what closes the file.
Result<void> close_written_file(Descriptor file) {
  // Closing any duplicate flushes the file, and unlike the destructor this can report a failure.
  const int duplicate = fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) return sync_to_disk(file);
  if (close(duplicate) != 0 && errno != EINTR) return system_error("cannot write");
  return {};
}

Result<void> rename_without_replacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return {};
  // NFS lacks that flag, and some file systems lack hard links too.
  if (errno != EEXIST && link(from.c_str(), to.c_str()) == 0) {
    unlink(from.c_str());
    return {};
  }
  if (errno == EEXIST || access(to.c_str(), F_OK) == 0) {
    errno = EEXIST;
  } else if (rename(from.c_str(), to.c_str()) == 0) {
    return {};
  }
  return system_error("cannot write");
}

Result<void> check_writable_folder(const std::string& path) {
  if (access(path.c_str(), W_OK | X_OK) != 0) return system_error("cannot write in its folder");
  return {};
}

}  // namespace surefoot::os
