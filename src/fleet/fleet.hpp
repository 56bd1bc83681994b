#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "base/settings.hpp"

// The machine's drivers and devices: which there are, which work, and which come first. No vendor
// code runs in the calling process.
namespace surefoot::fleet {

enum class Status {
  ok,
  empty,      ///< It has no devices.
  duplicate,  ///< Its library, or each of its devices, is already in the fleet.
  disabled,   ///< A setting forbids opening it.
  unloadable,
  crashed,
  hung,
  broken,  ///< A call or a build fails.
  wrong,   ///< It reports success with wrong numbers.
};

[[nodiscard]] std::string_view name_of(Status status);
[[nodiscard]] constexpr bool is_faulty(Status status) {
  return status >= Status::unloadable;
}

struct Verdict {
  Status status = Status::ok;
  std::string detail;  ///< Why it is not ok. Raw text, which may quote the driver.
};

struct Driver {
  std::string source;   ///< The .icd file or variable that names it.
  std::string library;  ///< As it is given to the dynamic linker. Empty if `source` is unreadable.
  std::string real_path;  ///< Empty if the library was not found, or not looked for.
  /// That of its first faulty device, if it has one. Its other devices stay usable.
  Verdict verdict;
};

/// In order of rank.
enum class Kind { discrete_gpu, integrated_gpu, accelerator, engine, cpu_driver, simulator };

[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] constexpr bool is_gpu_or_accelerator(Kind kind) {
  return kind < Kind::engine;
}

struct Device {
  /// "cpu" for the engine. It does not depend on the machine's other drivers, or on their health.
  std::string id;
  Kind kind = Kind::engine;
  bool drives_display = false;
  DeviceInfo info;
  std::string library;    ///< Its driver's. Empty for the engine.
  std::size_t index = 0;  ///< Among its driver's devices.
};

struct Fleet {
  std::vector<Driver> drivers;   ///< In the order found.
  std::vector<Device> devices;   ///< Those that work, best first. The engine is always one.
  std::vector<Device> spares;    ///< Hardware that is in `devices`, through another healthy driver.
  std::vector<Device> untested;  ///< Those that the survey's scope left out.
};

enum class Scope {
  /// Only what `listed_devices` or a failover chain could hold under the settings.
  needed,
  everything,
};

/// Finds the drivers, probes them side by side, and self-tests their devices. It logs no warning,
/// and leaves no worker running.
[[nodiscard]] Fleet survey(const Settings& settings, Scope scope);

/// Logs one warning for each faulty driver.
void warn_of_faults(const Fleet& fleet);

/// The devices that programs are shown, best first. It is an error, which lists the choices, if the
/// `device` setting matches none.
Result<std::vector<Device>> listed_devices(const Fleet& fleet, const Settings& settings);

/// The name of the platform under which programs are shown the device.
[[nodiscard]] std::string shown_platform_name(const Device& device);

/// Where work on `first` may go, in order: itself, the other GPUs and accelerators, then the
/// engine. The engine's chain is the engine alone.
[[nodiscard]] std::vector<Device> failover_chain(const Fleet& fleet, const Device& first);

/// Starts a worker for the device. It does not wait: a failure to open is that of the first
/// command.
Result<std::unique_ptr<Backend>> open(const Device& device, const Settings& settings);

}  // namespace surefoot::fleet
