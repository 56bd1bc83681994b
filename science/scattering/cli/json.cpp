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

void add_model(Json& json, const Parameters& parameters) {
  json["model"] = parameters.model().name();
  for (const auto& [name, text] : parameters.settings()) {
    const auto number = science::parse_number(text);
    json["parameters"][name] = number ? Json(*number) : Json(text);
  }
}

Json with_job(Json json, const Job& job, const Parameters& parameters) {
  add_model(json, parameters);
  const Device device = *job.calculator.device();
  json["device"] = {{"id", device.id}, {"name", device.name}};
  json["precision"] = name_of(job.calculator.precision());
  json["cutoff"] = job.cutoff;
  json["notes"] = job.data.notes;
  json["q_unit_assumed"] = job.data.is_q_unit_assumed;
  return json;
}

void add_points(Json& json, const Points& points, const std::vector<double>& intensity) {
  json[points.qy.empty() ? "q" : "qx"] = points.q;
  if (!points.qy.empty()) json["qy"] = points.qy;
  for (const auto& [name, column] : resolution_of(points)) json[name] = *column;
  json["I"] = intensity;
}

Json estimates_json(const std::vector<Estimate>& estimates) {
  Json json = Json::array();
  for (const Estimate& each : estimates) {
    json.push_back({{"name", each.name},
                    {"value", each.value},
                    {"uncertainty", each.uncertainty},
                    {"at_bound", each.at_bound}});
  }
  return json;
}

Json with_curve(Json head, const Job& job, const FittedCurve& curve, double chi_squared) {
  Json json = with_job(std::move(head), job, curve.parameters);
  json["chi_squared"] = chi_squared;
  json["weighted"] = !job.data.error.empty();
  json["correlated"] = !job.data.correlations.empty();
  add_points(json, job.data.points, curve.intensity);
  json["residuals"] = curve.residuals;
  return json;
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
  json["q_unit_assumed"] = data.is_q_unit_assumed;
  json["intensity_unit"] = data.intensity_unit;
  add_points(json, data.points, data.intensity);
  if (!data.error.empty()) json["dI"] = data.error;
  if (!data.correlations.empty()) json["correlations"] = data.correlations;
  return dumped(json);
}

std::string eval_json(const Job& job, const std::vector<double>& intensity) {
  Json json = with_job(document("eval"), job, job.parameters);
  add_points(json, job.data.points, intensity);
  return dumped(json);
}

std::string fit_json(const std::vector<Job>& jobs, const JointFitResult& result) {
  Json json = document(jobs.size() == 1 ? "fit" : "joint-fit");
  json["free"] = estimates_json(result.estimates);
  json["tied"] = estimates_json(result.tied);
  json["correlation"] = result.correlation;
  json["chi_squared"] = result.chi_squared;
  json["reduced_chi_squared"] = result.reduced_chi_squared;
  json["degrees_of_freedom"] = result.degrees_of_freedom;
  json["converged"] = result.converged;
  json["iterations"] = result.iterations;
  json["evaluations"] = result.evaluations;
  for (const Minimum& each : result.minima) {
    json["minima"].push_back(
        {{"chi_squared", each.chi_squared}, {"values", each.values}, {"starts", each.starts}});
  }
  if (jobs.size() == 1)
    return dumped(with_curve(std::move(json), jobs[0], result.curves[0], result.chi_squared));
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    json["measurements"].push_back(with_curve({{"file", jobs[i].source.path}}, jobs[i],
                                              result.curves[i], result.chi_squared_of_each[i]));
  }
  return dumped(json);
}

std::string series_json_head(const Parameters& start) {
  Json json = document("series");
  add_model(json, start);
  json["fits"] = Json::array();
  const std::string whole = dumped(json);
  return whole.substr(0, whole.rfind(']')) + "\n";
}

std::string series_json_row(const SeriesRow& row) {
  return (row.number > 1 ? "," : "") + dumped({{"number", row.number},
                                               {"file", row.file},
                                               {"data_set", row.data_set},
                                               {"estimates", estimates_json(row.estimates)},
                                               {"reduced_chi_squared", row.reduced_chi_squared},
                                               {"converged", row.converged},
                                               {"error", row.error}});
}

}  // namespace surefoot::scattering::cli
