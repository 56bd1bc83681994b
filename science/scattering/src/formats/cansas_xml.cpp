// canSAS 1D, versions 1.0 and 1.1: SASroot/SASentry/SASdata/Idata, with a unit on every value.
#include <algorithm>
#include <cmath>

#include "common/files.hpp"
#include "common/suggest.hpp"
#include "formats/cells.hpp"
#include "formats/data_set.hpp"
#include "formats/table.hpp"
#include "formats/xml.hpp"
#include "support/text.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t most_xml_data_sets = 100'000;

constexpr std::array<std::pair<std::string_view, Role>, 6> cansas_fields{
    {{"Q", Role::q},
     {"I", Role::intensity},
     {"Idev", Role::error},
     {"Qdev", Role::dq},
     {"dQl", Role::slit_length},
     {"dQw", Role::slit_width}}};

class CansasReader {
 public:
  explicit CansasReader(const std::string& name) : name_(name) {}

  void visit(XmlPath path) {
    if (path[0].name != "SASroot") {
      science::reject_file(name_, "it is XML but not canSAS: its root is " +
                                      science::in_quotes(path[0].name) + ", not SASroot");
    }
    if (path.size() == 2) title_.clear();
    if (path.size() == 3 && path[2].name == "Title") title_ = trimmed(path[2].text);
    if (path.size() < 3 || path[2].name != "SASdata") return;
    if (path.size() == 3) return finish_set(path[2]);
    if (path[3].name != "Idata") return;
    if (path.size() == 4) return finish_row(path[3]);
    if (path.size() == 5) read_value(path[4]);
  }

  void choose(const Choice& choice, const DataSetVisitor& visit) {
    if (sets_.empty()) science::reject_file(name_, "it has no SASdata with points");
    const auto title = [&](std::size_t i) { return sets_[i].first; };
    for (auto [i, end] = choose_data_sets(name_, sets_.size(), title, choice); i < end; ++i) {
      sets_[i].second.title = title(i);
      visit(std::move(sets_[i].second));
    }
  }

 private:
  /// Values are kept in the units of the set's first Q and first I.
  void read_value(const XmlElement& element) {
    if (element.name == "SpinEchoLength") reject_sesans(name_);
    const auto* field =
        std::ranges::find(cansas_fields, element.name, &std::pair<std::string_view, Role>::first);
    const std::string_view text = trimmed(element.text);
    if (field == cansas_fields.end() || text.empty()) return;
    const Role role = field->second;
    auto value = number_in(text, '.');
    if (!value || text.find(',') != text.npos)
      reject_line(name_, element.line, science::in_quotes(text) + " is not a number");

    const std::string_view unit = trimmed(element.attribute("unit"));
    std::string& kept =
        role == Role::intensity || role == Role::error ? set_.intensity_unit : q_unit_;
    if (kept.empty()) kept = unit;
    if (!unit.empty() && unit != kept) {
      const auto from = inverse_length_unit(unit);
      const auto to = inverse_length_unit(kept);
      if (!from || !to) {
        reject_line(name_, element.line,
                    "the unit " + science::in_quotes(unit) + " cannot be converted to " +
                        science::in_quotes(kept));
      }
      *value *= *from / *to;
    }
    Column& column = set_[role];
    if (column.size() > set_.lines.size())
      reject_line(name_, element.line, "the point has " + element.name + " twice");
    column.resize(set_.lines.size(), absent(role));
    column.push_back(*value);
  }

  /// A point may lack a resolution that others have, but not an error.
  static double absent(Role role) { return role >= Role::dq ? 0 : std::nan(""); }

  void finish_row(const XmlElement& element) {
    set_.lines.push_back(element.line);
    if (set_[Role::q].size() != set_.lines.size())
      reject_line(name_, element.line, "the point has no Q");
  }

  void finish_set(const XmlElement& element) {
    if (set_.lines.empty()) return;
    if (sets_.size() == most_xml_data_sets)
      science::reject_file(name_, "it has over 100,000 data sets");
    for (const auto& [tag, role] : cansas_fields) {
      if (!set_[role].empty() || role == Role::intensity)
        set_[role].resize(set_.lines.size(), absent(role));
    }
    set_q_unit(set_, name_, std::exchange(q_unit_, {}));
    const std::string label(element.attribute("name"));
    sets_.emplace_back(title_ + (title_.empty() || label.empty() ? "" : "/") + label,
                       std::exchange(set_, {}));
  }

  const std::string& name_;
  std::string title_;
  std::string q_unit_;
  DataSet set_;
  std::vector<std::pair<std::string, DataSet>> sets_;
};

}  // namespace

bool is_xml(std::string_view bytes) {
  std::string start(bytes.substr(0, 400));
  // That leaves ASCII in UTF-8 or UTF-16, with or without a byte-order mark.
  std::erase_if(start, [](unsigned char byte) { return byte <= ' ' || byte > '~'; });
  return start.starts_with("<?xml") || start.starts_with("<SASroot") || start.starts_with("<!");
}

void read_cansas_xml(const std::string& name, std::string_view bytes, const Choice& choice,
                     const DataSetVisitor& visit) {
  CansasReader reader(name);
  walk_xml(name, bytes, nullptr, [&](XmlPath path) { reader.visit(path); });
  reader.choose(choice, visit);
}

}  // namespace surefoot::scattering
