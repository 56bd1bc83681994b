#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "plan.hpp"

namespace surefoot::test_driver {

struct Occasion {
  Moment moment = Moment::load;
  std::string_view subject;  ///< A build's source or a launch's kernel.
  bool in_self_test = false;
};

/// Counts occasions, and tells which of the plan's strikes have come due.
class Schedule {
 public:
  explicit Schedule(std::optional<unsigned> device = std::nullopt) : device_(device) {}

  [[nodiscard]] std::vector<const Strike*> due(const Occasion& occasion);

  /// Carries out all that is due on an occasion that has no command to run.
  Result<void> pass(Moment moment);

 private:
  std::optional<unsigned> device_;
  std::vector<unsigned> counts_ = std::vector<unsigned>(plan().strikes.size());
};

/// Most actions do not return.
Result<void> carry_out(const Strike& strike);

/// Writes to stdout and stderr, if the plan asks for it.
void chatter();

}  // namespace surefoot::test_driver
