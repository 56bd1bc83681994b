#include "platform/cache_files.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "platform/descriptor.hpp"
#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/trusted_path.hpp"

namespace surefoot::os {
namespace {

std::string build_id_in(const char* notes, std::size_t size) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (const char* at = notes; at + sizeof(Elf64_Nhdr) <= notes + size;) {
    const auto* note = reinterpret_cast<const Elf64_Nhdr*>(at);
    const char* contents = at + sizeof *note + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID) return {contents, note->n_descsz};
    at = contents + padded(note->n_descsz);
  }
  return {};
}

bool has_cache_name(const std::string& path) {
  constexpr std::size_t shortest_hash = 16;
  const std::string name = path.substr(path.rfind('/') + 1);
  return std::min(name.find_first_not_of("0123456789abcdef"), name.size()) >= shortest_hash;
}

}  // namespace

std::optional<std::string> read_cache_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
      static_cast<std::size_t>(status.st_size) > limit) {
    return std::nullopt;
  }
  std::string contents(status.st_size, '\0');
  if (read(file.get(), contents.data(), contents.size()) != status.st_size) return std::nullopt;
  futimens(file.get(), nullptr);
  return contents;
}

Result<void> write_cache_file(const std::string& path, std::string_view contents) {
  SUREFOOT_TRY(make_private_directory(path.substr(0, path.rfind('/'))));
  return replace_file(path, contents, Readers::owner);
}

void trim_cache_directory(const std::string& directory, std::uint64_t limit) {
  if (!is_private_directory(directory)) return;
  std::vector<std::tuple<time_t, long, std::uint64_t, std::string>> files;
  for (const std::string& path : entries_of(directory)) {
    if (struct stat status{}; has_cache_name(path) && lstat(path.c_str(), &status) == 0 &&
                              S_ISREG(status.st_mode) && status.st_uid == geteuid()) {
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, path);
    }
  }
  std::ranges::sort(files, std::greater());
  std::uint64_t total = 0;
  for (const auto& [seconds, nanoseconds, size, path] : files) {
    total += size;
    if (total > limit) unlink(path.c_str());
  }
}

std::string program_build_id() {
  std::string id;
  const auto search = [](dl_phdr_info* program, std::size_t, void* result) {
    auto& found = *static_cast<std::string*>(result);
    for (int index = 0; index < program->dlpi_phnum && found.empty(); ++index) {
      const Elf64_Phdr& segment = program->dlpi_phdr[index];
      if (segment.p_type != PT_NOTE) continue;
      found = build_id_in(reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr),
                          segment.p_memsz);
    }
    return 1;  // The program itself is listed first.
  };
  dl_iterate_phdr(search, &id);
  return id;
}

}  // namespace surefoot::os
