#pragma once

#include <memory>

#include "recovery/candidate.hpp"

namespace surefoot {

/// A backend on the engine that outlives its worker, with no journal. The engine's buffers are in
/// the program's own shared memory, so a fresh worker simply adopts them.
///
/// A launch that was running is lost, with all that it may write. It ends with an error, and so
/// does each later command that needs those bytes, until they are overwritten. Program-scope
/// variables are lost at any death. A kernel's own crash still ends the stream.
Result<std::unique_ptr<Backend>> open_restartable(Candidate engine);

}  // namespace surefoot
