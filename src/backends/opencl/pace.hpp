#pragma once

#include <cstddef>
#include <unordered_set>

#include "hal/command.hpp"

namespace surefoot::driver {

/// Which launches were brief the last time that they ran. It is a guess, and serves speed alone.
class Pace {
 public:
  /// Stands for a kernel at one size.
  using Key = std::size_t;

  [[nodiscard]] static Key key_of(const Launch& launch) {
    Key key = std::hash<std::string>{}(launch.kernel) + static_cast<Key>(launch.program);
    for (const std::uint64_t size : launch.grid.global) key = key * 0x9E3779B97F4A7C15 + size;
    return key;
  }

  [[nodiscard]] bool is_brief(Key key) const { return brief_.contains(key); }

  [[nodiscard]] static bool counts_as_brief(std::uint64_t nanoseconds) {
    return nanoseconds <= 200'000;
  }

  void note(Key key, std::uint64_t nanoseconds) {
    constexpr std::size_t most_remembered = 4096;
    if (brief_.size() == most_remembered) brief_.clear();
    counts_as_brief(nanoseconds) ? void(brief_.insert(key)) : void(brief_.erase(key));
  }

 private:
  std::unordered_set<Key> brief_;
};

}  // namespace surefoot::driver
