#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "backends/opencl/program.hpp"
#include "hal/doorbell.hpp"

namespace surefoot::driver {

/// Builds programs one after another, so that the device is fed meanwhile.
class BuildThread {
 public:
  struct Outcome {
    ProgramId program{};
    Result<BuiltProgram> built;
  };
  using Builder = std::function<Result<BuiltProgram>(const ProgramSource&)>;

  /// `doorbell` is rung at the end of each build.
  BuildThread(Builder builder, Doorbell& doorbell)
      : builder_(std::move(builder)), doorbell_(doorbell) {}
  ~BuildThread();

  void start(Build build);
  /// Whether there is a build whose outcome has not been taken.
  [[nodiscard]] bool is_busy() const { return untaken_ != 0; }
  /// Of the oldest such build, if it has ended.
  std::optional<Outcome> take();
  /// Waits until all builds have ended.
  void finish();

 private:
  void run();

  Builder builder_;
  Doorbell& doorbell_;
  std::size_t untaken_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Build> waiting_;  // The first is being built.
  std::deque<Outcome> ended_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace surefoot::driver
