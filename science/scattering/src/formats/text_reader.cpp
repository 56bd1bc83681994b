// Decides what each column of a table holds: by the user's choice, the format, the names in the
// header, or else the order and the numbers themselves.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/files.hpp"
#include "formats/data_set.hpp"
#include "formats/dialects.hpp"
#include "formats/headings.hpp"
#include "formats/table.hpp"
#include "formats/unnamed_columns.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

/// The columns of a table that does not name them.
struct UsualColumns {
  std::vector<Role> roles;
  std::size_t fewest;
  std::string description;
};

UsualColumns usual_columns(Layout layout, bool is_map) {
  using enum Role;
  if (layout == Layout::q) return {{q}, 1, "one, q"};
  if (layout == Layout::qxy) return {{qx, qy}, 2, "two, qx and qy"};
  if (!is_map) return {{q, intensity, error, dq}, 2, "2 to 4: q, I, dI and dq"};
  return {{qx, qy, intensity, error, dq, dq_across}, 3, "3 to 6: qx, qy, I, dI, dq and dq_across"};
}

class TextReader {
 public:
  TextReader(const std::string& name, std::string_view text, const ReadOptions& options)
      : name_(name),
        options_(options),
        is_measurement_(options.layout != Layout::q && options.layout != Layout::qxy),
        dialect_(is_measurement_ ? dialect_of(name, text) : Dialect{text}) {
    const bool is_nist_map = dialect_.columns == Dialect::Columns::nist_map ||
                             dialect_.columns == Dialect::Columns::old_nist_map;
    usual_ = usual_columns(options.layout, options.two_dimensional || is_nist_map);
    table_ = read_table(name, dialect_.text,
                        {usual_.fewest, usual_.roles.size(), options.columns,
                         options.skip_lines > 0 ? options.skip_lines : dialect_.header_lines});
    std::vector<Column>& columns = table_.columns;
    if (options.columns.empty()) {
      columns.erase(columns.begin(), std::ranges::find_if_not(columns, &Column::empty));
    }
    headings_ = read_headings(
        table_, options.columns.empty() ? std::optional(columns.size()) : std::nullopt);
    if (headings_.names_qx_and_qy) usual_ = usual_columns(options.layout, true);
    set_.notes = std::move(table_.notes);
  }

  DataSet read() {
    if (dialect_.rows && options_.skip_lines == 0 && *dialect_.rows != table_.lines.size()) {
      science::reject_file(name_, fmt::format("its header promises {} rows, but it has {}",
                                              *dialect_.rows, table_.lines.size()));
    }
    if (!options_.columns.empty()) {
      take_chosen();
    } else if (!take_by_format()) {
      take_by_names();
    }
    for (const Role role : std::span(usual_.roles).first(usual_.fewest)) {
      if (column_for(role).empty())
        science::reject_file(name_, "a column that is needed is missing or empty");
    }

    const Label& q = dialect_.q && !headings_.q.axis ? *dialect_.q : headings_.q;
    set_.unit = q.axis;
    set_.doubt = q.doubt;
    set_.intensity_unit =
        headings_.intensity_unit.empty() ? dialect_.intensity_unit : headings_.intensity_unit;
    read_settings(set_, table_.headings);
    set_.lines = std::move(table_.lines);
    return std::move(set_);
  }

 private:
  Column& column_for(Role role) { return set_[role == Role::qx ? Role::q : role]; }

  /// Columns beyond the roles are dropped.
  void take(const std::vector<Role>& roles) {
    std::vector<const Column*> lags;
    for (std::size_t i = 0; i < std::min(roles.size(), table_.columns.size()); ++i) {
      Column& column = table_.columns[i];
      if (roles[i] <= Role::qx) {
        column_for(roles[i]) = std::move(column);
      } else if (roles[i] == Role::correlation) {
        column.resize(table_.lines.size(), std::nan(""));
        lags.push_back(&column);
      }
    }
    for (std::size_t row = 0; row < table_.lines.size(); ++row) {
      for (const Column* lag : lags) set_.correlations.push_back((*lag)[row]);
    }
  }

  void take_chosen() {
    const std::vector<std::size_t>& chosen = options_.columns;
    if (chosen.size() < usual_.fewest || chosen.size() > usual_.roles.size() ||
        std::ranges::count(std::span(chosen).first(usual_.fewest), 0) > 0) {
      reject("the columns to choose are " + usual_.description);
    }
    take(usual_.roles);
  }

  bool take_by_format() {
    using enum Role;
    std::vector<Column>& columns = table_.columns;
    if (std::ranges::any_of(columns, &Column::empty)) return false;
    switch (dialect_.columns) {
      case Dialect::Columns::unknown:
        return false;
      case Dialect::Columns::in_order:
        if (columns.size() > usual_.roles.size()) return false;
        take(usual_.roles);
        return true;
      case Dialect::Columns::nist_curve:
        if (columns.size() != 6) return false;
        take({q, intensity, error, dq});
        // NIST centres a pinhole's resolution on the mean q, which allows for the beam stop.
        for (std::size_t i = 0; dialect_.names_mean_q && i < columns[4].size(); ++i) {
          if (set_[dq][i] > 0 && columns[4][i] > 0) set_[q][i] = columns[4][i];
        }
        return true;
      case Dialect::Columns::nist_map:
        take({qx, qy, intensity, error, ignored, dq, dq_across, ignored, mask});
        return true;
      case Dialect::Columns::old_nist_map:
        take_old_nist_map();
        return true;
    }
    return false;
  }

  void take_old_nist_map() {
    using enum Role;
    const std::vector<Column>& columns = table_.columns;
    // Files of the newer kind are found without the line that names their columns.
    if (columns.size() > 3 && !is_qz(columns[3], columns[0], columns[1])) {
      if (columns.size() > 4 && !is_qz(columns[4], columns[0], columns[1]))
        reject_unknown_columns();
      set_.notes.emplace_back("the fourth column is taken as dI, since it is not qz");
      return take({qx, qy, intensity, error, ignored, dq, dq_across, ignored, mask});
    }
    take({qx, qy, intensity, ignored, dq, dq_across, ignored, mask});
    for (std::size_t i = 0; i < set_[dq_across].size(); ++i) {
      const double angle = std::atan2(set_[qy][i], set_[q][i]);
      const double x = set_[dq][i];
      const double y = set_[dq_across][i];
      set_[dq][i] = std::hypot(x * std::cos(angle), y * std::sin(angle));
      set_[dq_across][i] = std::hypot(x * std::sin(angle), y * std::cos(angle));
    }
  }

  [[noreturn]] void reject_unknown_columns() const {
    science::reject_file(name_, "its header suggests other columns than " + usual_.description +
                                    "; choose with --columns");
  }

  void take_by_names() {
    const std::size_t width = table_.columns.size();
    std::vector<Role> roles(width, Role::unknown);
    if (width > 1) std::ranges::transform(headings_.columns, roles.begin(), &Label::role);
    const bool all_named = is_measurement_ && std::ranges::count(roles, Role::unknown) == 0;
    if (width < usual_.fewest || (width > usual_.roles.size() && !all_named)) {
      science::reject_file(
          name_,
          fmt::format("it has {} column{}, but should have {}{}", width, width == 1 ? "" : "s",
                      usual_.description, width < usual_.fewest ? "" : "; choose with --columns"));
    }
    bool in_order = true;
    for (std::size_t i = 0; i < std::min(width, usual_.roles.size()); ++i) {
      in_order &= roles[i] == usual_.roles[i] || (i >= usual_.fewest && roles[i] > Role::qx) ||
                  roles[i] == Role::unknown;
    }
    if (in_order) {
      if (usual_.roles[0] == Role::q && is_measurement_) judge_unnamed(roles);
      for (std::size_t i = 0; i < width; ++i) {
        if (roles[i] == Role::unknown) roles[i] = usual_.roles[i];
      }
    } else {
      set_.notes.emplace_back("the columns are taken by their names, not their order");
    }
    check_roles(roles);
    take(roles);
    for (const Label& label : headings_.columns) {
      if (label.role > Role::slit_width) continue;
      const double factor = factor_for(label);
      for (double& value : set_[label.role]) value *= factor;
    }
  }

  /// What makes an error or a resolution one sigma, in the unit of I or of q.
  [[nodiscard]] double factor_for(const Label& label) const {
    if (label.role == Role::error) {
      const auto own = cross_section_unit(label.intensity_unit);
      const auto wanted = cross_section_unit(headings_.intensity_unit);
      return own && wanted ? *own / *wanted : 1;
    }
    if (label.role < Role::dq) return 1;
    const double sigmas =
        label.role == Role::dq && label.is_fwhm ? std::sqrt(8 * std::numbers::ln2) : 1;
    const std::optional<AxisUnit>& wanted = headings_.q.axis;
    if (!label.axis || !wanted) return 1 / sigmas;
    if (label.axis->quantity != wanted->quantity)
      science::reject_file(name_, "its resolution is in q, but its axis is not");
    return label.axis->factor / wanted->factor / sigmas;
  }

  void check_roles(const std::vector<Role>& roles) const {
    for (const Role role : roles) {
      const bool is_usual = std::ranges::count(usual_.roles, role) > 0;
      const bool is_optional = is_measurement_ && role != Role::q && role != Role::qx &&
                               role != Role::qy && role != Role::unknown;
      const bool may_repeat = role == Role::ignored || role == Role::correlation;
      if ((!is_usual && !is_optional) || (!may_repeat && std::ranges::count(roles, role) > 1))
        reject_unknown_columns();
    }
  }

  /// Checks the columns of I(q) that have no known name against what they would be taken for.
  void judge_unnamed(std::vector<Role>& roles) {
    const std::vector<Column>& columns = table_.columns;
    if (columns[1].empty()) return;
    const auto is_unnamed = [&](std::size_t i) {
      return i < roles.size() && roles[i] == Role::unknown && !columns[i].empty();
    };
    if (is_unnamed(2) && look_like_pixels(columns[0], columns[1])) {
      science::reject_file(name_,
                           "it looks like 2D data; give --2d if its columns are qx, qy, I and "
                           "dI, or else choose them with --columns");
    }
    if (is_unnamed(2) &&
        (follows_intensity(columns[2], columns[1]) || rivals_intensity(columns[2], columns[1]))) {
      if (dialect_.holds_model && roles.size() == 3) return ignore_model(roles, "third");
      science::reject_file(name_,
                           "its third column is as large as I, so it may be a model rather "
                           "than dI; choose with --columns, such as 1,2 or 1,2,3");
    }
    if (is_unnamed(2) && dialect_.holds_model && roles.size() == 3) {
      science::reject_file(
          name_, "its third column may be a poor fit or dI; choose with --columns 1,2 or 1,2,3");
    }
    if (!is_unnamed(3)) return;
    const bool is_resolution = could_be_resolution(columns[3], columns[0]);
    const bool is_model =
        follows_intensity(columns[3], columns[1]) ||
        (dialect_.holds_model && (!is_resolution || rivals_intensity(columns[3], columns[1])));
    if (is_model == is_resolution) {
      science::reject_file(name_,
                           "its fourth column may not be the resolution dq; choose with "
                           "--columns, such as 1,2,3 or 1,2,3,4");
    }
    if (is_model) ignore_model(roles, "fourth");
  }

  void ignore_model(std::vector<Role>& roles, const std::string& ordinal) {
    roles.back() = Role::ignored;
    set_.notes.push_back("the " + ordinal +
                         " column follows I, so it is taken for a model and not used");
    // ATSAS continues the model below the measured range, beside an I of 0.
    const Column& intensity = table_.columns[1];
    set_[Role::mask].resize(intensity.size());
    for (std::size_t i = 0; i < intensity.size() && intensity[i] == 0; ++i) set_[Role::mask][i] = 1;
  }

  const std::string& name_;
  const ReadOptions& options_;
  bool is_measurement_;
  Dialect dialect_;
  UsualColumns usual_;
  Table table_;
  Headings headings_;
  DataSet set_;
};

}  // namespace

DataSet read_text(const std::string& name, std::string_view text, const ReadOptions& options) {
  return TextReader(name, text, options).read();
}

}  // namespace surefoot::scattering
