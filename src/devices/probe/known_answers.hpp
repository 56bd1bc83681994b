#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hal/command.hpp"

// The self-test's kernels and their answers. Every answer is exact on any conforming device,
// whatever the rounding mode of the process that computes it.
namespace surefoot::registry {

/// One launch. The kernel's arguments are a zeroed output buffer, the input, and any more.
struct TestLaunch {
  Grid grid;
  Bytes input;
  std::vector<Argument> more_arguments;
  Bytes expected;
  std::size_t element_size = 1;
  std::string (*spell)(const std::byte* output, std::size_t index) = nullptr;
};

struct KnownAnswer {
  std::string_view name;                            ///< Its kernel's, after `self_test_prefix`.
  TestLaunch (*prepare)(std::uint64_t group_size);  ///< For a power of two that the kernel allows.
};

/// One program, and the tests of its kernels.
struct Suite {
  std::string_view name;
  bool is_feature = false;  ///< If so, it has one test, of the same name.
  std::string_view source;
  std::vector<KnownAnswer> tests;
};

/// What every device must pass, and then a suite for each feature that this one claims.
[[nodiscard]] std::vector<Suite> suites_for(const DeviceInfo& device);

}  // namespace surefoot::registry
