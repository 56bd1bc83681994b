#include "compiler/builtins/host_symbols.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/group_memory.hpp"
#include "compiler/builtins/printf.hpp"
#include "platform/host_functions.hpp"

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
  X(__powisf2) X(__powidf2) SUREFOOT_HALF_CONVERSIONS(X)                                        \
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

/// The members of a family give the same bits: `finz` with FMA, `cinz` without.
#define SUREFOOT_FAMILIES(X, name, accuracy)                                                    \
  X(SUREFOOT_FUSED_VARIANTS, Sleef_finz_##name, accuracy, purecfma)                             \
  X(SUREFOOT_UNFUSED_VARIANTS, Sleef_cinz_##name, accuracy, purec)

#define SUREFOOT_DECLARE_MEMBER(floats, doubles, set, stem, accuracy)                           \
  SUREFOOT_DECLARE(stem##f##floats##_##accuracy##set)                                           \
  SUREFOOT_DECLARE(stem##d##doubles##_##accuracy##set)
#define SUREFOOT_DECLARE_FAMILY(VARIANTS, stem, accuracy, scalar)                               \
  SUREFOOT_DECLARE_MEMBER(1, 1, scalar, stem, accuracy)                                         \
  VARIANTS(SUREFOOT_DECLARE_MEMBER, stem, accuracy)
#define SUREFOOT_DECLARE_FAMILIES(...) SUREFOOT_FAMILIES(SUREFOOT_DECLARE_FAMILY, __VA_ARGS__)

#define SUREFOOT_FLOATS(lanes, doubles, set, stem, accuracy)                                    \
  {SUREFOOT_SYMBOL(stem##f##lanes##_##accuracy##set), lanes},
#define SUREFOOT_DOUBLES(floats, lanes, set, stem, accuracy)                                    \
  {SUREFOOT_SYMBOL(stem##d##lanes##_##accuracy##set), lanes},
#define SUREFOOT_LIST_FAMILY(VARIANTS, stem, accuracy, scalar)                                  \
  {SUREFOOT_SYMBOL(stem##f1_##accuracy##scalar), {VARIANTS(SUREFOOT_FLOATS, stem, accuracy)}},  \
  {SUREFOOT_SYMBOL(stem##d1_##accuracy##scalar), {VARIANTS(SUREFOOT_DOUBLES, stem, accuracy)}},
#define SUREFOOT_LIST_FAMILIES(...) SUREFOOT_FAMILIES(SUREFOOT_LIST_FAMILY, __VA_ARGS__)
#define SUREFOOT_LIST(name) SUREFOOT_SYMBOL(name),

SUREFOOT_DECLARE(tgamma)
SUREFOOT_RUNTIME(SUREFOOT_DECLARE)
SUREFOOT_SLEEF(SUREFOOT_DECLARE_FAMILIES)
// clang-format on

namespace surefoot::builtins {
namespace {

struct Family {
  struct Member {
    HostSymbol symbol;
    unsigned lanes;
  };

  HostSymbol scalar;
  std::vector<Member> vectors;  ///< Of 16 bytes, and then each twice as wide.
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
    for (const Family::Member& member : family.vectors) symbols.push_back(member.symbol);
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
    const unsigned most = std::min(lanes, family.vectors[0].lanes * target.vector_bytes / 16);
    for (auto member = family.vectors.rbegin(); member != family.vectors.rend(); ++member) {
      if (member->lanes <= most) return VectorVariant{member->symbol.name, member->lanes};
    }
  }
  return std::nullopt;
}

}  // namespace surefoot::builtins
