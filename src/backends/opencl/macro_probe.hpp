#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hal/program.hpp"
#include "source/macro_uses.hpp"

namespace surefoot::driver {

/// Finds out what a driver's compiler makes of the names that one unit leaves to it, without a
/// launch, so that another device can later build the unit with the same meaning.
///
/// The questions ride along in the unit's own build, as a kernel whose parameters' names spell the
/// answers. That costs no second run of the compiler. What a name cannot spell, such as a string or
/// an expression, is read from the log of a tiny build of its own, once for each worker.
class MacroProbe {
 public:
  /// Builds a unit on the driver, and gives the log.
  using BuildLogOf = std::function<std::string(const SourceUnit&)>;
  /// What such logs have said, by name and switches. Nothing where the compiler showed no message.
  using LoggedAnswers =
      std::map<std::pair<std::string, std::string>, std::optional<PredefinedMacro>>;

  /// `number` tells apart the units of one program.
  MacroProbe(const SourceUnit& unit, std::size_t number);

  [[nodiscard]] bool is_empty() const { return questions_.empty(); }

  /// To go before the unit's text. Empty if there is nothing to ask, or if the options make the
  /// log describe every kernel at length.
  [[nodiscard]] std::string kernel_text() const;

  /// Removes that kernel from the report of a successful build, and adds the answers. If it is not
  /// there, they all come from the log.
  void complete(BuildReport& report, const BuildLogOf& build_log_of, LoggedAnswers& logged) const;

  /// Whether a build with such kernels came out as it would have without: it drew no complaint
  /// about them and, if it failed, has an error in the program's own text.
  [[nodiscard]] static bool did_not_disturb(const BuildReport& report);

 private:
  struct Question {
    std::string name;
    MacroUse use;
  };

  [[nodiscard]] std::vector<PredefinedMacro> answers_in(const KernelInfo& kernel) const;

  std::string kernel_name_;
  std::string switches_;
  std::vector<Question> questions_;
};

}  // namespace surefoot::driver
