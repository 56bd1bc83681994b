#include "compiler/builtins/bitcode.hpp"

#define SUREFOOT_EMBED(name)                                                                 \
  __asm__(".pushsection .rodata\n.balign 16\n" #name                                         \
          "_begin:\n"                                                                        \
          ".incbin \"" SUREFOOT_BITCODE_DIR "/" #name ".bc\"\n" #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]

SUREFOOT_EMBED(library_fma0);
SUREFOOT_EMBED(library_fma1);

namespace surefoot::builtins {

std::string_view library_bitcode(const os::Target& target) {
  if (target.fma) return {library_fma1_begin, library_fma1_end};
  return {library_fma0_begin, library_fma0_end};
}

}  // namespace surefoot::builtins
