#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "formats/units.hpp"
#include "surefoot/scattering/data.hpp"

namespace surefoot::scattering {

using Column = std::vector<double>;

/// What a column holds. Those up to `mask` have a place in a DataSet, where qx is `q`.
enum class Role {
  q,
  qy,
  intensity,
  error,
  dq,
  dq_across,
  slit_length,
  slit_width,
  mask,
  qx,
  correlation,
  ignored,
  unknown
};

inline constexpr std::size_t most_data_points = std::size_t{1} << 24;

/// One measurement as its file has it: in the file's units, with every row. Each column is empty
/// or has all rows. Resolutions are in q's unit, and a mask is 0 for the rows that count.
struct DataSet {
  Column& operator[](Role role) { return columns.at(static_cast<std::size_t>(role)); }

  std::array<Column, static_cast<std::size_t>(Role::mask) + 1> columns;
  Column correlations;             ///< As in Data.
  std::vector<std::size_t> lines;  ///< Each row's, or empty if rows are not lines.
  std::optional<AxisUnit> unit;
  /// If there is no unit: why 1/Å must not be assumed, if there is a reason.
  std::string doubt;
  std::string intensity_unit;
  bool is_counted = false;  ///< As in Data.
  bool is_subtracted = false;
  std::string title;
  Calibration calibration;
  std::vector<std::string> notes;
};

using DataSetVisitor = std::function<void(DataSet)>;
/// A data set's number or name, or empty for the only one. Without a value it means each of them.
using Choice = std::optional<std::string>;

/// Sets the unit from a field that holds q's, or else the doubt. Spin-echo lengths are refused.
void set_q_unit(DataSet& set, const std::string& name, std::string_view unit);

/// Takes the calibration, and whether the points are counted, from lines of "name: value".
void read_settings(DataSet& set, std::span<const std::string> lines);

/// The indices of the chosen data sets, from the first to one past the last. If there is to be only
/// one, a file with several is refused with their list.
[[nodiscard]] std::pair<std::size_t, std::size_t> choose_data_sets(
    const std::string& name, std::size_t count,
    const std::function<std::string(std::size_t)>& title, const Choice& wanted);

[[noreturn]] void reject_sesans(const std::string& name);

// The readers. `name` is for errors, and `text` is from plain_text.

/// Any text but XML.
[[nodiscard]] DataSet read_text(const std::string& name, std::string_view text,
                                const ReadOptions& options);
/// Nothing if the text is not a grid of pixels in ISIS's or DANSE's format.
[[nodiscard]] std::optional<DataSet> read_pixel_grid(const std::string& name,
                                                     std::string_view text);

[[nodiscard]] bool is_xml(std::string_view bytes);
void read_cansas_xml(const std::string& name, std::string_view bytes, const Choice& choice,
                     const DataSetVisitor& visit);

/// `start` is at least the first 4 KiB of a file that has them.
[[nodiscard]] bool is_hdf5(std::string_view start);
/// From `image`, or if that is empty from the file at `name`.
void read_nexus(const std::string& name, std::string_view image, const Choice& choice,
                const DataSetVisitor& visit);
/// The same, in a helper process if `guard_against_hdf5` was called.
void read_nexus_guarded(const std::string& name, std::string_view image, const Choice& choice,
                        const DataSetVisitor& visit);

}  // namespace surefoot::scattering
