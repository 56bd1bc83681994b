#pragma once

#include <cstdint>
#include <memory>

#include "platform/memory.hpp"

// Makes shared memory act like ordinary memory across a fork.
namespace surefoot::os {

/// The same mapping of `file`, but what a forked child writes to it stays the child's own. The
/// child still sees what others write later. The file must outlive the result.
[[nodiscard]] HostMemory private_after_fork(HostMemory mapping, std::size_t size,
                                            const SharedFile& file, std::uint64_t offset);

/// While the result lives, a forked child sees this range as of the fork. Each fork pays for a
/// copy of it. Null if the range is not from `private_after_fork`, and so needs nothing.
[[nodiscard]] std::shared_ptr<void> snapshot_on_fork(void* address, std::size_t size);

}  // namespace surefoot::os
