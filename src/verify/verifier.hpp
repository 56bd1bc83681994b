#pragma once

#include <memory>

#include "verify/launch_job.hpp"

namespace surefoot::verify {

/// A backend that checks the results of another, which must order its commands as
/// `order_by_hazards` does. It ends the stream with Fault::wrong_result if one is wrong, and its
/// `doubt` then says how far that has spread.
///
/// Commands go on while a check runs. Only what would show its results to the host waits, for as
/// long as the budget allows, or for as long as it takes once they look wrong.
///
/// It never writes to the caller's buffers, so a faulty download cannot spoil them.
[[nodiscard]] std::unique_ptr<Backend> with_verification(std::unique_ptr<Backend> backend,
                                                         Setup setup);

}  // namespace surefoot::verify
