#include "fleet/fleet.hpp"

#include <algorithm>
#include <array>

#include "fleet/discovery.hpp"
#include "fleet/identity.hpp"
#include "fleet/probe.hpp"
#include "fleet/selection.hpp"
#include "remote/worker.hpp"

namespace surefoot::fleet {
namespace {

/// Of two healthy drivers for one card, the one that was found first serves it.
void enlist(Fleet& fleet, Driver& driver, Findings findings) {
  driver.verdict = std::move(findings.verdict);
  bool adds_a_device = !findings.untested.empty();
  for (Device& device : findings.healthy) {
    const bool is_spare = std::ranges::any_of(
        fleet.devices, [&](const Device& known) { return same_hardware(known, device); });
    std::vector<Device>& ranked = is_spare ? fleet.spares : fleet.devices;
    const auto after_its_equals = std::ranges::upper_bound(ranked, device, ranks_above);
    ranked.insert(after_its_equals, std::move(device));
    adds_a_device = adds_a_device || !is_spare;
  }
  std::ranges::move(findings.untested, std::back_inserter(fleet.untested));
  if (driver.verdict.status == Status::ok && !adds_a_device) {
    driver.verdict = {Status::duplicate, "another driver serves the same devices"};
  }
}

std::string verdict_line(const Driver& driver) {
  const auto& [status, detail] = driver.verdict;
  if (driver.library.empty()) return "ignoring a driver: " + detail;
  return fmt::format("the driver {} ({}) is {}{}{}", driver.library, driver.source,
                     is_faulty(status) ? fmt::format("faulty ({})", name_of(status))
                                       : std::string(name_of(status)),
                     detail.empty() ? "" : ": ", detail);
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 9> names{
      "ok", "empty", "duplicate", "disabled", "unloadable", "crashed", "hung", "broken", "wrong"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> names{"discrete GPU", "integrated GPU", "accelerator",
                                                  "CPU engine",   "CPU driver",     "simulator"};
  return names.at(static_cast<std::size_t>(kind));
}

Fleet survey(const Settings& settings, Scope scope) {
  Fleet fleet;
  fleet.devices.push_back(engine(settings));
  if (scope == Scope::needed && chooses_engine_alone(settings.device)) return fleet;

  const auto wanted = [&](const Device& device) {
    return scope == Scope::everything || is_gpu_or_accelerator(device.kind) ||
           is_chosen(device, settings.device);
  };
  fleet.drivers = discover(settings);
  std::vector<Findings> findings = probe_all(fleet.drivers, wanted, settings);
  for (std::size_t index = 0; index < findings.size(); ++index) {
    Driver& driver = fleet.drivers[index];
    enlist(fleet, driver, std::move(findings[index]));
    if (!is_faulty(driver.verdict.status)) log_text(LogLevel::info, verdict_line(driver));
  }
  return fleet;
}

void warn_of_faults(const Fleet& fleet) {
  for (const Driver& driver : fleet.drivers) {
    if (is_faulty(driver.verdict.status)) log_text(LogLevel::warn, verdict_line(driver));
  }
}

Result<std::unique_ptr<Backend>> open(const Device& device, const Settings& settings) {
  log(LogLevel::info, "using {} ({})", device.info.name(), device.id);
  auto worker =
      device.kind == Kind::engine ? Worker::start_engine() : Worker::start_driver(device.library);
  SUREFOOT_TRY(worker);
  return worker->open(device.index, device.info, settings);
}

}  // namespace surefoot::fleet
