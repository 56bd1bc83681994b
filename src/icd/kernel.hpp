#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "icd/device_kernel.hpp"
#include "icd/memory.hpp"
#include "icd/program.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {

class Kernel : public Handled<cl_kernel> {
 public:
  /// Refuses if the program has no executable, or no kernel of that name.
  Kernel(std::shared_ptr<ProgramObject> program, std::string_view name);
  /// With the arguments that `original` has now.
  explicit Kernel(const Kernel* original);
  ~Kernel();

  /// On the first device that has it. Its parameters are the same on all.
  [[nodiscard]] const KernelInfo& info() const { return first_->info(); }
  [[nodiscard]] const Parameter& parameter(cl_uint index) const;

  /// Refuses with CL_INVALID_PROGRAM_EXECUTABLE if it was not built for the device.
  [[nodiscard]] const DeviceKernel& on(DeviceIndex device) const;
  /// For a query, which may leave the device out if there is only one.
  [[nodiscard]] const DeviceKernel& on(cl_device_id device) const;

  /// What a group needs, with the arguments that are set so far. It saturates.
  [[nodiscard]] std::uint64_t local_memory(const DeviceKernel& built) const;

  void set_argument(cl_uint index, std::size_t size, const void* value);
  /// `address` is null, or must be in shared virtual memory when the kernel is launched.
  void set_pointer(cl_uint index, const void* address);
  /// Whether the program has named allocations that the kernel reaches beside its arguments.
  void declare_reach(bool is_declared) { is_reach_declared_ = is_declared; }

  /// Makes `request` a launch with the arguments as they are now, and returns the local memory
  /// that it needs. Refuses if one is missing.
  std::uint64_t prepare_launch(const Grid& grid, Request& request) const;

  /// The arguments so far, with null for those that name memory or are not set.
  [[nodiscard]] std::vector<Argument> plain_arguments() const;

  const std::shared_ptr<ProgramObject> program;

 private:
  struct Binding {
    Argument argument;
    std::weak_ptr<const Memory> memory;  ///< In OpenCL, being an argument keeps no buffer alive.
    const void* address = nullptr;       ///< In shared virtual memory.
  };

  void find_on_devices(const BuildStates& states, std::string_view name);
  [[nodiscard]] Binding bind_buffer(std::size_t size, const void* value) const;
  [[nodiscard]] Binding bind_image(const Parameter& parameter, std::size_t size,
                                   const void* value) const;
  [[nodiscard]] Binding bind_sampler(std::size_t size, const void* value) const;
  [[nodiscard]] std::uint64_t local_memory_locked(const DeviceKernel& built) const;

  std::vector<std::optional<DeviceKernel>> on_devices_;
  const DeviceKernel* first_ = nullptr;
  std::atomic<bool> is_reach_declared_{false};
  mutable std::mutex mutex_;
  std::vector<std::optional<Binding>> bindings_;
};

}  // namespace surefoot::icd
