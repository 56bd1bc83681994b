// The contenders' side of tensor_jobs.py: each line of input names a job, and the reply is its
// seconds and a checksum of its result.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <string>

namespace bench {

inline constexpr std::int64_t matmul_side = 2048;

/// Element i of an input is (i * factor % period) / 1024 - 0.25.
inline constexpr std::int64_t period = 1021;
inline constexpr std::int64_t factors[] = {7, 11, 13};

/// `jobs` queue their work, and `finish` waits for it.
inline void serve(const std::string& device,
                  const std::map<std::string, std::function<void()>>& jobs,
                  const std::function<void()>& finish, const std::function<double()>& checksum) {
  using Clock = std::chrono::steady_clock;
  std::cout.precision(12);
  std::cout << device << '\n' << std::flush;
  for (std::string name; std::getline(std::cin, name);) {
    const auto seconds_each = [&, &job = jobs.at(name)](int repeats) {
      const auto start = Clock::now();
      for (int turn = 0; turn < repeats; ++turn) job();
      finish();
      return std::chrono::duration<double>(Clock::now() - start).count() / repeats;
    };
    constexpr double shortest_timing = 0.02;
    const double once = seconds_each(1);
    const double seconds = once > 5 * shortest_timing
                               ? once
                               : seconds_each(static_cast<int>(shortest_timing / once) + 1);
    std::cout << seconds << ' ' << checksum() << '\n' << std::flush;
  }
}

}  // namespace bench
