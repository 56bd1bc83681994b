#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "hal/device_info.hpp"
#include "hal/program.hpp"

// How another device builds a program so that it means what it does on the device that it was
// written for.
namespace surefoot {

/// What one device's driver has said so far of the macros that it predefines, and of the sizes of
/// its kernels' sub-groups. Not thread-safe.
class DriverMacros {
 public:
  void learn(const BuildReport& report);

  /// Whether a build on `first` found each macro as `as_written_for` gives it now. Ask before
  /// `learn`: if it is false, a stand-in may have taken other branches than `first` does.
  [[nodiscard]] bool agrees_with(const DeviceInfo& first, const BuildReport& report) const;

  /// A macro on which `source` depends, and whose meaning on the driver is not known for sure.
  [[nodiscard]] std::optional<std::string> unknown_in(const DeviceInfo& first,
                                                      const ProgramSource& source) const;

  /// The driver's answer, or a guess if it gave none.
  [[nodiscard]] PredefinedMacro meaning_of(const DeviceInfo& first, const std::string& name,
                                           const std::string& switches) const;

  /// Null if the driver has not been asked under these switches.
  [[nodiscard]] const PredefinedMacro* find(const std::string& name,
                                            const std::string& switches) const;

  /// As in `StandIn`. 0 for a name that kernels of different sizes have.
  [[nodiscard]] const std::map<std::string, std::uint32_t>& sub_group_sizes() const {
    return sub_group_sizes_;
  }

 private:
  /// By name, and then by switches.
  std::map<std::string, std::map<std::string, PredefinedMacro>> answers_;
  std::map<std::string, std::uint32_t> sub_group_sizes_;
};

/// `source`, such that the engine or any other device takes the branches that `first` takes, sees
/// its macros' values, and knows what else to imitate. Lines keep their numbers. Where the driver
/// was never asked about a name, its extensions and its vendor decide.
[[nodiscard]] std::shared_ptr<const ProgramSource> as_written_for(const DeviceInfo& first,
                                                                  const DriverMacros& macros,
                                                                  const ProgramSource& source);

}  // namespace surefoot
