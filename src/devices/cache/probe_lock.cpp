#include "devices/cache/probe_lock.hpp"

#include <algorithm>

#include "devices/cache/store.hpp"
#include "platform/directory.hpp"
#include "platform/host.hpp"
#include "platform/lock_file.hpp"

namespace surefoot::registry {
namespace {

constexpr const char* lock_suffix = ".probing";

std::string suffix_for_boot(const std::string& boot) {
  return "." + short_hash(boot) + lock_suffix;
}

}  // namespace

ProbeLock::ProbeLock(std::string directory, std::string driver_key, const std::string& record,
                     const std::string& boot)
    : directory_(std::move(directory)),
      driver_key_(std::move(driver_key)),
      suffix_(suffix_for_boot(boot)),
      path_(directory_ + "/" + record + suffix_) {}

ProbeLock::~ProbeLock() {
  if (is_ours_ && os::lock_file_holder(path_) == os::process_token()) os::remove_lock_file(path_);
}

bool ProbeLock::is_about_driver(const std::string& path) const {
  return path.starts_with(directory_ + "/" + driver_key_) && path.ends_with(lock_suffix);
}

bool ProbeLock::was_left_by_earlier_boot() const {
  return std::ranges::any_of(os::entries_of(directory_), [&](const std::string& path) {
    return is_about_driver(path) && !path.ends_with(suffix_) && !os::lock_file_holder(path).empty();
  });
}

bool ProbeLock::try_lock() {
  if (directory_.empty()) return true;
  const os::LockResult result = os::create_lock_file(path_, os::process_token());
  is_ours_ = result == os::LockResult::created;
  if (result != os::LockResult::exists) return true;
  const std::string holder = os::lock_file_holder(path_);
  if (os::is_running(holder)) return false;
  // Two processes may both take over from a dead one, which costs only a second probe.
  return os::lock_file_holder(path_) == holder && !os::remove_lock_file(path_);
}

void ProbeLock::remove_earlier_boots() const {
  for (const std::string& path : os::entries_of(directory_)) {
    if (is_about_driver(path) && !path.ends_with(suffix_)) os::remove_lock_file(path);
  }
}

void remove_stale_probe_locks(const std::string& directory, const std::string& boot) {
  if (directory.empty()) return;
  const std::string suffix = suffix_for_boot(boot);
  for (const std::string& path : os::entries_of(directory)) {
    if (!path.ends_with(suffix)) continue;
    const std::string holder = os::lock_file_holder(path);
    if (!os::is_running(holder) && os::lock_file_holder(path) == holder) os::remove_lock_file(path);
  }
}

}  // namespace surefoot::registry
