#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "common/error.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "surefoot/log.hpp"

namespace surefoot::science {
namespace {

template <typename Integer>
Integer whole_argument(const std::string& what, const std::string& text,
                       std::optional<Integer> value, Integer least, Integer most) {
  if (value && *value >= least && *value <= most) return *value;
  throw Error(Fault::caller, what + ": " + in_quotes(text) + " is not a whole number from " +
                                 std::to_string(least) + " to " + std::to_string(most));
}

/// Why `app` has no use for `word`.
std::string unexpected_word(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  if (word.starts_with("--")) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
    const std::string name = word.substr(0, word.find('='));
    return "unknown option " + in_quotes(name) + suggestion(name, names);
  }
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (names.empty()) return "unexpected argument " + in_quotes(word);
  return "unknown command " + in_quotes(word) + suggestion(word, names);
}

}  // namespace

double number_argument(const std::string& what, const std::string& text) {
  if (const auto value = parse_number(text)) return *value;
  throw Error(Fault::caller, what + ": " + in_quotes(text) + " is not a finite number");
}

std::int64_t signed_argument(const std::string& what, const std::string& text, std::int64_t least,
                             std::int64_t most) {
  return whole_argument(what, text, parse_integer(text), least, most);
}

std::uint64_t unsigned_argument(const std::string& what, const std::string& text,
                                std::uint64_t most) {
  return whole_argument(what, text, parse_unsigned(text), std::uint64_t{0}, most);
}

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::value_name(const std::string& name) {
  option_->type_name(name);
  return *this;
}

Option& Option::words(int count) {
  option_->type_size(count);
  return *this;
}

Option& Option::comma_separated() {
  option_->delimiter(',');
  return *this;
}

Option& Option::choices(const std::vector<std::string>& names) {
  option_->type_name(CLI::detail::join(names, "|"));
  option_->check([names](const std::string& word) -> std::string {
    if (std::ranges::find(names, word) != names.end()) return {};
    return in_quotes(word) + " is unknown" + suggestion(word, names);
  });
  return *this;
}

Option& Option::excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

Option& Option::needs(const Option& other) {
  option_->needs(other.option_);
  return *this;
}

bool Option::given() const {
  return option_->count() > 0;
}

Option Command::add(const std::string& names, const std::string& help, bool repeats,
                    const Store& store) {
  const std::string what = names.substr(names.rfind(',') + 1);
  const CLI::callback_t store_all = [store, what](const CLI::results_t& words) {
    for (const std::string& word : words) store(what, word);
    return true;
  };
  CLI::Option* option = app_->add_option(names, store_all, help);
  if (!option->get_positional()) option->type_name("VALUE");
  if (repeats) option->take_all();
  if (repeats && option->get_positional()) option->expected(1, -1)->allow_extra_args();
  return Option(option);
}

Option Command::flag(const std::string& names, bool& target, const std::string& help) {
  return Option(app_->add_flag(names, target, help));
}

Option Command::device_option(std::string& target) {
  return option("--device", target, "cpu, gpu, an id or part of a name (default: the best)")
      .value_name("DEVICE");
}

Command& Command::subcommand(const std::string& name, const std::string& description) {
  app_->require_subcommand(0, 1);
  return subcommands_.emplace_back(app_->add_subcommand(name, description));
}

void Command::footer(const std::string& text) {
  app_->footer(text);
}

CommandLine::CommandLine(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)), root_(app_.get()) {
  app_->set_version_flag("--version", name + " " + std::string(version()));
}

CommandLine::Request CommandLine::parse(int argc, char** argv) {
  std::string problem;
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    return {.text = std::string(request.what()) + "\n"};
  } catch (const CLI::CallForHelp&) {
    const auto chosen = app_->get_subcommands();
    return {.text = chosen.empty() ? app_->help() : chosen.front()->help(app_->get_name())};
  } catch (const CLI::ParseError& error) {
    problem = escaped(error.what());
  }

  const Command* command = &root_;
  std::string path = app_->get_name();
  for (const Command& subcommand : root_.subcommands_) {
    if (!subcommand.app_->parsed()) continue;
    command = &subcommand;
    path += " " + subcommand.app_->get_name();
  }
  if (problem.empty() && command->action_) return {.action = command->action_};

  // A mistyped word explains more than whatever it left missing.
  if (const auto left = command->app_->remaining(); !left.empty() && left.front() != "--") {
    problem = unexpected_word(*command->app_, left.front());
  }
  if (problem.empty()) problem = "a command is needed";
  throw Error(Fault::caller, problem + " (see " + path + " --help)");
}

}  // namespace surefoot::science
