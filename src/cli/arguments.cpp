#include "cli/arguments.hpp"

#include <CL/cl.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/tools.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

constexpr const char* settings_group = "Settings";

Error usage_error(std::string_view message, std::string_view command) {
  return make_error(Fault::caller, CL_INVALID_VALUE, "{} (see 'surefoot {}{}--help')", message,
                    command, command.empty() ? "" : " ");
}

bool takes_next_word(const std::string& word) {
  return std::ranges::any_of(settings_table(), [&](const Setting& setting) {
    return !setting.is_switch() && setting.flag() == word;
  });
}

/// Removes what `surefoot run` or `doctor` is to run, so that none of it is read as an option of
/// ours. It starts after "--", or at the first word that is neither an option nor an option's
/// value.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  if (words.empty()) return {};
  if (words.front() != "run" && (words.front() != "doctor" || std::ranges::count(words, "--") == 0))
    return {};
  std::size_t at = 1;
  while (at < words.size() && words[at] != "--" && words[at].starts_with('-')) {
    const bool has_value = takes_next_word(words[at]) && at + 1 < words.size();
    at += has_value && words[at + 1] != "--" ? 2 : 1;
  }
  const std::size_t first = at < words.size() && words[at] == "--" ? at + 1 : at;
  std::vector<std::string> command(words.begin() + first, words.end());
  words.resize(at);
  return command;
}

bool is_list(const Setting& setting) {
  return setting.key == "skip_drivers";
}

/// The values of a list that is given several times are joined. "none" starts it afresh.
void record_flag(std::vector<Flag>& flags, const Setting& setting, const std::string& value) {
  const auto is_none = [](const std::string& text) { return lower_case(trimmed(text)) == "none"; };
  const auto earlier = std::ranges::find(flags, &setting, &Flag::setting);
  if (!is_list(setting) || earlier == flags.end()) {
    flags.push_back({&setting, value});
  } else {
    earlier->value =
        is_none(earlier->value) || is_none(value) ? value : earlier->value + "," + value;
  }
}

/// Adds a flag for each row of the settings table.
void add_settings(CLI::App& command, std::vector<Flag>& flags) {
  for (const Setting& setting : settings_table()) {
    const auto record = [&flags, &setting](const std::string& value) {
      record_flag(flags, setting, value);
    };
    const std::string help =
        fmt::format("{}\n({}, default {})", setting.help, setting.variable(), setting.default_text);
    CLI::Option* option = nullptr;
    if (setting.is_switch()) {
      option = command.add_flag(setting.flag(), help)->each(record);
    } else {
      option = command.add_option_function<std::string>(setting.flag(), record, help)
                   ->type_name(std::string(setting.value_name));
    }
    option->take_last()->trigger_on_parse(is_list(setting))->group(settings_group);
    if (setting.is_switch() && setting.default_text == "1") {
      const auto turn_off = [record] { record("0"); };
      command.add_flag_callback("--no" + setting.flag().substr(1), turn_off, "The opposite")
          ->group(settings_group);
    }
  }
}

CLI::App* add_doctor(CLI::App& app, DoctorRequest& request) {
  CLI::App* command =
      app.add_subcommand("doctor", "Test every driver, and say what to do about the faulty ones");
  CLI::Option* json = command->add_flag("--json", request.json, "Print a JSON object");
  command->add_flag("--markdown", request.markdown, "Print a bug report, with no user or host name")
      ->excludes(json);
  command->add_flag("--refresh", request.refresh, "Test the drivers again, whatever is remembered");
  command->add_flag("--forget", request.forget,
                    "Also erase this machine's verdicts and failovers, and keep none");
  command->footer(
      "With --reproducer DIRECTORY -- COMMAND, it runs the program instead, and writes a "
      "reproducer\nof each launch that a driver gets wrong.");
  return command;
}

CLI::App* add_check(CLI::App& app, CheckRequest& request) {
  CLI::App* command =
      app.add_subcommand("check", "Build a kernel on every device, and as strict OpenCL C 1.2");
  command->add_option("FILE", request.file, "OpenCL C source")->required();
  command->add_option("-D", request.macros, "Define a macro")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  command->add_option("-I", request.include_directories, "Look for headers here too")
      ->type_name("DIRECTORY")
      ->allow_extra_args(false);
  return command;
}

/// A reproducer needs the fault to happen again, so the doctor runs the program, checked
/// thoroughly.
Result<Invocation> doctors_invocation(const DoctorRequest& doctor, RunRequest run,
                                      std::vector<Flag> flags) {
  const bool asks = std::ranges::any_of(
      flags, [](const Flag& flag) { return flag.setting->key == "reproducer"; });
  if (!asks && run.command.empty()) return Invocation{doctor, flags};
  if (!asks || run.command.empty() || doctor.json || doctor.markdown || doctor.refresh ||
      doctor.forget) {
    return usage_error(
        "a reproducer is written by 'surefoot doctor --reproducer DIRECTORY -- COMMAND'", "doctor");
  }
  flags.push_back({&*std::ranges::find(settings_table(), "verify", &Setting::key), "1"});
  return Invocation{std::move(run), std::move(flags)};
}

class RunFormatter : public CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: surefoot run [OPTIONS] -- COMMAND [ARGUMENT...]\n";
  }
};

}  // namespace

Result<Invocation> parse_arguments(std::vector<std::string> words) {
  if (!words.empty() && std::ranges::count(tools, words.front(), &Tool::name) != 0) {
    return Invocation{ToolRequest{std::move(words)}};
  }
  std::vector<Flag> flags;
  RunRequest run{take_command(words)};
  DevicesRequest devices;
  DoctorRequest doctor;
  CheckRequest check;

  CLI::App app("Runs OpenCL programs on the best device that works.", "surefoot");
  app.set_version_flag("--version", "surefoot " SUREFOOT_VERSION);
  app.require_subcommand(0, 1);
  CLI::App* run_command = app.add_subcommand("run", "Run a program, safe from faulty drivers");
  run_command->formatter(std::make_shared<RunFormatter>());
  run_command->add_flag("--direct", run.direct,
                        "Give it the healthy drivers themselves, unprotected: for GL sharing,\n"
                        "shared virtual memory or SPIR-V");
  CLI::App* devices_command = app.add_subcommand("devices", "List the usable devices, best first");
  devices_command->add_flag("--json", devices.json, "Print a JSON list");
  CLI::App* doctor_command = add_doctor(app, doctor);
  CLI::App* check_command = add_check(app, check);
  for (CLI::App* command : {run_command, devices_command, doctor_command, check_command}) {
    // Adding them to every command would take longer than all else that `surefoot devices` does.
    if (std::ranges::count(words, command->get_name()) != 0) add_settings(*command, flags);
  }
  for (const Tool& tool : tools) {
    app.add_subcommand(std::string(tool.name), std::string(tool.summary));  // For the help alone.
  }

  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return Invocation{ShowText{app.help()}};
  } catch (const CLI::CallForVersion& version) {
    return Invocation{ShowText{std::string(version.what()) + "\n"}};
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    return usage_error(error.what(), commands.empty() ? "" : commands.front()->get_name());
  }
  if (devices_command->parsed()) return Invocation{devices, flags};
  if (doctor_command->parsed()) return doctors_invocation(doctor, std::move(run), std::move(flags));
  if (check_command->parsed()) return Invocation{check, flags};
  if (!run_command->parsed())
    return usage_error("a command is needed: run, devices or doctor, among others", "");
  if (run.command.empty()) return usage_error("there is no program to run", "run");
  return Invocation{run, flags};
}

}  // namespace surefoot::cli
