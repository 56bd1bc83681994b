#pragma once

#include <string>
#include <vector>

// Lock files that name their holder. They are created atomically, on NFS too, and survive a power
// cut.
namespace surefoot::os {

enum class LockResult { created, exists, failed };

/// Of several processes that try at once, one creates it. Makes the directories that are missing.
[[nodiscard]] LockResult create_lock_file(const std::string& path, const std::string& holder);

/// Empty if this user has made no such lock file.
[[nodiscard]] std::string lock_file_holder(const std::string& path);

/// Whether it is gone.
bool remove_lock_file(const std::string& path);

/// While it lives, SIGINT, SIGTERM and SIGHUP remove the lock files that this process has created
/// since, and then end the process. Signals that are ignored or handled are left so. Only for
/// Surefoot's own programs, and one at a time.
class RemoveLocksOnSignal {
 public:
  RemoveLocksOnSignal();
  RemoveLocksOnSignal(const RemoveLocksOnSignal&) = delete;
  RemoveLocksOnSignal& operator=(const RemoveLocksOnSignal&) = delete;
  ~RemoveLocksOnSignal();

 private:
  std::vector<int> handled_;
};

}  // namespace surefoot::os
