#include "formats/headings.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "common/suggest.hpp"
#include "common/text.hpp"
#include "formats/cells.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t longest_label = 60;

// Names are in lower case and without punctuation, between blanks.
constexpr std::array<std::pair<Role, std::string_view>, 12> names_of_roles{{
    {Role::q, " q modq qvalue qvalues qexp qvector scatteringvector momentumtransfer s sexp x "},
    {Role::intensity, " i iq is int intensity counts y iexp expi expintensity experiment "},
    {Role::error,
     " di diq erri ierr ierror idev sigmai isigma sigma err error errors uncertainty dy stdev "
     "stddev stddevi std sd e "},
    {Role::dq, " dq errq qerr qerror qdev sigmaq qsigma dsigq resolution dx fwhm dqfwhm qfwhm "},
    {Role::dq, " dqpar dqparallel sigmaqpar sigmaqparall "},
    {Role::dq_across, " dqacross dqperp sigmaqperp "},
    {Role::slit_length, " dql dxl slitlength "},
    {Role::slit_width, " dqw dxw slitwidth "},
    {Role::mask, " mask "},
    {Role::qx, " qx "},
    {Role::qy, " qy "},
    {Role::ignored,
     " fit ifit fiti model imodel modelintensity icalc calc theory itheory isim residual residuals "
     "qz meanq qmean shadowfactor "},
}};
constexpr std::string_view names_of_angles = " 2th 2theta twotheta tth 2thetaangle ";
constexpr std::string_view names_of_radii = " r radialdistance ";
constexpr std::string_view names_of_other_axes =
    " d dspacing d2 chi chideg azimuth angle theta r z delta pixel channel time log ln ";

bool is_opening(char letter) {
  return letter == '(' || letter == '[' || letter == '{';
}

bool is_closing(char letter) {
  return letter == ')' || letter == ']' || letter == '}';
}

/// Its letters and digits outside brackets.
std::string key_of(std::string_view name) {
  std::string key;
  int depth = 0;
  std::string lower = lower_case(name);
  if (const std::size_t theta = lower.find("\u03B8"); theta != lower.npos)
    lower.replace(theta, 2, "theta");
  for (const char c : lower) {
    depth += is_opening(c);
    if (depth == 0 && ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'))) key += c;
    depth -= depth > 0 && is_closing(c);
  }
  return key;
}

bool is_named(std::string_view names, const std::string& key) {
  return !key.empty() && names.find(" " + key + " ") != names.npos;
}

Role role_of(const std::string& key) {
  for (const auto& [role, names] : names_of_roles) {
    if (is_named(names, key)) return role;
  }
  const bool is_lag = key.starts_with("corr") && key.size() > 4 &&
                      key.find_first_not_of("0123456789", 4) == key.npos;
  return is_lag ? Role::correlation : Role::unknown;
}

/// The label, if `key` is a name and `unit` a unit that suits it.
std::optional<Label> label_with_unit(std::string key, std::string_view unit) {
  using Quantity = AxisUnit::Quantity;
  for (const std::string_view filler : {"is", "in", "units", "unit"}) {
    if (key.size() > filler.size() && key.ends_with(filler)) key.resize(key.size() - filler.size());
  }
  if (is_named(names_of_angles, key)) {
    const auto factor = angle_unit(unit);
    return factor ? std::optional(Label{Role::q, {{Quantity::two_theta, *factor}}}) : std::nullopt;
  }
  if (is_named(names_of_radii, key) && length_unit(unit)) {
    return Label{Role::q, {{Quantity::radius, *length_unit(unit)}}};
  }
  if (is_named(names_of_other_axes, key) && (length_unit(unit) || angle_unit(unit))) {
    return Label{Role::q};
  }
  const Role role = role_of(key);
  if (role == Role::unknown) return std::nullopt;
  const bool is_intensity = role == Role::intensity || role == Role::error;
  auto factor = is_intensity ? cross_section_unit(unit) : inverse_length_unit(unit);
  // People write "q (nm)" too, and q cannot be a length.
  if (const auto length = length_unit(unit); length && *length <= 10 && key.starts_with('q'))
    factor = 1 / *length;
  if (!factor) return std::nullopt;
  if (is_intensity) return Label{.role = role, .intensity_unit = std::string(unit)};
  return Label{role, {{Quantity::q, *factor}}};
}

std::string_view without_comment_mark(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("#%!/ "), line.size()));
  for (const std::string_view word : {"columns:", "columns ="}) {
    if (lower_case(line.substr(0, word.size())) == word) line.remove_prefix(word.size());
  }
  return trimmed(line);
}

/// ATSAS ends a line of names with "// Chi^2 = 1.2" or "| Chi^2= 1.2".
std::string_view without_chi_squared(std::string_view line) {
  const std::size_t remark = line.find("Chi^2");
  if (remark == line.npos) return line;
  return line.substr(0, line.substr(0, remark).find_last_not_of("/| ") + 1);
}

/// A line's cells. Brackets are never split, and between blanks a unit joins the name before it.
std::vector<std::string> label_texts(std::string_view line, char separator) {
  std::string joined(line);
  int depth = 0;
  for (char& letter : joined) {
    depth += is_opening(letter);
    if (depth > 0 && (letter == separator || letter == '\t')) letter = '_';
    depth -= depth > 0 && is_closing(letter);
  }
  std::vector<std::string> texts;
  for (const std::string_view cell : split_cells(joined, separator)) {
    const bool continues =
        separator == ' ' && !texts.empty() && !cell.empty() &&
        (is_opening(cell[0]) || cell[0] == '/' || cell == "in" || inverse_length_unit(cell));
    (continues ? texts.back() += ' ' : texts.emplace_back()) += cell;
  }
  return texts;
}

bool is_axis(const Label& label) {
  return label.role == Role::q || label.role == Role::qx;
}

/// The units in a line of their own, such as "1/nm 1/cm 1/cm", for the names in `texts`.
void append_units(std::vector<std::string>& texts, std::string_view line, char separator) {
  Cells units = split_cells(without_comment_mark(line), separator);
  if (units.size() != texts.size()) std::erase(units, "");
  for (std::size_t i = 0; i < std::min(units.size(), texts.size()); ++i) {
    if (cross_section_unit(units[i]) || angle_unit(units[i])) (texts[i] += ' ') += units[i];
  }
}

Label doubtful_axis(std::string_view text) {
  return {.role = Role::q,
          .doubt = "the column " + science::in_quotes(text) + " is not q, nor 2theta with a unit"};
}

/// The names in one of the last lines before the table. Further up they may describe something
/// else, such as the file that this one was made from.
std::vector<Label> labels_of(const Table& table, std::optional<std::size_t> width) {
  const std::span lines(table.headings.data(), std::min<std::size_t>(table.headings.size(), 3));
  std::vector<Label> partial;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const char separator : {table.separator, '\t', ',', '|', ' '}) {
      std::vector<std::string> texts =
          label_texts(without_chi_squared(without_comment_mark(lines[i])), separator);
      if (texts.size() != width) std::erase(texts, "");
      if (texts.size() > most_table_columns || (texts.size() < 2 && width != 1)) continue;
      if (i > 0) append_units(texts, lines[i - 1], separator);
      std::vector<Label> labels(texts.size());
      std::ranges::transform(texts, labels.begin(), parse_label);
      const auto known = labels.size() - std::ranges::count(labels, Role::unknown, &Label::role);
      if (std::ranges::none_of(labels, is_axis)) {
        if (known == 0 || labels.size() != width ||
            !is_named(names_of_other_axes, key_of(texts[0])))
          continue;
        labels[0] = doubtful_axis(texts[0]);
      }
      if (width ? labels.size() == *width : known > 1) return labels;
      if (partial.empty() && is_axis(labels[0]) && known > 1) partial = std::move(labels);
    }
  }
  return partial;
}

/// From a line that starts like "q in 1/nm" or "Q unit: A^-1".
std::optional<AxisUnit> unit_stated_in(std::string_view line) {
  line = without_comment_mark(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.empty() || std::string_view("qQsSxX2").find(line[0]) == line.npos) return std::nullopt;
  for (std::size_t end = 1; end <= std::min(line.size(), longest_label); ++end) {
    if (end < line.size() && std::string_view(" \t,;").find(line[end]) == line.npos) continue;
    const Label label = parse_label(line.substr(0, end));
    if (label.role == Role::q && label.axis) return label.axis;
  }
  return std::nullopt;
}

/// What the whole header and the footer say, if q's column has no unit.
void find_stated_unit(const Table& table, Label& q) {
  std::vector<std::string_view> lines(table.headings.begin(), table.headings.end());
  lines.insert(lines.end(), table.footer.begin(), table.footer.end());
  for (const std::string_view line : lines) {
    const auto stated = unit_stated_in(line);
    if (stated && q.axis && stated != q.axis) {
      q = {.doubt = "it gives q in two different units"};
      return;
    }
    if (stated) q.axis = stated;
    if (q.doubt.empty() && mentions_per_nanometre(line))
      q.doubt = "no line gives the unit of q, but it has the remark " + science::in_quotes(line);
    // pyFAI's default is 1/nm. In results with errors, version 2026.9 fails to write the unit.
    if (line.find("== pyFAI") != line.npos || line.find("poni_version") != line.npos ||
        line.find("dim1_unit") != line.npos)
      q.doubt = "pyFAI has not named a radial unit that can be turned into q";
  }
}

}  // namespace

Label parse_label(std::string_view text) {
  if (text.size() > longest_label) return {};
  std::optional<Label> label;
  for (std::size_t split = 1; split < text.size() && !label; ++split) {
    label = label_with_unit(key_of(text.substr(0, split)), trimmed(text.substr(split)));
  }
  if (text == "iExp*") return {Role::ignored};  // GASBOR's smoothed copy of the data.
  const std::string key = key_of(text.substr(0, text.find('/')));
  if (!label && !is_named(names_of_angles, key)) {
    label = {role_of(key)};
  } else if (!label || (label->role == Role::q && !label->axis)) {
    label = doubtful_axis(text);
  }
  label->is_fwhm = lower_case(text).find("fwhm") != text.npos;
  return *label;
}

Headings read_headings(const Table& table, std::optional<std::size_t> width) {
  std::vector<Label> labels = labels_of(table, width);
  Headings headings;
  for (const Label& label : labels) {
    if (is_axis(label) && !headings.q.axis && headings.q.doubt.empty()) headings.q = label;
    if (label.role == Role::intensity && headings.intensity_unit.empty())
      headings.intensity_unit = label.intensity_unit;
  }
  headings.names_qx_and_qy = std::ranges::count(labels, Role::qx, &Label::role) > 0 &&
                             std::ranges::count(labels, Role::qy, &Label::role) > 0;
  if (!headings.q.axis && headings.q.doubt.empty()) find_stated_unit(table, headings.q);
  if (labels.size() == width) headings.columns = std::move(labels);
  return headings;
}

}  // namespace surefoot::scattering
