#include "icd/device_kernel.hpp"

#include <algorithm>

#include "icd/refusal.hpp"

namespace surefoot::icd {

DeviceKernel::DeviceKernel(const Device& device, const BuildState& build, const KernelInfo& info)
    : device_(&device),
      executable_(build.executable),
      info_(&info),
      allows_non_uniform_groups_(build.allows_non_uniform_groups) {}

std::uint64_t DeviceKernel::max_group_size() const {
  const std::uint64_t own = info_->max_group_size;
  const auto& [x, y, z] = info_->required_group_size;
  return own != 0 ? std::min(own, std::max(limits().group_size, x * y * z)) : limits().group_size;
}

std::vector<std::uint64_t> DeviceKernel::ask(Context& context, Query query) const {
  query.launch.program = executable_->id();
  query.launch.kernel = info_->name;
  return unwrap(context.core.ask(std::move(query)));
}

}  // namespace surefoot::icd
