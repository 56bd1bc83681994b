#pragma once

#include <cstddef>
#include <cstdint>

namespace surefoot::builtins {

/// The word before each argument of printf. `width` words follow it, one for each component:
/// integers are extended with zeros, and reals are doubles.
struct PrintfArgument {
  enum Kind : std::uint32_t { integer, real, pointer };

  Kind kind = integer;
  std::uint16_t bits = 0;
  std::uint16_t width = 0;
};

/// OpenCL's printf: adds to the thread's `PrintBuffer`, all of a call's text or none. Returns 0,
/// or -1 if there is no room. A specification that is malformed, or that its argument does not fit,
/// is printed as it stands and also gives -1.
int print(const char* format, const std::uint64_t* words, std::size_t word_count);

}  // namespace surefoot::builtins
