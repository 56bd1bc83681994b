#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/numbers.hpp"

namespace surefoot::scattering::cli {
namespace {

using Json = nlohmann::ordered_json;

Json document(const std::string& command) {
  return {{"format", "surefoot-sas-" + command}, {"version", 1}};
}

/// What is not finite becomes null.
std::string dumped(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json job_document(const std::string& command, const Job& job, const Parameters& parameters) {
  Json json = document(command);
  json["model"] = parameters.model().name();
  for (const auto& [name, text] : settings_of(parameters)) {
    const auto number = science::parse_number(text);
    json["parameters"][name] = number ? Json(*number) : Json(text);
  }
  const Device device = *job.calculator.device();
  json["device"] = {{"id", device.id}, {"name", device.name}};
  json["precision"] = name_of(job.calculator.precision());
  json["cutoff"] = job.cutoff;
  json["notes"] = job.data.notes;
  return json;
}

void add_points(Json& json, const Points& points, const std::vector<double>& intensity) {
  json[points.qy.empty() ? "q" : "qx"] = points.q;
  if (!points.qy.empty()) json["qy"] = points.qy;
  for (const auto& [name, column] : resolution_of(points)) json[name] = *column;
  json["I"] = intensity;
}

}  // namespace

std::string list_json(const std::vector<Model>& models) {
  Json json = document("list");
  for (const Model& model : models) {
    const ModelTable& table = model.table();
    Json parameters = Json::array();
    for (const Parameter& each : table.parameters) {
      parameters.push_back({{"name", each.name},
                            {"unit", each.unit},
                            {"default", each.default_value},
                            {"min", each.lower},
                            {"max", each.upper},
                            {"kind", scattering::name_of(each.kind)},
                            {"description", each.description}});
    }
    json["models"].push_back({{"name", table.name},
                              {"description", table.description},
                              {"shape", scattering::name_of(table.shape)},
                              {"parameters", parameters},
                              {"radius_modes", table.radius_modes}});
  }
  return dumped(json);
}

std::string data_json(const Data& data) {
  Json json = document("data");
  json["notes"] = data.notes;
  json["intensity_unit"] = data.intensity_unit;
  add_points(json, data.points, data.intensity);
  if (!data.error.empty()) json["dI"] = data.error;
  if (!data.correlations.empty()) json["correlations"] = data.correlations;
  return dumped(json);
}

std::string eval_json(const Job& job, const std::vector<double>& intensity) {
  Json json = job_document("eval", job, job.parameters);
  add_points(json, job.data.points, intensity);
  return dumped(json);
}

std::string fit_json(const Job& job, const FitResult& result) {
  Json json = job_document("fit", job, result.parameters);
  for (const Estimate& each : result.estimates) {
    json["free"].push_back({{"name", each.name},
                            {"value", each.value},
                            {"uncertainty", each.uncertainty},
                            {"at_bound", each.at_bound}});
  }
  json["correlation"] = result.correlation;
  json["chi_squared"] = result.chi_squared;
  json["reduced_chi_squared"] = result.reduced_chi_squared;
  json["degrees_of_freedom"] = result.degrees_of_freedom;
  json["weighted"] = !job.data.error.empty();
  json["correlated"] = !job.data.correlations.empty();
  json["converged"] = result.converged;
  json["iterations"] = result.iterations;
  json["evaluations"] = result.evaluations;
  add_points(json, job.data.points, result.intensity);
  json["residuals"] = result.residuals;
  return dumped(json);
}

}  // namespace surefoot::scattering::cli
