#include "formats/dialects.hpp"

#include <algorithm>
#include <filesystem>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "formats/cells.hpp"
#include "formats/xml.hpp"

namespace surefoot::scattering {
namespace {

/// A file's first lines, trimmed and in lower case.
using Head = std::vector<std::string>;

Head head_of(std::string_view text) {
  Head head(100);
  for (std::string& line : head)
    line = lower_case(trimmed(science::take_line(text)).substr(0, 300));
  return head;
}

bool holds(std::string_view line, std::string_view part) {
  return line.find(part) != line.npos;
}

/// Empty unless the line is whole numbers alone.
std::vector<std::size_t> integers_in(std::string_view line) {
  std::vector<std::size_t> integers;
  while (!line.empty()) {
    const std::string_view word = science::take_word(line);
    const auto value = science::parse_unsigned(word);
    if (!value || word.find_first_not_of("0123456789") != word.npos) return {};
    integers.push_back(*value);
  }
  return integers;
}

const Label per_angstrom_label{Role::q, AxisUnit{}};

void reject_other_techniques(const std::string& name, const std::string& ending, const Head& head) {
  if (ending == ".ses" || ending == ".sesans") reject_sesans(name);
  for (std::string line : head) {
    std::erase_if(line, [](char c) { return holds("#\" \t_-", {&c, 1}); });
    if (line.starts_with("spinecholength")) reject_sesans(name);
    if (line.starts_with("lagtime"))
      science::reject_file(name, "it is a correlation function against lag time, not I(q)");
    if (line.starts_with("xyzsld"))
      science::reject_file(name, "it is a grid of scattering length densities in space, not I(q)");
    if (line.starts_with("columns:") && holds(line, "chideg"))
      science::reject_file(name, "it is a 2D cake, not I(q): integrate without --npt-azim");
  }
}

/// Anton Paar and Graz: a title, keywords, eight integers from the count on, and two lines of five
/// numbers. XML with the units may follow the rows.
std::optional<Dialect> pdh_dialect(const std::string& name, std::string_view text,
                                   const Head& head) {
  const std::vector<std::size_t> counts = integers_in(head[2]);
  if (counts.size() != 8 || split_cells(head[3], ' ').size() != 5 ||
      split_cells(head[4], ' ').size() != 5 || !integers_in(head[1]).empty()) {
    return std::nullopt;
  }
  const std::size_t trailer = std::min(text.find("\n<"), text.size());
  Dialect dialect{text.substr(0, trailer), 5, Dialect::Columns::in_order, counts[0],
                  Label{Role::q, {{AxisUnit::Quantity::q, 0.1}}}};
  if (trailer == text.size()) return dialect;
  walk_xml(name + " (the XML after its rows)", text.substr(trailer + 1), "UTF-8",
           [&](XmlPath path) {
             if (path.size() != 3 || path[1].name != "column" || path[2].attribute("key") != "unit")
               return;
             const std::string_view unit = trimmed(path[2].text);
             if (path[1].attribute("key") == "Y") dialect.intensity_unit = unit;
             if (path[1].attribute("key") != "X") return;
             dialect.q = parse_label("q " + std::string(unit));
             if (!dialect.q->axis) dialect.q = parse_label("2theta " + std::string(unit));
             if (!dialect.q->axis)
               dialect.q->doubt = "q has the unknown unit " + science::in_quotes(unit);
           });
  return dialect;
}

/// ISIS's COLETTE and Mantid's RKH: two titles, two lines of integers from the count on, and a
/// Fortran format.
std::optional<Dialect> isis_dialect(std::string_view text, const Head& head) {
  const std::vector<std::size_t> counts = integers_in(head[2]);
  if (counts.size() < 6 || integers_in(head[3]).empty() || !holds(head[4], "("))
    return std::nullopt;
  return Dialect{text, 5, Dialect::Columns::in_order, counts[0], per_angstrom_label, "1/cm"};
}

/// Fit2D and Dioptas: a title, the names of both axes, and the count.
std::optional<Dialect> chi_dialect(std::string_view text, const std::string& ending,
                                   const Head& head) {
  const std::vector<std::size_t> counts = integers_in(head[3]);
  if (counts.empty() || counts.size() > 2 || resembles_data(head[2])) return std::nullopt;
  Label q = parse_label(head[1]);
  if (q.role != Role::q && ending != ".chi") return std::nullopt;
  if (!q.axis) q.doubt = "its axis is " + science::in_quotes(head[1]);
  return Dialect{text,      4, Dialect::Columns::in_order,
                 counts[0], q, parse_label(head[2]).intensity_unit};
}

/// NIST's Igor macros: .ABS, .COR, .AVE and the like, and the 2D form that Mantid writes too.
std::optional<Dialect> nist_dialect(std::string_view text, const std::string& ending,
                                    const Head& head) {
  Dialect dialect{.text = text, .q = per_angstrom_label};
  bool names_errors = false;
  for (std::size_t i = 0; i < head.size(); ++i) {
    const std::string& line = head[i];
    names_errors |= holds(line, "qy") && holds(line, "err(i)");
    if (line.starts_with("ascii data") && !holds(line, "file")) {
      dialect.header_lines = i + 1;
      dialect.columns = names_errors ? Dialect::Columns::nist_map : Dialect::Columns::old_nist_map;
      return dialect;
    }
    const bool is_heading = holds(line, "the 6 columns");
    if (!is_heading && !line.starts_with("average choices:")) continue;
    dialect.header_lines = i + 1;
    dialect.columns = Dialect::Columns::nist_curve;
    dialect.names_mean_q = is_heading && ending != ".cor";
    if (holds(line, "(1/cm)")) dialect.intensity_unit = "1/cm";
  }
  if (dialect.header_lines > 0) return dialect;
  if (ending != ".abs" && ending != ".cor") return std::nullopt;
  return Dialect{.text = text, .columns = Dialect::Columns::nist_curve};
}

/// ATSAS's fits. Some programs put the fitted parameters in the first line, as bare numbers.
Dialect atsas_fit_dialect(std::string_view text, const Head& head) {
  const Cells first = split_cells(head[0], ' ');
  const Cells second = split_cells(head[1], ' ');
  const bool starts_with_parameters = second.size() >= 3 && first.size() > second.size() &&
                                      std::ranges::all_of(second, is_numeric) &&
                                      std::all_of(first.begin() + 1, first.end(), is_numeric);
  return {.text = text, .header_lines = starts_with_parameters ? 1U : 0U, .holds_model = true};
}

}  // namespace

Dialect dialect_of(const std::string& name, std::string_view text) {
  const Head head = head_of(text);
  const std::string ending = lower_case(std::filesystem::path(name).extension().native());
  reject_other_techniques(name, ending, head);
  auto dialect = pdh_dialect(name, text, head);
  if (!dialect) dialect = isis_dialect(text, head);
  if (!dialect) dialect = chi_dialect(text, ending, head);
  if (!dialect) dialect = nist_dialect(text, ending, head);
  if (!dialect && ending == ".pdh") {
    const Label doubtful{.doubt =
                             "a .pdh file is in 1/nm, but this one's header is not the usual one"};
    return {.text = text, .q = doubtful};
  }
  if (!dialect && (ending == ".fit" || ending == ".fir")) return atsas_fit_dialect(text, head);
  return dialect.value_or(Dialect{text});
}

}  // namespace surefoot::scattering
