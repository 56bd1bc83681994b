#pragma once

// The tables of instruments and reduction programs, whose headers have fixed places or numbers that
// look like data.

#include <optional>
#include <string>
#include <vector>

#include "formats/data_set.hpp"
#include "formats/headings.hpp"

namespace surefoot::scattering {

/// What a known format fixes. All is empty for an ordinary table.
struct Dialect {
  enum class Columns {
    unknown,
    in_order,      ///< q, I, dI and dq, as many as there are.
    nist_curve,    ///< q, I, dI, sigma q, mean q and the beam stop's shadow.
    nist_map,      ///< qx, qy, I, dI, qz, sigma along q and across it, the shadow and a mask.
    old_nist_map,  ///< qx, qy, I, qz, sigma qx, sigma qy and the shadow.
  };

  std::string_view text;  ///< Without what follows the table.
  std::size_t header_lines = 0;
  Columns columns = Columns::unknown;
  std::optional<std::size_t> rows = {};
  std::optional<Label> q = {};
  std::string intensity_unit = {};
  bool names_mean_q = false;
  bool holds_model = false;  ///< Its last column is a fit, and dI may be missing before it.
};

/// Refuses by name the kinds of data that are not I(q), such as SESANS.
[[nodiscard]] Dialect dialect_of(const std::string& name, std::string_view text);

}  // namespace surefoot::scattering
