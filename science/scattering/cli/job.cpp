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

Parameters parameters_from(const Model& model, const std::vector<std::string>& settings) {
  Parameters parameters(model);
  std::set<std::string> named;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == setting.npos)
      throw Error(Fault::caller, in_quotes(setting) + " is not a setting of the form NAME=VALUE");
    const std::string name = setting.substr(0, equals);
    parameters.parse(name, setting.substr(equals + 1));
    if (!named.insert(name).second) throw Error(Fault::caller, name + " is set twice");
  }
  return parameters;
}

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

/// From a file, from stdin, or from a shell's <(command).
Data data_from(const std::string& path, const ReadOptions& options) {
  if (path != "-" && path != "/dev/stdin" && !path.starts_with("/dev/fd/"))
    return read_data(path, options);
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

QUnit unit_named(const std::string& name) {
  if (name == "2th_deg") return QUnit::two_theta_degrees;
  if (name == "2th_rad") return QUnit::two_theta_radians;
  if (name == "r_mm") return QUnit::radius_millimetres;
  return name == "1/nm" ? QUnit::per_nanometre : QUnit::per_angstrom;
}

/// --no-smearing, --slit-length and --slit-width replace the file's resolution.
void override_resolution(const Arguments& arguments, Points& points) {
  if (!arguments.no_smearing && !arguments.slit_length && !arguments.slit_width) return;
  points = {std::move(points.q), std::move(points.qy)};
  if (arguments.slit_length) points.slit_length.assign(points.q.size(), *arguments.slit_length);
  if (arguments.slit_width) points.slit_width.assign(points.q.size(), *arguments.slit_width);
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

}  // namespace

Data data_for(const Arguments& arguments) {
  if (!arguments.q_range.empty() + !!arguments.q_file + !!arguments.qxy_file +
          !!arguments.data_file !=
      1) {
    throw Error(Fault::caller, "give exactly one of --q, --qxy, --data and --q-range");
  }
  ReadOptions options = arguments.reading;
  if (!arguments.q_range.empty()) {
    if (arguments.q_unit || !options.columns.empty() || options.skip_lines > 0 ||
        options.q_min != 0 || options.q_max != unbounded) {
      throw Error(
          Fault::caller,
          "--q-unit, --q-min, --q-max, --columns and --skip-lines are for files, not --q-range");
    }
    Data data{points_in_range(arguments)};
    override_resolution(arguments, data.points);
    return data;
  }
  if (arguments.q_unit) options.unit = unit_named(*arguments.q_unit);
  options.layout = arguments.q_file     ? Layout::q
                   : arguments.qxy_file ? Layout::qxy
                                        : arguments.layout;
  const std::string path =
      arguments.q_file.value_or(arguments.qxy_file.value_or(arguments.data_file.value_or("")));
  Data data = data_from(path, options);
  for (const std::string& note : data.notes) science::print_note(path + ": " + note);
  override_resolution(arguments, data.points);
  return data;
}

Job prepare_job(const Arguments& arguments) {
  const Model model(arguments.model);
  Parameters parameters = parameters_from(model, arguments.settings);
  Data data = data_for(arguments);
  if (arguments.plot) check_plot(arguments, data.points);
  Calculator calculator = calculator_for(model, data.points, arguments);
  for (const std::string& setting : arguments.settings) {
    const std::string name = setting.substr(0, setting.find('='));
    if (const auto why = calculator.why_unused(parameters, name))
      science::print_note(name + " has no effect: " + *why);
  }
  return {std::move(parameters), std::move(data), std::move(calculator),
          arguments.calculating.cutoff};
}

}  // namespace surefoot::scattering::cli
