// Unpacks the chunks that DECTRIS's and most other detectors write. Bitshuffle exists only as a
// plugin for a shared libhdf5, which users would have to find, and which trusts a chunk's lengths.
#pragma once

namespace surefoot::diffraction {

inline constexpr int bitshuffle_filter = 32008;

/// Gives libhdf5 a filter that reads bitshuffle, plain or with LZ4 or Zstandard, in place of any
/// other. It cannot write. Returns whether libhdf5 took it.
bool register_bitshuffle();

}  // namespace surefoot::diffraction
