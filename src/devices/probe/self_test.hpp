#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "devices/inventory.hpp"
#include "devices/probe/known_answers.hpp"

namespace surefoot::registry {

/// Starts the name of each of the self-test's kernels.
inline constexpr std::string_view self_test_prefix = "surefoot_self_test_";

/// Told of each step as it starts.
using StepListener = std::function<void(const std::string& step)>;

/// Builds programs on a new backend, launches their kernels, and compares the results with known
/// answers. Each build and each kernel gets `step_timeout`. Any error of the backend gives
/// `broken`.
class SelfTest {
 public:
  SelfTest(Backend& backend, Seconds step_timeout, StepListener listener = {})
      : backend_(backend), step_timeout_(step_timeout), listener_(std::move(listener)) {}

  /// A result for each test that was tried. A failed build counts against the suite's name.
  [[nodiscard]] std::vector<TestResult> run(const Suite& suite);

  /// False once the backend has failed or hung.
  [[nodiscard]] bool can_go_on() const { return can_go_on_; }

 private:
  Verdict build(const Suite& suite);
  Verdict check(const KnownAnswer& test);
  Verdict step(const std::string& name, const std::vector<Command>& commands);
  BufferArgument upload(const Bytes& contents, std::vector<Command>& commands);

  Backend& backend_;
  Seconds step_timeout_;
  StepListener listener_;
  ProgramId program_{};
  std::shared_ptr<const BuildReport> report_;
  std::uint64_t last_id_ = 0;
  bool can_go_on_ = true;
};

}  // namespace surefoot::registry
