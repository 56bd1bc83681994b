#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "devices/inventory.hpp"

// What verification has found of kernels on one device. Nothing here holds source or data, other
// than a kernel's name and one wrong value.
namespace surefoot::registry {

struct KernelVerdict {
  enum class Outcome : std::uint8_t {
    begun,  ///< Its process ended first, if it has ended.
    right,
    not_judged,
    wrong_if_optimised,
    wrong,
  };

  std::string kernel;
  std::uint32_t size_class = 0;
  Outcome outcome = Outcome::begun;
  std::uint32_t tries = 0;  ///< How many checks were begun.
  std::string detail;       ///< What is wrong, or why it was not judged. Raw text.
  Time time = 0;

  [[nodiscard]] bool is_fault() const { return outcome >= Outcome::wrong_if_optimised; }
};

/// Each subject, such as a program, has a file of verdicts. Safe from any thread. What is recorded
/// holds for this object's life even if there is no cache.
class KernelVerdicts {
 public:
  /// Remembers nothing beyond its own life.
  KernelVerdicts() = default;
  KernelVerdicts(const Device& device, const Settings& settings);

  /// The same for equal sources, on one driver in one environment.
  [[nodiscard]] std::string subject_for(const ProgramSource& source) const;
  [[nodiscard]] std::string subject_for(std::string_view name) const;

  [[nodiscard]] std::vector<KernelVerdict> of(const std::string& subject) const;
  /// Replaces the verdict of that kernel and class, unless that is a graver fault.
  void record(const std::string& subject, KernelVerdict verdict);

  /// Whether this object itself has recorded one.
  [[nodiscard]] bool has_recorded_fault(const std::string& subject) const;

  /// Whether the device gave a wrong result in the last week.
  [[nodiscard]] bool has_erred_lately() const { return has_erred_lately_; }

 private:
  std::string path_start_;  // Empty if there is no cache.
  std::string conditions_;
  bool has_erred_lately_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<KernelVerdict>> unstored_;
};

/// All that are remembered of a device, in any environment, oldest first.
[[nodiscard]] std::vector<KernelVerdict> kernel_verdicts_on(const Device& device,
                                                            const Settings& settings);

/// Those of all devices.
void forget_kernel_verdicts(const Settings& settings);

}  // namespace surefoot::registry
