#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/loaders.hpp"
#include "devices/cache/kernel_verdicts.hpp"

namespace surefoot::cli {

struct DeviceReport {
  registry::Device device;
  bool listed = false;  ///< Whether programs are shown it, under the present settings.
  /// Why it is the first that they are shown. Empty for the others.
  std::string chosen_because;
  std::vector<registry::KernelVerdict> kernels;  ///< Only the doctor looks these up.
};

struct DriverReport {
  registry::Driver driver;
  std::string advice;
  std::vector<DeviceReport> failed_devices;
};

/// All that `surefoot doctor` has to say.
struct Diagnosis {
  std::vector<DriverReport> drivers;
  std::vector<DeviceReport> devices;
  std::vector<Cause> causes;  ///< Those that belong to no one driver.
  std::vector<Loader> loaders;
};

/// One for each usable device, best first.
[[nodiscard]] std::vector<DeviceReport> device_reports(const registry::Inventory& inventory,
                                                       const std::vector<registry::Device>& listed,
                                                       const Settings& settings);

/// "2025-03-01T12:00:00Z"
[[nodiscard]] std::string timestamp(registry::Time time);

[[nodiscard]] std::string to_table(const std::vector<DeviceReport>& reports);

/// A JSON list, in ASCII. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_json(const std::vector<DeviceReport>& reports);

/// An object, written in the same way.
[[nodiscard]] std::string to_json(const Diagnosis& diagnosis);

}  // namespace surefoot::cli
