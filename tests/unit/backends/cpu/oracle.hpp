#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hal/command.hpp"

namespace surefoot::testing {

/// A generated kernel as the host's C compiler, `cc`, builds it. It shares no code with the engine:
/// items run one after another as coroutines, which yield at barriers.
class Oracle {
 public:
  /// Throws if the text does not compile.
  explicit Oracle(const std::string& text);

  /// The grid must have a local size.
  void launch(const Grid& grid, const std::uint32_t* in, std::uint32_t* out, std::uint32_t* totals,
              std::uint32_t p) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace surefoot::testing
