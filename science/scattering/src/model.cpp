#include "surefoot/scattering/model.hpp"

#include <algorithm>
#include <array>

#include "built_in_models.hpp"
#include "common/files.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "component.hpp"
#include "reject.hpp"
#include "support/text.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

using Kind = Parameter::Kind;

std::optional<std::size_t> place_of(const std::vector<Parameter>& parameters,
                                    std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

std::shared_ptr<const ModelState> state_of(Component component) {
  const ModelTable& own = component.table;
  const bool is_structure = own.shape == Shape::structure;
  if (is_structure && (place_of(own.parameters, "radius_effective") != 0 ||
                       place_of(own.parameters, "volfraction") != 1 ||
                       std::ranges::count(own.parameters, Kind::size, &Parameter::kind) > 0)) {
    reject(escaped(own.name) +
           ": a structure factor's parameters are plain, and start with radius_effective and "
           "volfraction");
  }

  ModelTable table = own;
  const std::vector<Parameter> levels = level_parameters(is_structure);
  table.parameters.insert(table.parameters.begin(), levels.begin(), levels.end());
  const auto [theta, phi, psi] = component.default_angles;
  const std::array<Parameter, 3> angles{{
      {"theta", "degrees", theta, -180, 180, Kind::angle, "From the beam to the c axis"},
      {"phi", "degrees", phi, -360, 360, Kind::angle, "A turn about the beam"},
      {"psi", "degrees", psi, -360, 360, Kind::angle, "A turn about the c axis"},
  }};
  for (const Parameter& angle : std::span(angles).first(component.angle_count())) {
    if (place_of(own.parameters, angle.name)) {
      reject(escaped(own.name) + ": " + angle.name +
             " comes with its shape, and cannot be declared");
    }
    table.parameters.push_back(angle);
  }
  return std::make_shared<ModelState>(
      ModelState{std::move(table), std::make_shared<Component>(std::move(component))});
}

std::shared_ptr<const ModelState> product_of(const ModelState& form, const ModelState& structure) {
  if (!form.form || form.structure || form.table.shape == Shape::structure) {
    reject(science::in_quotes(form.table.name) +
           " is not a form factor, so it cannot come before @");
  }
  if (structure.table.shape != Shape::structure) {
    reject(science::in_quotes(structure.table.name) +
           " is not a structure factor, such as hardsphere, so it cannot follow @");
  }
  auto product = std::make_shared<ModelState>(form);
  product->structure = structure.form;
  product->table.name += "@" + structure.table.name;
  product->table.description += " @ " + structure.table.description;
  std::vector<Parameter>& all = product->table.parameters;
  product->form_has_volfraction = place_of(all, "volfraction").has_value();
  const auto add = [&](Parameter parameter) {
    while (place_of(all, parameter.name)) parameter.name += "_S";
    all.push_back(std::move(parameter));
    return all.size() - 1;
  };
  for (const Parameter& parameter : structure.form->table.parameters) {
    const bool shared = parameter.name == "volfraction" && product->form_has_volfraction;
    product->structure_places.push_back(shared ? *place_of(all, "volfraction") : add(parameter));
  }
  if (form.form->has_amplitude()) {
    product->beta_mode = add({"structure_factor_mode", "", 0, 0, 1, Kind::choice,
                              "0 for <F^2> S, 1 for <F^2> + <F>^2 (S - 1)"});
  }
  if (const std::size_t modes = form.table.radius_modes.size(); modes > 0) {
    product->radius_mode =
        add({"radius_effective_mode", "", 1, 0, static_cast<double>(modes), Kind::choice,
             "0 for radius_effective, or one of the form's mean radii"});
  }
  return product;
}

bool is_path(std::string_view name) {
  return name.find('/') != name.npos || name.ends_with(".cl");
}

Model single_model(std::string_view name) {
  if (is_path(name)) return Model::from_file(name);
  for (const auto& [known, source] : built_in_sources) {
    if (name != known) continue;
    // Embedding adds this line, which would mislead the compiler in a user's copy.
    std::string_view text = source->text;
    text.remove_prefix(text.find_first_not_of('\n'));
    if (text.starts_with("#line")) science::take_line(text);
    return Model::from_source(std::string(name) + ".cl", text);
  }
  reject("unknown model " + science::in_quotes(name) +
         science::suggestion(name, built_in_models()));
}

/// Takes a model's name from the start of `text`. A file's may hold the operators.
std::string_view take_name(std::string_view& text) {
  constexpr std::string_view operators = "@*+";
  std::size_t length = std::min(text.find_first_of(operators), text.size());
  for (std::size_t end = length; end < text.size();) {
    end = std::min(text.find_first_of(operators, end + 1), text.size());
    std::error_code ignored;
    const std::string_view longer = trimmed(text.substr(0, end));
    if (is_path(longer) && std::filesystem::exists(longer, ignored)) length = end;
  }
  const std::string_view name = trimmed(text.substr(0, length));
  text.remove_prefix(length);
  return name;
}

/// Takes models that are joined by `operators`, of which the first binds least.
Model take_model(std::string_view& text, std::string_view operators) {
  if (operators.empty()) return single_model(take_name(text));
  Model model = take_model(text, operators.substr(1));
  while (text.starts_with(operators[0])) {
    text.remove_prefix(1);
    const Model next = take_model(text, operators.substr(1));
    model = operators[0] == '+'   ? model + next
            : operators[0] == '*' ? model * next
                                  : Model(model, next);
  }
  return model;
}

Model model_named(std::string_view name) {
  if (name.size() > 10000) reject(science::in_quotes(name) + " is too long to name a model");
  return take_model(name, "+*@");
}

std::shared_ptr<const ModelState> host_state(const ModelTable& table, HostFunctions functions) {
  Component component{.table = table, .host = std::move(functions)};
  const auto need = [&](bool met, const std::string& problem) {
    if (!met) reject(escaped(table.name) + ": " + problem);
  };
  std::vector<Parameter> earlier;
  for (const Parameter& parameter : table.parameters) {
    if (const auto problem = parameter_problem(parameter, earlier)) need(false, *problem);
    earlier.push_back(parameter);
  }
  need(component.is_on_host(), "it has no function for its value");
  need(component.angle_count() == 0 || component.host.diameter, "its shape needs a diameter");
  need(table.radius_modes.empty() || component.host.effective_radius,
       "its radius modes need an effective_radius");
  return state_of(std::move(component));
}

}  // namespace

std::vector<Parameter> level_parameters(bool of_structure) {
  return {{"scale", "", 1, 0, unbounded, Kind::plain, "A factor, such as the volume fraction"},
          {"background", "1/cm", of_structure ? 0 : 0.001, -unbounded, unbounded, Kind::plain,
           "A constant that is added"}};
}

Model::Model(std::string_view name) : Model(model_named(name)) {}

Model::Model(const ModelTable& table, HostFunctions functions)
    : Model(host_state(table, std::move(functions))) {}

Model::Model(const Model& form, const Model& structure)
    : Model(product_of(*form.state(), *structure.state())) {}

Model Model::from_file(const std::filesystem::path& path) {
  Component component = parse_model_file(path, science::read_file(path, largest_model_file));
  component.folder = std::filesystem::absolute(path).parent_path();
  return Model(state_of(std::move(component)));
}

Model Model::from_source(const std::string& name, std::string_view text) {
  return Model(state_of(parse_model_file(name, text)));
}

const ModelTable& Model::table() const {
  return state_->table;
}

std::string_view Model::source() const {
  return state_->form && !state_->structure ? state_->form->source : std::string_view();
}

std::vector<std::filesystem::path> Model::files() const {
  std::vector<std::filesystem::path> paths;
  for (const Component* component : components_of(*this)) {
    if (!component->folder.empty()) paths.emplace_back(component->file_name);
  }
  return paths;
}

bool Model::needs_doubles() const {
  return std::ranges::any_of(components_of(*this), &Component::needs_doubles);
}

std::vector<std::string> built_in_models() {
  std::vector<std::string> names;
  names.reserve(built_in_sources.size());
  for (const auto& [name, source] : built_in_sources) names.emplace_back(name);
  return names;
}

std::string_view name_of(Shape shape) {
  return std::array{"curve", "spherical", "axial", "triaxial", "structure"}.at(
      static_cast<std::size_t>(shape));
}

std::string_view name_of(Parameter::Kind kind) {
  return std::array{"plain", "size", "angle", "choice"}.at(static_cast<std::size_t>(kind));
}

}  // namespace surefoot::scattering
