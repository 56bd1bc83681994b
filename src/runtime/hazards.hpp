#pragma once

#include <memory>

#include "hal/backend.hpp"

namespace surefoot {

/// A backend whose commands take effect as if in the order of their submission, though those of
/// different queues run side by side wherever their `accesses` allow. Callers leave
/// `Submission::after` empty.
///
/// Its buffers also start as zeros, where `DeviceInfo::starts_as_zeros` says so. What a program
/// reads of memory that it never wrote is then the same in a replay, and on every device.
[[nodiscard]] std::unique_ptr<Backend> order_by_hazards(std::unique_ptr<Backend> backend);

/// A backend that puts all commands on one queue of `backend`, for one that knows of no others.
[[nodiscard]] std::unique_ptr<Backend> serialise_queues(std::unique_ptr<Backend> backend);

}  // namespace surefoot
