#include "cli/vendors_directory.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <functional>

#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/handover.hpp"
#include "platform/scratch_directory.hpp"
#include "platform/trusted_path.hpp"

namespace surefoot::cli {
namespace {

/// Mends what is missing or damaged. Any number of processes may do so at once.
Result<void> populate(const std::string& directory, const std::vector<std::string>& libraries) {
  SUREFOOT_TRY(os::make_private_directory(directory, os::Readers::anyone));
  std::vector<std::string> paths;
  for (const std::string& library : libraries) {
    const std::string& path =
        paths.emplace_back(fmt::format("{}/{:02}-surefoot.icd", directory, paths.size()));
    const std::string line = library + "\n";
    const auto present = os::read_file(path, line.size());
    if (!present || *present != line)
      SUREFOOT_TRY(os::replace_file(path, line, os::Readers::anyone));
  }
  for (const std::string& path : os::entries_of(directory)) {
    if (path.ends_with(".icd") && std::ranges::count(paths, path) == 0) {
      return make_error(Fault::internal, CL_INVALID_VALUE, "{} is not Surefoot's", path);
    }
  }
  return {};
}

}  // namespace

Result<std::string> vendors_directory(const std::vector<std::string>& libraries,
                                      const Settings& settings) {
  std::string contents;
  for (const std::string& library : libraries) contents += library + "\n";
  const std::string name =
      fmt::format("surefoot-vendors-{}-{:016x}", os::user_id(), std::hash<std::string>()(contents));
  for (const std::string& parent : os::writable_candidates(settings.cache_dir)) {
    const std::string directory = parent + "/" + name;
    const auto populated = populate(directory, libraries);
    if (populated) return directory + "/";  // Old builds of Khronos's loader add no slash.
    log_text(LogLevel::info, populated.error().message);
  }
  return Error{Fault::internal, CL_OUT_OF_HOST_MEMORY, "no directory can be written to"};
}

}  // namespace surefoot::cli
