#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/clock.hpp"
#include "support/log.hpp"

namespace surefoot {

/// How a driver's results are checked.
enum class Verification { off, budgeted, thorough };

/// Everything a user can set. support/settings_table.hpp says what each means, and reads them.
struct Settings {
  std::string device;  ///< Empty for the best.
  bool disable_drivers = false;
  std::vector<std::string> skip_drivers;
  bool fallback = true;
  /// Whether work that a device refuses moves to another. The default differs by interface.
  std::optional<bool> move_refused;
  double checkpoint_budget = 0.02;  ///< As a share of the running time. It may be infinite.
  Seconds probe_timeout{15};
  Seconds patience{30};
  std::optional<Seconds> timeout;
  Verification verify = Verification::budgeted;
  std::string reproducer;  ///< Where to write one for each wrong kernel. Empty for nowhere.
  bool cpu_as_gpu = false;
  unsigned lanes = 0;     ///< 0 lets the engine choose for each kernel.
  unsigned threads = 0;   ///< 0 for all usable cores.
  std::string cache_dir;  ///< Empty when there is nowhere to cache.
  LogLevel log = LogLevel::warn;
  double float_tolerance = 0;  ///< Of verification, as a share of a buffer's largest magnitude.
  double double_tolerance = 0;
};

}  // namespace surefoot
