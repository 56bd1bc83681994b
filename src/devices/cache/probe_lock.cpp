#include "devices/cache/probe_lock.hpp"

#include <algorithm>

#include "devices/cache/store.hpp"
#include "platform/directory.hpp"
#include "platform/host.hpp"
#include "platform/lock_file.hpp"

namespace surefoot::registry {
namespace {

constexpr const char* intent_suffix = ".probing";

std::string ending_of_notes_in(const std::string& boot) {
  return "." + short_hash(boot) + intent_suffix;
}

}  // namespace

ProbeLock::ProbeLock(std::string directory, std::string driver_key, const std::string& record,
                     const std::string& boot)
    : directory_(std::move(directory)),
      driver_key_(std::move(driver_key)),
      ending_(ending_of_notes_in(boot)),
      path_(directory_ + "/" + record + ending_) {}

ProbeLock::~ProbeLock() {
  if (is_ours_ && os::read_marker(path_) == os::process_token()) os::remove_marker(path_);
}

bool ProbeLock::is_about_driver(const std::string& path) const {
  return path.starts_with(directory_ + "/" + driver_key_) && path.ends_with(intent_suffix);
}

bool ProbeLock::was_left_by_earlier_boot() const {
  return std::ranges::any_of(os::entries_of(directory_), [&](const std::string& path) {
    return is_about_driver(path) && !path.ends_with(ending_);
  });
}

bool ProbeLock::declare() {
  if (directory_.empty()) return true;
  const os::Marking marking = os::make_marker(path_, os::process_token());
  is_ours_ = marking == os::Marking::made;
  if (marking != os::Marking::exists) return true;
  const std::string holder = os::read_marker(path_);
  if (os::is_at_work(holder)) return false;
  // Two processes may both take over from a dead one, which costs only a second probe.
  return os::read_marker(path_) == holder && !os::remove_marker(path_);
}

void ProbeLock::clear_abandoned() const {
  for (const std::string& path : os::entries_of(directory_)) {
    if (is_about_driver(path) && !path.ends_with(ending_)) os::remove_marker(path);
  }
}

void clear_notes_of_killed_probes(const std::string& directory, const std::string& boot) {
  if (directory.empty()) return;
  const std::string ending = ending_of_notes_in(boot);
  for (const std::string& path : os::entries_of(directory)) {
    if (!path.ends_with(ending)) continue;
    const std::string holder = os::read_marker(path);
    if (!os::is_at_work(holder) && os::read_marker(path) == holder) os::remove_marker(path);
  }
}

}  // namespace surefoot::registry
