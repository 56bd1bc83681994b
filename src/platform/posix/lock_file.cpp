#include "platform/lock_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "platform/descriptor.hpp"
#include "platform/trusted_path.hpp"

// A lock file is a symbolic link, whose target names its holder.
namespace surefoot::os {
namespace {

/// A list that a signal handler can walk, so its nodes are never freed.
struct CreatedLock {
  std::string path;
  std::string holder;
  const CreatedLock* next;
};

std::atomic<bool> records_locks{false};
std::atomic<const CreatedLock*> created_locks{nullptr};

void record_lock(const std::string& path, const std::string& holder) {
  auto* lock = new CreatedLock{path, holder, created_locks};
  while (!created_locks.compare_exchange_weak(lock->next, lock)) continue;
}

/// A lock with another holder was taken after this process released it.
void remove_locks_and_die(int signal) {
  for (const CreatedLock* lock = created_locks; lock != nullptr; lock = lock->next) {
    std::array<char, 64> holder{};
    if (readlink(lock->path.c_str(), holder.data(), holder.size() - 1) > 0 &&
        lock->holder == holder.data()) {
      unlink(lock->path.c_str());
    }
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::string directory_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

void flush_directory_of(const std::string& path) {
  const Descriptor directory(open(directory_of(path).c_str(), O_DIRECTORY | O_CLOEXEC));
  if (directory) fsync(directory.get());
}

}  // namespace

LockResult create_lock_file(const std::string& path, const std::string& holder) {
  if (records_locks) record_lock(path, holder);
  if (!make_private_directory(directory_of(path))) return LockResult::failed;
  if (symlink(holder.c_str(), path.c_str()) != 0) {
    return errno == EEXIST ? LockResult::exists : LockResult::failed;
  }
  flush_directory_of(path);
  return LockResult::created;
}

std::string lock_file_holder(const std::string& path) {
  if (struct stat link{}; lstat(path.c_str(), &link) != 0 || link.st_uid != geteuid()) return {};
  std::error_code absent;
  return std::filesystem::read_symlink(path, absent);
}

bool remove_lock_file(const std::string& path) {
  if (unlink(path.c_str()) != 0) return errno == ENOENT;
  flush_directory_of(path);
  return true;
}

RemoveLocksOnSignal::RemoveLocksOnSignal() {
  records_locks = true;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    if (sigaction(signal, nullptr, &before) != 0 || before.sa_handler != SIG_DFL) continue;
    std::signal(handled_.emplace_back(signal), remove_locks_and_die);
  }
}

RemoveLocksOnSignal::~RemoveLocksOnSignal() {
  for (const int signal : handled_) std::signal(signal, SIG_DFL);
  records_locks = false;
}

}  // namespace surefoot::os
