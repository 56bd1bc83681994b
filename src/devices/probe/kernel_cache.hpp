#pragma once

#include <string>

#include "ipc/worker.hpp"
#include "support/settings.hpp"

// Drivers keep compiled kernels on disk, and a damaged or unwritable cache makes a sound one fail.
namespace surefoot::registry {

/// Starts a driver with its kernel cache in `directory`, or in its usual place if that is empty.
Result<Worker> start_with_cache(const std::string& library, const std::string& directory,
                                std::shared_ptr<PinnedHeap> pinned = {});

/// Whether one of the places where drivers keep their caches cannot be written to.
[[nodiscard]] bool a_usual_cache_is_unwritable();

/// A directory that stands in for the usual cache of a driver. Empty if none can be made.
[[nodiscard]] std::string private_cache(const std::string& library, const Settings& settings);

}  // namespace surefoot::registry
