#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "surefoot/scattering.hpp"

namespace surefoot::scattering::cli {

/// The command line, for all commands.
struct Arguments {
  std::string model;
  std::vector<std::string> settings;
  std::vector<std::string> more_data_files;
  bool json = false;
  bool source = false;
  Layout layout = Layout::measurement;  ///< Of a data file.

  std::optional<std::string> q_file;
  std::optional<std::string> qxy_file;
  std::optional<std::string> data_file;
  std::vector<std::string> q_range;
  bool linear = false;
  bool no_smearing = false;
  std::optional<std::string> q_unit;
  std::optional<double> slit_length;
  std::optional<double> slit_width;
  std::vector<std::string> data_sets;
  ReadOptions reading;

  CalculatorOptions calculating;
  std::string precision = "double";
  std::optional<std::string> plot;
  bool force = false;

  std::vector<std::string> free;
  std::vector<std::string> free_each;
  std::vector<std::string> ties;
  unsigned starts = 1;
  unsigned max_iterations = FitOptions().max_iterations;
};

inline constexpr const char* assumed_unit_remark =
    "The data has no unit for q, so it is read in 1/Ang. If it is in 1/nm, give --q-unit 1/nm.";

struct DataSource {
  std::string path;  ///< Empty for --q-range.
  std::string data_set = {};
};

/// What `eval` and `fit` work on, and report, for one measurement.
struct Job {
  Parameters parameters;
  Data data;
  Calculator calculator;
  double cutoff;
  DataSource source;
};

/// One measurement of a series.
struct SeriesRow {
  std::size_t number = 0;
  std::string file = {};
  std::string data_set = {};
  std::vector<Estimate> estimates = {};
  double reduced_chi_squared = std::numeric_limits<double>::quiet_NaN();
  bool converged = false;
  std::string error = {};
};

int list_command(const Arguments& arguments);
int data_command(const Arguments& arguments);
int eval_command(const Arguments& arguments);
int fit_command(const Arguments& arguments);
int series_command(const Arguments& arguments);

/// Each file that the arguments name, with its data set.
std::vector<DataSource> sources_of(const Arguments& arguments);

/// The points, or the measurement, of one source. Its notes are passed on.
Data data_for(const Arguments& arguments, const DataSource& source);
void for_each_measurement(const Arguments& arguments, const DataSource& source,
                          const DataVisitor& visit);

/// The settings for the `index`th of `count` measurements.
Parameters parameters_for(const Arguments& arguments, const Model& model, std::size_t index,
                          std::size_t count);
Calculator calculator_for(const Model& model, const Points& points, const Arguments& arguments);

/// Reads the model, its settings and the points, and passes on the notes about them.
std::vector<Job> prepare_jobs(const Arguments& arguments);

/// A model's `diameter` chooses the rule of its averages, and a user's may be too small.
void check_own_diameter(Job& job, const Parameters& parameters);

std::string list_text(const std::vector<Model>& models);
std::string model_text(const Model& model);
std::string data_text(const Data& data);
std::string eval_text(const Job& job, const std::vector<double>& intensity);
std::string fit_text(const std::vector<Job>& jobs, const JointFitResult& result);
std::string series_head(const std::vector<std::string>& names);
std::string series_row(const SeriesRow& row);

std::string list_json(const std::vector<Model>& models);
std::string data_json(const Data& data);
std::string eval_json(const Job& job, const std::vector<double>& intensity);
std::string fit_json(const std::vector<Job>& jobs, const JointFitResult& result);
/// The document up to its first row. "]}" ends it.
std::string series_json_head(const Parameters& start);
std::string series_json_row(const SeriesRow& row);

/// An SVG document, or for I(qx, qy) a PNG if `path` ends so.
std::string eval_plot(const Job& job, const std::vector<double>& intensity,
                      const std::string& path);
std::string fit_plot(const std::vector<Job>& jobs, const JointFitResult& result,
                     const std::string& path);
std::string series_plot(const Parameters& start, const std::vector<std::string>& names,
                        const std::vector<SeriesRow>& rows);
bool names_png(const std::string& path);

/// Throws, before any work, if the plot cannot or may not be written.
void check_plot(const Arguments& arguments, const Model& model, bool is_map);
void save_plot(const Arguments& arguments, const std::string& bytes);

/// The columns of the resolution that are not empty, by their names in text and JSON.
std::vector<std::pair<std::string, const std::vector<double>*>> resolution_of(const Points& points);

inline std::string name_of(Precision precision) {
  return precision == Precision::float32 ? "float" : "double";
}

}  // namespace surefoot::scattering::cli
