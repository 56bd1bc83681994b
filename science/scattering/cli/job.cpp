#include <algorithm>
#include <cstdio>
#include <set>

#include "commands.hpp"
#include "common/command_line.hpp"
#include "common/files.hpp"
#include "common/program.hpp"
#include "common/suggest.hpp"

namespace surefoot::scattering::cli {
namespace {

using science::in_quotes;

/// NAME=VALUE, NAME=VALUE,VALUE... with one for each measurement, or NAME.NUMBER=VALUE.
struct Setting {
  Setting(const std::string& word, std::size_t count) {
    const std::size_t equals = word.find('=');
    if (equals == word.npos)
      throw Error(Fault::caller, in_quotes(word) + " is not a setting of the form NAME=VALUE");
    const std::size_t dot = std::min(word.find('.'), equals);
    name = word.substr(0, dot);
    if (dot < equals) {
      only = science::signed_argument("the measurement of " + in_quotes(word),
                                      word.substr(dot + 1, equals - dot - 1), 1,
                                      static_cast<std::int64_t>(count)) -
             1;
    }
    for (const char letter : word.substr(equals + 1)) {
      if (letter == ',' && count > 1 && !only) {
        values.emplace_back();
      } else {
        values.back() += letter;
      }
    }
    if (values.size() != 1 && values.size() != count) {
      throw Error(Fault::caller, in_quotes(word) + " has " + std::to_string(values.size()) +
                                     " values for " + std::to_string(count) + " measurements");
    }
  }

  std::string name;
  std::optional<std::size_t> only;
  std::vector<std::string> values{1};
};

Points points_in_range(const Arguments& arguments) {
  std::vector<std::string> parts;
  for (const std::string& word : arguments.q_range) {
    parts.emplace_back();
    for (const char letter : word) {
      if (letter == ':')
        parts.emplace_back();
      else
        parts.back() += letter;
    }
  }
  if (parts.size() == 2) parts.emplace_back("200");
  if (parts.size() != 3)
    throw Error(Fault::caller, "--q-range takes MIN:MAX or MIN:MAX:COUNT, such as 0.001:0.5:200");
  const double first = science::number_argument("--q-range", parts[0]);
  const double last = science::number_argument("--q-range", parts[1]);
  const auto count =
      static_cast<std::size_t>(science::signed_argument("--q-range", parts[2], 1, 1 << 24));
  if (first > last) throw Error(Fault::caller, "--q-range: the minimum is above the maximum");
  if (first == 0 && !arguments.linear)
    throw Error(Fault::caller, "--q-range: a range from 0 needs --linear");
  return arguments.linear ? Points::linear(first, last, count)
                          : Points::logarithmic(first, last, count);
}

/// Stdin, or a shell's <(command).
bool is_stream(const std::string& path) {
  return path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/");
}

Data data_from(const std::string& path, const ReadOptions& options) {
  if (!is_stream(path)) return read_data(path, options);
  const bool is_stdin = !path.starts_with("/dev/fd/");
  const auto close = [&](std::FILE* file) { return is_stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(
      is_stdin ? stdin : std::fopen(path.c_str(), "rb"), close);
  std::string bytes;
  std::string piece(65536, 0);
  while (stream && !std::feof(stream.get()) && !std::ferror(stream.get()) &&
         bytes.size() <= largest_data_file) {
    bytes.append(piece, 0, std::fread(piece.data(), 1, piece.size(), stream.get()));
  }
  if (!stream || std::ferror(stream.get())) science::reject_file(path, "it cannot be read");
  return parse_data(is_stdin ? "stdin" : path, bytes, options);
}

/// --no-smearing, --slit-length and --slit-width replace the file's resolution.
void override_resolution(const Arguments& arguments, Points& points) {
  if (!arguments.no_smearing && !arguments.slit_length && !arguments.slit_width) return;
  points = {std::move(points.q), std::move(points.qy)};
  if (arguments.slit_length) points.slit_length.assign(points.q.size(), *arguments.slit_length);
  if (arguments.slit_width) points.slit_width.assign(points.q.size(), *arguments.slit_width);
}

ReadOptions reading_of(const Arguments& arguments, const DataSource& source) {
  ReadOptions options = arguments.reading;
  if (!source.data_set.empty()) options.data_set = source.data_set;
  if (arguments.q_unit) options.unit = q_unit_named(*arguments.q_unit);
  options.layout = arguments.q_file     ? Layout::q
                   : arguments.qxy_file ? Layout::qxy
                                        : arguments.layout;
  return options;
}

}  // namespace

Parameters parameters_for(const Arguments& arguments, const Model& model, std::size_t index,
                          std::size_t count) {
  Parameters parameters(model);
  for (const bool is_own : {false, true}) {
    std::set<std::string> named;
    for (const std::string& word : arguments.settings) {
      const Setting setting(word, count);
      if (setting.only != (is_own ? std::optional(index) : std::nullopt)) continue;
      parameters.parse(setting.name, setting.values[index % setting.values.size()]);
      if (!named.insert(setting.name).second)
        throw Error(Fault::caller, setting.name + " is set twice");
    }
  }
  return parameters;
}

Calculator calculator_for(const Model& model, const Points& points, const Arguments& arguments) {
  CalculatorOptions options = arguments.calculating;
  const bool doubles = arguments.precision == "double" || arguments.precision == "float64";
  options.precision = doubles ? Precision::float64 : Precision::float32;
  try {
    return {model, points, options};
  } catch (const Error& error) {
    // A model that does not compile is unreadable input.
    if (error.fault() != Fault::kernel) throw;
    throw Error(Fault::caller, "the model " + in_quotes(model.name()) + " does not compile",
                error.code(), error.build_log());
  }
}

std::vector<DataSource> sources_of(const Arguments& arguments) {
  if (!arguments.q_range.empty() + !!arguments.q_file + !!arguments.qxy_file +
          !!arguments.data_file !=
      1) {
    throw Error(Fault::caller, "give exactly one of --q, --qxy, --data and --q-range");
  }
  std::vector<DataSource> sources{
      {arguments.q_file.value_or(arguments.qxy_file.value_or(arguments.data_file.value_or("")))}};
  for (const std::string& path : arguments.more_data_files) sources.push_back({path});
  const std::vector<std::string>& sets = arguments.data_sets;
  if (sets.empty()) return sources;
  if (sources.size() == 1) sources.resize(sets.size(), DataSource(sources[0]));
  if (sets.size() != 1 && sets.size() != sources.size())
    throw Error(Fault::caller, "give --data-set once, or once for each file");
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i].data_set = sets[i % sets.size()];
  return sources;
}

Data data_for(const Arguments& arguments, const DataSource& source) {
  const ReadOptions options = reading_of(arguments, source);
  const bool is_range = !arguments.q_range.empty();
  if (is_range && (options.unit || !options.columns.empty() || options.skip_lines > 0 ||
                   options.q_min != 0 || options.q_max != unbounded)) {
    throw Error(
        Fault::caller,
        "--q-unit, --q-min, --q-max, --columns and --skip-lines are for files, not --q-range");
  }
  Data data = is_range ? Data{points_in_range(arguments)} : data_from(source.path, options);
  for (const std::string& note : data.notes) science::print_note(source.path + ": " + note);
  override_resolution(arguments, data.points);
  return data;
}

void for_each_measurement(const Arguments& arguments, const DataSource& source,
                          const DataVisitor& visit) {
  const ReadOptions options = reading_of(arguments, source);
  const DataVisitor with_resolution = [&](const std::string& name, const auto& read) {
    visit(name, [&] {
      Data data = read();
      override_resolution(arguments, data.points);
      return data;
    });
  };
  if (!is_stream(source.path)) return read_each_data_set(source.path, options, with_resolution);
  with_resolution("", [&] { return data_from(source.path, options); });
}

std::vector<Job> prepare_jobs(const Arguments& arguments) {
  const Model model(arguments.model);
  const std::vector<DataSource> sources = sources_of(arguments);
  Arguments on_one_device = arguments;
  std::vector<Job> jobs;
  for (const DataSource& source : sources) {
    Parameters parameters = parameters_for(arguments, model, jobs.size(), sources.size());
    Data data = data_for(arguments, source);
    const bool is_map = !data.points.qy.empty();
    if (arguments.plot && is_map && sources.size() > 1)
      throw Error(Fault::caller, "--plot draws several curves, but only one map");
    if (arguments.plot) check_plot(arguments, model, is_map);
    Calculator calculator = calculator_for(model, data.points, on_one_device);
    on_one_device.calculating.context = calculator.context();
    jobs.push_back({std::move(parameters), std::move(data), std::move(calculator),
                    arguments.calculating.cutoff, source});
  }
  for (const std::string& word : arguments.settings) {
    const std::string name = Setting(word, jobs.size()).name;
    const auto why_unused = [&](const Job& job) {
      return job.calculator.why_unused(job.parameters, name);
    };
    if (std::ranges::all_of(jobs, [&](const Job& job) { return why_unused(job).has_value(); }))
      science::print_note(name + " has no effect: " + why_unused(jobs[0]).value_or(""));
  }
  return jobs;
}

}  // namespace surefoot::scattering::cli
