#include "devices/discovery/dependencies.hpp"

#include <set>

#include "platform/elf_file.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/library.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

constexpr std::size_t most_dependencies = 256;

std::string with_origin_of(const std::string& library, const std::string& search_path) {
  std::string expanded;
  for (std::string directory : split(search_path, ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (directory.starts_with(origin))
        directory.replace(0, origin.size(), library, 0, library.rfind('/'));
    }
    expanded += directory + ":";
  }
  return expanded;
}

std::string stamps_of(const std::vector<std::string>& paths) {
  std::string stamps;
  for (const std::string& path : paths) stamps += os::file_stamp(path) + "\n";
  return stamps;
}

/// The file that `name` leads to, or empty. Adds it, and each place that lacked it, to `tried`.
std::string seek_library(const std::string& name, const std::string& search_path,
                         std::vector<std::string>& tried) {
  for (const std::string& directory : split(search_path, ':')) {
    if (!os::file_stamp(tried.emplace_back(directory + "/" + name)).empty()) return tried.back();
  }
  std::string path = os::find_library(name);
  if (!path.empty()) tried.push_back(path);
  return path;
}

}  // namespace

Dependencies Dependencies::of(const Driver& driver) {
  struct Found {
    std::string path;
    std::string inherited_rpath;
  };
  const std::string users_path = os::environment("LD_LIBRARY_PATH").value_or("") + ":";
  std::vector<Found> found{{driver.library.starts_with('/') ? driver.library : driver.real_path}};
  std::set<std::string> names;
  Dependencies dependencies;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Found library = found[next];
    const os::DynamicSection links = os::read_dynamic_section(library.path);
    const std::string rpath = with_origin_of(library.path, links.rpath) + library.inherited_rpath;
    const std::string search_path = links.runpath.empty()
                                        ? rpath + users_path
                                        : users_path + with_origin_of(library.path, links.runpath);
    for (const std::string& name : links.needed) {
      if (names.size() == most_dependencies || !names.insert(name).second) continue;
      found.push_back({seek_library(name, search_path, dependencies.paths), rpath});
    }
  }
  dependencies.stamps = stamps_of(dependencies.paths);
  return dependencies;
}

bool Dependencies::have_changed() const {
  return stamps != stamps_of(paths);
}

}  // namespace surefoot::registry
