#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hal/device_info.hpp"
#include "hal/program.hpp"

namespace surefoot::verify {

/// The conditionals of a program that another compiler may decide otherwise than the engine's,
/// because they test macros that compilers define.
class VendorConditionals {
 public:
  /// `source` must outlive this.
  VendorConditionals(const ProgramSource& source, const DeviceInfo& device);

  /// A macro whose value differs between compilers, if the program uses one outside conditionals.
  [[nodiscard]] const std::optional<std::string>& macro_in_code() const { return macro_in_code_; }

  [[nodiscard]] std::size_t count() const { return conditionals_.size(); }
  /// The macro that one of them tests.
  [[nodiscard]] const std::string& macro(std::size_t index) const {
    return conditionals_.at(index).macro;
  }
  /// The program with the conditionals from `first` up to `last` decided as given.
  [[nodiscard]] ProgramSource decided(std::size_t first, std::size_t last, bool taken) const;

 private:
  struct Conditional {
    std::size_t unit, begin, end;
    bool continues;  ///< It is an #elif.
    std::string macro;
  };

  const ProgramSource& source_;
  std::vector<Conditional> conditionals_;
  std::optional<std::string> macro_in_code_;
};

}  // namespace surefoot::verify
