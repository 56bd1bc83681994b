#include "platform/elf_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "platform/descriptor.hpp"
#include "platform/target.hpp"

namespace surefoot::os {
namespace {

constexpr std::size_t most_dynamic_entries = 512;

/// Zeros where the file ends.
template <typename T>
T value_in_file(std::FILE* file, std::uint64_t offset) {
  T value{};
  if (std::fseek(file, static_cast<long>(offset), SEEK_SET) == 0) {
    std::ignore = std::fread(&value, 1, sizeof value, file);
  }
  return value;
}

std::string architecture_of(const Elf32_Ehdr& header) {
  const bool is_swapped = header.e_ident[EI_DATA] == ELFDATA2MSB;
  const bool is_wide = header.e_ident[EI_CLASS] == ELFCLASS64;
  switch (const unsigned machine =
              is_swapped ? __builtin_bswap16(header.e_machine) : header.e_machine) {
    case EM_X86_64:
    case EM_386:
      return is_wide ? "x86-64" : "32-bit x86";
    case EM_AARCH64:
    case EM_ARM:
      return is_wide ? "64-bit Arm" : "32-bit Arm";
    case EM_PPC64:
      return "POWER";
    case EM_RISCV:
      return "RISC-V";
    default:
      return "ELF machine " + std::to_string(machine);
  }
}

}  // namespace

DynamicSection read_dynamic_section(const std::string& path) {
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
  DynamicSection links;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) links.needed.push_back(text_of(entry));
    if (entry.d_tag == DT_RPATH) links.rpath = text_of(entry);
    if (entry.d_tag == DT_RUNPATH) links.runpath = text_of(entry);
  }
  return links;
}

std::string foreign_architecture(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  Elf32_Ehdr header{};  // Up to the machine, both sizes of header are alike.
  if (!file || read(file.get(), &header, sizeof header) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return {};
  }
  const std::string name = architecture_of(header);
  return name == architecture() ? "" : name;
}

}  // namespace surefoot::os
