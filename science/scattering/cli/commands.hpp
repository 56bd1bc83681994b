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
  ReadOptions reading;

  CalculatorOptions calculating;
  std::string precision = "double";
  std::optional<std::string> plot;
  bool force = false;

  std::vector<std::string> free;
  unsigned max_iterations = FitOptions().max_iterations;
};

/// What `eval` and `fit` work on, and report.
struct Job {
  Parameters parameters;
  Data data;
  Calculator calculator;
  double cutoff;
};

int list_command(const Arguments& arguments);
int data_command(const Arguments& arguments);
int eval_command(const Arguments& arguments);
int fit_command(const Arguments& arguments);

/// The points, or the measurement, that the arguments name. Its notes are passed on.
Data data_for(const Arguments& arguments);

/// Reads the model, its settings and the points, and passes on the notes about them.
Job prepare_job(const Arguments& arguments);

std::string list_text(const std::vector<Model>& models);
std::string model_text(const Model& model);
std::string data_text(const Data& data);
std::string eval_text(const Job& job, const std::vector<double>& intensity);
std::string fit_text(const Job& job, const FitResult& result);

std::string list_json(const std::vector<Model>& models);
std::string data_json(const Data& data);
std::string eval_json(const Job& job, const std::vector<double>& intensity);
std::string fit_json(const Job& job, const FitResult& result);

/// An SVG document, or for I(qx, qy) a PNG if `path` ends so.
std::string eval_plot(const Job& job, const std::vector<double>& intensity,
                      const std::string& path);
std::string fit_plot(const Job& job, const FitResult& result, const std::string& path);
bool names_png(const std::string& path);

/// Throws, before any work, if the plot cannot or may not be written.
void check_plot(const Arguments& arguments, const Points& points);
void save_plot(const Arguments& arguments, const std::string& bytes);

/// Every value, and the settings of each dispersity in use, as `Parameters::parse` takes them.
std::vector<std::pair<std::string, std::string>> settings_of(const Parameters& parameters);

/// The columns of the resolution that are not empty, by their names in text and JSON.
std::vector<std::pair<std::string, const std::vector<double>*>> resolution_of(const Points& points);

inline std::string name_of(Precision precision) {
  return precision == Precision::float32 ? "float" : "double";
}

}  // namespace surefoot::scattering::cli
