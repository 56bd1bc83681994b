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
constexpr std::chrono::milliseconds between_looks{20};

bool answers_for(const Record& record, const Driver& driver, const DeviceFilter& wanted) {
  return record.listing &&
         std::ranges::all_of(identify(driver, record.listing->devices), [&](const Device& device) {
           return !wanted(device) || record.examination_of(device.id) != nullptr;
         });
}

/// Whether the library for want of which the driver would not load is there now.
bool has_found_its_library(const Driver& driver, const Verdict& verdict) {
  const std::string name = missing_library(verdict);
  if (name.empty()) return false;
  const std::string beside = driver.real_path.substr(0, driver.real_path.rfind('/') + 1) + name;
  return !os::find_library(name).empty() || !os::find_library(beside).empty();
}

Record never_came_back() {
  return {Listing{{.status = Status::hung,
                   .detail = "a probe of it in an earlier boot never came back, so it may have "
                             "frozen the machine",
                   .term = Expiry::lasting}}};
}

}  // namespace

VerdictCache::VerdictCache(const Settings& settings, const SurveyOptions& options)
    : settings_(settings),
      options_(options),
      now_(ProbeStamp::now(settings)),
      store_(store_directory(settings)),
      circumstances_(circumstances()),
      incidents_(read_incidents(store_, now_.time)) {}

std::vector<Record> VerdictCache::records_of(const std::vector<Driver>& drivers,
                                             const DeviceFilter& wanted) const {
  std::vector<Record> records(drivers.size());
  std::vector<std::size_t> unknown;
  for (std::size_t index = 0; index < drivers.size(); ++index) {
    if (drivers[index].verdict.status != Status::ok) continue;
    records[index] = recall(drivers[index]);
    if (!answers_for(records[index], drivers[index], wanted)) unknown.push_back(index);
  }
  clear_notes_of_killed_probes(store_, now_.boot);
  if (!unknown.empty()) prepare_store(store_);
  parallel_for(unknown.size(), [&](std::size_t job) {
    const Driver& driver = drivers[unknown[job]];
    records[unknown[job]] = find_out(driver, wanted);
    if (options_.progress) options_.progress(driver, "");
  });
  return records;
}

std::vector<TestResult> VerdictCache::tests_of_engine(const Device& engine) const {
  const std::string program = os::install_root() + "/bin/surefoot-cpu";
  const Driver driver{.library = program, .real_path = program};
  Record record = recall(driver);
  if (record.examinations.empty()) {
    record = {Listing{.occasion = now_}, {examine_engine(engine, settings_)}};
    prepare_store(store_);
    keep(driver, record);
  }
  return record.examinations.front().tests;
}

std::vector<Incident> VerdictCache::incidents_of(const std::string& device_key) const {
  std::vector<Incident> incidents = incidents_;
  std::erase_if(incidents, [&](const Incident& any) { return any.device_key != device_key; });
  return incidents;
}

std::string VerdictCache::record_name(const Driver& driver) const {
  return driver_key(driver) + "-" + short_hash(driver.library + "\n" + circumstances_) +
         record_suffix;
}

Record VerdictCache::recall(const Driver& driver) const {
  if (store_.empty()) return {};
  Record record = read_record(store_ + "/" + record_name(driver));
  if (!record.listing || record.dependencies.have_changed()) return {};
  const auto is_refused = [&](const ProbeStamp& then) {
    return options_.refresh && (then.time < now_.time || then.time > present_time());
  };
  // A device that has failed in a run since it passed has to pass again. If the clock was set
  // back, there is no telling which came first.
  const auto has_failed_since = [&](const Examination& examination) {
    return fatal_failure(examination.tests) == nullptr &&
           std::ranges::any_of(incidents_of(device_key(driver, examination.device_id)),
                               [&](const Incident& incident) {
                                 return incident.counts &&
                                        (incident.time > examination.occasion.time ||
                                         examination.occasion.time > present_time());
                               });
  };
  std::erase_if(record.examinations, [&](const Examination& examination) {
    return is_refused(examination.occasion) || !still_holds(examination, now_) ||
           has_failed_since(examination);
  });
  const Listing& listing = *record.listing;
  if (is_refused(listing.occasion) || !still_holds(listing.verdict, listing.occasion, now_) ||
      has_found_its_library(driver, listing.verdict)) {
    record.listing.reset();
  }
  return record;
}

void VerdictCache::keep(const Driver& driver, const Record& record) const {
  if (!store_.empty()) write_record(store_ + "/" + record_name(driver), record);
}

Record VerdictCache::find_out(const Driver& driver, const DeviceFilter& wanted) const {
  const StepListener listener = [&](const std::string& step) {
    if (options_.progress) options_.progress(driver, step);
  };
  ProbeLock intent(store_, driver_key(driver), record_name(driver), now_.boot);
  if (options_.refresh) {
    drop_records_of(driver);
  } else if (intent.was_left_by_earlier_boot()) {
    return never_came_back();
  }

  if (options_.before_note) options_.before_note(intent.path(), os::process_token());
  // That is time enough for the other process's driver to hang twice.
  const Deadline give_up = deadline_in(3 * settings_.probe_timeout + Seconds(1));
  for (bool may_probe = false; !may_probe;) {
    may_probe = intent.declare() || Clock::now() >= give_up;
    if (!may_probe) {
      listener("waiting for another process's probe");
      std::this_thread::sleep_for(between_looks);
    }
    if (Record known = recall(driver); answers_for(known, driver, wanted)) return known;
  }
  Record record = recall(driver);
  record.dependencies = Dependencies::of(driver);
  record = probe(driver, std::move(record), wanted, settings_, listener);
  keep(driver, record);
  intent.clear_abandoned();
  return record;
}

/// Under all circumstances, since what was mended for this process was mended for the others too.
void VerdictCache::drop_records_of(const Driver& driver) const {
  const std::string start = store_ + "/" + driver_key(driver);
  for (const std::string& path : os::entries_of(store_)) {
    if (path.starts_with(start) && path.ends_with(record_suffix)) os::remove_tree(path);
  }
}

}  // namespace surefoot::registry
