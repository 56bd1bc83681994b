#pragma once

// What the numbers in a table tell about columns that have no name.

#include "formats/data_set.hpp"

namespace surefoot::scattering {

/// Whether `column` follows the intensity as a fitted model does.
[[nodiscard]] bool follows_intensity(const Column& column, const Column& intensity);

/// Whether `column` is about as large as the intensity where that is strongest, as even a poor fit
/// is, and an error is not.
[[nodiscard]] bool rivals_intensity(const Column& column, const Column& intensity);

/// Whether `column` could be the resolution: no wider than q, and not falling as an intensity does,
/// or else NIST's negative length of a slit.
[[nodiscard]] bool could_be_resolution(const Column& column, const Column& q);

/// Whether two columns look like the qx and qy of a detector's pixels.
[[nodiscard]] bool look_like_pixels(const Column& first, const Column& second);

/// Whether `column` is qz, which grows as the square of q.
[[nodiscard]] bool is_qz(const Column& column, const Column& qx, const Column& qy);

}  // namespace surefoot::scattering
