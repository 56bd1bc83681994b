#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/discovery/dependencies.hpp"
#include "devices/inventory.hpp"

// The results of probing one driver, and how long they stay valid.
namespace surefoot::registry {

/// When a probe ended, and the timeout that each of its steps had.
struct ProbeStamp {
  Time time = 0;
  std::string boot;
  Seconds step_timeout{};

  [[nodiscard]] static ProbeStamp now(const Settings& settings);
};

/// The outcome of loading a driver and asking for its devices.
struct DeviceListing {
  Verdict verdict;
  std::vector<DeviceInfo> devices;
  std::string cache_trouble;  ///< As in `Device`.
  ProbeStamp stamp;
};

/// The outcome of one device's self-test.
struct TestRun {
  std::string device_id;
  std::vector<TestResult> tests;
  std::string cache_trouble;
  ProbeStamp stamp;
  std::map<std::uint32_t, Bytes> late_answers;  ///< As `Worker` gave them.
};

struct ProbeRecord {
  std::optional<DeviceListing> listing;
  std::vector<TestRun> test_runs;
  Dependencies dependencies;  ///< As they were before the last probe.

  /// Null if the device has none.
  [[nodiscard]] const TestRun* test_run_of(const std::string& device_id) const;
};

/// Empty if the file is missing or damaged.
[[nodiscard]] ProbeRecord read_record(const std::string& path);
void write_record(const std::string& path, const ProbeRecord& record);

/// Whether a verdict that was reached `then` can stand in for a probe that was asked for `now`.
[[nodiscard]] bool is_still_valid(const Verdict& verdict, const ProbeStamp& then,
                                  const ProbeStamp& now);
[[nodiscard]] bool is_still_valid(const TestRun& test_run, const ProbeStamp& now);

}  // namespace surefoot::registry
