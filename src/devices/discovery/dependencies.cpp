#include "devices/discovery/dependencies.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>

#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/library.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

constexpr std::size_t most_dynamic_entries = 512;
constexpr std::size_t most_dependencies = 256;

/// What a library tells the dynamic linker.
struct Links {
  std::vector<std::string> needed;
  std::string rpath;    ///< Searched before LD_LIBRARY_PATH, for its dependencies' needs too.
  std::string runpath;  ///< Searched after that.
};

/// Zeros where the file ends.
template <typename T>
T value_in_file(std::FILE* file, std::uint64_t offset) {
  T value{};
  if (std::fseek(file, static_cast<long>(offset), SEEK_SET) == 0) {
    std::ignore = std::fread(&value, 1, sizeof value, file);
  }
  return value;
}

Links links_of(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) return {};
  const auto header = value_in_file<Elf64_Ehdr>(file.get(), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    segments[index] =
        value_in_file<Elf64_Phdr>(file.get(), header.e_phoff + index * sizeof(Elf64_Phdr));
  }
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  const auto table =
      value_in_file<std::array<Elf64_Dyn, most_dynamic_entries>>(file.get(), dynamic->p_offset);
  const std::ranges::subrange entries(table.begin(),
                                      std::ranges::find(table, DT_NULL, &Elf64_Dyn::d_tag));
  const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (strings == entries.end()) return {};
  const auto holder = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return {};

  const auto text_of = [&](const Elf64_Dyn& entry) {
    const auto text = value_in_file<std::array<char, 4096>>(
        file.get(), holder->p_offset + (strings->d_un.d_ptr - holder->p_vaddr) + entry.d_un.d_val);
    return std::string(text.begin(), std::ranges::find(text, '\0'));
  };
  Links links;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) links.needed.push_back(text_of(entry));
    if (entry.d_tag == DT_RPATH) links.rpath = text_of(entry);
    if (entry.d_tag == DT_RUNPATH) links.runpath = text_of(entry);
  }
  return links;
}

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
    const Links links = links_of(library.path);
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
