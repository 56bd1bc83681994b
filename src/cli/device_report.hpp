#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fleet/fleet.hpp"

namespace surefoot::cli {

struct DeviceReport {
  fleet::Device device;
  std::string_view type;  ///< "gpu", "accelerator" or "cpu": what programs are told.
  bool listed = false;    ///< Whether programs are shown it, under the present settings.
};

struct DriverReport {
  fleet::Driver driver;
  std::string advice;
};

/// One for each usable device, best first.
[[nodiscard]] std::vector<DeviceReport> device_reports(const fleet::Fleet& fleet,
                                                       const std::vector<fleet::Device>& listed);

[[nodiscard]] std::string to_table(const std::vector<DeviceReport>& reports);

/// A JSON list, in ASCII. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_json(const std::vector<DeviceReport>& reports);

/// An object that holds both lists, written in the same way.
[[nodiscard]] std::string to_json(const std::vector<DriverReport>& drivers,
                                  const std::vector<DeviceReport>& devices);

}  // namespace surefoot::cli
