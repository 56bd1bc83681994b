#pragma once

#include <cstddef>
#include <vector>

#include "fitting/variables.hpp"

namespace surefoot::scattering {

/// The `index`th of a sequence of starts that fill the unknowns' ranges evenly, however many are
/// taken. Scales and backgrounds keep their values, since a fit solves for them.
[[nodiscard]] std::vector<double> spread_start(const std::vector<Unknown>& unknowns,
                                               std::size_t index);

}  // namespace surefoot::scattering
