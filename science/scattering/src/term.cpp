#include "term.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "reject.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

/// With only the length of q, if that is all that the component can tell.
Points points_for(const Component& component, Points points) {
  if (component.angle_count() > 0) return points;
  for (std::size_t i = 0; i < points.qy.size(); ++i)
    points.q[i] = std::hypot(points.q[i], points.qy[i]);
  points.qy.clear();
  return points;
}

}  // namespace

Term::Term(const Factor& factor, const MakeEvaluator& make_evaluator)
    : model_(factor.model.get()),
      offset_(factor.first - ModelState::first_of_form),
      form_(make_evaluator(*model_->form)),
      structure_(model_->structure ? make_evaluator(*model_->structure) : nullptr) {}

void Term::set_points(const Points& points) {
  form_->set_points(points_for(*model_->form, points));
  if (structure_) structure_->set_points(points_for(*model_->structure, points));
}

Mesh Term::mesh(const Parameters& parameters, bool is_map, double cutoff) const {
  const std::size_t angles = is_map ? model_->form->angle_count() : 0;
  const auto of_form = [&](const auto& all) {
    return own(all).subspan(ModelState::first_of_form,
                            model_->form->table.parameters.size() + angles);
  };
  std::vector<Dispersity> spreads;
  for (const Dispersity& spread : of_form(parameters.dispersities())) {
    const std::size_t place = offset_ + ModelState::first_of_form + spreads.size();
    spreads.push_back(spread.is_spread() && !why_unused(parameters, place) ? spread : Dispersity());
  }
  return {of_form(parameters.model().table().parameters), of_form(parameters.values()), spreads,
          angles, cutoff};
}

void Term::apply_structure(std::span<const double> values, SumRequest request, Sums& sums) {
  std::vector<double> own;
  own.reserve(model_->structure_places.size());
  for (const std::size_t place : model_->structure_places) own.push_back(values[place]);
  const double factor = model_->form_has_volfraction ? 1 : own[1];
  if (request.radius_mode > 0) own[0] = sums.radius / sums.weight;
  // Hollow particles exclude more than their material's volume.
  if (sums.volume != 0) own[1] *= sums.outer_volume / sums.volume;
  const ModelTable& table = model_->structure->table;
  if (own[1] > table.parameters[1].upper) {
    reject("the particles fill " + science::rounded(own[1]) + " of the volume, but " +
           escaped(table.name) + " allows " + science::shortest(table.parameters[1].upper) +
           " at most");
  }

  const Sums of_structure = structure_->sum(Mesh(table.parameters, own, {}, 0, 0), {});
  if (of_structure.weight == 0) reject_unmet(*model_->structure);
  const std::vector<double>& s = of_structure.intensity;
  for (std::size_t i = 0; i < s.size(); ++i) {
    double& intensity = sums.intensity[i];
    intensity = factor * (request.amplitude ? intensity + sums.amplitude[i] * sums.amplitude[i] /
                                                              sums.weight * (s[i] - 1)
                                            : intensity * s[i]);
  }
}

std::vector<double> Term::intensity(const Mesh& mesh, const Parameters& parameters) {
  const std::span<const double> values = own(parameters.values());
  const SumRequest request{
      .amplitude = model_->beta_mode && values[*model_->beta_mode] == 1,
      .radius_mode = model_->radius_mode ? static_cast<int>(values[*model_->radius_mode]) : 0};
  Sums sums = form_->sum(mesh, request);
  if (sums.weight == 0) reject_unmet(*model_->form);
  if (structure_) apply_structure(values, request, sums);
  const double scale = 1 / (sums.volume != 0 ? sums.volume : sums.weight);
  for (double& value : sums.intensity) value *= scale;
  return std::move(sums.intensity);
}

double Term::averaging_error(const Parameters& parameters) {
  const Component& form = *model_->form;
  if (form.angle_count() == 0) return 0;
  const std::vector<Parameter>& declared = form.table.parameters;
  const Mesh mesh(declared,
                  own(parameters.values()).subspan(ModelState::first_of_form, declared.size()), {},
                  0, 0);
  const std::vector<double> usual = form_->sum(mesh, {}).intensity;
  std::vector<double> finer;
  try {
    finer = form_->sum(mesh, {.finer = true}).intensity;
  } catch (const Error& error) {
    if (error.fault() != Fault::caller) throw;
    return 0;
  }
  double total = 0;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    const double change = std::abs(usual[i] - finer[i]) / std::max(usual[i], finer[i]);
    if (std::isfinite(change)) total += change;
  }
  return total / static_cast<double>(usual.size());
}

std::optional<std::string> Term::why_unused(const Parameters& parameters, std::size_t place) const {
  if (place < offset_ + ModelState::first_of_form) return std::nullopt;
  const std::span<const double> values = own(parameters.values());
  const std::span<const Parameter> declared = own(parameters.model().table().parameters);
  place -= offset_;
  if (model_->radius_mode && place == model_->structure_places[0] &&
      values[*model_->radius_mode] != 0) {
    return "the form gives the radius unless " + declared[*model_->radius_mode].name + "=0";
  }
  for (const ParameterArray& array : model_->form->arrays) {
    const std::size_t element = place - ModelState::first_of_form - array.first;
    if (element >= array.size || !array.count) continue;
    const std::size_t count = ModelState::first_of_form + *array.count;
    if (static_cast<double>(element) + 0.5 > values[count] &&
        !own(parameters.dispersities())[count].is_spread())
      return declared[count].name + " is " + science::shortest(values[count]);
  }
  return std::nullopt;
}

}  // namespace surefoot::scattering
