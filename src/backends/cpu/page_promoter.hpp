#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_map>

namespace surefoot::engine {

/// Moves the buffers that launches spend their time on into large pages. That spares most of their
/// page walks but costs a copy, so a buffer must earn it first. Safe from any thread.
class PagePromoter {
 public:
  [[nodiscard]] static bool could_gain(std::span<const std::span<std::byte>> memory);

  /// Takes a launch that has run for `ns` on this memory.
  void note_launch(std::span<const std::span<std::byte>> memory, std::uint64_t ns);

  /// A new buffer keeps what was earned at its address, since programs make their temporaries again
  /// and again. Its pages may be new too.
  void note_allocation(const std::byte* start);

 private:
  struct Account {
    double earned_ns = 0;
    bool is_promoted = false;
  };

  std::mutex mutex_;
  std::unordered_map<const std::byte*, Account> accounts_;
};

}  // namespace surefoot::engine
