#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "hal/backend.hpp"

namespace surefoot::testing {

/// What commands mean, in plain code. Its kernels take a target buffer, a source buffer and an int:
///   mix      folds the source and the int into the target
///   shuffle  does that in a way that differs from run to run, as atomics may
///   say      does as shuffle, and prints the target's first byte
class Model {
 public:
  Completion run(const Command& command, unsigned whim);

 private:
  std::string launch(const Launch& launch, unsigned whim);

  std::map<BufferId, Bytes> buffers_;
  std::set<ProgramId> programs_;
};

enum class Mishap { none, fails, hangs, lingers /* until it is asked again */, refuses_to_build };

/// A backend over a Model, whose commands run one for each call of `wait`.
class ModelDevice final : public Backend {
 public:
  /// Asked before each command runs.
  using Fate = std::function<Mishap(const Command&)>;

  ModelDevice(DeviceInfo device, Fate fate) : device_(std::move(device)), fate_(std::move(fate)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }
  void submit(const Command& command, const Submission& /*how*/) override {
    pending_.push_back(command);
  }
  Result<std::optional<Completion>> wait(Deadline deadline) override;

 private:
  DeviceInfo device_;
  Fate fate_;
  Model model_;
  std::deque<Command> pending_;
  bool hung_ = false;
};

}  // namespace surefoot::testing
