#pragma once

#include <unordered_map>

#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// The memory behind a driver's buffers of shared virtual memory.
///
/// A CPU's driver whose kernels reach all of this process gets pages at any address, so a fresh
/// worker can have the same ones. Other drivers choose the addresses, and seldom the same twice.
class SvmBlocks {
 public:
  SvmBlocks(cl_context context, const DeviceInfo& device);

  /// As `Completion::answer`.
  Result<std::vector<std::uint64_t>> reserve(const Reserve& reserve);
  /// A buffer over the command's addresses, through which transfers reach them.
  Result<OwnedBuffer> allocate(const Allocate& allocate);
  [[nodiscard]] bool contains(BufferId id) const { return blocks_.contains(id); }
  /// The device must have done with it, and its buffer be released.
  void free(BufferId id) { blocks_.erase(id); }

  /// Tells the driver which of its allocations a kernel may reach. `reachable` may be null.
  Result<void> declare(cl_kernel kernel, const Reach* reachable) const;

 private:
  Result<std::byte*> from_driver(BufferId id, std::uint64_t size);

  cl_context context_;
  bool has_svm_;
  bool takes_any_address_;
  std::unordered_map<BufferId, HostMemory> blocks_;
};

}  // namespace surefoot::driver
