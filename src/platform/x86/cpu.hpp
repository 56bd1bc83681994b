#pragma once

#include <emmintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

// What x86-64 has instructions for, and C++ no words.
namespace surefoot::os {

/// One step of a spin loop.
inline void spin_pause() {
  __builtin_ia32_pause();
}

/// Lets this thread run code that another has written. Here instruction caches are coherent.
inline void see_new_code() {}

/// While it lives, this thread takes denormal floats for zero, if `flush` is set.
class DenormalMode {
 public:
  explicit DenormalMode(bool flush) : previous_(flush ? _mm_getcsr() : 0) {
    constexpr unsigned denormals_are_zero = 0x40;
    if (flush) _mm_setcsr(previous_ | _MM_FLUSH_ZERO_ON | denormals_are_zero);
  }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;
  ~DenormalMode() {
    if (previous_ != 0) _mm_setcsr(previous_);
  }

 private:
  unsigned previous_;
};

/// Starts to take the line at `address` away from other cores.
inline void prefetch_for_writing(const std::byte* address) {
  asm volatile("prefetchw %0" : : "m"(*address));
}

/// As memcpy, but the target is neither read nor left in the caches.
inline void copy_past_caches(std::byte* target, const std::byte* source, std::size_t size) {
  constexpr std::size_t line = 64;
  std::size_t done = std::min(size, -reinterpret_cast<std::uintptr_t>(target) % line);
  std::memcpy(target, source, done);
  for (; done + line <= size; done += line) {
    const auto* from = reinterpret_cast<const __m128i*>(source + done);
    auto* to = reinterpret_cast<__m128i*>(target + done);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) _mm_stream_si128(to + part, _mm_loadu_si128(from + part));
  }
  std::memcpy(target + done, source + done, size - done);
  _mm_sfence();
}

}  // namespace surefoot::os
