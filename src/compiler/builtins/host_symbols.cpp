#include "compiler/builtins/host_symbols.hpp"

#include <bit>
#include <cstring>
#include <vector>

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/group_memory.hpp"
#include "compiler/builtins/printf.hpp"

// Only addresses are taken here, so every function is declared alike, under a name that clashes
// with no header. SLEEF's own header hides the variants that this file is not compiled for.
#define SUREFOOT_DECLARE(name) extern "C" void address_of_##name() __asm__(#name);
#define SUREFOOT_SYMBOL(name)                          \
  HostSymbol {                                         \
    #name, reinterpret_cast<void*>(&address_of_##name) \
  }

// clang-format off
/// What LLVM's code generator may call, for intrinsics and Clang's own __builtin functions.
#define SUREFOOT_RUNTIME(X)                                                                     \
  X(memcpy) X(memmove) X(memset) X(memcmp) X(bcmp)                                              \
  SUREFOOT_REAL(X, fma) SUREFOOT_REAL(X, fmod) SUREFOOT_REAL(X, sqrt) SUREFOOT_REAL(X, fmin)    \
  SUREFOOT_REAL(X, fmax) SUREFOOT_REAL(X, floor) SUREFOOT_REAL(X, ceil) SUREFOOT_REAL(X, trunc) \
  SUREFOOT_REAL(X, rint) SUREFOOT_REAL(X, nearbyint) SUREFOOT_REAL(X, round)                    \
  SUREFOOT_REAL(X, roundeven) SUREFOOT_REAL(X, ldexp) SUREFOOT_REAL(X, frexp)                   \
  SUREFOOT_REAL(X, sin) SUREFOOT_REAL(X, cos) SUREFOOT_REAL(X, sincos) SUREFOOT_REAL(X, tan)    \
  SUREFOOT_REAL(X, exp) SUREFOOT_REAL(X, exp2) SUREFOOT_REAL(X, exp10) SUREFOOT_REAL(X, pow)    \
  SUREFOOT_REAL(X, log) SUREFOOT_REAL(X, log2) SUREFOOT_REAL(X, log10)                          \
  SUREFOOT_REAL(X, asin) SUREFOOT_REAL(X, acos) SUREFOOT_REAL(X, atan) SUREFOOT_REAL(X, sinh)   \
  SUREFOOT_REAL(X, cosh) SUREFOOT_REAL(X, tanh) SUREFOOT_REAL(X, lround)                        \
  SUREFOOT_REAL(X, lrint)                                                                       \
  X(__powisf2) X(__powidf2) X(__extendhfsf2) X(__truncsfhf2) X(__truncdfhf2)                    \
  X(__divti3) X(__udivti3) X(__modti3) X(__umodti3)                                           \
  SUREFOOT_CONVERSIONS(X, hf, ti) SUREFOOT_CONVERSIONS(X, sf, ti)                               \
  SUREFOOT_CONVERSIONS(X, df, ti) SUREFOOT_CONVERSIONS(X, tf, ti)                               \
  SUREFOOT_CONVERSIONS(X, tf, si) SUREFOOT_CONVERSIONS(X, tf, di)                               \
  X(__addtf3) X(__subtf3) X(__multf3) X(__divtf3) X(__eqtf2) X(__netf2) X(__lttf2) X(__letf2)   \
  X(__gttf2) X(__getf2) X(__unordtf2) X(__extendhftf2) X(__extendsftf2) X(__extenddftf2)        \
  X(__trunctfhf2) X(__trunctfsf2) X(__trunctfdf2)
/// `long long` and `long double` have 128 bits: `ti` and `tf` in libgcc's names.
#define SUREFOOT_CONVERSIONS(X, real, integer)                                                  \
  X(__fix##real##integer) X(__fixuns##real##integer) X(__float##integer##real)                  \
  X(__floatun##integer##real)
#define SUREFOOT_REAL(X, name) X(name) X(name##f)

/// The functions of SLEEF's that library/ calls.
#define SUREFOOT_SLEEF(X)                                                                   \
  X(sin, u10) X(cos, u10) X(tan, u10) X(log, u10) X(log2, u10) X(cbrt, u10) X(erf, u10)     \
  X(erfc, u15) X(tgamma, u10) X(lgamma, u10)

/// The members of a family give the same bits: `finz` with FMA, `cinz` without. The scalar one
/// comes first, then those of 128, 256 and 512 bits.
#define SUREFOOT_FAMILIES(X, name, accuracy)                                                   \
  SUREFOOT_FAMILY(X, Sleef_finz_##name, accuracy, purecfma, avx2128, avx2, avx512f)            \
  SUREFOOT_FAMILY(X, Sleef_cinz_##name, accuracy, purec, sse2, avx, avx512fnofma)
#define SUREFOOT_FAMILY(X, stem, accuracy, scalar, x, y, z)                                    \
  X(4, stem##f1_##accuracy##scalar, stem##f4_##accuracy##x, stem##f8_##accuracy##y,            \
    stem##f16_##accuracy##z)                                                                   \
  X(2, stem##d1_##accuracy##scalar, stem##d2_##accuracy##x, stem##d4_##accuracy##y,            \
    stem##d8_##accuracy##z)

#define SUREFOOT_DECLARE_FAMILY(lanes, scalar, x, y, z) \
  SUREFOOT_DECLARE(scalar) SUREFOOT_DECLARE(x) SUREFOOT_DECLARE(y) SUREFOOT_DECLARE(z)
#define SUREFOOT_DECLARE_FAMILIES(...) SUREFOOT_FAMILIES(SUREFOOT_DECLARE_FAMILY, __VA_ARGS__)
#define SUREFOOT_LIST_FAMILY(lanes, scalar, x, y, z) \
  {SUREFOOT_SYMBOL(scalar), {SUREFOOT_SYMBOL(x), SUREFOOT_SYMBOL(y), SUREFOOT_SYMBOL(z)}, lanes},
#define SUREFOOT_LIST_FAMILIES(...) SUREFOOT_FAMILIES(SUREFOOT_LIST_FAMILY, __VA_ARGS__)
#define SUREFOOT_LIST(name) SUREFOOT_SYMBOL(name),

SUREFOOT_DECLARE(tgamma)
SUREFOOT_RUNTIME(SUREFOOT_DECLARE)
SUREFOOT_SLEEF(SUREFOOT_DECLARE_FAMILIES)
// clang-format on

namespace surefoot::builtins {
namespace {

struct Family {
  HostSymbol scalar;
  HostSymbol vectors[3];  ///< Of 16, 32 and 64 bytes.
  unsigned narrowest_lanes;
};

std::span<const Family> families() {
  static const Family all[] = {SUREFOOT_SLEEF(SUREFOOT_LIST_FAMILIES)};
  return all;
}

void copy_strided(char* target, std::size_t target_stride, const char* source,
                  std::size_t source_stride, std::size_t size, std::size_t count) {
  if (target_stride == 1 && source_stride == 1 && count > 0) {
    std::memcpy(target, source, size * count);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    std::memcpy(target + index * target_stride * size, source + index * source_stride * size, size);
  }
}

void gather(char* target, const char* source, std::size_t size, std::size_t count,
            std::size_t stride) {
  copy_strided(target, 1, source, stride, size, count);
}

void scatter(char* target, const char* source, std::size_t size, std::size_t count,
             std::size_t stride) {
  copy_strided(target, stride, source, 1, size, count);
}

std::vector<HostSymbol> list_host_symbols() {
  std::vector<HostSymbol> symbols{
      {gather_symbol, reinterpret_cast<void*>(&gather)},
      {scatter_symbol, reinterpret_cast<void*>(&scatter)},
      {printf_symbol, reinterpret_cast<void*>(&print)},
      {address_space_symbol, reinterpret_cast<void*>(&address_space_of)},
      {"surefoot.tgamma", reinterpret_cast<void*>(&address_of_tgamma)},
      {"surefoot.fmod", reinterpret_cast<void*>(&address_of_fmod)},
      {"surefoot.fmodf", reinterpret_cast<void*>(&address_of_fmodf)},
      SUREFOOT_RUNTIME(SUREFOOT_LIST)};
  for (const Family& family : families()) {
    symbols.push_back(family.scalar);
    symbols.insert(symbols.end(), std::begin(family.vectors), std::end(family.vectors));
  }
  return symbols;
}

}  // namespace

std::span<const HostSymbol> host_symbols() {
  static const std::vector<HostSymbol> symbols = list_host_symbols();
  return symbols;
}

std::optional<VectorVariant> vector_variant(std::string_view scalar, unsigned lanes,
                                            const os::Target& target) {
  for (const Family& family : families()) {
    if (family.scalar.name != scalar) continue;
    if (!target.fma && scalar.ends_with("fma")) break;
    for (int index = std::countr_zero(target.vector_bytes / 16); index >= 0; --index) {
      const unsigned offered = family.narrowest_lanes << index;
      if (offered <= lanes) return VectorVariant{family.vectors[index].name, offered};
    }
  }
  return std::nullopt;
}

}  // namespace surefoot::builtins
