#pragma once

#include <string>
#include <vector>

#include "devices/probe/probe.hpp"

namespace surefoot::registry {

/// Gives drivers' cached verdicts, and probes only on a miss. It serves one `take_inventory`.
class VerdictCache {
 public:
  VerdictCache(const Settings& settings, const InventoryOptions& options);

  /// A record for each driver whose status is `ok`, with a listing and a test run for each
  /// wanted device. Those that need a probe get it in parallel. The other drivers' records are
  /// empty.
  [[nodiscard]] std::vector<ProbeRecord> records_of(const std::vector<Driver>& drivers,
                                                    const DeviceFilter& wanted) const;

  [[nodiscard]] std::vector<TestResult> tests_of_engine(const Device& engine) const;

  /// Oldest first.
  [[nodiscard]] std::vector<Incident> incidents_of(const std::string& device_key) const;

  [[nodiscard]] const std::string& environment() const { return environment_; }

  /// When this object was made.
  [[nodiscard]] Time start() const { return now_.time; }

 private:
  [[nodiscard]] std::string record_name(const Driver& driver) const;
  /// Without the parts that no longer hold.
  [[nodiscard]] ProbeRecord load(const Driver& driver) const;
  void save(const Driver& driver, const ProbeRecord& record) const;
  [[nodiscard]] ProbeRecord probe_under_lock(const Driver& driver,
                                             const DeviceFilter& wanted) const;
  void drop_records_of(const Driver& driver) const;

  const Settings& settings_;
  const InventoryOptions& options_;
  ProbeStamp now_;
  std::string store_;
  std::string environment_;
  std::vector<Incident> incidents_;
};

}  // namespace surefoot::registry
