#pragma once

#include <memory>
#include <vector>

#include "icd/program.hpp"

namespace surefoot::icd {

/// A kernel as it was built for one device.
class DeviceKernel {
 public:
  /// `info` is of `build`'s executable.
  DeviceKernel(const Device& device, const BuildState& build, const KernelInfo& info);

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const Limits& limits() const { return device_->limits; }
  [[nodiscard]] const KernelInfo& info() const { return *info_; }
  [[nodiscard]] const std::shared_ptr<const Executable>& executable() const { return executable_; }

  [[nodiscard]] std::uint64_t max_group_size() const;
  /// Above both this and the stated limits, only the driver can tell whether it will launch a
  /// group.
  [[nodiscard]] Executable::Accepted& largest_accepted_group() const {
    return executable_->largest_accepted_group(*info_);
  }
  /// Whether the last groups of a range may be smaller than the others.
  [[nodiscard]] bool allows_non_uniform_groups() const { return allows_non_uniform_groups_; }

  /// Waits for the device's answer about this kernel.
  [[nodiscard]] std::vector<std::uint64_t> ask(Context& context, Query query) const;

 private:
  const Device* device_;
  std::shared_ptr<const Executable> executable_;
  const KernelInfo* info_;
  bool allows_non_uniform_groups_;
};

}  // namespace surefoot::icd
