#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "icd/binary.hpp"
#include "icd/context.hpp"
#include "source/spirv.hpp"

namespace surefoot::icd {

/// What the latest build, compilation or link left behind for one device.
struct BuildState {
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  Binary binary;
  std::shared_ptr<const Executable> executable;
  bool allows_non_uniform_groups = false;
};

/// One for each device of the context.
using BuildStates = std::vector<BuildState>;

class ProgramObject : public Handled<cl_program> {
 public:
  enum class Origin { source, spirv, binary, link };

  ProgramObject(std::shared_ptr<Context> context, DeviceIndices devices, Origin origin,
                std::string text, BuildStates states)
      : context(std::move(context)),
        devices(std::move(devices)),
        origin(origin),
        text(std::move(text)),
        constant_sizes(
            spirv::constant_sizes(origin == Origin::spirv ? this->text : std::string_view())),
        states_(std::make_shared<BuildStates>(std::move(states))) {}

  [[nodiscard]] std::shared_ptr<const BuildStates> states() const;

  /// Refuses any device but the program's own with CL_INVALID_DEVICE. No list stands for all.
  [[nodiscard]] DeviceIndices devices_among(cl_uint count, const cl_device_id* list) const;

  /// Replaces those devices' states with what `build` makes of them, which runs with no lock held.
  /// If it throws, they are those of a failed build. Refuses while the program has kernels, or
  /// is being built for one of those devices.
  void rebuild(const DeviceIndices& targets, const std::string& options,
               const std::function<void(BuildStates&)>& build);

  /// A kernel attaches itself for its life, and gets the states. Refuses if none has an executable.
  std::shared_ptr<const BuildStates> attach_kernel();
  void detach_kernel();

  /// These count from the next build or compilation on.
  void set_constant(std::uint32_t id, std::uint64_t bits);
  [[nodiscard]] spirv::ConstantValues constants() const;

  const std::shared_ptr<Context> context;
  const DeviceIndices devices;
  const Origin origin;
  const std::string text;  ///< The source or the SPIR-V module that it was made from.
  const std::map<std::uint32_t, std::size_t> constant_sizes;

 private:
  /// Returns the states that were there before, which must not be let go under the lock.
  std::shared_ptr<const BuildStates> replace_locked(const DeviceIndices& targets,
                                                    const BuildStates& states);

  mutable std::mutex mutex_;
  std::shared_ptr<const BuildStates> states_;
  std::size_t kernels_ = 0;
  spirv::ConstantValues constants_;
};

/// The first that has an executable. Refuses with CL_INVALID_PROGRAM_EXECUTABLE if none has.
const BuildState& first_built(const BuildStates& states);
const std::vector<KernelInfo>& kernels_of(const BuildStates& states);

}  // namespace surefoot::icd
