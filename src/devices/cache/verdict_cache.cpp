#include "devices/cache/verdict_cache.hpp"

#include <algorithm>
#include <thread>

#include "devices/cache/incidents.hpp"
#include "devices/cache/probe_lock.hpp"
#include "devices/cache/store.hpp"
#include "devices/discovery/identity.hpp"
#include "devices/probe/features.hpp"
#include "devices/probe/parallel_for.hpp"
#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/library.hpp"
#include "platform/scratch_directory.hpp"

namespace surefoot::registry {
namespace {

constexpr const char* record_suffix = ".verdict";
constexpr std::chrono::milliseconds poll_interval{20};

bool covers(const ProbeRecord& record, const Driver& driver, const DeviceFilter& wanted) {
  return record.listing &&
         std::ranges::all_of(identify(driver, record.listing->devices), [&](const Device& device) {
           return !wanted(device) || record.test_run_of(device.id) != nullptr;
         });
}

/// Whether the library whose absence kept the driver from loading is there now.
bool has_found_its_library(const Driver& driver, const Verdict& verdict) {
  const std::string name = missing_library(verdict);
  if (name.empty()) return false;
  const std::string beside = driver.real_path.substr(0, driver.real_path.rfind('/') + 1) + name;
  return !os::find_library(name).empty() || !os::find_library(beside).empty();
}

ProbeRecord frozen_machine_record() {
  return {
      DeviceListing{{.status = Status::hung,
                     .detail = "a probe of it in an earlier boot never came back, so it may have "
                               "frozen the machine",
                     .expiry = Expiry::lasting}}};
}

}  // namespace

VerdictCache::VerdictCache(const Settings& settings, const InventoryOptions& options)
    : settings_(settings),
      options_(options),
      now_(ProbeStamp::now(settings)),
      store_(store_directory(settings)),
      environment_(environment_fingerprint()),
      incidents_(read_incidents(store_, now_.time)) {}

std::vector<ProbeRecord> VerdictCache::records_of(const std::vector<Driver>& drivers,
                                                  const DeviceFilter& wanted) const {
  std::vector<ProbeRecord> records(drivers.size());
  std::vector<std::size_t> unknown;
  for (std::size_t index = 0; index < drivers.size(); ++index) {
    if (drivers[index].verdict.status != Status::ok) continue;
    records[index] = load(drivers[index]);
    if (!covers(records[index], drivers[index], wanted)) unknown.push_back(index);
  }
  remove_stale_probe_locks(store_, now_.boot);
  if (!unknown.empty()) prepare_store(store_);
  parallel_for(unknown.size(), [&](std::size_t job) {
    const Driver& driver = drivers[unknown[job]];
    records[unknown[job]] = probe_under_lock(driver, wanted);
    if (options_.progress) options_.progress(driver, "");
  });
  return records;
}

std::vector<TestResult> VerdictCache::tests_of_engine(const Device& engine) const {
  const std::string program = os::install_root() + "/bin/surefoot-cpu";
  const Driver driver{.library = program, .real_path = program};
  ProbeRecord record = load(driver);
  if (record.test_runs.empty()) {
    record = {DeviceListing{.stamp = now_}, {self_test_engine(engine, settings_)}};
    prepare_store(store_);
    save(driver, record);
  }
  return record.test_runs.front().tests;
}

std::vector<Incident> VerdictCache::incidents_of(const std::string& device_key) const {
  std::vector<Incident> incidents = incidents_;
  std::erase_if(incidents, [&](const Incident& any) { return any.device_key != device_key; });
  return incidents;
}

std::string VerdictCache::record_name(const Driver& driver) const {
  return driver_key(driver) + "-" + short_hash(driver.library + "\n" + environment_) +
         record_suffix;
}

ProbeRecord VerdictCache::load(const Driver& driver) const {
  if (store_.empty()) return {};
  ProbeRecord record = read_record(store_ + "/" + record_name(driver));
  if (!record.listing || record.dependencies.have_changed()) return {};
  const auto is_refused = [&](const ProbeStamp& then) {
    return options_.refresh && (then.time < now_.time || then.time > wall_clock_now());
  };
  // A device that has failed in a run since it passed has to pass again. If the clock was set
  // back, there is no telling which came first.
  const auto has_failed_since = [&](const TestRun& test_run) {
    return fatal_failure(test_run.tests) == nullptr &&
           std::ranges::any_of(incidents_of(device_key(driver, test_run.device_id)),
                               [&](const Incident& incident) {
                                 return incident.counts && (incident.time > test_run.stamp.time ||
                                                            test_run.stamp.time > wall_clock_now());
                               });
  };
  std::erase_if(record.test_runs, [&](const TestRun& test_run) {
    return is_refused(test_run.stamp) || !is_still_valid(test_run, now_) ||
           has_failed_since(test_run);
  });
  const DeviceListing& listing = *record.listing;
  if (is_refused(listing.stamp) || !is_still_valid(listing.verdict, listing.stamp, now_) ||
      has_found_its_library(driver, listing.verdict)) {
    record.listing.reset();
  }
  return record;
}

void VerdictCache::save(const Driver& driver, const ProbeRecord& record) const {
  if (!store_.empty()) write_record(store_ + "/" + record_name(driver), record);
}

ProbeRecord VerdictCache::probe_under_lock(const Driver& driver, const DeviceFilter& wanted) const {
  const StepListener listener = [&](const std::string& step) {
    if (options_.progress) options_.progress(driver, step);
  };
  ProbeLock lock(store_, driver_key(driver), record_name(driver), now_.boot);
  if (options_.refresh) {
    drop_records_of(driver);
  } else if (lock.was_left_by_earlier_boot()) {
    return frozen_machine_record();
  }

  // That is time enough for the other process's driver to hang twice.
  const Deadline give_up = deadline_in(3 * settings_.probe_timeout + Seconds(1));
  for (bool may_probe = false; !may_probe;) {
    may_probe = lock.try_lock() || Clock::now() >= give_up;
    if (!may_probe) {
      listener("waiting for another process's probe");
      std::this_thread::sleep_for(poll_interval);
    }
    if (ProbeRecord known = load(driver); covers(known, driver, wanted)) return known;
  }
  ProbeRecord record = load(driver);
  record.dependencies = Dependencies::of(driver);
  record = probe(driver, std::move(record), wanted, settings_, listener);
  save(driver, record);
  lock.remove_earlier_boots();
  return record;
}

/// For every environment, since what was fixed for this process was fixed for the others too.
void VerdictCache::drop_records_of(const Driver& driver) const {
  const std::string start = store_ + "/" + driver_key(driver);
  for (const std::string& path : os::entries_of(store_)) {
    if (path.starts_with(start) && path.ends_with(record_suffix)) os::remove_tree(path);
  }
}

}  // namespace surefoot::registry
