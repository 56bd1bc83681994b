#include "commands.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "common/program.hpp"
#include "common/suggest.hpp"

namespace surefoot::scattering::cli {
namespace {

/// NAME, or NAME=MIN:MAX with either bound optional.
Free free_from(const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::size_t first = std::min(word.find_first_not_of(' '), word.size());
  Free free{word.substr(first, equals - first)};
  if (equals == word.npos) return free;
  const std::size_t colon = word.find(':', equals);
  if (colon == word.npos) {
    throw Error(Fault::caller,
                "--free: " + science::in_quotes(word) + " is not NAME or NAME=MIN:MAX");
  }
  const std::string lower = word.substr(equals + 1, colon - equals - 1);
  const std::string upper = word.substr(colon + 1);
  if (!lower.empty() && lower != "-inf") free.lower = science::number_argument("--free", lower);
  if (!upper.empty() && upper != "inf") free.upper = science::number_argument("--free", upper);
  return free;
}

/// A model's `diameter` chooses the rule of its averages, and a user's may be too small.
void check_own_diameter(const Arguments& arguments, Job& job, const Parameters& parameters) {
  const bool names_file = arguments.model.find_first_of("./") != arguments.model.npos;
  if (!names_file) return;
  const double error = job.calculator.averaging_error(parameters);
  if (error < (job.calculator.precision() == Precision::float32 ? 3e-3 : 1e-6)) return;
  science::print_note("the average over orientations is off by about " +
                      science::rounded(100 * error, 2) +
                      "%: the model's diameter() must be at least the largest distance within it");
}

}  // namespace

int list_command(const Arguments& arguments) {
  const bool all = arguments.model.empty();
  std::vector<Model> models;
  for (const std::string& name : all ? built_in_models() : std::vector{arguments.model})
    models.emplace_back(name);
  if (arguments.source) {
    if (models[0].source().empty())
      throw Error(Fault::caller, "P@S has two files: ask for each by itself");
    science::print(models[0].source());
  } else {
    science::print(arguments.json ? list_json(models)
                   : all          ? list_text(models)
                                  : model_text(models[0]));
  }
  return 0;
}

int data_command(const Arguments& arguments) {
  const Data data = data_for(arguments);
  science::print(arguments.json ? data_json(data) : data_text(data));
  return 0;
}

int eval_command(const Arguments& arguments) {
  Job job = prepare_job(arguments);
  const std::vector<double> intensity = job.calculator(job.parameters);
  science::print(arguments.json ? eval_json(job, intensity) : eval_text(job, intensity));
  if (arguments.plot) save_plot(arguments, eval_plot(job, intensity, *arguments.plot));
  check_own_diameter(arguments, job, job.parameters);

  const auto has_no_value = [](double value) { return !std::isfinite(value); };
  const auto first = std::ranges::find_if(intensity, has_no_value);
  if (first == intensity.end()) return 0;
  const std::size_t point = first - intensity.begin();
  const Points& points = job.data.points;
  science::print_note(
      "the model has no finite value at " +
      std::to_string(std::ranges::count_if(intensity, has_no_value)) + " of " +
      std::to_string(intensity.size()) +
      " points, the first at q = " + science::shortest(points.q[point]) +
      (points.qy.empty() ? "" : ", " + science::shortest(points.qy[point])) +
      (job.calculator.precision() == Precision::float32 ? "; it may be out of float's range" : ""));
  return science::exit_failure;
}

int fit_command(const Arguments& arguments) {
  FitOptions options{.max_iterations = arguments.max_iterations};
  for (const std::string& word : arguments.free) options.free.push_back(free_from(word));
  Job job = prepare_job(arguments);
  const FitResult result = fit(job.calculator, job.data, job.parameters, options);
  science::print(arguments.json ? fit_json(job, result) : fit_text(job, result));
  if (arguments.plot) save_plot(arguments, fit_plot(job, result, *arguments.plot));
  check_own_diameter(arguments, job, result.parameters);
  if (result.converged) return 0;
  science::print_note("the fit has not converged after " + std::to_string(result.iterations) +
                      " iterations; try other starting values, or a larger --max-iterations");
  return science::exit_failure;
}

}  // namespace surefoot::scattering::cli
