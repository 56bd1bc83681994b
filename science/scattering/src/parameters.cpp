#include "surefoot/scattering/parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "reject.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

enum class Field { value, width, points, sigmas, distribution };
constexpr std::array<std::string_view, 5> field_endings{"", "_pd", "_pd_n", "_pd_nsigma",
                                                        "_pd_type"};
constexpr std::array distribution_names{"gaussian", "schulz", "lognormal", "rectangle"};
constexpr double most_points_in_one_spread = 1e7;

struct Setting {
  std::size_t place;
  Field field;
};

bool can_spread(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::size || parameter.kind == Parameter::Kind::angle;
}

bool has_long_tail(Distribution distribution) {
  return distribution == Distribution::schulz || distribution == Distribution::lognormal;
}

std::optional<Setting> find_setting(const Model& model, std::string_view name) {
  const std::vector<Parameter>& all = model.table().parameters;
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (!name.starts_with(all[place].name)) continue;
    const auto* ending = std::ranges::find(field_endings, name.substr(all[place].name.size()));
    if (ending == field_endings.end()) continue;
    return Setting{place, static_cast<Field>(ending - field_endings.begin())};
  }
  return std::nullopt;
}

Setting setting_named(const Model& model, std::string_view name) {
  const std::vector<Parameter>& all = model.table().parameters;
  if (const auto setting = find_setting(model, name)) {
    const Parameter& own = all[setting->place];
    if (setting->field == Field::value || can_spread(own)) return *setting;
    reject(own.name + " is not a size or an angle, so it has no " + std::string(name));
  }
  std::vector<std::string> plain_names;
  std::vector<std::string> all_names;
  for (const Parameter& parameter : all) {
    plain_names.push_back(parameter.name);
    for (const auto ending : std::span(field_endings).first(can_spread(parameter) ? 5 : 1)) {
      all_names.push_back(parameter.name + std::string(ending));
    }
  }
  reject(
      escaped(model.name()) + " has no parameter " + science::in_quotes(name) +
      science::suggestion(name, science::nearest_name(name, all_names) ? all_names : plain_names));
}

void check_within(const Parameter& bounds, double value) {
  const auto given = [&] { return bounds.name + "=" + science::shortest(value); };
  if (!std::isfinite(value)) reject(given() + " is not a finite number");
  if (value < bounds.lower || value > bounds.upper) {
    reject(given() + " is out of bounds: the " +
           (value < bounds.lower ? "minimum is " + science::shortest(bounds.lower)
                                 : "maximum is " + science::shortest(bounds.upper)));
  }
  if (bounds.kind == Parameter::Kind::choice && value != std::trunc(value)) {
    reject(given() + " is not a whole number");
  }
}

}  // namespace

std::string_view name_of(Distribution distribution) {
  return distribution_names.at(static_cast<std::size_t>(distribution));
}

std::size_t Dispersity::point_count() const {
  return points.value_or(has_long_tail(distribution) ? 80 : 35);
}

double Dispersity::sigma_count() const {
  if (distribution == Distribution::rectangle) return sigmas.value_or(1.73205);
  return sigmas.value_or(has_long_tail(distribution) ? 8 : 3);
}

Parameters::Parameters(const Model& model,
                       std::initializer_list<std::pair<std::string_view, double>> values)
    : model_(model), dispersities_(model.table().parameters.size()) {
  for (const Parameter& each : model.table().parameters) values_.push_back(each.default_value);
  for (const auto& [name, value] : values) set(name, value);
}

Parameter Parameters::describe(std::string_view name) const {
  const auto [place, field] = setting_named(model_, name);
  const Parameter& own = model_.table().parameters[place];
  switch (field) {
    case Field::value:
      return own;
    case Field::width:
      if (own.kind == Parameter::Kind::angle) return {std::string(name), "degrees", 0, 0, 360};
      return {std::string(name), "", 0, 0, 100};
    case Field::points:
      return {std::string(name), "", 35, 0, most_points_in_one_spread, Parameter::Kind::choice};
    case Field::sigmas:
      return {std::string(name), "", 3, 0.001, 1000};
    case Field::distribution:
      break;
  }
  reject(std::string(name) + " is the name of a distribution, not a number");
}

Parameters& Parameters::set(std::string_view name, double value) {
  check_within(describe(name), value);
  const auto [place, field] = setting_named(model_, name);
  if (field == Field::value) values_[place] = value;
  if (field == Field::width) dispersities_[place].width = value;
  if (field == Field::points) dispersities_[place].points = static_cast<std::size_t>(value);
  if (field == Field::sigmas) dispersities_[place].sigmas = value;
  return *this;
}

Parameters& Parameters::set(std::string_view name, const Dispersity& dispersity) {
  const std::string stem = std::string(name) + "_pd";
  check_within(describe(stem), dispersity.width);
  check_within(describe(stem + "_n"), static_cast<double>(dispersity.point_count()));
  check_within(describe(stem + "_nsigma"), dispersity.sigma_count());
  if (describe(name).kind == Parameter::Kind::angle && has_long_tail(dispersity.distribution)) {
    reject(stem + "_type=" + std::string(name_of(dispersity.distribution)) +
           " has only positive values, but jitter is about 0: use gaussian or rectangle");
  }
  dispersities_[setting_named(model_, name).place] = dispersity;
  return *this;
}

Parameters& Parameters::parse(std::string_view name, std::string_view value) {
  const auto [place, field] = setting_named(model_, name);
  if (field != Field::distribution) {
    if (const auto number = science::parse_number(value)) return set(name, *number);
    reject(std::string(name) + ": " + science::in_quotes(value) + " is not a finite number");
  }
  const std::vector<std::string> names(distribution_names.begin(), distribution_names.end());
  const auto found = std::ranges::find(names, value);
  if (found == names.end()) {
    reject(std::string(name) + ": unknown distribution " + science::in_quotes(value) +
           science::suggestion(value, names));
  }
  Dispersity changed = dispersities_[place];
  changed.distribution = static_cast<Distribution>(found - names.begin());
  return set(model_.table().parameters[place].name, changed);
}

bool Parameters::has(std::string_view name) const {
  const auto setting = find_setting(model_, name);
  return setting &&
         (setting->field == Field::value || can_spread(model_.table().parameters[setting->place]));
}

std::vector<std::pair<std::string, std::string>> Parameters::settings() const {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const Parameter& parameter : model_.table().parameters) {
    const std::string& name = parameter.name;
    settings.emplace_back(name, science::shortest(get(name)));
    if (!dispersity(name).is_spread()) continue;
    for (const char* ending : {"_pd", "_pd_n", "_pd_nsigma"})
      settings.emplace_back(name + ending, science::shortest(get(name + ending)));
    settings.emplace_back(name + "_pd_type", name_of(dispersity(name).distribution));
  }
  return settings;
}

double Parameters::get(std::string_view name) const {
  const auto [place, field] = setting_named(model_, describe(name).name);
  const Dispersity& spread = dispersities_[place];
  if (field == Field::value) return values_[place];
  if (field == Field::width) return spread.width;
  return field == Field::points ? static_cast<double>(spread.point_count()) : spread.sigma_count();
}

const Dispersity& Parameters::dispersity(std::string_view name) const {
  return dispersities_[setting_named(model_, name).place];
}

}  // namespace surefoot::scattering
