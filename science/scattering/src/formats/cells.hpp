#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace surefoot::scattering {

using Cells = std::vector<std::string_view>;

/// A line up to its comment, if it has one.
[[nodiscard]] std::string_view without_comment(std::string_view line);

/// Whether a line that is not numbers might have been meant as such.
[[nodiscard]] bool resembles_data(std::string_view line);

/// The cells of a line, without blanks or quotes around them, and without empty ones at the end. A
/// separator of ' ' stands for any run of blanks.
[[nodiscard]] Cells split_cells(std::string_view line, char separator);

/// A cell's number, if `mark` is the decimal mark and the other mark only groups thousands. The
/// usual ways to write a missing or infinite value give NaN.
[[nodiscard]] std::optional<double> number_in(std::string_view cell, char mark);

[[nodiscard]] inline bool is_numeric(std::string_view cell) {
  return number_in(cell, '.') || number_in(cell, ',');
}

}  // namespace surefoot::scattering
