#include "devices/inventory.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "devices/cache/incidents.hpp"
#include "devices/cache/store.hpp"
#include "devices/cache/verdict_cache.hpp"
#include "devices/discovery/discovery.hpp"
#include "devices/discovery/identity.hpp"
#include "devices/probe/features.hpp"
#include "devices/probe/kernel_cache.hpp"
#include "devices/selection/ranking.hpp"
#include "devices/selection/selection.hpp"
#include "hal/device_type.hpp"
#include "ipc/worker.hpp"
#include "platform/host.hpp"
#include "platform/scratch_directory.hpp"

namespace surefoot::registry {
namespace {

/// That of the test which rules the device out, or else of the first feature that failed.
Verdict verdict_on(const Device& device) {
  const TestResult* fatal = fatal_failure(device.tests);
  const auto failed = std::ranges::find_if(
      device.tests, [](const TestResult& test) { return test.verdict.status != Status::ok; });
  if (failed == device.tests.end()) return {};
  Verdict verdict = fatal != nullptr ? fatal->verdict : failed->verdict;
  verdict.detail = fmt::format("on {}, {}", device.info.name(), verdict.detail);
  if (fatal == nullptr) verdict.detail += "; the device is used without " + failed->name;
  return verdict;
}

/// Of two healthy drivers for one card, the one that was found first serves it. False for a spare.
bool add_healthy(Inventory& inventory, Device device) {
  const bool is_spare = std::ranges::any_of(
      inventory.devices, [&](const Device& known) { return same_hardware(known, device); });
  std::vector<Device>& ranked = is_spare ? inventory.spares : inventory.devices;
  const auto after_its_equals = std::ranges::upper_bound(ranked, device, ranks_above);
  ranked.insert(after_its_equals, std::move(device));
  return !is_spare;
}

void add_devices_of(Inventory& inventory, Driver& driver, const ProbeRecord& record,
                    const DeviceFilter& wanted, const VerdictCache& cache,
                    const Settings& settings) {
  if (!record.listing) return;
  const DeviceListing& listing = *record.listing;
  driver.verdict = listing.verdict;
  driver.tested = listing.stamp.time;
  bool adds_a_device = false;
  for (Device& device : identify(driver, listing.devices)) {
    const TestRun* test_run = record.test_run_of(device.id);
    if (!wanted(device) || test_run == nullptr) {
      inventory.untested.push_back(std::move(device));
      adds_a_device = true;
      continue;
    }
    driver.tested = std::min(driver.tested, test_run->stamp.time);
    device.key = device_key(driver, device.id);
    device.environment = short_hash(cache.environment());
    device.tests = test_run->tests;
    device.info.answers.insert(test_run->late_answers.begin(), test_run->late_answers.end());
    device.cache_trouble =
        listing.cache_trouble.empty() ? test_run->cache_trouble : listing.cache_trouble;
    device.incidents = cache.incidents_of(device.key);
    // A reproducer needs the program to meet the faulty device again.
    device.ranks_last =
        settings.reproducer.empty() && should_rank_last(device.incidents, cache.start());
    if (driver.verdict.status == Status::ok) driver.verdict = verdict_on(device);
    if (fatal_failure(device.tests) != nullptr) {
      inventory.failed.push_back(std::move(device));
    } else {
      hide_failed_features(device);
      adds_a_device = add_healthy(inventory, std::move(device)) || adds_a_device;
    }
  }
  driver.is_cached = driver.tested < cache.start();
  if (driver.verdict.status == Status::ok && !adds_a_device) {
    driver.verdict = {Status::duplicate, "another driver serves the same devices"};
  }
}

std::string verdict_line(const Driver& driver) {
  const Status status = driver.verdict.status;
  const std::string& detail = driver.verdict.detail;
  if (driver.library.empty()) return "ignoring a driver: " + detail;
  const bool is_old_fault = driver.is_cached && is_faulty(status);
  return fmt::format(
      "the driver {} ({}) is {}{}{}{}", driver.library, driver.source,
      is_faulty(status) ? fmt::format("faulty ({})", name_of(status))
                        : std::string(name_of(status)),
      detail.empty() ? "" : ": ", detail,
      is_old_fault ? " (remembered; `surefoot doctor --refresh` tests it again)" : "");
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> names{"discrete GPU", "integrated GPU", "accelerator",
                                                  "CPU engine",   "CPU driver",     "simulator"};
  return names.at(static_cast<std::size_t>(kind));
}

DeviceType reported_type(const DeviceInfo& info) {
  const cl_device_type type = single_type(info);
  if (type == CL_DEVICE_TYPE_CPU) return DeviceType::cpu;
  return type == CL_DEVICE_TYPE_GPU ? DeviceType::gpu : DeviceType::accelerator;
}

std::string_view name_of(DeviceType type) {
  constexpr std::array<std::string_view, 3> names{"gpu", "accelerator", "cpu"};
  return names.at(static_cast<std::size_t>(type));
}

Time wall_clock_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Inventory take_inventory(const Settings& settings, Scope scope, const InventoryOptions& options) {
  Inventory inventory;
  inventory.devices.push_back(engine(settings));
  if (scope == Scope::needed && chooses_engine_alone(settings.device)) return inventory;

  const DeviceFilter wanted = [&](const Device& device) {
    return scope == Scope::everything || is_gpu_or_accelerator(device.kind) ||
           is_chosen(device, settings.device);
  };
  inventory.drivers = discover(settings);
  const VerdictCache cache(settings, options);
  if (scope == Scope::everything) {
    inventory.devices.front().tests = cache.tests_of_engine(inventory.devices.front());
  }
  const std::vector<ProbeRecord> records = cache.records_of(inventory.drivers, wanted);
  for (std::size_t index = 0; index < records.size(); ++index) {
    Driver& driver = inventory.drivers[index];
    add_devices_of(inventory, driver, records[index], wanted, cache, settings);
    if (!is_faulty(driver.verdict.status)) log_text(LogLevel::info, verdict_line(driver));
  }
  return inventory;
}

Result<void> forget(const Settings& settings) {
  const std::string store = store_directory(settings);
  os::remove_tree(store);
  if (os::file_stamp(store).empty()) return {};
  return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY, "cannot remove {}", store);
}

void warn_of_faults(const Inventory& inventory) {
  for (const Driver& driver : inventory.drivers) {
    if (is_faulty(driver.verdict.status)) log_text(LogLevel::warn, verdict_line(driver));
  }
  for (const Device& device : inventory.devices) {
    if (!device.ranks_last) continue;
    log(LogLevel::warn,
        "{} ranks last for now, after three faults within a day (see `surefoot doctor`)",
        device.info.name());
  }
}

Result<std::unique_ptr<Backend>> open(const Device& device, const Settings& settings,
                                      const WorkerMemory& memory) {
  log(LogLevel::info, "using {} ({})", device.info.name(), device.id);
  const std::string cache =
      device.cache_trouble.empty() ? "" : private_cache(device.library, settings);
  auto worker = device.kind == Kind::engine
                    ? Worker::start_engine(memory.buffers)
                    : start_with_cache(device.library, cache, memory.pinned);
  SUREFOOT_TRY(worker);
  auto backend = worker->open(device.index, device.info, settings);
  if (device.kind == Kind::engine) return backend;
  return without_failed_features(std::move(backend), device);
}

}  // namespace surefoot::registry
