#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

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

  [[nodiscard]] const KernelInfo& info() const { return *info_; }
  [[nodiscard]] const Parameter& parameter(cl_uint index) const;
  [[nodiscard]] const Limits& limits() const { return program->context->device->limits; }
  [[nodiscard]] std::uint64_t max_group_size() const;
  /// Above both this and the stated limits, only the driver can tell whether it will launch a
  /// group.
  [[nodiscard]] Executable::Accepted& largest_accepted_group() const {
    return executable_->largest_accepted_group(*info_);
  }

  /// Whether the last groups of a range may be smaller than the others.
  [[nodiscard]] bool allows_non_uniform_groups() const;

  /// What a group needs, with the arguments that are set so far. It saturates.
  [[nodiscard]] std::uint64_t local_memory() const;

  void set_argument(cl_uint index, std::size_t size, const void* value);

  /// Makes `request` a launch with the arguments as they are now, and returns the local memory
  /// that it needs. Refuses if one is missing.
  std::uint64_t prepare_launch(const Grid& grid, Request& request) const;

  /// The arguments so far, with null for those that name memory or are not set.
  [[nodiscard]] std::vector<Argument> plain_arguments() const;
  /// Waits for the device's answer about this kernel.
  [[nodiscard]] std::vector<std::uint64_t> ask(Query query) const;

  const std::shared_ptr<ProgramObject> program;

 private:
  struct Binding {
    Argument argument;
    std::weak_ptr<const Memory> memory;  ///< In OpenCL, being an argument keeps no buffer alive.
  };

  [[nodiscard]] Binding bind_buffer(std::size_t size, const void* value) const;
  [[nodiscard]] Binding bind_image(const Parameter& parameter, std::size_t size,
                                   const void* value) const;
  [[nodiscard]] Binding bind_sampler(std::size_t size, const void* value) const;
  [[nodiscard]] std::uint64_t local_memory_locked() const;

  std::shared_ptr<const Executable> executable_;
  const KernelInfo* info_ = nullptr;
  mutable std::mutex mutex_;
  std::vector<std::optional<Binding>> bindings_;
};

}  // namespace surefoot::icd
