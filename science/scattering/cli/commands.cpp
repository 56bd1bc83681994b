#include "commands.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "common/program.hpp"

namespace surefoot::scattering::cli {

void check_own_diameter(Job& job, const Parameters& parameters) {
  if (parameters.model().files().empty()) return;
  const double error = job.calculator.averaging_error(parameters);
  if (error < (job.calculator.precision() == Precision::float32 ? 3e-3 : 1e-6)) return;
  science::print_note("the average over orientations is off by about " +
                      science::rounded(100 * error, 2) +
                      "%: the model's diameter() must be at least the largest distance within it");
}

int list_command(const Arguments& arguments) {
  const bool all = arguments.model.empty();
  std::vector<Model> models;
  for (const std::string& name : all ? built_in_models() : std::vector{arguments.model})
    models.emplace_back(name);
  if (arguments.source) {
    if (models[0].source().empty())
      throw Error(Fault::caller, "each part of it has a file: ask for each by itself");
    science::print(models[0].source());
  } else {
    science::print(arguments.json ? list_json(models)
                   : all          ? list_text(models)
                                  : model_text(models[0]));
  }
  return 0;
}

int data_command(const Arguments& arguments) {
  const Data data = data_for(arguments, sources_of(arguments)[0]);
  science::print(arguments.json ? data_json(data) : data_text(data));
  return 0;
}

int eval_command(const Arguments& arguments) {
  Job job = std::move(prepare_jobs(arguments)[0]);
  const std::vector<double> intensity = job.calculator(job.parameters);
  science::print(arguments.json ? eval_json(job, intensity) : eval_text(job, intensity));
  if (arguments.plot) save_plot(arguments, eval_plot(job, intensity, *arguments.plot));
  check_own_diameter(job, job.parameters);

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

}  // namespace surefoot::scattering::cli
