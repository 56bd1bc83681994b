// The commands `fit` and `series`.
#include <cmath>
#include <optional>

#include "commands.hpp"
#include "common/program.hpp"
#include "common/progress.hpp"
#include "common/suggest.hpp"

namespace surefoot::scattering::cli {
namespace {

/// NAME, or NAME=MIN:MAX with either bound optional.
Free free_from(const std::string& word, bool each) {
  const std::string flag = each ? "--free-each" : "--free";
  const std::size_t equals = word.find('=');
  const std::size_t first = std::min(word.find_first_not_of(' '), word.size());
  Free free{.name = word.substr(first, equals - first), .each = each};
  if (equals == word.npos) return free;
  const std::size_t colon = word.find(':', equals);
  if (colon == word.npos) {
    throw Error(Fault::caller,
                flag + ": " + science::in_quotes(word) + " is not NAME or NAME=MIN:MAX");
  }
  const std::string lower = word.substr(equals + 1, colon - equals - 1);
  const std::string upper = word.substr(colon + 1);
  if (!lower.empty() && lower != "-inf") free.lower = science::number_argument(flag, lower);
  if (!upper.empty() && upper != "inf") free.upper = science::number_argument(flag, upper);
  return free;
}

Tie tie_from(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == word.npos)
    throw Error(Fault::caller, "--tie: " + science::in_quotes(word) + " is not NAME=FORMULA");
  Tie tie{word.substr(0, equals), word.substr(equals + 1)};
  std::erase(tie.name, ' ');
  return tie;
}

FitOptions options_from(const Arguments& arguments) {
  FitOptions options{.max_iterations = arguments.max_iterations, .starts = arguments.starts};
  for (const std::string& word : arguments.free) options.free.push_back(free_from(word, false));
  for (const std::string& word : arguments.free_each) options.free.push_back(free_from(word, true));
  for (const std::string& word : arguments.ties) options.ties.push_back(tie_from(word));
  if (options.free.empty()) throw Error(Fault::caller, "--free is required");
  return options;
}

/// Prints each row as soon as it is known.
class SeriesRun {
 public:
  explicit SeriesRun(const Arguments& arguments)
      : arguments_(arguments),
        options_(options_from(arguments)),
        start_(parameters_for(arguments, Model(arguments.model), 0, 1)) {}

  void add_file(const DataSource& source) {
    try {
      for_each_measurement(arguments_, source, [&](const std::string& name, const auto& read) {
        add({.number = ++count_, .file = source.path, .data_set = name}, read);
      });
    } catch (const Error& error) {
      if (is_fatal_ || error.fault() != Fault::caller) throw;
      report({.number = ++count_, .file = source.path, .error = error.what()});
    }
  }

  int finish() {
    if (!series_) throw Error(Fault::caller, waiting_.at(0).error);
    progress_.erase();
    if (arguments_.json) science::print("]}\n");
    if (arguments_.plot) save_plot(arguments_, series_plot(start_, series_->names(), plotted_));
    if (failures_ == 0) return 0;
    science::print_note(std::to_string(failures_) + " of " + std::to_string(count_) +
                        " fits failed or have not converged");
    return science::exit_failure;
  }

 private:
  void add(SeriesRow row, const std::function<Data()>& read) {
    try {
      const Data data = read();
      if (!series_) begin(row.file, data);
      const FitResult result = (*series_)(data);
      row.estimates = result.estimates;
      row.estimates.insert(row.estimates.end(), result.tied.begin(), result.tied.end());
      row.reduced_chi_squared = result.reduced_chi_squared;
      row.converged = result.converged;
    } catch (const Error& error) {
      if (is_fatal_ || error.fault() != Fault::caller) throw;
      row.error = error.what();
    }
    report(std::move(row));
  }

  void begin(const std::string& file, const Data& data) {
    is_fatal_ = true;
    for (const std::string& note : data.notes) science::print_note(file + ": " + note);
    if (data.is_q_unit_assumed) science::print_note(assumed_unit_remark);
    if (arguments_.plot) check_plot(arguments_, start_.model(), false);
    calculator_ = calculator_for(start_.model(), data.points, arguments_);
    series_.emplace(*calculator_, start_, options_);
    science::print(arguments_.json ? series_json_head(start_) : series_head(series_->names()));
    is_fatal_ = false;
  }

  /// Rows wait for the first measurement that can be read, which settles the columns.
  void report(SeriesRow latest) {
    failures_ += latest.converged ? 0 : 1;
    waiting_.push_back(std::move(latest));
    if (!series_) return;
    is_fatal_ = true;
    progress_.erase();
    for (SeriesRow& row : waiting_) {
      const std::vector<std::string>& names = series_->names();
      for (std::size_t i = row.estimates.size(); i < names.size(); ++i)
        row.estimates.push_back({names[i], std::nan(""), std::nan("")});
      science::print(arguments_.json ? series_json_row(row) : series_row(row));
      if (arguments_.plot) plotted_.push_back(std::move(row));
    }
    waiting_.clear();
    progress_.update(count_);
    is_fatal_ = false;
  }

  const Arguments& arguments_;
  FitOptions options_;
  Parameters start_;
  std::optional<Calculator> calculator_;
  std::optional<SeriesFit> series_;
  science::Progress progress_{"fits", 0};
  std::vector<SeriesRow> waiting_;
  std::vector<SeriesRow> plotted_;
  std::size_t count_ = 0;
  std::size_t failures_ = 0;
  bool is_fatal_ = false;  ///< What is thrown now is not one measurement's fault.
};

}  // namespace

int fit_command(const Arguments& arguments) {
  FitOptions options = options_from(arguments);
  std::vector<Job> jobs = prepare_jobs(arguments);
  std::vector<Measurement> measurements;
  measurements.reserve(jobs.size());
  for (Job& job : jobs) measurements.push_back({job.calculator, job.data, job.parameters});
  science::Progress progress("starts", options.starts, options.starts > 1);
  options.progress = [&](unsigned done) { progress.update(done); };
  const JointFitResult result = fit(measurements, options);
  progress.erase();
  science::print(arguments.json ? fit_json(jobs, result) : fit_text(jobs, result));
  if (arguments.plot) save_plot(arguments, fit_plot(jobs, result, *arguments.plot));
  check_own_diameter(jobs[0], result.curves[0].parameters);
  if (result.converged) return 0;
  science::print_note("the fit has not converged after " + std::to_string(result.iterations) +
                      " iterations; try other starting values, or a larger --max-iterations");
  return science::exit_failure;
}

int series_command(const Arguments& arguments) {
  SeriesRun run(arguments);
  for (const DataSource& source : sources_of(arguments)) run.add_file(source);
  return run.finish();
}

}  // namespace surefoot::scattering::cli
