#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/opencl/buffers.hpp"
#include "backends/opencl/driver_backend.hpp"
#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// An executable and its kernels.
class VendorProgram {
 public:
  VendorProgram(OwnedProgram handle, bool may_print)
      : handle_(std::move(handle)), may_print_(may_print) {}

  /// Creates the kernels, and describes them.
  Result<std::vector<KernelInfo>> load_kernels(const VendorDevice& device);

  [[nodiscard]] bool may_print() const { return may_print_; }

  Result<void> set_arguments(Buffers& buffers, Images& images, const Launch& launch);
  /// Follows `set_arguments`. `event` is null if none is wanted.
  Result<void> enqueue(cl_command_queue queue, const Launch& launch, OwnedEvent* event);

  /// Empty if the driver will not say.
  std::vector<std::uint64_t> ask(const VendorDevice& device, cl_command_queue queue,
                                 Buffers& buffers, Images& images, const Query& query);

 private:
  struct Kernel {
    OwnedKernel handle;
    std::array<std::uint64_t, 3> required_group_size{};
    std::vector<std::optional<Argument>> arguments;  ///< What the driver holds, where it is known.
    std::uint64_t trims = 0;                         ///< Of the buffers, when those were set.
    std::shared_ptr<const Reach> reachable;          ///< As the driver was last told.
  };

  OwnedProgram handle_;
  std::unordered_map<std::string, Kernel> kernels_;
  Kernel* next_ = nullptr;  // Whose arguments were set last.
  bool may_print_;
};

struct BuiltProgram {
  BuildReport report;
  std::optional<VendorProgram> program;  ///< If the goal was an executable, and it was reached.
};

/// Source that does not compile is no error: the report tells.
Result<BuiltProgram> build_program(cl_context context, const VendorDevice& device,
                                   const ProgramSource& source);

}  // namespace surefoot::driver
