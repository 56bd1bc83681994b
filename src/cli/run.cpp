#include <CL/cl.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/vendors_directory.hpp"
#include "devices/discovery/loader_environment.hpp"
#include "devices/inventory.hpp"
#include "platform/files.hpp"
#include "platform/handover.hpp"
#include "platform/lock_file.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

using Libraries = std::vector<std::string>;

std::string joined(const Libraries& libraries) {
  std::string list;
  for (const std::string& library : libraries) list += (list.empty() ? "" : ":") + library;
  return list;
}

/// The program may change directory before it uses OpenCL. A name to search for stays as it is.
std::string made_absolute(const std::string& path) {
  std::error_code ignored;
  const bool is_name = path.find('/') == std::string::npos &&
                       !std::filesystem::is_directory(path, ignored) &&
                       !(path.ends_with(".icd") && std::filesystem::exists(path, ignored));
  return is_name ? path : std::filesystem::absolute(path, ignored).string();
}

/// Makes either kind of ICD loader see these libraries and no others.
void redirect_loader(const Libraries& libraries, const Settings& settings) {
  const std::string users_vendors =
      made_absolute(registry::users_value(registry::vendors_variable));
  Libraries users_files = split(registry::users_value(registry::filenames_variable), ':');
  std::ranges::transform(users_files, users_files.begin(), made_absolute);

  // With no directory, ocl-icd takes a library in its place, and Khronos's loader takes the list.
  // That loader also needs the list to keep several libraries in order.
  const auto directory = vendors_directory(libraries, settings);
  const bool needs_list = !directory || libraries.size() > 1;
  registry::override_variable(registry::vendors_variable,
                              directory ? *directory : libraries.front(), users_vendors);
  registry::override_variable(registry::filenames_variable, needs_list ? joined(libraries) : "",
                              joined(users_files));
}

/// The drivers with no fault at all that serve a chosen device, best first.
Libraries direct_libraries(const registry::Inventory& inventory,
                           const std::vector<registry::Device>& chosen) {
  Libraries libraries;
  for (const registry::Device& device : chosen) {
    // Inside the program, a driver would go back to the kernel cache that it fails with.
    if (device.kind == registry::Kind::engine || !device.cache_trouble.empty()) continue;
    const auto driver =
        std::ranges::find(inventory.drivers, device.library, &registry::Driver::library);
    // The program's loader may not search where a worker does.
    const std::string& path = driver->real_path.empty() ? driver->library : driver->real_path;
    if (!registry::is_faulty(driver->verdict.status) && std::ranges::count(libraries, path) == 0) {
      libraries.push_back(path);
    }
  }
  return libraries;
}

/// The vendors' libraries to give the program, or none if it is to get Surefoot's ICD. A choice of
/// device that cannot be met is refused here, before the program starts.
Result<Libraries> choose_libraries(const RunRequest& request, Settings settings) {
  if (settings.device.empty()) settings.device = "all";
  if (!request.direct && lower_case(settings.device) == "all") return Libraries();

  const os::RemoveLocksOnSignal unlock_on_signal;
  const registry::Inventory inventory = registry::take_inventory(settings, registry::Scope::needed);
  const auto chosen = registry::listed_devices(inventory, settings);
  Libraries libraries =
      chosen && request.direct ? direct_libraries(inventory, *chosen) : Libraries();
  if (!chosen || !libraries.empty())
    registry::warn_of_faults(inventory);  // Otherwise the ICD does.
  SUREFOOT_TRY(chosen);
  if (request.direct && libraries.empty()) {
    log_text(LogLevel::warn, "--direct has no healthy driver to give; running protected instead");
  }
  return libraries;
}

/// Only the flag is refused, so that a standing setting does not rule out --direct.
Result<void> check_direct(const Settings& settings, std::span<const Flag> flags) {
  if (settings.verify != Verification::thorough) return {};
  if (std::ranges::any_of(flags, [](const Flag& flag) { return flag.setting->key == "verify"; })) {
    return Error{Fault::caller, CL_INVALID_VALUE,
                 "--verify cannot go with --direct, under which Surefoot sees no kernel (see "
                 "'surefoot run --help')"};
  }
  log_text(LogLevel::warn, "the verify setting has no effect on drivers given by --direct");
  return {};
}

void export_flags(std::span<const Flag> flags, const Settings& settings) {
  for (const Flag& flag : flags) {
    const bool is_empty = trimmed(flag.value).empty();  // Which a variable cannot say.
    os::set_environment(flag.setting->variable(),
                        is_empty ? std::string(flag.setting->default_text) : flag.value);
  }
  // A relative path would follow the program from directory to directory.
  if (!settings.reproducer.empty()) os::set_environment("SUREFOOT_REPRODUCER", settings.reproducer);
  if (os::environment("SUREFOOT_CACHE_DIR")) {
    os::set_environment("SUREFOOT_CACHE_DIR", settings.cache_dir);
  }
}

}  // namespace

Exit run(const RunRequest& request, const Settings& settings, std::span<const Flag> flags) {
  if (request.direct) {
    if (const auto checked = check_direct(settings, flags); !checked) {
      return fail(Exit::usage, checked.error());
    }
  }
  auto libraries = choose_libraries(request, settings);
  if (!libraries) return fail(Exit::usage, libraries.error());
  const std::string users_order = registry::users_value(registry::sort_variable);
  registry::override_variable(registry::sort_variable, libraries->empty() ? "none" : users_order,
                              users_order);
  if (libraries->empty()) {
    const std::string icd = os::install_root() + "/lib/" + registry::own_icd_name;
    if (std::error_code ignored; !std::filesystem::exists(icd, ignored)) {
      return fail(Exit::failure, make_error(Fault::internal, CL_INVALID_VALUE,
                                            "this install is incomplete: {} is missing", icd));
    }
    libraries->push_back(icd);
  }
  redirect_loader(*libraries, settings);
  export_flags(flags, settings);
  const os::ExecFailure failure = os::exec(request.command);
  return fail(failure.found ? Exit::cannot_run : Exit::not_found, failure.error);
}

}  // namespace surefoot::cli
