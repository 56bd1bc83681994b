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
  const auto input = read_source_file(request);
  if (!input) return fail(Exit::usage, input.error());
  const registry::Inventory inventory = inventory_with_progress(settings);
  registry::warn_of_faults(inventory);
  std::vector<registry::Device> devices = inventory.devices;
  std::ranges::copy(inventory.spares, std::back_inserter(devices));
  if (!settings.device.empty()) {
    auto chosen = registry::listed_devices(inventory, settings);
    if (!chosen) return fail(Exit::usage, chosen.error());
    devices = *std::move(chosen);
  }

  const std::vector<BuildCheck> results = check_everywhere(*input, devices, settings);
  const Style style = Style::of_stdout();
  std::string text;
  for (auto result = results.begin(); result != results.end(); ++result) {
    const std::string log = printable_log(result->log);
    const bool is_repeat = !log.empty() && std::ranges::count(results.begin(), result, result->log,
                                                              &BuildCheck::log) != 0;
    text +=
        result->passed ? style.coloured("ok    ", Tone::good) : style.coloured("FAILED", Tone::bad);
    text +=
        "  " + printable(result->title) + (is_repeat ? ": the same log as above\n" : "\n" + log);
  }
  const bool is_portable = std::ranges::all_of(results, &BuildCheck::passed);
  const Exit printed = print(
      fmt::format("{}{} is {}portable\n", text, printable(input->path), is_portable ? "" : "not "));
  return is_portable ? printed : Exit::failure;
}

}  // namespace surefoot::cli
