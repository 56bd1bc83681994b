#include <algorithm>
#include <cmath>

#include "commands.hpp"
#include "common/numbers.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering::cli {
namespace {

using science::rounded;
using science::shortest;
using Rows = std::vector<std::vector<std::string>>;

std::string aligned(Rows rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = escaped(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string smearing_of(const Points& points) {
  const bool has_slit = !points.slit_length.empty() || !points.slit_width.empty();
  if (points.dq.empty()) return has_slit ? "slit" : "none";
  return has_slit ? "pinhole and slit" : "pinhole";
}

std::string job_comments(const Job& job, const Parameters& parameters) {
  std::string text = "# model: " + escaped(parameters.model().name()) + "\n# settings:";
  for (const auto& [name, value] : settings_of(parameters)) text += " " + name + "=" + value;
  return text + "\n# device: " + escaped(job.calculator.device()->name) +
         "\n# precision: " + name_of(job.calculator.precision()) +
         "\n# cutoff: " + shortest(job.cutoff) + "\n# smearing: " + smearing_of(job.data.points) +
         "\n";
}

}  // namespace

std::vector<std::pair<std::string, std::string>> settings_of(const Parameters& parameters) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const Parameter& parameter : parameters.model().table().parameters) {
    const std::string& name = parameter.name;
    settings.emplace_back(name, shortest(parameters.get(name)));
    const Dispersity& dispersity = parameters.dispersity(name);
    if (!dispersity.is_spread()) continue;
    for (const char* ending : {"_pd", "_pd_n", "_pd_nsigma"}) {
      settings.emplace_back(name + ending, shortest(parameters.get(name + ending)));
    }
    settings.emplace_back(name + "_pd_type", scattering::name_of(dispersity.distribution));
  }
  return settings;
}

std::string list_text(const std::vector<Model>& models) {
  Rows rows{{"model", "shape", "description"}};
  for (const Model& model : models) {
    rows.push_back({model.name(), std::string(scattering::name_of(model.table().shape)),
                    model.table().description});
  }
  return aligned(rows) + "\nP@S joins a model to a structure, as in sphere@hardsphere.\n";
}

std::string model_text(const Model& model) {
  const ModelTable& table = model.table();
  Rows rows{{"parameter", "unit", "default", "min", "max", "kind", "description"}};
  for (const Parameter& each : table.parameters) {
    rows.push_back({each.name, each.unit, shortest(each.default_value), shortest(each.lower),
                    shortest(each.upper), std::string(scattering::name_of(each.kind)),
                    each.description});
  }
  std::string text = escaped(table.name + ": " + table.description) + "\n\n" + aligned(rows);
  if (!table.radius_modes.empty())
    text += "\nIn P@S, radius_effective_mode is one of:\n  0  radius_effective\n";
  for (std::size_t i = 0; i < table.radius_modes.size(); ++i) {
    text += "  " + std::to_string(i + 1) + "  " + escaped(table.radius_modes[i]) + "\n";
  }
  return text;
}

std::vector<std::pair<std::string, const std::vector<double>*>> resolution_of(
    const Points& points) {
  std::vector<std::pair<std::string, const std::vector<double>*>> columns{
      {"dq", &points.dq},
      {"dq_across", &points.dq_across},
      {"slit_length", &points.slit_length},
      {"slit_width", &points.slit_width}};
  std::erase_if(columns, [](const auto& column) { return column.second->empty(); });
  return columns;
}

std::string data_text(const Data& data) {
  const Points& points = data.points;
  auto columns = resolution_of(points);
  columns.insert(columns.begin(),
                 {{points.qy.empty() ? "q(1/Ang)" : "qx(1/Ang)", &points.q},
                  {"qy(1/Ang)", &points.qy},
                  {data.intensity_unit == "1/cm" ? "I(1/cm)" : "I", &data.intensity},
                  {"dI", &data.error}});
  std::erase_if(columns, [](const auto& column) { return column.second->empty(); });
  const std::size_t lags = data.correlations.size() / points.q.size();
  std::string text = data.is_counted ? "# error_model: poisson\n#" : "#";
  for (const auto& [name, column] : columns) text += " " + name;
  for (std::size_t lag = 1; lag <= lags; ++lag) text += " corr" + std::to_string(lag);
  text += '\n';
  for (std::size_t row = 0; row < points.q.size(); ++row) {
    for (const auto& [name, column] : columns) text += shortest((*column)[row]) + " ";
    for (std::size_t lag = 0; lag < lags; ++lag)
      text += shortest(data.correlations[row * lags + lag]) + " ";
    text.back() = '\n';
  }
  return text;
}

std::string eval_text(const Job& job, const std::vector<double>& intensity) {
  const Points& points = job.data.points;
  std::string text =
      job_comments(job, job.parameters) +
      (points.qy.empty() ? "# q(1/Ang) I(1/cm)\n" : "# qx(1/Ang) qy(1/Ang) I(1/cm)\n");
  for (std::size_t i = 0; i < intensity.size(); ++i) {
    text += shortest(points.q[i]) + " ";
    if (!points.qy.empty()) text += shortest(points.qy[i]) + " ";
    text += (std::isnan(intensity[i]) ? "nan" : shortest(intensity[i])) + "\n";
  }
  return text;
}

std::string fit_text(const Job& job, const FitResult& result) {
  Rows rows{{"parameter", "value", "uncertainty", "unit", ""}};
  for (const Estimate& each : result.estimates) {
    const char* const remark = !std::isfinite(each.uncertainty) ? "the data cannot determine it"
                               : each.at_bound                  ? "at a bound"
                                                                : "";
    rows.push_back({each.name, rounded(each.value, 8), rounded(each.uncertainty, 3),
                    result.parameters.describe(each.name).unit, remark});
  }
  std::string text = job_comments(job, result.parameters) + aligned(rows) +
                     "\nreduced chi-squared: " + rounded(result.reduced_chi_squared) + " (" +
                     std::to_string(result.residuals.size()) + " points, " +
                     std::to_string(result.degrees_of_freedom) + " degrees of freedom)\n";
  if (!job.data.correlations.empty())
    text += "The errors of neighbouring points are correlated, and the fit allows for that.\n";
  if (job.data.error.empty())
    text +=
        "The data has no errors: all points weigh 1, and the uncertainties are from their "
        "scatter.\n";
  for (std::size_t i = 0; i < result.estimates.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (!(std::abs(result.correlation[i][j]) > 0.95)) continue;
      text += "correlation of " + result.estimates[j].name + " and " + result.estimates[i].name +
              ": " + rounded(result.correlation[i][j], 4) + "\n";
    }
  }
  return text + (result.converged ? "converged" : "NOT converged") + " after " +
         std::to_string(result.iterations) + " iterations and " +
         std::to_string(result.evaluations) + " evaluations\n";
}

}  // namespace surefoot::scattering::cli
