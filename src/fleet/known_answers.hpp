#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/command.hpp"

// The self-test's kernels and their answers. Every answer is exact on any conforming device,
// whatever the rounding mode of the process that computes it.
namespace surefoot::fleet {

/// One launch. The kernel's arguments are a zeroed output buffer, the input, and any more.
struct Trial {
  Grid grid;
  Bytes input;
  std::vector<Argument> more_arguments;
  Bytes expected;
  std::size_t element_size = 1;
  std::string (*spell)(const std::byte* output, std::size_t index) = nullptr;
};

struct KnownAnswer {
  std::string_view name;                     ///< Its kernel's, after `self_test_prefix`.
  Trial (*trial)(std::uint64_t group_size);  ///< For a power of two that the kernel allows.
};

[[nodiscard]] std::string known_answer_source(bool with_doubles);
[[nodiscard]] std::vector<KnownAnswer> known_answers(bool with_doubles);

}  // namespace surefoot::fleet
