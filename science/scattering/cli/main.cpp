#include <algorithm>
#include <filesystem>
#include <span>

#include "commands.hpp"
#include "common/numbers.hpp"
#include "common/program.hpp"

namespace surefoot::scattering::cli {
namespace {

using science::Command;

constexpr const char* model_help =
    "A built-in model or a model file, or several joined by @, * and +";
constexpr const char* data_help = "A table of text, canSAS XML or NeXus; - is stdin";
constexpr const char* settings_help =
    "A setting is NAME=VALUE. A size or angle X also has X_pd (its width), X_pd_n, X_pd_nsigma "
    "and\n"
    "X_pd_type (gaussian, schulz, lognormal or rectangle). `surefoot sas list MODEL` has the "
    "names.";

void declare_model(Command& command, Arguments& arguments) {
  command.option("model", arguments.model, model_help).required();
}

void declare_reading(Command& command, Arguments& arguments, bool of_several = false) {
  ReadOptions& reading = arguments.reading;
  (of_several ? command.option("--data-set", arguments.data_sets,
                               "Which of a file's data sets; repeat it for several")
              : command.option("--data-set", reading.data_set,
                               "Which of the file's data sets, if it has several"))
      .value_name("NUMBER|NAME");
  command.flag("--2d", reading.two_dimensional,
               "The table's columns are qx, qy, I, dI, dq and dq_across");
  command
      .option("--columns", reading.columns,
              "The file's columns for q, I, dI and dq, from 1; 0 is none")
      .comma_separated()
      .value_name("N,N");
  command.option("--skip-lines", reading.skip_lines, "Pass over the file's first lines")
      .value_name("N");
  command
      .option("--q-unit", arguments.q_unit, "The file's unit of q, if it gives none or a wrong one")
      .choices({"1/Ang", "1/nm", "2th_deg", "2th_rad", "r_mm"});
  command.option("--wavelength", reading.wavelength, "In Ang, for a file that is against an angle")
      .value_name("LENGTH");
  command.option("--q-min", reading.q_min, "Leave out rows below this q, in 1/Ang").value_name("Q");
  command.option("--q-max", reading.q_max, "Leave out rows above this q").value_name("Q");
  command.flag("--drop-invalid", reading.drop_invalid,
               "Leave out rows with a NaN, or with a dI of 0 or less");
}

void declare_shared(Command& command, Arguments& arguments, bool of_several = false) {
  command.option("settings", arguments.settings, "Values, such as radius=20 radius_pd=0.1");
  command
      .option("--cutoff", arguments.calculating.cutoff,
              "Leave out mesh points whose weight is no more than this (default: 0)")
      .value_name("WEIGHT");
  command.option("--precision", arguments.precision, "The device's arithmetic (default: double)")
      .choices({"double", "float", "single", "float64", "float32"})
      .value_name("double|float");
  command.device_option(arguments.calculating.device);
  command.flag("--json", arguments.json, "Print the result as JSON");
  command.option("--plot", arguments.plot, "Draw the result in an SVG file").value_name("FILE");
  command.flag("--force", arguments.force,
               "Let the plot replace a file that is not an earlier SVG plot");
  const auto sharp =
      command.flag("--no-smearing", arguments.no_smearing, "Ignore the data's resolution");
  command
      .option("--slit-length", arguments.slit_length,
              "Smear by a slit that reaches this far across q, in 1/Ang")
      .value_name("Q")
      .excludes(sharp);
  command.option("--slit-width", arguments.slit_width, "And this far along q")
      .value_name("Q")
      .excludes(sharp);
  declare_reading(command, arguments, of_several);
  command.footer(settings_help);
}

void declare_fitting(Command& command, Arguments& arguments, int (*run)(const Arguments&)) {
  declare_model(command, arguments);
  command.option("data", arguments.data_file, std::string(data_help) + ". More files may follow")
      .required();
  command.option("--free", arguments.free, "The parameters to vary, such as scale,radius=10:50")
      .comma_separated()
      .value_name("NAME[=MIN:MAX],...");
  command
      .option("--tie", arguments.ties, "A parameter that follows others, such as 'length=4*radius'")
      .value_name("NAME=FORMULA");
  command.option("--starts", arguments.starts, "Search for the lowest minimum from so many starts")
      .value_name("N");
  command
      .option("--max-iterations", arguments.max_iterations, "Give up after so many (default: 500)")
      .value_name("N");
  declare_shared(command, arguments, true);
  command.action([&arguments, run] {
    // What has neither an = nor a dot or a slash is more likely a slip than a missing file.
    std::erase_if(arguments.settings, [&](const std::string& word) {
      std::error_code ignored;
      const bool is_file = std::filesystem::exists(word, ignored) ||
                           (word.find('=') == word.npos && word.find_first_of("./") != word.npos);
      if (is_file) arguments.more_data_files.push_back(word);
      return is_file;
    });
    return run(arguments);
  });
}

void declare_commands(Command& program, Arguments& arguments) {
  Command& list = program.subcommand("list", "List the models, or one model's parameters");
  const auto model = list.option("model", arguments.model, model_help);
  const auto json = list.flag("--json", arguments.json, "Print JSON");
  list.flag("--source", arguments.source, "Print the model's file, as a start for your own")
      .needs(model)
      .excludes(json);
  list.action([&] { return list_command(arguments); });

  Command& data = program.subcommand("data", "Print a measurement as a fit would read it");
  data.option("data", arguments.data_file, data_help).required();
  data.flag("--json", arguments.json, "Print JSON");
  declare_reading(data, arguments);
  data.action([&] { return data_command(arguments); });

  Command& eval = program.subcommand("eval", "Compute a model's intensity");
  declare_model(eval, arguments);
  eval.option("--q", arguments.q_file, "One column of q, in 1/Ang; - is stdin").value_name("FILE");
  eval.option("--qxy", arguments.qxy_file, "Two columns, qx and qy").value_name("FILE");
  eval.option("--data", arguments.data_file, "A measurement, for its q and resolution")
      .value_name("FILE");
  const auto range =
      eval.option("--q-range", arguments.q_range, "Logarithmic steps, 200 unless told")
          .comma_separated()
          .value_name("MIN:MAX[:COUNT]");
  eval.flag("--linear", arguments.linear, "Make the range's steps equal").needs(range);
  declare_shared(eval, arguments);
  eval.action([&] {
    arguments.layout = Layout::resolution;
    return eval_command(arguments);
  });

  Command& fit = program.subcommand("fit", "Fit a model to a measurement, or to several together");
  declare_fitting(fit, arguments, fit_command);
  fit.option("--free-each", arguments.free_each, "Those to vary for each measurement by itself")
      .comma_separated()
      .value_name("NAME[=MIN:MAX],...");

  declare_fitting(program.subcommand("series", "Fit each data set of each file, into a table"),
                  arguments, series_command);
}

/// Makes one word of `--q-range 0.001 0.5 200`. No setting or model is a number.
std::vector<std::string> with_range_joined(std::span<char*> given) {
  std::vector<std::string> words;
  for (const char* word : given) {
    if (words.size() > 1 && words.end()[-2] == "--q-range" && science::parse_number(word)) {
      words.back() += std::string(":") + word;
    } else {
      words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace
}  // namespace surefoot::scattering::cli

int main(int argc, char** argv) {
  namespace cli = surefoot::scattering::cli;
  surefoot::scattering::guard_against_hdf5(argc, argv);
  std::vector<std::string> joined = cli::with_range_joined({argv, argv + argc});
  std::vector<char*> words(joined.size());
  std::ranges::transform(joined, words.begin(), [](std::string& word) { return word.data(); });
  const auto count = static_cast<int>(words.size());
  cli::Arguments arguments;
  return surefoot::science::run_program(
      "surefoot sas", "Small-angle scattering models and fits", count, words.data(),
      [&](auto& program) { cli::declare_commands(program, arguments); });
}
