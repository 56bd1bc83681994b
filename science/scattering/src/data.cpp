// Finds a file's format, and turns what its reader gives into checked data in our units.
#include "surefoot/scattering/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "formats/data_set.hpp"
#include "formats/table.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::array resolution_roles{Role::dq, Role::dq_across, Role::slit_length,
                                      Role::slit_width};

AxisUnit axis_unit_of(QUnit unit) {
  using Quantity = AxisUnit::Quantity;
  if (unit == QUnit::two_theta_degrees) return {Quantity::two_theta, std::numbers::pi / 180};
  if (unit == QUnit::two_theta_radians) return {Quantity::two_theta, 1};
  if (unit == QUnit::radius_millimetres) return {Quantity::radius, 1e7};
  return {Quantity::q, unit == QUnit::per_nanometre ? 0.1 : 1};
}

/// Multiplies by a power of ten as exactly as can be: 0.1 is not a double, but 10 is.
void scale_by(Column& column, double factor) {
  const double divisor = std::round(1 / factor);
  for (double& value : column) value = factor < 1 ? value / divisor : value * std::round(factor);
}

class DataChecker {
 public:
  DataChecker(const std::string& name, DataSet set, const ReadOptions& options)
      : name_(name),
        set_(std::move(set)),
        options_(options),
        is_map_(!set_[Role::qy].empty()),
        is_measured_(options.layout == Layout::measurement),
        rows_(set_[Role::q].size()) {}

  Data finish() {
    if (rows_ == 0) science::reject_file(name_, "it has no points");
    drop_placeholders();
    convert_q(options_.unit ? axis_unit_of(*options_.unit)
              : set_.unit   ? *set_.unit
                            : assumed_unit());
    convert_intensity();
    tidy_resolution();
    if (is_all_zero(set_[Role::error])) {
      set_.notes.emplace_back("every dI is 0, so there are no errors");
      set_[Role::error].clear();
      set_.correlations.clear();
    }
    keep_rows(selected_rows());
    const auto take = [&](Role role) { return std::move(set_[role]); };
    return {{take(Role::q), take(Role::qy), take(Role::dq), take(Role::dq_across),
             take(Role::slit_length), take(Role::slit_width)},
            take(Role::intensity),
            take(Role::error),
            std::move(set_.notes),
            std::move(set_.correlations),
            std::move(set_.intensity_unit),
            set_.is_counted,
            set_.is_subtracted,
            !options_.unit && !set_.unit};
  }

 private:
  static bool is_all_zero(const Column& column) {
    return !column.empty() && std::ranges::all_of(column, [](double value) { return value == 0; });
  }

  /// SASfit writes -1 throughout a column that it has no values for.
  void drop_placeholders() {
    for (const auto& [role, name] : {std::pair(Role::error, "dI"), std::pair(Role::dq, "dq")}) {
      if (static_cast<std::size_t>(std::ranges::count(set_[role], -1)) != rows_) continue;
      set_[role].clear();
      set_.notes.push_back(fmt::format("every {} is -1, so it is not used", name));
    }
    if (set_[Role::error].empty()) set_.correlations.clear();
  }

  double length_of_q(std::size_t row) {
    return is_map_ ? std::hypot(set_[Role::q][row], set_[Role::qy][row])
                   : std::abs(set_[Role::q][row]);
  }

  /// 1/Å, unless the header or the range suggests otherwise. In 1/Å small-angle data starts near
  /// 0.01 and ends by 1, and in 1/nm both are ten times as large. A few rows show no such range.
  /// No range rules 1/nm out, so the result says that the unit was assumed.
  AxisUnit assumed_unit() {
    double lowest = unbounded;
    double highest = 0;
    for (std::size_t row = 0; row < rows_; ++row) {
      if (const double q = length_of_q(row); q > 0) {
        lowest = std::min(lowest, q);
        highest = std::max(highest, q);
      }
    }
    const bool is_list = options_.layout == Layout::q || options_.layout == Layout::qxy;
    const bool starts_late = lowest >= (highest > 0.7 ? 0.02 : rows_ >= 20 ? 0.05 : unbounded);
    if (set_.doubt.empty() && !is_list && (highest > 1 || (starts_late && highest > 0))) {
      set_.doubt = fmt::format("q has no unit, and from {:.3g} to {:.3g} it may be in 1/nm", lowest,
                               highest);
    }
    if (set_.doubt.empty()) return {};
    reject(printable(name_) + ": " + set_.doubt + "; give the unit with --q-unit");
  }

  void convert_q(AxisUnit unit) {
    if (unit.quantity != AxisUnit::Quantity::q) return convert_angles(unit);
    if (unit.factor == 1) return;
    scale_by(set_[Role::q], unit.factor);
    scale_by(set_[Role::qy], unit.factor);
    for (const Role role : resolution_roles) scale_by(set_[role], unit.factor);
    if (!options_.unit) {
      set_.notes.push_back(fmt::format("the file gives q in {}; it is converted to 1/Ang",
                                       unit.factor == 0.1 ? "1/nm" : "another unit"));
    }
  }

  void convert_angles(AxisUnit unit) {
    const bool is_radius = unit.quantity == AxisUnit::Quantity::radius;
    const auto [stored_wavelength, distance, tilt] = set_.calibration;
    const double wavelength = options_.wavelength.value_or(stored_wavelength);
    if (is_map_) science::reject_file(name_, "2D data must be in qx and qy, not in angles");
    if (is_radius && distance == 0)
      science::reject_file(name_,
                           "it is against a radius on the detector, whose distance it lacks");
    if (wavelength == 0)
      science::reject_file(name_, "its angles need a wavelength to become q; give --wavelength");
    for (std::size_t row = 0; row < rows_; ++row) {
      const double x = set_[Role::q][row] * unit.factor;
      if (is_radius && x / distance * tilt > 2e-3) {
        science::reject_file(name_,
                             "on a tilted detector one radius has many q; integrate it in q");
      }
      const double angle = is_radius ? std::atan(x * std::cos(tilt) / distance) : x;
      const double largest = 4 * std::numbers::pi / wavelength;
      set_[Role::q][row] = largest * std::sin(angle / 2);
      const double slope = largest * std::cos(angle / 2) / 2 * unit.factor *
                           (is_radius ? std::pow(std::cos(angle), 2) / distance : 1);
      for (const Role role : resolution_roles) {
        if (!set_[role].empty()) set_[role][row] *= slope;
      }
    }
    set_.notes.push_back(fmt::format("{} are converted to q, at a wavelength of {:.6g} Ang",
                                     is_radius ? "radii" : "angles", wavelength));
  }

  void convert_intensity() {
    const auto per_angstrom = cross_section_unit(set_.intensity_unit);
    if (!per_angstrom) return;
    set_.intensity_unit = "1/cm";
    const double factor = *per_angstrom * 1e8;
    if (std::abs(factor - 1) < 1e-9) return;
    scale_by(set_[Role::intensity], factor);
    scale_by(set_[Role::error], factor);
    set_.notes.push_back(fmt::format("I is multiplied by {:g}, to be in 1/cm", factor));
  }

  void tidy_resolution() {
    Column& dq = set_[Role::dq];
    Column& length = set_[Role::slit_length];
    Column& width = set_[Role::slit_width];
    const bool had_dq = !dq.empty();
    for (std::size_t row = 0; row < dq.size() && !is_map_; ++row) {
      if (dq[row] < 0) {  // NIST's way to give a slit's length.
        length.resize(rows_);
        length[row] = -dq[row];
      }
      if ((!length.empty() && length[row] > 0) || (!width.empty() && width[row] > 0)) dq[row] = 0;
    }
    if (is_map_ && (!length.empty() || !width.empty()))
      science::reject_file(name_, "2D data cannot have a slit");
    if (dq.empty() != set_[Role::dq_across].empty() && (is_map_ || dq.empty()))
      science::reject_file(name_, "2D data needs its resolution both along q and across it");
    if (!is_map_) set_[Role::dq_across].clear();

    const bool keeps_pair = is_map_ && !(is_all_zero(dq) && is_all_zero(set_[Role::dq_across]));
    for (const Role role : resolution_roles) {
      if (!keeps_pair && is_all_zero(set_[role])) set_[role].clear();
    }
    if (had_dq && dq.empty() && length.empty() && width.empty())
      set_.notes.emplace_back("every dq is 0, so there is no smearing");
  }

  /// NaN if the column is absent.
  double at(Role role, std::size_t row) {
    return set_[role].empty() ? std::nan("") : set_[role][row];
  }

  /// Empty if the row is fine.
  std::string problem_in(std::size_t row) {
    const auto is_missing = [&](Role role) {
      return !set_[role].empty() && !std::isfinite(set_[role][row]);
    };
    if (is_missing(Role::q) || is_missing(Role::qy)) return "q is not a finite number";
    if (std::ranges::any_of(resolution_roles, is_missing)) return "dq is not a finite number";
    if (is_measured_ && is_missing(Role::intensity)) return "I is not a finite number";
    if (is_measured_ && is_missing(Role::error)) return "dI is not a finite number";
    if (!is_map_ && at(Role::q, row) < 0)
      return "q is negative: " + science::shortest(at(Role::q, row));
    if (std::ranges::any_of(resolution_roles, [&](Role role) { return at(role, row) < 0; }))
      return "the resolution is negative";
    if (is_measured_ && at(Role::error, row) <= 0)
      return "dI must be above 0, not " + science::shortest(at(Role::error, row));
    const std::size_t lags = set_.correlations.size() / rows_;
    for (const double coefficient : std::span(set_.correlations).subspan(row * lags, lags)) {
      if (is_measured_ && !(std::abs(coefficient) <= 1.001))
        return "a correlation is not from -1 to 1";
    }
    return {};
  }

  /// Whether the file marks the row as one without a measurement, in any of the usual ways.
  bool is_marked_empty(std::size_t row) {
    if (!is_measured_) return false;
    if (!set_[Role::mask].empty() && at(Role::mask, row) != 0) return true;
    const double intensity = at(Role::intensity, row);
    if (intensity == 0 && at(Role::error, row) == 0) return true;
    return is_map_ ? std::isnan(intensity) : at(Role::q, row) == 0 && !problem_in(row).empty();
  }

  std::vector<std::size_t> selected_rows() {
    const bool has_lines = !set_.lines.empty();
    std::vector<std::size_t> kept;
    std::size_t outside = 0;
    std::size_t empty = 0;
    std::size_t invalid = 0;
    std::string invalid_places;
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::size_t place = has_lines ? set_.lines[row] : row + 1;
      if (const double q = length_of_q(row); q < options_.q_min || q > options_.q_max) {
        ++outside;
      } else if (is_marked_empty(row)) {
        ++empty;
      } else if (std::string problem = problem_in(row); problem.empty()) {
        kept.push_back(row);
      } else if (!options_.drop_invalid) {
        problem += "; --drop-invalid leaves such rows out";
        if (has_lines) reject_line(name_, place, problem);
        science::reject_file(name_, fmt::format("point {}: {}", place, problem));
      } else if (++invalid <= 20) {
        invalid_places += (invalid > 1 ? ", " : "") + std::to_string(place);
      }
    }
    const auto note = [&](std::size_t count, const std::string& why) {
      if (count > 0)
        set_.notes.push_back(fmt::format("{} of {} rows left out as {}", count, rows_, why));
    };
    note(outside, "outside the range of q");
    note(empty, "masked or empty");
    note(invalid, fmt::format("invalid: {} {}{}", has_lines ? "line" : "point", invalid_places,
                              invalid > 20 ? "..." : ""));
    if (kept.empty()) science::reject_file(name_, "no row is left: " + set_.notes.back());
    return kept;
  }

  void keep_rows(const std::vector<std::size_t>& kept) {
    for (Column& column : set_.columns) {
      if (column.empty()) continue;
      for (std::size_t i = 0; i < kept.size(); ++i) column[i] = column[kept[i]];
      column.resize(kept.size());
    }
    // Rows that become neighbours keep the correlation that they had across the gap.
    const std::size_t lags = set_.correlations.size() / rows_;
    Column correlations(kept.size() * lags);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      for (std::size_t j = i + 1; j < kept.size() && kept[j] - kept[i] <= lags; ++j) {
        correlations[i * lags + j - i - 1] =
            set_.correlations[kept[i] * lags + kept[j] - kept[i] - 1];
      }
    }
    set_.correlations = std::move(correlations);
  }

  const std::string& name_;
  DataSet set_;
  const ReadOptions& options_;
  bool is_map_;
  bool is_measured_;
  std::size_t rows_;
};

void check_options(const ReadOptions& options) {
  if (!(options.q_min <= options.q_max)) reject("the range of q to keep is empty");
  if (options.wavelength && !(*options.wavelength > 0)) reject("the wavelength must be above 0");
}

/// For a format that has no table of text.
void check_structured(const std::string& name, const ReadOptions& options) {
  if (options.layout == Layout::q || options.layout == Layout::qxy)
    science::reject_file(name, "it is a measurement, not a list of q; use --data");
  if (!options.columns.empty() || options.skip_lines > 0)
    science::reject_file(name, "it is not a table, so --columns and --skip-lines do not apply");
}

void visit_bytes(const std::string& name, std::string_view bytes, const ReadOptions& options,
                 const Choice& choice, const DataSetVisitor& visit) {
  check_options(options);
  if (bytes.size() > largest_data_file)
    science::reject_file(name, "it is larger than the limit of 256 MiB");
  if (is_hdf5(bytes) || is_xml(bytes)) {
    check_structured(name, options);
    return (is_hdf5(bytes) ? read_nexus_guarded : read_cansas_xml)(name, bytes, choice, visit);
  }
  if (!options.data_set.empty() && options.data_set != "1")
    science::reject_file(name, "it has one data set, so --data-set does not apply");
  const std::string text = science::plain_text(name, bytes);
  auto grid = options.skip_lines == 0 ? read_pixel_grid(name, text) : std::nullopt;
  if (grid) check_structured(name, options);
  visit(grid ? std::move(*grid) : read_text(name, text, options));
}

void visit_file(const std::filesystem::path& path, const ReadOptions& options, const Choice& choice,
                const DataSetVisitor& visit) {
  if (!is_hdf5(science::InputFile(path).read_some(0, 4096)))
    return visit_bytes(path, science::read_file(path, largest_data_file), options, choice, visit);
  check_options(options);
  check_structured(path, options);
  read_nexus_guarded(path, {}, choice, visit);
}

}  // namespace

QUnit q_unit_named(std::string_view name) {
  const std::array<std::string, 5> names{"1/Ang", "1/nm", "2th_deg", "2th_rad", "r_mm"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    reject("unknown unit of q " + science::in_quotes(name) + science::suggestion(name, names));
  return static_cast<QUnit>(found - names.begin());
}

Data parse_data(const std::string& name, std::string_view bytes, const ReadOptions& options) {
  Data data;
  visit_bytes(name, bytes, options, options.data_set,
              [&](DataSet set) { data = DataChecker(name, std::move(set), options).finish(); });
  return data;
}

Data read_data(const std::filesystem::path& path, const ReadOptions& options) {
  Data data;
  visit_file(path, options, options.data_set, [&](DataSet set) {
    data = DataChecker(path.native(), std::move(set), options).finish();
  });
  return data;
}

void read_each_data_set(const std::filesystem::path& path, const ReadOptions& options,
                        const DataVisitor& visit) {
  const Choice choice = options.data_set.empty() ? Choice() : options.data_set;
  visit_file(path, options, choice, [&](const DataSet& set) {
    visit(set.title, [&] { return DataChecker(path.native(), set, options).finish(); });
  });
}

}  // namespace surefoot::scattering
