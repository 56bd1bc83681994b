#include "surefoot/scattering/calculator.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "reject.hpp"
#include "smearing/smearing.hpp"
#include "surefoot/log.hpp"
#include "term.hpp"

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
  std::unique_ptr<Evaluator> make_evaluator(const Component& component, bool is_map) {
    if (component.is_on_host()) return make_host_evaluator(component);
    if (!options.context) {
      const bool doubles = options.precision == Precision::float64 || model.needs_doubles();
      options.context = Context(options.device, {.doubles = doubles});
    }
    return make_device_evaluator(*options.context, component, is_map && component.angle_count() > 0,
                                 options.precision);
  }

  [[nodiscard]] std::vector<Term> make_terms(bool is_map) {
    std::vector<Term> made;
    for (const Summand& summand : summands) {
      for (const Factor& factor : summand.factors)
        made.emplace_back(factor,
                          [&](const Component& own) { return make_evaluator(own, is_map); });
    }
    return made;
  }

  void move_terms(const Points& at) {
    for (Term& term : terms) term.set_points(at);
  }

  /// At the points that the terms were last moved to.
  std::vector<double> intensity(const std::vector<Mesh>& meshes, const Parameters& parameters) {
    std::vector<double> sum;
    std::size_t next = 0;
    for (const Summand& summand : summands) {
      std::vector<double> product;
      for (const std::size_t end = next + summand.factors.size(); next < end; ++next)
        combine(product, terms[next].intensity(meshes[next], parameters), std::multiplies());
      if (summand.scale) {
        for (double& value : product) value *= parameters.values()[*summand.scale];
      }
      combine(sum, std::move(product), std::plus());
    }
    return sum;
  }

  static void combine(std::vector<double>& total, std::vector<double> more, auto operation) {
    std::ranges::transform(total, more, more.begin(), operation);
    total = std::move(more);
  }

  Model model;
  CalculatorOptions options;
  std::vector<Summand> summands = summands_of(model.state());
  Points points = {};
  std::unique_ptr<Smearing> smearing = {};
  std::vector<Term> terms = {};  ///< One for each factor of each summand.
};

Calculator::Calculator(const Model& model, const Points& points, const CalculatorOptions& options)
    : state_(std::make_unique<State>(State{model, options})) {
  if (!(options.cutoff >= 0 && options.cutoff < 1)) {
    reject("the cutoff must be at least 0 and below 1, not " + science::shortest(options.cutoff));
  }
  if (std::ranges::all_of(components_of(model), &Component::is_on_host))
    state_->options.context.reset();
  set_points(points);
}

Calculator::Calculator(Calculator&&) noexcept = default;
Calculator& Calculator::operator=(Calculator&&) noexcept = default;
Calculator::~Calculator() = default;

void Calculator::set_points(const Points& points) {
  State& state = *state_;
  if (!state.terms.empty() && points == state.points) return;
  check_points(points);
  const bool is_map = !points.qy.empty();
  std::unique_ptr<Smearing> smearing;
  if (points.is_smeared()) {
    smearing = is_map ? make_map_smearing(points, std::ranges::none_of(components_of(state.model),
                                                                       &Component::angle_count))
                      : make_curve_smearing(points, state.options.precision);
  }
  if (state.terms.empty() || is_map == state.points.qy.empty())
    state.terms = state.make_terms(is_map);
  state.points = points;
  state.smearing = std::move(smearing);
  if (!state.smearing) state.move_terms(points);
}

std::vector<double> Calculator::unscaled(const Parameters& parameters, double floor) {
  State& state = *state_;
  check_owner(parameters, state.model);
  std::vector<Mesh> meshes;
  meshes.reserve(state.terms.size());
  for (const Term& term : state.terms) {
    meshes.push_back(term.mesh(parameters, !state.points.qy.empty(), state.options.cutoff));
    meshes.back().poll_with(state.options.poll);
  }
  if (!state.smearing) return state.intensity(meshes, parameters);
  const auto unsmeared = [&](const Points& at) {
    state.move_terms(at);
    return state.intensity(meshes, parameters);
  };
  return state.smearing->integrate(unsmeared, floor);
}

std::vector<double> Calculator::operator()(const Parameters& parameters) {
  const double scale = parameters.values()[ModelState::scale];
  const double background = parameters.values()[ModelState::background];
  std::vector<double> intensity = unscaled(parameters, scale > 0 ? background / scale : 0);
  for (double& value : intensity) value = scale * value + background;
  return intensity;
}

double Calculator::averaging_error(const Parameters& parameters) {
  check_owner(parameters, state_->model);
  if (!state_->points.qy.empty()) return 0;
  if (state_->smearing) state_->move_terms(state_->points);
  double largest = 0;
  for (Term& term : state_->terms) largest = std::max(largest, term.averaging_error(parameters));
  return largest;
}

std::optional<std::string> Calculator::why_unused(const Parameters& parameters,
                                                  std::string_view name) const {
  check_owner(parameters, state_->model);
  const std::vector<Parameter>& declared = state_->model.table().parameters;
  const std::size_t ending = name.rfind("_pd");
  const bool is_own = std::ranges::count(declared, name, &Parameter::name) > 0;
  const std::string stem(is_own ? name : name.substr(0, ending));
  if (parameters.describe(stem).kind == Parameter::Kind::angle && state_->points.qy.empty()) {
    return "I(q) is an average over all orientations";
  }
  if (!is_own && parameters.dispersity(stem).point_count() < 2) return stem + "_pd_n is below 2";
  if (!is_own && name != stem + "_pd" && parameters.dispersity(stem).width == 0)
    return stem + "_pd is 0";
  const std::size_t place = std::ranges::find(declared, stem, &Parameter::name) - declared.begin();
  for (const Term& term : state_->terms) {
    if (auto why = term.why_unused(parameters, place)) return why;
  }
  return std::nullopt;
}

const Points& Calculator::points() const {
  return state_->points;
}

Precision Calculator::precision() const {
  return state_->options.precision;
}

const std::optional<Context>& Calculator::context() const {
  return state_->options.context;
}

std::optional<Device> Calculator::device() const {
  const std::optional<Context>& context = state_->options.context;
  return context ? std::optional(context->device()) : std::nullopt;
}

}  // namespace surefoot::scattering
