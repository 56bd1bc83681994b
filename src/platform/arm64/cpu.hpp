#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// What 64-bit Arm has instructions for, and C++ no words.
namespace surefoot::os {

/// One step of a spin loop. `yield` takes no time on a core that has one thread.
inline void spin_pause() {
  asm volatile("isb");
}

/// Lets this thread run code that another has written. The writer cleans the caches of all cores,
/// but only a core itself can drop the instructions that it has fetched.
inline void see_new_code() {
  asm volatile("isb" : : : "memory");
}

/// While it lives, this thread takes denormal floats for zero, if `flush` is set.
class DenormalMode {
 public:
  explicit DenormalMode(bool flush) : flushes_(flush) {
    constexpr std::uint64_t flush_to_zero = std::uint64_t{1} << 24;
    if (!flush) return;
    asm volatile("mrs %0, fpcr" : "=r"(previous_));
    set_control(previous_ | flush_to_zero);
  }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;
  ~DenormalMode() {
    if (flushes_) set_control(previous_);
  }

 private:
  static void set_control(std::uint64_t bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
  }

  bool flushes_;
  std::uint64_t previous_ = 0;
};

/// Starts to take the line at `address` away from other cores.
inline void prefetch_for_writing(const std::byte* address) {
  __builtin_prefetch(address, 1);
}

/// Arm's cores notice a stream of whole lines themselves, and then write past their caches.
inline void copy_past_caches(std::byte* target, const std::byte* source, std::size_t size) {
  std::memcpy(target, source, size);
}

}  // namespace surefoot::os
