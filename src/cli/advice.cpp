#include "cli/advice.hpp"

#include <algorithm>

#include "base/settings_table.hpp"
#include "fleet/discovery.hpp"

namespace surefoot::cli {
namespace {

using fleet::Status;

std::string shell_quoted(const std::string& word) {
  constexpr const char* plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:";
  if (word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string toml_quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string remedy(const fleet::Driver& driver, const Settings& settings) {
  switch (driver.verdict.status) {
    case Status::ok:
    case Status::duplicate:
      return "Nothing needs doing.";
    case Status::empty:
      return "It does no harm. If its hardware is here, check that the kernel module is loaded and "
             "that you may open the device files.";
    case Status::disabled:
      return fmt::format("To probe it in spite of your settings:\n  surefoot doctor {}",
                         settings.disable_drivers ? "--disable-drivers=0" : "--skip-drivers none");
    case Status::unloadable:
      if (driver.library.empty()) return "Make that file name one driver's library, or remove it.";
      return "Install the driver again with all that it depends on, or remove what registers it.";
    case Status::crashed:
      return "Update or reinstall the driver. If it was updated since the last boot, reboot.";
    case Status::hung:
      return fmt::format(
          "Each program waits for it at its start. If it is only slow, give it longer:\n"
          "  surefoot doctor --probe-timeout {}",
          std::max(4 * settings.probe_timeout.count(), 60.0));
    case Status::broken:
      return "Check that the device is not in exclusive use or out of memory, then update or "
             "reinstall the driver and its compiler.";
    case Status::wrong:
      return "Distrust results that this device gave without Surefoot. Update the driver, and "
             "undo any overclocking.";
  }
  return {};
}

/// A new value of the setting replaces the old, so it repeats what is skipped already.
std::string how_to_hide(const std::string& part, const Settings& settings) {
  std::string value;
  std::string list;
  for (const std::string& skipped : settings.skip_drivers) {
    value += skipped + ",";
    list += toml_quoted(skipped) + ", ";
  }
  return fmt::format(
      "\nTo hide the driver, with all its devices, from one program:\n"
      "  surefoot run --skip-drivers {} -- COMMAND\n"
      "or from all that use Surefoot, in {}:\n"
      "  skip_drivers = [{}]",
      shell_quoted(value + part), config_files().back(), list + toml_quoted(part));
}

}  // namespace

std::string advice_for(const fleet::Driver& driver, const fleet::Fleet& fleet,
                       const Settings& settings) {
  std::string advice = remedy(driver, settings);
  if (!fleet::is_faulty(driver.verdict.status)) return advice;
  if (const auto part = fleet::part_that_skips(driver, fleet.drivers)) {
    advice += how_to_hide(*part, settings);
  }
  return advice;
}

}  // namespace surefoot::cli
