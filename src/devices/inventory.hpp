#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "devices/verdict.hpp"
#include "hal/backend.hpp"
#include "ipc/worker.hpp"
#include "support/settings.hpp"

// The machine's drivers and devices: which there are, which work, and which come first. No vendor
// code runs in the calling process.
namespace surefoot::registry {

/// Nanoseconds since 1970.
using Time = std::int64_t;

[[nodiscard]] Time wall_clock_now();

struct Driver {
  std::string source;   ///< The .icd file or variable that names it.
  std::string library;  ///< As it is given to the dynamic linker. Empty if `source` is unreadable.
  std::string real_path;  ///< Empty if the library was not found, or not looked for.
  /// That of its first faulty device, if it has one. Its other devices stay usable, and so
  /// does one on which only a feature failed.
  Verdict verdict;
  Time tested = 0;         ///< When the oldest probe behind the verdict ended. 0 if none did.
  bool is_cached = false;  ///< Whether the verdict comes from the cache.
};

/// In order of rank.
enum class Kind { discrete_gpu, integrated_gpu, accelerator, engine, cpu_driver, simulator };

[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] constexpr bool is_gpu_or_accelerator(Kind kind) {
  return kind < Kind::engine;
}

/// The type that a device reports to programs.
enum class DeviceType { gpu, accelerator, cpu };

[[nodiscard]] DeviceType reported_type(const DeviceInfo& info);
[[nodiscard]] std::string_view name_of(DeviceType type);

/// A fault in the middle of a run, after which the work went on.
struct Incident {
  std::string device_key;
  Time time = 0;
  std::string cause;        ///< Raw text, as is the next.
  std::string destination;  ///< Where the work went on.
  bool counts = false;      ///< Whether it bears on the ranking.
  bool is_wrong_result = false;
};

struct Device {
  /// "cpu" for the engine. It does not depend on the machine's other drivers, or on their health.
  std::string id;
  Kind kind = Kind::engine;
  bool drives_display = false;
  DeviceInfo info;
  std::string library;    ///< Its driver's. Empty for the engine.
  std::size_t index = 0;  ///< Among its driver's devices.
  /// Its self-test. A feature that failed is missing from `info`, if the device is usable. The
  /// engine is tested only under `Scope::everything`.
  std::vector<TestResult> tests;
  /// How it failed with its driver's usual kernel cache, if it passed with an empty one. It then
  /// gets a cache of its own.
  std::string cache_trouble;
  std::string key;                  ///< Its id, and the identity of its driver's file.
  std::string environment;          ///< A hash of all else that its verdicts depend on.
  std::vector<Incident> incidents;  ///< Of the last week, oldest first.
  bool ranks_last = false;          ///< Because of those.
};

struct Inventory {
  std::vector<Driver> drivers;   ///< In the order found.
  std::vector<Device> devices;   ///< Those that work, best first. The engine is always one.
  std::vector<Device> spares;    ///< Hardware that is in `devices`, through another healthy driver.
  std::vector<Device> untested;  ///< Those that the `Scope` left out.
  std::vector<Device> failed;    ///< Those that failed the self-test.
};

enum class Scope {
  /// Only what `listed_devices` or a failover chain could hold under the settings.
  needed,
  everything,
};

struct InventoryOptions {
  bool refresh = false;  ///< Probe every driver, whatever is cached.
  /// Told of each step of a driver's probe, from any thread. An empty step is the probe's end.
  std::function<void(const Driver&, const std::string& step)> progress;
};

/// Finds the drivers. Those with no cached verdict are probed in parallel, and their devices
/// self-tested. It logs no warning, and leaves no worker running.
[[nodiscard]] Inventory take_inventory(const Settings& settings, Scope scope,
                                       const InventoryOptions& options = {});

/// Removes this machine's cached verdicts and incidents.
Result<void> forget(const Settings& settings);

/// Logs one warning for each faulty driver, and for each device that ranks last.
void warn_of_faults(const Inventory& inventory);

/// The devices that programs are shown, best first. It is an error, which lists the choices, if the
/// `device` setting matches none.
Result<std::vector<Device>> listed_devices(const Inventory& inventory, const Settings& settings);

/// The name of the platform under which programs are shown the device.
[[nodiscard]] std::string shown_platform_name(const Device& device);

/// Where work on `first` may go, in order: itself, the other GPUs and accelerators, then the
/// engine. The engine's chain is the engine alone.
[[nodiscard]] std::vector<Device> failover_chain(const Inventory& inventory, const Device& first);

/// Starts a worker for the device. It does not wait: a failure to open is that of the first
/// command.
Result<std::unique_ptr<Backend>> open(const Device& device, const Settings& settings,
                                      const WorkerMemory& memory = {});

}  // namespace surefoot::registry
