#pragma once

#include <string>
#include <vector>

#include "devices/probe/probe.hpp"

namespace surefoot::registry {

/// Gives what is remembered of drivers, and probes only for what is not. It serves one survey.
class VerdictCache {
 public:
  VerdictCache(const Settings& settings, const SurveyOptions& options);

  /// A record for each driver whose status is `ok`, with a listing and an examination of each
  /// wanted device. Those that need a probe get it side by side. The other drivers' records are
  /// empty.
  [[nodiscard]] std::vector<Record> records_of(const std::vector<Driver>& drivers,
                                               const DeviceFilter& wanted) const;

  [[nodiscard]] std::vector<TestResult> tests_of_engine(const Device& engine) const;

  /// Oldest first.
  [[nodiscard]] std::vector<Incident> incidents_of(const std::string& device_key) const;

  /// When the survey began.
  [[nodiscard]] Time start() const { return now_.time; }

 private:
  [[nodiscard]] std::string record_name(const Driver& driver) const;
  /// Without the parts that no longer hold.
  [[nodiscard]] Record recall(const Driver& driver) const;
  void keep(const Driver& driver, const Record& record) const;
  [[nodiscard]] Record find_out(const Driver& driver, const DeviceFilter& wanted) const;
  void drop_records_of(const Driver& driver) const;

  const Settings& settings_;
  const SurveyOptions& options_;
  ProbeStamp now_;
  std::string store_;
  std::string circumstances_;
  std::vector<Incident> incidents_;
};

}  // namespace surefoot::registry
