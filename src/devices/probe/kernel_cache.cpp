#include "devices/probe/kernel_cache.hpp"

#include <algorithm>
#include <array>

#include "devices/cache/store.hpp"
#include "platform/files.hpp"
#include "platform/handover.hpp"
#include "platform/scratch_directory.hpp"
#include "platform/trusted_path.hpp"

namespace surefoot::registry {
namespace {

constexpr std::array<const char*, 7> cache_variables{
    "XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH",    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",  "cl_cache_dir",   "AMD_COMGR_CACHE_DIR"};

}  // namespace

Result<Worker> start_with_cache(const std::string& library, const std::string& directory,
                                std::shared_ptr<PinnedHeap> pinned) {
  Worker::Variables variables;
  if (!directory.empty()) {
    for (const char* name : cache_variables) variables[name] = directory;
  }
  return Worker::start_driver(library, std::move(variables), std::move(pinned));
}

bool a_usual_cache_is_unwritable() {
  const auto is_unwritable = [](const char* name) {
    const auto place = os::environment(name);
    return place && place->starts_with('/') && !os::is_writable_place(*place);
  };
  return std::ranges::any_of(cache_variables, is_unwritable) ||
         (!os::environment("XDG_CACHE_HOME") &&
          !os::is_writable_place(os::environment("HOME").value_or("") + "/.cache"));
}

std::string private_cache(const std::string& library, const Settings& settings) {
  for (const std::string& parent : os::writable_candidates(store_directory(settings))) {
    std::string directory =
        fmt::format("{}/surefoot-kernels-{}-{}", parent, os::user_id(), short_hash(library));
    if (os::make_private_directory(directory) && os::is_writable_place(directory)) return directory;
  }
  return {};
}

}  // namespace surefoot::registry
