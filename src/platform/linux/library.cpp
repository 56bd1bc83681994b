#include "platform/library.hpp"

#include <CL/cl.h>
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <vector>

#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

// ldconfig's flags for a library of this architecture, and Debian's folder for it.
#ifdef __aarch64__
constexpr std::uint32_t own_kind_of_library = 0xa03;
constexpr const char* multiarch_folder = "/usr/lib/aarch64-linux-gnu";
#else
constexpr std::uint32_t own_kind_of_library = 0x303;
constexpr const char* multiarch_folder = "/usr/lib/x86_64-linux-gnu";
#endif

std::string real_path(const std::string& path) {
  std::error_code missing;
  return std::filesystem::canonical(path, missing);
}

/// The path that ldconfig has recorded for `name`, or empty.
std::string from_linker_cache(const std::string& name) {
  struct CachedLibrary {
    std::uint32_t flags, name_offset, path_offset, unused;
    std::uint64_t capabilities;
  };
  constexpr std::string_view magic = "glibc-ld.so.cache1.1";
  constexpr std::size_t header_size = 48;

  const auto file = read_file("/etc/ld.so.cache", std::size_t{16} << 20);
  if (!file || file->size() < header_size || !file->starts_with(magic)) return {};
  const auto text_at = [&](std::size_t at) { return file->c_str() + std::min(at, file->size()); };
  std::uint32_t count = 0;
  std::memcpy(&count, text_at(magic.size()), sizeof count);
  count = std::min<std::size_t>(count, (file->size() - header_size) / sizeof(CachedLibrary));
  for (std::size_t index = 0; index < count; ++index) {
    CachedLibrary entry{};
    std::memcpy(&entry, text_at(header_size + index * sizeof entry), sizeof entry);
    if (entry.flags == own_kind_of_library && name == text_at(entry.name_offset)) {
      return text_at(entry.path_offset);
    }
  }
  return {};
}

std::string first_in(const std::vector<std::string>& directories, const std::string& name) {
  for (const std::string& directory : directories) {
    if (std::string path = real_path(directory + "/" + name); !path.empty()) return path;
  }
  return {};
}

const link_map* map_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  return map;
}

}  // namespace

std::string find_library(const std::string& name) {
  if (name.find('/') != std::string::npos) return real_path(name);
  std::string path = first_in(split(environment("LD_LIBRARY_PATH").value_or(""), ':'), name);
  if (path.empty()) path = real_path(from_linker_cache(name));
  if (path.empty()) path = first_in({multiarch_folder, "/usr/lib64", "/usr/lib"}, name);
  return path;
}

Result<Library> Library::open(const std::string& name) {
  // Lazily, as the ICD loaders do: drivers are shipped with symbols that never resolve.
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return Library(handle);
  return Error{Fault::device, CL_DEVICE_NOT_AVAILABLE, dlerror()};
}

Result<Library> Library::open_global(const std::string& name) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL)) return Library(handle);
  return Error{Fault::caller, CL_INVALID_VALUE, dlerror()};
}

void* Library::symbol(const char* name) const {
  return dlsym(handle_, name);
}

void* Library::own_symbol(const char* name) const {
  void* address = symbol(name);
  Dl_info info{};
  void* owner = nullptr;
  if (address == nullptr || dladdr1(address, &info, &owner, RTLD_DL_LINKMAP) == 0) return nullptr;
  return owner == map_of(handle_) ? address : nullptr;
}

std::string Library::linked_name() const {
  const link_map* map = map_of(handle_);
  std::uintptr_t strings = 0;
  std::optional<std::uintptr_t> name_offset;
  for (const auto* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) name_offset = entry->d_un.d_val;
  }
  if (strings == 0 || !name_offset) return {};
  if (strings < map->l_addr) strings += map->l_addr;  // A read-only section is not relocated.
  return reinterpret_cast<const char*>(strings + *name_offset);
}

}  // namespace surefoot::os
