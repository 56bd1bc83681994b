#pragma once

#include <cstdint>

#include "platform/memory.hpp"

namespace surefoot::os {

/// The same mapping of `file`, but what a forked child writes to it stays the child's own, as with
/// ordinary memory. The file must outlive the result.
[[nodiscard]] HostMemory private_after_fork(HostMemory mapping, std::size_t size,
                                            const SharedFile& file, std::uint64_t offset);

}  // namespace surefoot::os
