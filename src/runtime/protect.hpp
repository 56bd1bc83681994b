#pragma once

#include <memory>

#include "recovery/candidate.hpp"
#include "recovery/limits.hpp"
#include "support/settings.hpp"

namespace surefoot {

/// A backend that starts on the first device of `chain`, and carries its stream over to later ones
/// when that fails, as the settings ask. The last candidate is the CPU engine. Commands complete
/// once each, and only a failure that no device recovers from is ever returned.
Result<std::unique_ptr<Backend>> protect(Chain chain, const Settings& settings,
                                         const JournalLimits& limits = {});

}  // namespace surefoot
