#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/settings.hpp"

namespace surefoot {

/// One row of the settings table. Its variable and its flag are spelled from its key.
struct Setting {
  std::string_view key;           ///< In config files: "probe_timeout".
  std::string_view value_name;    ///< For help texts. Empty for a switch.
  std::string_view default_text;  ///< For help texts.
  std::string_view help;
  /// Stores `text`. The error says what was expected, as in "0 or 1".
  Result<void> (*assign)(Settings& settings, std::string_view text);

  [[nodiscard]] std::string variable() const;  ///< "SUREFOOT_PROBE_TIMEOUT"
  [[nodiscard]] std::string flag() const;      ///< "--probe-timeout"
  [[nodiscard]] bool is_switch() const { return value_name.empty(); }
};

[[nodiscard]] std::span<const Setting> settings_table();

/// A setting that was given on a command line.
struct Flag {
  const Setting* setting = nullptr;
  std::string value;
};

/// The system's config file, then the user's. They need not exist.
[[nodiscard]] std::vector<std::string> config_files();

/// The defaults, overridden by each of `files` in turn, then the environment, then `flags`. An
/// empty variable counts as unset. An error names the file and line, the variable or the flag. A
/// cache directory that other users can change is replaced by a private one.
Result<Settings> load_settings(std::span<const Flag> flags = {},
                               const std::vector<std::string>& files = config_files());

}  // namespace surefoot
