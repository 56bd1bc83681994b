#pragma once

#include <cstdint>

#include "platform/memory.hpp"

// Memory that lies at the same address in several processes.
namespace surefoot::os {

/// The start of a range that the system does not hand out by itself, so that most likely no
/// process uses it. Each call gives another, with a gap before it.
[[nodiscard]] std::uint64_t likely_free_address(std::size_t size);

/// Zeroed, private memory at a page boundary. Fails if any of its addresses is in use.
Result<HostMemory> map_private_at(std::uint64_t address, std::size_t size);

}  // namespace surefoot::os
