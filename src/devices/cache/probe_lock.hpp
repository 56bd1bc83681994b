#pragma once

#include <string>

// A note on disk that a driver is being probed. Within a boot, it makes processes that start
// together wait for one probe. After a reboot, it tells of a probe that may have frozen the
// machine.
namespace surefoot::registry {

class ProbeLock {
 public:
  /// `record` is the name, in `directory`, of the file that the probe will write. It starts with
  /// `driver_key`. With no directory nothing is noted.
  ProbeLock(std::string directory, std::string driver_key, const std::string& record,
            const std::string& boot);
  ProbeLock(const ProbeLock&) = delete;
  ProbeLock& operator=(const ProbeLock&) = delete;
  ~ProbeLock();

  /// Whether a probe of the driver, under any circumstances, began in an earlier boot and never
  /// ended.
  [[nodiscard]] bool was_left_by_earlier_boot() const;

  /// Writes the note, unless that is impossible. False if a process that is at work has done so.
  [[nodiscard]] bool declare();

  /// After a probe has come back, removes the driver's notes from earlier boots.
  void clear_abandoned() const;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] bool is_about_driver(const std::string& path) const;

  std::string directory_;
  std::string driver_key_;
  std::string ending_;  ///< Of the names of this boot's notes.
  std::string path_;
  bool is_ours_ = false;
};

/// Removes this boot's notes whose processes are gone: the machine has outlived those probes.
void clear_notes_of_killed_probes(const std::string& directory, const std::string& boot);

}  // namespace surefoot::registry
