#include "cli/loaders.hpp"

#include <algorithm>
#include <filesystem>

#include "devices/discovery/discovery.hpp"
#include "devices/discovery/icd_file.hpp"
#include "devices/discovery/identity.hpp"
#include "devices/discovery/loader_environment.hpp"
#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"

namespace surefoot::cli {
namespace {

constexpr const char* loader_name = "libOpenCL.so.1";
constexpr std::size_t largest_loader = std::size_t{16} << 20;

/// What a loader reads shows in the strings that it holds. conda writes its prefix into them.
Loader read_loader(const std::string& path) {
  Loader loader{path, registry::system_vendors};
  const auto file = os::read_file(path, largest_loader);
  if (!file) return loader;
  const auto holds = [&](const char* text) { return file->find(text) != std::string::npos; };
  loader.is_ocl_icd = holds("OCL_ICD_PLATFORM_SORT");
  loader.reads_filenames = holds(registry::filenames_variable);
  loader.reads_vendor_path = holds("OPENCL_VENDOR_PATH");
  if (const std::size_t at = file->find(registry::system_vendors); at != std::string::npos) {
    const std::size_t start = file->rfind('\0', at) + 1;
    if ((*file)[start] == '/') loader.directory.insert(0, *file, start, at - start);
  }
  return loader;
}

std::string directory_read_by(const Loader& loader) {
  std::string chosen = registry::users_value(registry::vendors_variable);
  if (chosen.empty() && loader.reads_vendor_path) {
    chosen = os::environment("OPENCL_VENDOR_PATH").value_or("");
  }
  return chosen.empty() ? loader.directory : chosen;
}

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

/// A link to the file counts. So does one to its directory, which conda's loader follows.
bool leads_to(const std::string& directory, const std::filesystem::path& icd_file) {
  return std::ranges::any_of(os::entries_of(directory), [&](const std::string& entry) {
    return is_same_file(entry, icd_file) || is_same_file(entry, icd_file.parent_path());
  });
}

/// Loaders take the file as it is, but for one final newline.
std::optional<Cause> why_misread(const std::string& icd_file) {
  auto text = os::read_file(icd_file, largest_loader);
  const auto library = registry::read_icd_file(icd_file);
  if (!text || !library) return std::nullopt;
  if (text->ends_with('\n')) text->pop_back();
  if (text->substr(0, text->find('\0')) == *library) return std::nullopt;
  return Cause{"it takes a BOM, CRLF, spaces, blank lines and comments as part of the name",
               command_to_register(*library, icd_file)};
}

std::optional<Cause> why_not_found(const Loader& loader, const registry::Driver& driver) {
  const std::string directory = directory_read_by(loader);
  const std::string name = "/" + registry::short_name(driver.library) + ".icd";
  std::error_code missing;
  const bool names_one_driver = !registry::users_value(registry::vendors_variable).empty() &&
                                !std::filesystem::is_directory(directory, missing);
  const std::string registration =
      names_one_driver ? command_to_register(driver.library, loader.directory + name) +
                             "\n  unset OCL_ICD_VENDORS"
                       : command_to_register(driver.library, directory + name);
  if (driver.source == registry::unregistered) return Cause{"no .icd file names it", registration};
  if (driver.source == registry::filenames_variable) {
    if (loader.reads_filenames) return std::nullopt;
    return Cause{"it does not read OCL_ICD_FILENAMES", registration};
  }
  if (names_one_driver) {
    if (!loader.is_ocl_icd)
      return Cause{"it takes only a directory in OCL_ICD_VENDORS", registration};
  } else if (!leads_to(directory, driver.source)) {
    return Cause{"it reads only " + directory, registration};
  }
  return driver.source.ends_with(".icd") ? why_misread(driver.source) : std::nullopt;
}

}  // namespace

std::vector<Loader> find_loaders() {
  std::vector<std::string> names{loader_name};
  if (const auto conda = os::environment("CONDA_PREFIX")) {
    names.push_back(*conda + "/lib/" + loader_name);
  }
  std::vector<Loader> loaders;
  for (const std::string& name : names) {
    const std::string path = os::find_library(name);
    if (!path.empty() && std::ranges::count(loaders, path, &Loader::path) == 0) {
      loaders.push_back(read_loader(path));
    }
  }
  return loaders;
}

std::optional<Cause> why_missed(const Loader& loader, const registry::Driver& driver,
                                const registry::Inventory& inventory) {
  for (const registry::Driver& alias : inventory.drivers) {
    if (registry::same_library(alias, driver) && !why_not_found(loader, alias)) return std::nullopt;
  }
  return why_not_found(loader, driver);
}

}  // namespace surefoot::cli
