#include "devices/discovery/discovery.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "devices/discovery/icd_file.hpp"
#include "devices/discovery/loader_environment.hpp"
#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_drivers = 64;

/// Containers and hand-made installs often have one of these without its .icd file.
constexpr std::array<const char*, 9> well_known_libraries{
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "/opt/rocm/lib/libamdocl64.so",
    "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
    "/usr/lib64/intel-opencl/libigdrcl.so",
    "/usr/local/lib/intel-opencl/libigdrcl.so",
    "libintelocl.so",
    "libRusticlOpenCL.so.1",
    "libpocl.so.2",
};

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string file_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string variable(const char* name) {
  return os::environment(name).value_or("");
}

/// Collects drivers by the names under which they are registered.
class Registry {
 public:
  std::vector<Driver> read() && {
    for (const std::string& library : split(users_value(filenames_variable), ':')) {
      add(filenames_variable, library);
    }
    if (const std::string vendors = users_value(vendors_variable); !vendors.empty()) {
      add_vendors(vendors);
    } else {
      add_directory(variable("OPENCL_VENDOR_PATH"));
      add_directory(system_vendors);
      if (const std::string prefix = variable("CONDA_PREFIX"); !prefix.empty()) {
        add_directory(prefix + system_vendors, prefix + "/lib");
      }
    }
    return std::move(drivers_);
  }

 private:
  /// A relative path is made absolute, since workers may start after the program has moved on.
  void add(std::string source, std::string library) {
    if (library.find('/') != std::string::npos && !library.starts_with('/')) {
      library = os::working_directory() + "/" + library;
    }
    drivers_.push_back({.source = std::move(source), .library = std::move(library)});
  }

  /// `libraries` is a directory that only the loader which reads this file would search.
  void add_file(const std::string& path, const std::string& libraries = {}) {
    const auto library = read_icd_file(path);
    if (!library) {
      drivers_.push_back(
          {.source = path, .verdict = {Status::unloadable, library.error().message}});
    } else if (!libraries.empty() && is_there(fs::path(libraries) / *library)) {
      add(path, fs::path(libraries) / *library);
    } else {
      add(path, *library);
    }
  }

  void add_directory(const std::string& directory, const std::string& libraries = {}) {
    std::error_code missing;
    const fs::path real = fs::canonical(directory, missing);
    if (missing || std::ranges::count(directories_, real) != 0) return;
    directories_.push_back(real);
    for (const std::string& path : os::entries_of(directory)) {
      if (path.ends_with(".icd")) add_file(path, libraries);
    }
  }

  void add_vendors(const std::string& value) {
    if (is_folder(value)) return add_directory(value);
    if (!value.ends_with(".icd")) return add(vendors_variable, value);
    // ocl-icd looks for a bare file name among the registered files first.
    const std::string chosen = variable("OPENCL_VENDOR_PATH");
    const fs::path registered = fs::path(chosen.empty() ? system_vendors : chosen) / value;
    add_file(value == file_name(value) && is_there(registered) ? registered.string() : value);
  }

  std::vector<Driver> drivers_;
  std::vector<fs::path> directories_;
};

void add_well_known(std::vector<Driver>& drivers) {
  for (const char* library : well_known_libraries) {
    Driver found{unregistered, library, os::find_library(library)};
    const auto is_it = [&](const Driver& known) { return same_library(known, found); };
    if (!found.real_path.empty() && std::ranges::none_of(drivers, is_it)) {
      drivers.push_back(std::move(found));
    }
  }
}

/// Directories count only for a part with a slash: "opencl" must not match all in /etc/OpenCL.
bool is_named_by(const Driver& driver, const std::string& part) {
  const bool whole_paths = part.find('/') != std::string::npos;
  const std::string icd_file = driver.source.ends_with(".icd") ? driver.source : "";
  return std::ranges::any_of(
      std::array{icd_file, driver.library, driver.real_path}, [&](const std::string& path) {
        const std::string name = lower_case(whole_paths ? path : file_name(path));
        return name.find(lower_case(part)) != std::string::npos;
      });
}

/// A library that is skipped under one of its names is skipped under all.
void mark_skipped(std::vector<Driver>& drivers, const std::string& part) {
  for (const Driver& named : drivers) {
    if (!is_named_by(named, part)) continue;
    for (Driver& driver : drivers) {
      if (&driver != &named && !same_library(driver, named)) continue;
      driver.verdict = {Status::disabled, "SUREFOOT_SKIP_DRIVERS has '" + part + "'"};
    }
  }
}

/// Why a driver needs no probe, given those before it that get one. `ok` if it does.
Verdict verdict_without_probe(const Driver& driver, const std::vector<const Driver*>& probed) {
  if (file_name(driver.library) == own_icd_name || file_name(driver.real_path) == own_icd_name) {
    return {Status::duplicate, "it is Surefoot itself"};
  }
  for (const Driver* earlier : probed) {
    if (same_library(*earlier, driver)) {
      return {Status::duplicate, earlier->source + " names the same library"};
    }
  }
  if (driver.library.starts_with('/') && driver.real_path.empty()) {
    return {Status::unloadable, driver.library + " does not exist, or is out of this user's reach"};
  }
  // Opening a FIFO would block until the deadline.
  if (std::error_code ignored;
      !driver.real_path.empty() && !fs::is_regular_file(driver.real_path, ignored)) {
    return {Status::unloadable, driver.real_path + " is not a regular file"};
  }
  if (probed.size() == most_drivers) {
    return {Status::unloadable, fmt::format("there are more than {} drivers", most_drivers)};
  }
  return {};
}

}  // namespace

bool same_library(const Driver& one, const Driver& other) {
  if (one.library.empty()) return false;
  return one.library == other.library ||
         (!one.real_path.empty() && one.real_path == other.real_path);
}

std::vector<Driver> discover(const Settings& settings) {
  std::vector<Driver> drivers = Registry().read();
  if (settings.disable_drivers) {
    for (Driver& driver : drivers) driver.verdict = {Status::disabled, "drivers are disabled"};
    return drivers;
  }
  for (Driver& driver : drivers) {
    if (!driver.library.empty()) driver.real_path = os::find_library(driver.library);
  }
  if (users_value(vendors_variable).empty()) add_well_known(drivers);
  for (const std::string& part : settings.skip_drivers) mark_skipped(drivers, part);

  std::vector<const Driver*> probed;
  for (Driver& driver : drivers) {
    if (driver.verdict.status == Status::ok) driver.verdict = verdict_without_probe(driver, probed);
    if (driver.verdict.status == Status::ok) probed.push_back(&driver);
  }
  return drivers;
}

std::optional<std::string> part_that_skips(const Driver& driver,
                                           const std::vector<Driver>& drivers) {
  for (const std::string& name :
       {file_name(driver.source), file_name(driver.library), driver.source, driver.library}) {
    for (const std::string& part : split(name, ',')) {
      const auto is_bystander = [&](const Driver& other) {
        return &other != &driver && !same_library(other, driver) && is_named_by(other, part);
      };
      const bool can_be_typed =
          printable(part) == part && !part.starts_with('-') && lower_case(part) != "none";
      if (can_be_typed && is_named_by(driver, part) && std::ranges::none_of(drivers, is_bystander))
        return part;
    }
  }
  return std::nullopt;
}

}  // namespace surefoot::registry
