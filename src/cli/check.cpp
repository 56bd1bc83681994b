#include <algorithm>

#include "cli/commands.hpp"
#include "cli/page.hpp"
#include "cli/portability.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

/// Each line is escaped apart, and none is indented, so that editors can follow "file:line".
std::string printable_log(std::string_view log) {
  std::string text;
  while (!trimmed(log).empty()) {
    const std::size_t end = std::min(log.find('\n'), log.size());
    std::string line(log.substr(0, end));
    std::erase(line, '\r');
    std::ranges::replace(line, '\t', ' ');
    if (!trimmed(line).empty()) text += printable(line) + "\n";
    log.remove_prefix(std::min(end + 1, log.size()));
  }
  return text;
}

}  // namespace

Exit check(const CheckRequest& request, const Settings& settings) {
  const auto subject = read_subject(request);
  if (!subject) return fail(Exit::usage, subject.error());
  const registry::Inventory inventory = survey_with_progress(settings);
  registry::warn_of_faults(inventory);
  std::vector<registry::Device> devices = inventory.devices;
  std::ranges::copy(inventory.spares, std::back_inserter(devices));
  if (!settings.device.empty()) {
    auto chosen = registry::listed_devices(inventory, settings);
    if (!chosen) return fail(Exit::usage, chosen.error());
    devices = *std::move(chosen);
  }

  const std::vector<Trial> trials = try_everywhere(*subject, devices, settings);
  const Style style = Style::of_stdout();
  std::string text;
  for (auto trial = trials.begin(); trial != trials.end(); ++trial) {
    const std::string log = printable_log(trial->log);
    const bool is_repeat =
        !log.empty() && std::ranges::count(trials.begin(), trial, trial->log, &Trial::log) != 0;
    text +=
        trial->passed ? style.painted("ok    ", Tone::good) : style.painted("FAILED", Tone::bad);
    text += "  " + printable(trial->title) + (is_repeat ? ": the same log as above\n" : "\n" + log);
  }
  const bool is_portable = std::ranges::all_of(trials, &Trial::passed);
  const Exit printed = print(fmt::format("{}{} is {}portable\n", text, printable(subject->path),
                                         is_portable ? "" : "not "));
  return is_portable ? printed : Exit::failure;
}

}  // namespace surefoot::cli
