#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a built-in's mangled name says. LLVM's types do not tell signed from unsigned, nor what a
// pointer points to.
namespace surefoot::builtins {

/// The values are the letters of the Itanium mangling, but for `half` and `opaque`.
enum class Element : char {
  i8 = 'c',
  u8 = 'h',
  i16 = 's',
  u16 = 't',
  i32 = 'i',
  u32 = 'j',
  i64 = 'l',
  u64 = 'm',
  f32 = 'f',
  f64 = 'd',
  half = 'D',
  opaque = '?',  ///< Such as event_t, memory_order and void.
};

[[nodiscard]] bool is_signed(Element element);
[[nodiscard]] bool is_unsigned(Element element);
[[nodiscard]] unsigned size_of(Element element);

/// A value, or a pointer to one in any address space.
struct ParameterType {
  Element element = Element::opaque;
  unsigned width = 1;
  bool is_pointer = false;
  bool is_atomic = false;  ///< As `atomic_int` is.
};

struct Signature {
  std::string_view name;
  std::vector<ParameterType> parameters;
};

/// Nothing if no built-in could have this name. The result points into `mangled`.
[[nodiscard]] std::optional<Signature> demangle(std::string_view mangled);

/// The mangled name of the overload that takes scalars and private pointers to them.
[[nodiscard]] std::string scalar_overload(const Signature& signature);

}  // namespace surefoot::builtins
