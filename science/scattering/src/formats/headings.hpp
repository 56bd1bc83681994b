#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/data_set.hpp"
#include "formats/table.hpp"

namespace surefoot::scattering {

/// A column's name, such as "Q (1/nm)", "2th_deg" or "err(I)".
struct Label {
  Role role = Role::unknown;
  std::optional<AxisUnit> axis = {};  ///< For q, or what stands in for it.
  std::string doubt = {};             ///< As in DataSet.
  std::string intensity_unit = {};    ///< Only if it is an inverse length.
  bool is_fwhm = false;
};

[[nodiscard]] Label parse_label(std::string_view text);

/// What the lines above a table say about it.
struct Headings {
  /// One for each column, or empty if no line names them all.
  std::vector<Label> columns;
  /// The unit of q, from its column's name or from a line that states it.
  Label q;
  std::string intensity_unit;
  bool names_qx_and_qy = false;
};

/// `width` is the number of columns, or nothing if the user has chosen among them.
[[nodiscard]] Headings read_headings(const Table& table, std::optional<std::size_t> width);

}  // namespace surefoot::scattering
