#pragma once

#include <optional>

#include "hal/accesses.hpp"
#include "hal/program_facts.hpp"
#include "verify/judge/launch_capture.hpp"

// However much rounding may change an output, it seldom makes a long stretch of it stay unwritten.
namespace surefoot::verify {

/// A stretch that held one value before, which the device has left although it wrote most of the
/// rest. The engine has put varied numbers there, which are not small beside its others. The
/// element has a kind.
[[nodiscard]] std::optional<ByteRange> find_omission(Contents before, Contents expected,
                                                     Contents found, ElementType element);

/// Whether a run has left a good part of what the engine wrote in a stretch as it was.
[[nodiscard]] bool omits(ByteRange stretch, Contents before, Contents expected, Contents other,
                         ElementType element);

}  // namespace surefoot::verify
