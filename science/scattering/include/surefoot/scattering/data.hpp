#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "surefoot/scattering/calculator.hpp"

namespace surefoot::scattering {

/// What is wanted from a file.
enum class Layout {
  q,            ///< One column: q
  qxy,          ///< Two columns: qx, qy
  measurement,  ///< I(q) or I(qx, qy), with the errors and the resolution that the file has
  resolution,   ///< A measurement of which only q and its resolution matter, and are checked.
};

enum class QUnit {
  per_angstrom,
  per_nanometre,
  two_theta_degrees,
  two_theta_radians,
  radius_millimetres
};

/// From "1/Ang", "1/nm", "2th_deg", "2th_rad" or "r_mm".
[[nodiscard]] QUnit q_unit_named(std::string_view name);

struct ReadOptions {
  Layout layout = Layout::measurement;
  /// A table's columns, from 1, or 0 for none: q, I, dI and dq, or for 2D data qx, qy, I, dI, dq
  /// and dq_across. If this is empty, the format or the header decides, or else their order.
  std::vector<std::size_t> columns = {};
  /// Lines to pass over at the start, for a header that looks like data.
  std::size_t skip_lines = 0;
  /// The unit of the file's q. It overrides what the file says.
  std::optional<QUnit> unit = {};
  /// Only rows in this range of |q|, in 1/Å, are kept.
  double q_min = 0;
  double q_max = unbounded;
  /// Leave out rows with a NaN or an error that is not positive, rather than refuse the file.
  bool drop_invalid = false;
  /// Which of a file's data sets to read: its number, from 1, or its name.
  std::string data_set = {};
  /// That a table is I(qx, qy), though its header does not say so.
  bool two_dimensional = false;
  /// In Å, to turn angles into q. It overrides what the file says.
  std::optional<double> wavelength = {};
};

struct Data {
  Points points;
  std::vector<double> intensity = {};
  std::vector<double> error = {};  ///< One sigma, or empty.
  /// What the user should be told: rows left out, text after the table, a change of unit or order.
  std::vector<std::string> notes = {};
  /// Empty if the errors are independent. Otherwise each point has the same number k of them, and
  /// element i * k + j is the correlation coefficient of points i and i + j + 1.
  std::vector<double> correlations = {};
  /// "1/cm" if the file's was an inverse length, else the file's own word, or empty.
  std::string intensity_unit = {};
  /// Whether each error is the Poisson noise of the point's own counts.
  bool is_counted = false;
  /// Whether something was subtracted from those counts, such as a dark frame.
  bool is_subtracted = false;
  /// Neither the file nor the options gave q's unit, so it was read in 1/Å. Tell the user.
  bool is_q_unit_assumed = false;
};

/// Reads a file as instruments, reduction programs and spreadsheets write it: tables of text,
/// canSAS XML and NeXus. Its contents tell the format. What is ambiguous or damaged throws, with
/// the cause.
[[nodiscard]] Data read_data(const std::filesystem::path& path, const ReadOptions& options = {});
/// The same for a file's bytes. `name` is for messages, and its ending may hint at the format.
[[nodiscard]] Data parse_data(const std::string& name, std::string_view bytes,
                              const ReadOptions& options = {});

/// Gets a data set's name, which is empty if a format has none, and a function that gives the data
/// or throws why it cannot.
using DataVisitor = std::function<void(const std::string& name, const std::function<Data()>& read)>;

/// Visits each of a file's data sets in turn, or only the one that the options name.
void read_each_data_set(const std::filesystem::path& path, const ReadOptions& options,
                        const DataVisitor& visit);

/// A damaged file can crash or hang libhdf5. Call this first in main, and HDF5 files are read by a
/// copy of the program instead. In that copy, the call does not return.
void guard_against_hdf5(int argc, char** argv);

/// An HDF5 file that `read_data` opens may be larger.
inline constexpr std::size_t largest_data_file = std::size_t{256} << 20;

}  // namespace surefoot::scattering
