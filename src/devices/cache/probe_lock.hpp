#pragma once

#include <string>

namespace surefoot::registry {

/// A lock file that is held while a driver is probed, so that processes that start together wait
/// for one probe. One that survives a reboot marks a probe that may have frozen the machine.
class ProbeLock {
 public:
  /// `record` is the name, in `directory`, of the file that the probe will write. It starts with
  /// `driver_key`. With no directory there is no file, and `try_lock` always succeeds.
  ProbeLock(std::string directory, std::string driver_key, const std::string& record,
            const std::string& boot);
  ProbeLock(const ProbeLock&) = delete;
  ProbeLock& operator=(const ProbeLock&) = delete;
  ~ProbeLock();

  /// Whether a probe of the driver, in any environment, began in an earlier boot and never ended.
  [[nodiscard]] bool was_left_by_earlier_boot() const;

  /// False if a running process holds the lock. True as well if the file cannot be created.
  [[nodiscard]] bool try_lock();

  /// Removes the driver's locks from earlier boots. Call it once a probe has returned.
  void remove_earlier_boots() const;

 private:
  [[nodiscard]] bool is_about_driver(const std::string& path) const;

  std::string directory_;
  std::string driver_key_;
  std::string suffix_;  ///< Of this boot's lock files.
  std::string path_;
  bool is_ours_ = false;
};

/// Removes this boot's locks whose holders are gone: the machine has survived those probes.
void remove_stale_probe_locks(const std::string& directory, const std::string& boot);

}  // namespace surefoot::registry
