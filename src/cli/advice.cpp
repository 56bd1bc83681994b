#include "cli/advice.hpp"

#include <algorithm>

#include "cli/machine_causes.hpp"
#include "devices/discovery/discovery.hpp"
#include "platform/target.hpp"
#include "support/settings_table.hpp"

namespace surefoot::cli {
namespace {

using registry::Status;

bool says(const registry::Driver& driver, std::string_view words) {
  return driver.verdict.detail.find(words) != std::string::npos;
}

bool has_icd_file(const registry::Driver& driver) {
  return driver.source.ends_with(".icd");
}

std::string remedy_for_unloadable(const registry::Driver& driver) {
  if (driver.library.empty()) return "Make that file name one driver's library, or remove it.";
  if (says(driver, "an ICD loader") || says(driver, "Surefoot's own ICD")) {
    return "Only a vendor's driver may be registered: a loader that is given another can hang.";
  }
  if (says(driver, "wrong architecture")) {
    return fmt::format(
        "Install the driver's {} build. This one can serve only programs of its own kind.",
        os::architecture());
  }
  if (says(driver, "Permission denied")) return "Make the library readable for this user.";
  if (says(driver, "version `") || says(driver, "undefined symbol")) {
    return "It was given an older library than it needs. See whether LD_LIBRARY_PATH or conda "
           "supplies that:\n  ldd " +
           shell_quoted(driver.real_path);
  }
  const std::string missing = registry::missing_library(driver.verdict);
  if (!missing.empty() && !driver.real_path.empty()) {
    return fmt::format(
        "It depends on {}, which is missing. Install the package that has it; on Debian, this "
        "names it:\n  apt-file search {}",
        missing, shell_quoted(missing));
  }
  return "Install the driver again with all that it depends on, or remove what registers it.";
}

std::string remedy_for_hung(const registry::Driver& driver, const Settings& settings) {
  if (driver.verdict.expiry == registry::Expiry::lasting) {
    return "It is not loaded again until it changes. If the probe was only interrupted, save your "
           "work and try it:\n  surefoot doctor --refresh";
  }
  return fmt::format(
      "It is tried again after a day or a reboot. If it is only slow, give it longer:\n"
      "  surefoot doctor --probe-timeout {}",
      std::max(4 * settings.probe_timeout.count(), 60.0));
}

std::string remedy_for_broken(const registry::Driver& driver) {
  if (driver.verdict.expiry == registry::Expiry::none) {
    return "Check that the device is not in exclusive use, and that neither memory nor disk is "
           "full. After a suspend, reload its kernel module. It is tried again at each start.";
  }
  if (says(driver, "cannot build")) {
    return "Its compiler is incomplete, or too old for this hardware. Update it, and install what "
           "its log misses: Mesa needs libclc, and PoCL a linker and libc's development files.";
  }
  return "Update or reinstall the driver. After a suspend, reload its kernel module.";
}

std::string remedy_for_duplicate(const registry::Driver& driver) {
  if (says(driver, "Surefoot itself")) {
    return "Surefoot never probes itself. Programs that find it here still load the other "
           "drivers, unless they are started by 'surefoot run'.";
  }
  if (!says(driver, "same library")) {
    return "Surefoot keeps it as a spare. Programs that run without Surefoot see the card twice.";
  }
  if (!has_icd_file(driver)) return std::string(no_advice);
  return "Programs that run without Surefoot may see its devices twice. To mend that:" +
         command_to_unregister(driver.source);
}

/// Empty if the status calls for none.
std::string remedy(const registry::Driver& driver, const Settings& settings) {
  switch (driver.verdict.status) {
    case Status::ok:
      return {};
    case Status::duplicate:
      return remedy_for_duplicate(driver);
    case Status::empty:
      return std::string(empty_is_harmless);
    case Status::disabled:
      return fmt::format("To probe it in spite of your settings:\n  surefoot doctor {}",
                         settings.disable_drivers ? "--disable-drivers=0" : "--skip-drivers none");
    case Status::unloadable:
      return remedy_for_unloadable(driver);
    case Status::crashed:
      return "Update or reinstall the driver. If it was updated since the last boot, reboot.";
    case Status::hung:
      return remedy_for_hung(driver, settings);
    case Status::broken:
      return remedy_for_broken(driver);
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
    list += double_quoted(skipped) + ", ";
  }
  return fmt::format(
      "To hide the driver, with all its devices, from one program:\n"
      "  surefoot run --skip-drivers {} -- COMMAND\n"
      "or from all that use Surefoot, in {}:\n"
      "  skip_drivers = [{}]",
      shell_quoted(value + part), config_files().back(), list + double_quoted(part));
}

}  // namespace

std::string advice_for(const registry::Driver& driver, const registry::Inventory& inventory,
                       const std::vector<Loader>& loaders, const Settings& settings) {
  const Status status = driver.verdict.status;
  std::string advice;
  const auto add = [&](const std::string& lines) {
    advice += (advice.empty() || lines.empty() ? "" : "\n") + lines;
  };
  if (status == Status::empty || (registry::is_faulty(status) && status != Status::unloadable &&
                                  driver.verdict.step == "listing devices")) {
    for (const Cause& cause : permissions_lacking_for(driver)) {
      add(cause.detail + " " + cause.advice);
    }
  }
  if (status == Status::empty) {
    for (const Cause& cause : variables_hiding_from(driver)) add(cause.detail + " " + cause.advice);
  }
  if (advice.empty() || status != Status::empty) add(remedy(driver, settings));
  for (const Loader& loader : loaders) {
    const auto cause = status == Status::ok ? why_missed(loader, driver, inventory) : std::nullopt;
    if (!cause) continue;
    add(fmt::format("Without Surefoot, the loader {} misses it: {}. To mend that:{}", loader.path,
                    cause->detail, cause->advice));
  }
  if (registry::is_faulty(status)) {
    const auto part = registry::part_that_skips(driver, inventory.drivers);
    if (part) add(how_to_hide(*part, settings));
    if (has_icd_file(driver)) {
      add("To keep it from programs that run without Surefoot:" +
          command_to_unregister(driver.source));
    }
  }
  return advice.empty() ? std::string(no_advice) : advice;
}

}  // namespace surefoot::cli
