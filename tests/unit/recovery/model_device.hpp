#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "hal/backend.hpp"

namespace surefoot::testing {

/// How one device's arithmetic differs from another's.
struct Habits {
  float rounding = 0;  ///< Added to each float that a kernel computes.
  int flaw = 0;        ///< Added to every result: its kernels mean something else.
};

/// What commands mean, in plain code. A program's source is the name of its one kernel, which takes
/// a target buffer, a source buffer and an int:
///   mix      folds the source and the int into the target
///   shuffle  does that in a way that differs from run to run, as atomics may
///   say      does as shuffle, and prints the target's first byte
///   exotic   does as mix, with an instruction that the engine lacks
///   count    does as mix, and adds the number of its launches, which is a program-scope variable
///   halve    halves the target's floats and adds 1
///   regroup  does as shuffle, because of the size of group that the device chose
///   orbit    takes the target's floats through a chaotic map
class Model {
 public:
  explicit Model(Habits habits = {}) : habits_(habits) {}

  Completion run(const Command& command, unsigned whim);

 private:
  struct Program {
    bool rounds_up = false;
    unsigned launches = 0;
  };

  std::string launch(const Launch& launch, unsigned whim);
  void mark_equal_pages(const Launch& launch);

  Habits habits_;
  std::map<BufferId, Bytes> buffers_;
  std::map<ProgramId, Program> programs_;
};

enum class Mishap {
  none,
  fails,
  hangs,
  lingers,  ///< Until it is asked again.
  crashes_by_its_own_fault,
  is_cut_short,  ///< That command fails first, as on an engine that is killed.
  refuses,       ///< Only that command fails, if the caller allows for that.
  refuses_late,  ///< The stream ends.
  refuses_to_build,
};

/// A backend over a Model. Each call of `wait` runs one command, of a queue chosen at random.
class ModelDevice final : public Backend {
 public:
  /// Asked before each command runs, other than an Analyse.
  using Fate = std::function<Mishap(const Command&)>;

  /// `on_use` is called at the first command, with whether that is an Analyse.
  ModelDevice(DeviceInfo device, Habits habits, Fate fate, std::function<void(bool)> on_use)
      : device_(std::move(device)),
        fate_(std::move(fate)),
        on_use_(std::move(on_use)),
        model_(habits) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }
  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;

 private:
  std::optional<QueueId> pick_queue();

  DeviceInfo device_;
  Fate fate_;
  std::function<void(bool)> on_use_;
  Model model_;
  PerQueue<std::deque<std::pair<Command, Submission>>> pending_;
  PerQueue<std::uint64_t> ended_{};
  std::minstd_rand random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs must repeat.
  bool hung_ = false;
};

}  // namespace surefoot::testing
