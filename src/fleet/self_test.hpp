#pragma once

#include <string_view>

#include "fleet/fleet.hpp"

namespace surefoot::fleet {

/// Starts the name of each of the self-test's kernels.
inline constexpr std::string_view self_test_prefix = "surefoot_self_test_";

/// Builds one program on a new backend, launches its kernels, and compares their results with known
/// answers. The build and each kernel get `step_time`. Any error of the backend gives `broken`.
[[nodiscard]] Verdict self_test(Backend& backend, Seconds step_time);

}  // namespace surefoot::fleet
