#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/discovery/dependencies.hpp"
#include "devices/inventory.hpp"

// What probes have found out about one driver, and for how long it holds.
namespace surefoot::registry {

/// When a probe ended, and how patient it was.
struct ProbeStamp {
  Time time = 0;
  std::string boot;
  Seconds step_time{};

  [[nodiscard]] static ProbeStamp now(const Settings& settings);
};

/// The outcome of loading a driver and asking for its devices.
struct Listing {
  Verdict verdict;
  std::vector<DeviceInfo> devices;
  std::string cache_trouble;  ///< As in `Device`.
  ProbeStamp occasion;
};

/// The outcome of one device's self-test.
struct Examination {
  std::string device_id;
  std::vector<TestResult> tests;
  std::string cache_trouble;
  ProbeStamp occasion;
};

struct Record {
  std::optional<Listing> listing;
  std::vector<Examination> examinations;
  Dependencies dependencies;  ///< As they were before the last probe.

  /// Null if the device has none.
  [[nodiscard]] const Examination* examination_of(const std::string& device_id) const;
};

/// Empty if the file is missing or damaged.
[[nodiscard]] Record read_record(const std::string& path);
void write_record(const std::string& path, const Record& record);

/// Whether a verdict that was reached `then` can stand in for a probe that was asked for `now`.
[[nodiscard]] bool still_holds(const Verdict& verdict, const ProbeStamp& then,
                               const ProbeStamp& now);
[[nodiscard]] bool still_holds(const Examination& examination, const ProbeStamp& now);

}  // namespace surefoot::registry
