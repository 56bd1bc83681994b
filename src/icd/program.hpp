#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "icd/binary.hpp"
#include "icd/context.hpp"

namespace surefoot::icd {

/// What the latest build, compilation or link left behind.
struct BuildState {
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  Binary binary;
  std::shared_ptr<const Executable> executable;
};

class ProgramObject : public Handled<cl_program> {
 public:
  enum class Origin { source, binary, link };

  ProgramObject(std::shared_ptr<Context> context, Origin origin, std::string text, BuildState state)
      : context(std::move(context)),
        origin(origin),
        text(std::move(text)),
        state_(std::make_shared<BuildState>(std::move(state))) {}

  [[nodiscard]] std::shared_ptr<const BuildState> state() const;

  /// Replaces the state with what `build` makes, which runs with no lock held. If it throws, the
  /// state is that of a failed build. Refuses while the program has kernels or is being built.
  void rebuild(const std::string& options, const std::function<void(BuildState&)>& build);

  /// A kernel attaches itself for its life, and gets the executable. Refuses if there is none.
  std::shared_ptr<const Executable> attach_kernel();
  void detach_kernel();

  const std::shared_ptr<Context> context;
  const Origin origin;
  const std::string text;  ///< Empty unless it was made from source.

 private:
  void set_state(std::shared_ptr<const BuildState> state);

  mutable std::mutex mutex_;
  std::shared_ptr<const BuildState> state_;
  std::size_t kernels_ = 0;
};

/// Refuses with CL_INVALID_PROGRAM_EXECUTABLE unless `state` has one.
const std::vector<KernelInfo>& kernels_of(const BuildState& state);

}  // namespace surefoot::icd
