#include "surefoot/scattering/calculator.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "evaluator.hpp"
#include "reject.hpp"
#include "smearing/smearing.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t most_q_points = std::size_t{1} << 24;
/// Far beyond any instrument, and within float's range when squared.
constexpr double largest_q = 1e9;

void check_point_count(std::size_t count) {
  if (count == 0 || count > most_q_points) {
    reject("there must be 1 to " + std::to_string(most_q_points) + " points, not " +
           std::to_string(count));
  }
}

void check_column(const std::string& name, const std::vector<double>& values, std::size_t count,
                  double least) {
  if (!values.empty() && values.size() != count) {
    reject("there are " + std::to_string(count) + " values of q, but " +
           std::to_string(values.size()) + " of " + name);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= least && values[i] <= largest_q) continue;
    reject(name + " is " + science::shortest(values[i]) + " at point " + std::to_string(i + 1) +
           ", which is not between " + science::shortest(least) + " and 1e9");
  }
}

void check_points(const Points& points) {
  const std::size_t count = points.q.size();
  check_point_count(count);
  check_column("q", points.q, count, points.qy.empty() ? 0 : -largest_q);
  check_column("qy", points.qy, count, -largest_q);
  check_column("dq", points.dq, count, 0);
  check_column("dq_across", points.dq_across, count, 0);
  check_column("slit_length", points.slit_length, count, 0);
  check_column("slit_width", points.slit_width, count, 0);
  if (points.dq_across.empty() != (points.qy.empty() || points.dq.empty())) {
    reject("smearing I(qx, qy) takes both dq and dq_across, and I(q) has no dq_across");
  }
  for (const std::vector<double>* slit : {&points.slit_length, &points.slit_width}) {
    if (!slit->empty() && !points.qy.empty()) reject("slit smearing is for I(q), not I(qx, qy)");
    for (std::size_t i = 0; i < std::min(slit->size(), points.dq.size()); ++i) {
      if ((*slit)[i] > 0 && points.dq[i] > 0)
        reject("point " + std::to_string(i + 1) + " has both a pinhole's dq and a slit");
    }
  }
}

void check_owner(const Parameters& parameters, const Model& model) {
  if (parameters.model() != model &&
      !std::ranges::equal(parameters.model().table().parameters, model.table().parameters, {},
                          &Parameter::name, &Parameter::name)) {
    reject("these parameters are for " + escaped(parameters.model().name()) + ", not " +
           escaped(model.name()));
  }
}

/// With only the length of q, if that is all that the component can tell.
Points points_for(const Component& component, Points points) {
  if (component.angle_count() > 0) return points;
  for (std::size_t i = 0; i < points.qy.size(); ++i)
    points.q[i] = std::hypot(points.q[i], points.qy[i]);
  points.qy.clear();
  return points;
}

}  // namespace

Points Points::linear(double first, double last, std::size_t count) {
  check_point_count(count);
  Points points{std::vector<double>(count, first)};
  for (std::size_t i = 1; i < count; ++i) {
    points.q[i] = std::lerp(first, last, static_cast<double>(i) / static_cast<double>(count - 1));
  }
  return points;
}

Points Points::logarithmic(double first, double last, std::size_t count) {
  if (!(first > 0 && last > 0)) reject("a logarithmic range of q must lie above 0");
  Points points = linear(std::log10(first), std::log10(last), count);
  for (double& q : points.q) q = std::pow(10, q);
  points.q.back() = last;
  points.q.front() = first;
  return points;
}

struct Calculator::State {
  /// Multiplies the form's intensities by the structure factor.
  void apply_structure(const std::vector<double>& values, SumRequest request, Sums& sums) const {
    const ModelState& parts = model.state();
    std::vector<double> own;
    own.reserve(parts.structure_places.size());
    for (const std::size_t place : parts.structure_places) own.push_back(values[place]);
    const double factor = parts.form_has_volfraction ? 1 : own[1];
    if (request.radius_mode > 0) own[0] = sums.radius / sums.weight;
    // Hollow particles exclude more than their material's volume.
    if (sums.volume != 0) own[1] *= sums.outer_volume / sums.volume;
    const std::vector<Parameter>& declared = parts.structure->table.parameters;
    if (own[1] > declared[1].upper) {
      reject("the particles fill " + science::rounded(own[1]) + " of the volume, but " +
             escaped(parts.structure->table.name) + " allows " +
             science::shortest(declared[1].upper) + " at most");
    }

    const std::vector<double> s = structure->sum(Mesh(declared, own, {}, 0, 0), {}).intensity;
    for (std::size_t i = 0; i < s.size(); ++i) {
      double& intensity = sums.intensity[i];
      intensity = factor * (request.amplitude ? intensity + sums.amplitude[i] * sums.amplitude[i] /
                                                                sums.weight * (s[i] - 1)
                                              : intensity * s[i]);
    }
  }

  void set_points(const Points& at) const {
    const ModelState& parts = model.state();
    form->set_points(points_for(*parts.form, at));
    if (structure) structure->set_points(points_for(*parts.structure, at));
  }

  /// At the points that were last set, without the background.
  [[nodiscard]] std::vector<double> intensity(const Mesh& mesh,
                                              const std::vector<double>& values) const {
    const ModelState& parts = model.state();
    const SumRequest request{
        .amplitude = parts.beta_mode && values[*parts.beta_mode] == 1,
        .radius_mode = parts.radius_mode ? static_cast<int>(values[*parts.radius_mode]) : 0};
    Sums sums = form->sum(mesh, request);
    if (structure) apply_structure(values, request, sums);
    const double scale = values[ModelState::scale] / (sums.volume != 0 ? sums.volume : sums.weight);
    for (double& value : sums.intensity) value *= scale;
    return std::move(sums.intensity);
  }

  Model model;
  Points points;
  CalculatorOptions options;
  std::unique_ptr<Smearing> smearing = {};
  std::unique_ptr<Evaluator> form = {};
  std::unique_ptr<Evaluator> structure = {};
};

Calculator::Calculator(const Model& model, const Points& points, const CalculatorOptions& options)
    : state_(std::make_unique<State>(State{model, points, options})) {
  check_points(points);
  if (!(options.cutoff >= 0 && options.cutoff < 1)) {
    reject("the cutoff must be at least 0 and below 1, not " + science::shortest(options.cutoff));
  }
  const ModelState& parts = model.state();
  const bool is_map = !points.qy.empty();
  if (points.is_smeared()) {
    state_->smearing = is_map ? make_map_smearing(points, parts.form->angle_count() == 0)
                              : make_curve_smearing(points, options.precision);
  }

  const bool doubles = options.precision == Precision::float64 || parts.form->needs_doubles ||
                       (parts.structure && parts.structure->needs_doubles);
  std::optional<Context> context;
  const auto evaluator_of = [&](const Component& component) {
    if (component.is_on_host()) return make_host_evaluator(component);
    if (!context) {
      context = options.context ? *options.context : Context(options.device, {.doubles = doubles});
    }
    return make_device_evaluator(*context, component, is_map && component.angle_count() > 0,
                                 options.precision);
  };
  state_->form = evaluator_of(*parts.form);
  if (parts.structure) state_->structure = evaluator_of(*parts.structure);
  state_->options.context = context;
  if (!state_->smearing) state_->set_points(points);
}

Calculator::Calculator(Calculator&&) noexcept = default;
Calculator& Calculator::operator=(Calculator&&) noexcept = default;
Calculator::~Calculator() = default;

std::vector<double> Calculator::operator()(const Parameters& parameters) {
  const ModelState& parts = state_->model.state();
  const std::vector<Parameter>& declared = parts.table.parameters;
  check_owner(parameters, state_->model);
  const std::vector<double>& values = parameters.values();
  const std::size_t angles = state_->points.qy.empty() ? 0 : parts.form->angle_count();
  const auto of_form = [&](const auto& all) {
    return std::span(all).subspan(ModelState::first_of_form,
                                  parts.form->table.parameters.size() + angles);
  };
  const Mesh mesh(of_form(declared), of_form(values), of_form(parameters.dispersities()), angles,
                  state_->options.cutoff);
  const double background = values[ModelState::background];
  const auto unsmeared = [&](const Points& at) {
    state_->set_points(at);
    return state_->intensity(mesh, values);
  };
  std::vector<double> intensity = state_->smearing
                                      ? state_->smearing->integrate(unsmeared, background)
                                      : state_->intensity(mesh, values);
  for (double& value : intensity) value += background;
  return intensity;
}

double Calculator::averaging_error(const Parameters& parameters) {
  check_owner(parameters, state_->model);
  const Component& form = *state_->model.state().form;
  if (form.angle_count() == 0 || !state_->points.qy.empty()) return 0;
  const std::vector<Parameter>& own = form.table.parameters;
  const Mesh mesh(
      own, std::span(parameters.values()).subspan(ModelState::first_of_form, own.size()), {}, 0, 0);
  if (state_->smearing) state_->set_points(state_->points);
  const std::vector<double> usual = state_->form->sum(mesh, {}).intensity;
  std::vector<double> finer;
  try {
    finer = state_->form->sum(mesh, {.finer = true}).intensity;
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

std::optional<std::string> Calculator::why_unused(const Parameters& parameters,
                                                  std::string_view name) const {
  const ModelState& parts = state_->model.state();
  const std::vector<Parameter>& declared = parts.table.parameters;
  const std::size_t ending = name.rfind("_pd");
  const bool is_own = std::ranges::count(declared, name, &Parameter::name) > 0;
  const std::string stem(is_own ? name : name.substr(0, ending));
  if (parameters.describe(stem).kind == Parameter::Kind::angle && state_->points.qy.empty()) {
    return "I(q) is an average over all orientations";
  }
  if (!is_own && parameters.dispersity(stem).point_count() < 2) return stem + "_pd_n is below 2";
  if (!is_own && name != stem + "_pd" && parameters.dispersity(stem).width == 0)
    return stem + "_pd is 0";
  if (parts.radius_mode && name == declared[parts.structure_places[0]].name &&
      parameters.values()[*parts.radius_mode] != 0) {
    return "the form gives the radius unless radius_effective_mode=0";
  }
  return std::nullopt;
}

const Points& Calculator::points() const {
  return state_->points;
}

Precision Calculator::precision() const {
  return state_->options.precision;
}

std::optional<Device> Calculator::device() const {
  const std::optional<Context>& context = state_->options.context;
  return context ? std::optional(context->device()) : std::nullopt;
}

}  // namespace surefoot::scattering
