#include "platform/elf_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "platform/descriptor.hpp"

namespace surefoot::os {

std::string foreign_architecture(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  Elf32_Ehdr header{};  // Up to the machine, both sizes of header are alike.
  if (!file || read(file.get(), &header, sizeof header) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return {};
  }
  const bool is_swapped = header.e_ident[EI_DATA] == ELFDATA2MSB;
  switch (const unsigned machine =
              is_swapped ? __builtin_bswap16(header.e_machine) : header.e_machine) {
    case EM_X86_64:
      return header.e_ident[EI_CLASS] == ELFCLASS64 ? "" : "32-bit x86";
    case EM_386:
      return "32-bit x86";
    case EM_ARM:
      return "32-bit Arm";
    case EM_AARCH64:
      return "64-bit Arm";
    case EM_PPC64:
      return "POWER";
    case EM_RISCV:
      return "RISC-V";
    default:
      return "ELF machine " + std::to_string(machine);
  }
}

}  // namespace surefoot::os
