#include "fitting/variables.hpp"

#include <algorithm>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "component.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

using science::in_quotes;
using science::shortest;

/// The solver's cost grows with the cube of the unknowns.
constexpr std::size_t most_variables = 1000;

bool has_label(const std::string& name) {
  return name.find('.') != name.npos;
}

bool holds(const std::vector<Target>& targets, const Target& target) {
  return std::ranges::find(targets, target) != targets.end();
}

}  // namespace

Variables::Variables(std::span<const Measurement> measurements, const FitOptions& options)
    : measurements_(measurements) {
  if (measurements.empty() || measurements.size() > most_variables)
    reject("a fit takes 1 to 1000 measurements");
  for (const Measurement& each : measurements) {
    std::string label = each.label.empty() ? std::to_string(labels_.size() + 1) : each.label;
    if (!std::ranges::all_of(label, is_name_letter))
      reject("the label " + in_quotes(label) + " has more than letters, digits and underscores");
    if (std::ranges::count(labels_, label) > 0) reject("two measurements are labelled " + label);
    labels_.push_back(std::move(label));
  }
  add_ties(options.ties);
  order_ties();
  for (const Free& free : options.free) add_free(free, options.free);
  for (Unknown& unknown : unknowns_) {
    const Unknown::Role role = role_of(unknown.targets[0]);
    const auto agrees = [&](const Target& target) { return role_of(target) == role; };
    if (std::ranges::all_of(unknown.targets, agrees)) unknown.role = role;
  }
}

std::vector<Target> Variables::targets_of(const std::string& name) const {
  if (const std::size_t dot = name.find('.'); dot != name.npos) {
    const std::string label = name.substr(dot + 1);
    const std::size_t index = std::ranges::find(labels_, label) - labels_.begin();
    if (index == labels_.size()) {
      reject(in_quotes(name) + ": no measurement is labelled " + in_quotes(label) +
             science::suggestion(label, labels_));
    }
    return {{index, measurements_[index].start.describe(name.substr(0, dot)).name}};
  }
  std::vector<Target> targets;
  for (std::size_t i = 0; i < measurements_.size(); ++i) {
    if (measurements_[i].start.has(name)) targets.push_back({i, name});
  }
  // The first model says what is wrong with the name.
  (void)measurements_[targets.empty() ? 0 : targets[0].measurement].start.describe(name);
  return targets;
}

std::string Variables::name_of(const Target& target) const {
  return labels_.size() == 1 ? target.name : target.name + "." + labels_[target.measurement];
}

bool Variables::is_tied(const Target& target) const {
  return std::ranges::find(ties_, target, &TiedValue::target) != ties_.end();
}

bool Variables::is_read(const Target& target) const {
  return std::ranges::any_of(ties_,
                             [&](const TiedValue& tie) { return holds(tie.inputs, target); });
}

void Variables::add_ties(const std::vector<Tie>& ties) {
  for (const Tie& tie : ties) {
    const Formula formula(tie.formula);
    const std::vector<Target> targets = targets_of(tie.name);
    for (const Target& target : targets) {
      std::vector<Target> inputs;
      for (const std::string& name : formula.names()) {
        inputs.push_back(
            targets_of(has_label(name) ? name : name + "." + labels_[target.measurement])[0]);
      }
      // As in radius = radius.1, which sets the others.
      if (targets.size() > 1 && inputs.size() == 1 && inputs[0] == target &&
          has_label(formula.names()[0]) && formula(std::vector{3.0}) == 3)
        continue;
      if (is_tied(target)) reject(name_of(target) + " is tied twice");
      if (ties_.size() == most_variables) reject("a fit may have 1000 ties at most");
      ties_.push_back({name_of(target), target, formula, std::move(inputs)});
    }
  }
}

void Variables::order_ties() {
  for (auto next = ties_.begin(); next != ties_.end(); ++next) {
    const auto is_waiting = [&](const Target& input) {
      return std::ranges::find(next, ties_.end(), input, &TiedValue::target) != ties_.end();
    };
    const auto ready = std::find_if(next, ties_.end(), [&](const TiedValue& tie) {
      return std::ranges::none_of(tie.inputs, is_waiting);
    });
    if (ready == ties_.end()) reject("the ties that set " + next->name + " go round in a circle");
    std::rotate(next, ready, ready + 1);
  }
}

void Variables::add_free(const Free& free, const std::vector<Free>& all) {
  std::vector<Target> targets = targets_of(free.name);
  std::erase_if(targets, [&](const Target& target) { return is_tied(target); });
  if (targets.empty()) reject(free.name + " cannot be fitted: it is tied");
  if (!has_label(free.name)) {
    // Those that are freed by their own names do not share.
    std::erase_if(targets, [&](const Target& target) {
      return std::ranges::count(all, target.name + "." + labels_[target.measurement], &Free::name);
    });
    if (targets.empty()) reject(free.name + " is freed twice");
  }
  if (!free.each && !has_label(free.name)) return add_unknown(free.name, targets, free);
  for (const Target& target : targets) add_unknown(name_of(target), {target}, free);
}

void Variables::add_unknown(const std::string& name, std::vector<Target> targets,
                            const Free& free) {
  const auto refuse = [&](const std::string& why) { reject(name + " cannot be fitted: " + why); };
  if (unknowns_.size() == most_variables) refuse("a fit may have 1000 unknowns at most");
  const double value = measurements_[targets[0].measurement].start.get(targets[0].name);
  Unknown unknown{name, {}, value, free.lower, free.upper};
  std::string why_unused;
  bool is_used = false;
  for (const Target& target : targets) {
    const Measurement& own = measurements_[target.measurement];
    const Parameter declared = own.start.describe(target.name);
    for (const Unknown& earlier : unknowns_) {
      if (holds(earlier.targets, target)) reject(name + " is freed twice");
    }
    if (declared.kind == Parameter::Kind::choice) refuse("it is a whole number");
    if (own.start.get(target.name) != value) {
      refuse("it is shared, but starts at both " + shortest(value) + " and " +
             shortest(own.start.get(target.name)) + "; free it for each measurement instead");
    }
    const auto why = own.calculator.get().why_unused(own.start, target.name);
    why_unused = why.value_or("");
    is_used |= !why || is_read(target);
    unknown.lower = std::max(unknown.lower, declared.lower);
    unknown.upper = std::min(unknown.upper, declared.upper);
    unknown.is_angle = declared.unit == "degrees";
  }
  if (!is_used) refuse(why_unused);
  if (targets[0].name.ends_with("_pd") && value == 0)
    refuse("a width has no slope at 0; start at, say, " + targets[0].name + "=0.1");
  const std::string bounds =
      "its bounds, " + shortest(unknown.lower) + " to " + shortest(unknown.upper);
  if (!(unknown.lower < unknown.upper)) refuse(bounds + ", leave no room");
  if (value < unknown.lower || value > unknown.upper)
    refuse("it starts at " + shortest(value) + ", outside " + bounds);
  unknown.targets = std::move(targets);
  unknowns_.push_back(std::move(unknown));
}

Unknown::Role Variables::role_of(const Target& target) const {
  using Role = Unknown::Role;
  // Levels that only set other levels, as in scale.2 = 2 * scale.1, are rare enough to be shapes.
  if (is_read(target)) return Role::shape;
  if (target.name == "background") return Role::background;
  if (target.name == "scale") return Role::scale;
  const ModelState& model = *measurements_[target.measurement].start.model().state();
  const bool scales_summand = std::ranges::any_of(model.summands, [&](const Summand& summand) {
    return summand.scale && model.table.parameters[*summand.scale].name == target.name;
  });
  const bool is_scaled_again = std::ranges::any_of(unknowns_, [&](const Unknown& unknown) {
    return holds(unknown.targets, {target.measurement, "scale"});
  });
  return scales_summand && !is_scaled_again ? Role::scale : Role::shape;
}

void Variables::assign(std::span<const double> values, std::span<Parameters> parameters) const {
  for (std::size_t i = 0; i < unknowns_.size(); ++i) {
    for (const auto& [measurement, name] : unknowns_[i].targets)
      parameters[measurement].set(name, values[i]);
  }
  std::vector<double> inputs;
  for (const TiedValue& tie : ties_) {
    inputs.clear();
    for (const auto& [measurement, name] : tie.inputs)
      inputs.push_back(parameters[measurement].get(name));
    parameters[tie.target.measurement].set(tie.target.name, tie.formula(inputs));
  }
}

}  // namespace surefoot::scattering
