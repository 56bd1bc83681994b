#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "component.hpp"
#include "reject.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::string_view model_file_mark = "surefoot-sas model";
constexpr int model_file_version = 1;

class ModelFileReader {
 public:
  ModelFileReader(const std::string& file_name, std::string_view bytes) {
    component_.file_name = file_name;
    component_.table.name = std::filesystem::path(file_name).stem();
    if (bytes.size() > largest_model_file) fail("it is larger than the limit of 1 MiB");
    component_.source = science::plain_text(file_name, bytes);
  }

  Component read() {
    std::string_view text = component_.source;
    const std::size_t mark = text.find(model_file_mark);
    if (mark == text.npos) fail("it has no table that starts with /* surefoot-sas model 1");
    line_ = 1 + std::count(text.begin(), text.begin() + mark, '\n');
    const std::size_t end = text.find("*/", mark);
    if (end == text.npos) fail("the table does not end with */");
    const std::string_view code = text.substr(end);
    text = text.substr(0, end).substr(mark + model_file_mark.size());

    const std::string_view version = trimmed(science::take_line(text));
    if (science::parse_integer(version) != model_file_version) {
      fail("its version is " + science::in_quotes(version) + ", and this release reads version 1");
    }
    while (!text.empty()) {
      ++line_;
      read_line(trimmed(science::take_line(text)));
    }
    line_ = 0;
    if (!has_shape_) fail("its table has no line for the shape, such as: shape spherical");
    check_functions(code);
    return std::move(component_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    reject(escaped(component_.file_name) + (line_ ? ":" + std::to_string(line_) : "") + ": " +
           cause);
  }

  std::size_t choose(const std::string& what, std::string_view word,
                     const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, lower_case(word));
    if (found != names.end()) return found - names.begin();
    fail("unknown " + what + " " + science::in_quotes(word) + science::suggestion(word, names));
  }

  void read_line(std::string_view line) {
    if (line.starts_with('*')) line = trimmed(line.substr(1));
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) return;
    enum Key { about, shape, parameter, radius, provides, precision, angles, needs };
    ModelTable& table = component_.table;
    switch (static_cast<Key>(choose(
        "key", science::take_word(line),
        {"about", "shape", "parameter", "radius", "provides", "precision", "angles", "needs"}))) {
      case about:
        table.description += (table.description.empty() ? "" : " ") + std::string(line);
        break;
      case shape:
        if (std::exchange(has_shape_, true)) fail("the shape is given twice");
        table.shape = static_cast<Shape>(
            choose("shape", line, {"curve", "spherical", "axial", "triaxial", "structure"}));
        break;
      case parameter:
        read_parameter(line);
        break;
      case radius:
        table.radius_modes.emplace_back(line);
        break;
      case provides:
        do {
          const std::array flags{&component_.has_cross_diameter, &component_.has_outer_volume,
                                 &component_.has_intensity, &component_.has_sides};
          *flags.at(choose("function", science::take_word(line),
                           {"cross_diameter", "outer_volume", "intensity", "sides"})) = true;
        } while (!line.empty());
        break;
      case precision:
        component_.needs_doubles = choose("precision", line, {"any", "double"}) == 1;
        break;
      case angles:
        for (double& angle : component_.default_angles) {
          const auto value = science::parse_number(line.empty() ? "0" : science::take_word(line));
          if (!value || std::abs(*value) > 180) fail("the angles must be from -180 to 180");
          angle = *value;
        }
        break;
      case needs:
        component_.requirements.emplace_back(line);
        break;
    }
  }

  double read_number(const std::string& what, std::string_view& line) const {
    const std::string_view word = science::take_word(line);
    const std::string lower = lower_case(word);
    if (lower == "inf" || lower == "+inf") return unbounded;
    if (lower == "-inf") return -unbounded;
    if (const auto value = science::parse_number(word)) return *value;
    fail("the " + what + " " + science::in_quotes(word) +
         " is not a number; the order is: parameter NAME UNIT DEFAULT MIN MAX KIND DESCRIPTION");
  }

  void read_parameter(std::string_view line) {
    Parameter parameter{.name = std::string(science::take_word(line))};
    if (const auto unit = science::take_word(line); unit != "-") parameter.unit = unit;
    parameter.default_value = read_number("default", line);
    parameter.lower = read_number("minimum", line);
    parameter.upper = read_number("maximum", line);
    parameter.kind =
        static_cast<Parameter::Kind>(choose("kind", science::take_word(line), {"plain", "size"}));
    parameter.description = line;
    const std::size_t bracket = parameter.name.find('[');
    if (bracket == std::string::npos || !parameter.name.ends_with(']')) return add(parameter);

    const std::vector<Parameter>& earlier = component_.table.parameters;
    ParameterArray array{parameter.name.substr(0, bracket), earlier.size(), 0, {}};
    const std::string length =
        parameter.name.substr(bracket + 1, parameter.name.size() - bracket - 2);
    const auto count = std::ranges::find(earlier, length, &Parameter::name);
    if (count != earlier.end()) array.count = count - earlier.begin();
    const double size = array.count ? count->upper : science::parse_number(length).value_or(0);
    if (!(size >= 1 && size <= 256)) {
      fail("an array's length is 1 to 256, or an earlier parameter with such a maximum, not " +
           science::in_quotes(length));
    }
    for (; static_cast<double>(array.size) < size; add(parameter))
      parameter.name = array.name + std::to_string(++array.size);
    component_.arrays.push_back(std::move(array));
  }

  void add(Parameter parameter) {
    if (const auto problem = parameter_problem(parameter, component_.table.parameters)) {
      fail(*problem);
    }
    component_.table.parameters.push_back(std::move(parameter));
  }

  /// The compiler would point into our own kernel instead.
  void check_functions(std::string_view code) const {
    if (code.find("#include") != code.npos) return;
    const auto need = [&](const std::string& name, const std::string& arguments = {}) {
      for (auto at = code.find(name); at != code.npos; at = code.find(name, at + 1)) {
        const auto after = code.find_first_not_of(" \t\n", at + name.size());
        if (!is_name_letter(code[at - 1]) && after != code.npos && code[after] == '(') return;
      }
      fail("it lacks the function: real " + name + "(" + arguments + "Parameters p)");
    };
    const Shape shape = component_.table.shape;
    if (shape == Shape::structure) return need("structure_factor", "real q, ");
    if (shape == Shape::curve) need("intensity", "real q, ");
    const std::string value = component_.has_intensity ? "intensity" : "amplitude";
    if (shape == Shape::spherical) need(value, "real q, ");
    if (shape == Shape::axial) need(value, "real qab, real qc, ");
    if (shape == Shape::triaxial) need(value, "real qa, real qb, real qc, ");
    need("volume");
    if (component_.angle_count() > 0) need("diameter");
    if (component_.has_outer_volume) need("outer_volume");
    if (component_.has_cross_diameter) need("cross_diameter");
    if (!component_.table.radius_modes.empty()) need("effective_radius", "int mode, ");
  }

  Component component_;
  std::size_t line_ = 0;
  bool has_shape_ = false;
};

}  // namespace

bool is_name_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

void reject_unmet(const Component& component) {
  std::string all;
  for (const std::string& each : component.requirements) {
    const std::size_t comment = each.find("//");
    all += all.empty() ? "" : " and ";
    all += comment == each.npos ? each : trimmed(std::string_view(each).substr(comment + 2));
  }
  for (std::size_t at = 0; (at = all.find("p.", at)) != all.npos; ++at) {
    if (at == 0 || !is_name_letter(all[at - 1])) all.erase(at, 2);
  }
  reject(escaped(component.table.name + " needs " + all));
}

Component parse_model_file(const std::string& file_name, std::string_view bytes) {
  return ModelFileReader(file_name, bytes).read();
}

std::optional<std::string> parameter_problem(const Parameter& parameter,
                                             const std::vector<Parameter>& earlier) {
  const std::string& name = parameter.name;
  const std::string shown = science::in_quotes(name);
  if (earlier.size() >= 256) return "a model may have 256 parameters at most";
  if (name.empty() || name.size() > 64 || name[0] <= '9' ||
      !std::ranges::all_of(name, is_name_letter)) {
    return shown + " is not a C name of up to 64 characters";
  }
  for (const char* taken :
       {"scale", "background", "structure_factor_mode", "radius_effective_mode"}) {
    if (name == taken) return shown + " is added to models for them, and cannot be declared";
  }
  for (const char* ending : {"_pd", "_pd_n", "_pd_nsigma", "_pd_type"}) {
    if (name.ends_with(ending)) return shown + " ends like a setting of dispersity";
  }
  if (std::ranges::count(earlier, name, &Parameter::name) > 0) return shown + " is declared twice";
  if (parameter.kind == Parameter::Kind::angle)
    return shown + " is an angle: those come with the shape";
  const double value = parameter.default_value;
  if (!(std::isfinite(value) && parameter.lower <= value && value <= parameter.upper)) {
    return "the default of " + shown + " is not a finite number within its bounds";
  }
  return std::nullopt;
}

}  // namespace surefoot::scattering
