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
  for (const auto& [name, value] : parameters.settings()) text += " " + name + "=" + value;
  return text + "\n# device: " + escaped(job.calculator.device()->name) +
         "\n# precision: " + name_of(job.calculator.precision()) +
         "\n# cutoff: " + shortest(job.cutoff) + "\n# smearing: " + smearing_of(job.data.points) +
         "\n";
}

std::string estimates_text(const std::vector<Job>& jobs, const FitSummary& result) {
  Rows rows{{"parameter", "value", "uncertainty", "unit", ""}};
  for (const std::vector<Estimate>* list : {&result.estimates, &result.tied}) {
    for (const Estimate& each : *list) {
      const char* const remark = !std::isfinite(each.uncertainty) ? "the data cannot determine it"
                                 : each.at_bound                  ? "at a bound"
                                 : list == &result.tied           ? "tied"
                                                                  : "";
      rows.push_back({each.name, rounded(each.value, 8), rounded(each.uncertainty, 3),
                      jobs[0].parameters.describe(each.name.substr(0, each.name.find('.'))).unit,
                      remark});
    }
  }
  return aligned(rows);
}

std::string minima_text(const FitSummary& result) {
  constexpr std::size_t most_shown = 5;
  if (result.minima.empty()) return {};
  Rows rows{{"starts", "chi-squared"}};
  for (const Estimate& each : result.estimates) rows[0].push_back(each.name);
  for (const Minimum& minimum : result.minima) {
    if (rows.size() > most_shown) break;
    rows.push_back({std::to_string(minimum.starts), rounded(minimum.chi_squared)});
    for (const double value : minimum.values) rows.back().push_back(rounded(value));
  }
  return "\nThe lowest of " + std::to_string(result.minima.size()) + " minima:\n" + aligned(rows) +
         (result.minima[0].starts == 1
              ? "Only one start found the lowest, so more may find a lower.\n\n"
              : "\n");
}

/// A cell of CSV that no spreadsheet takes for a formula.
std::string text_cell(const std::string& text) {
  if (text.empty()) return text;
  std::string cell = text.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : escaped(text)) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string number_cell(double value) {
  return std::isnan(value) ? "nan" : shortest(value);
}

}  // namespace

std::string list_text(const std::vector<Model>& models) {
  Rows rows{{"model", "shape", "description"}};
  for (const Model& model : models) {
    rows.push_back({model.name(), std::string(scattering::name_of(model.table().shape)),
                    model.table().description});
  }
  return aligned(rows) +
         "\nP@S joins a model to a structure, as in sphere@hardsphere. + and * join any.\n";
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
  std::string text = data.is_q_unit_assumed ? "# assumed: the unit of q\n#" : "#";
  if (data.is_counted) text += " error_model: poisson\n#";
  if (data.is_counted && data.is_subtracted) text += " dark: subtracted\n#";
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

std::string series_head(const std::vector<std::string>& names) {
  std::string text = "number,";
  for (const std::string& name : names) text += name + "," + name + "_uncertainty,";
  return text + "reduced_chi_squared,converged,file,data_set,error\n";
}

std::string series_row(const SeriesRow& row) {
  std::string text = std::to_string(row.number) + ",";
  for (const Estimate& each : row.estimates)
    text += number_cell(each.value) + "," + number_cell(each.uncertainty) + ",";
  return text + number_cell(row.reduced_chi_squared) + (row.converged ? ",1," : ",0,") +
         text_cell(row.file) + "," + text_cell(row.data_set) + "," + text_cell(row.error) + "\n";
}

std::string fit_text(const std::vector<Job>& jobs, const JointFitResult& result) {
  std::string text;
  std::size_t points = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::size_t own = result.curves[i].residuals.size();
    points += own;
    if (jobs.size() > 1) {
      text += "# measurement " + std::to_string(i + 1) + ": " + escaped(jobs[i].source.path) +
              ", chi-squared " + rounded(result.chi_squared_of_each[i]) + " for " +
              std::to_string(own) + " points\n";
    }
    text += job_comments(jobs[i], result.curves[i].parameters);
  }
  text += estimates_text(jobs, result) +
          "\nreduced chi-squared: " + rounded(result.reduced_chi_squared) + " (" +
          std::to_string(points) + " points, " + std::to_string(result.degrees_of_freedom) +
          " degrees of freedom)\n" + minima_text(result);
  if (std::ranges::any_of(jobs, [](const Job& job) { return !job.data.correlations.empty(); }))
    text += "The errors of neighbouring points are correlated, and the fit allows for that.\n";
  if (std::ranges::any_of(jobs, [](const Job& job) { return job.data.is_q_unit_assumed; }))
    text += std::string(assumed_unit_remark) + "\n";
  if (jobs[0].data.error.empty())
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
