#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "job.hpp"

// The kernels are written as scientists ordinarily write them for a GPU, and tuned for no driver.
namespace bench {

struct Benchmark {
  const char* name;  ///< Also that of its kernel.
  const char* kind;
  const char* source;
  /// Gives the job its data. The work grows in proportion to `scale`, by having more items.
  void (*prepare)(Job& job, int scale);
};

std::span<const Benchmark> memory_benchmarks();
std::span<const Benchmark> group_benchmarks();
std::span<const Benchmark> compute_benchmarks();

/// The same numbers from `low` up to `high` in every process.
template <typename T>
std::vector<T> random_values(size_t count, double low, double high, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + (high - low) * 0x1p-32 * double(random()));
  return values;
}

}  // namespace bench
