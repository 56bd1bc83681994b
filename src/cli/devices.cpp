#include <CL/cl.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/device_report.hpp"
#include "devices/selection/ranking.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

/// What puts `first` above the device that comes next.
std::string lead_over(const registry::Device& first, const registry::Device& next) {
  if (next.ranks_last && !first.ranks_last) return next.id + " has failed three times within a day";
  if (first.kind != next.kind) {
    return fmt::format("its kind, {}, ranks above the next, {}", registry::name_of(first.kind),
                       registry::name_of(next.kind));
  }
  if (next.drives_display && !first.drives_display) return next.id + " drives a display";
  if (registry::ranks_above(first, next))
    return "its arithmetic lanes times its clock exceed those of " + next.id;
  return "it was found before its equal, " + next.id;
}

std::string why_chosen(const registry::Inventory& inventory,
                       const std::vector<registry::Device>& listed, const Settings& settings) {
  if (!settings.device.empty()) {
    return fmt::format("it matches the device setting, '{}'{}", settings.device,
                       listed.size() == 1 ? "" : ", and " + lead_over(listed[0], listed[1]));
  }
  if (listed.front().id != inventory.devices.front().id)
    return "it is this rank's share of the GPUs";
  if (inventory.devices.size() == 1) return "no other device works";
  return lead_over(inventory.devices[0], inventory.devices[1]);
}

}  // namespace

std::string timestamp(registry::Time time) {
  const std::chrono::sys_seconds moment(std::chrono::seconds(time / std::nano::den));
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(moment - midnight);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string to_table(const std::vector<DeviceReport>& reports) {
  std::size_t id_width = 0;
  for (const DeviceReport& report : reports) id_width = std::max(id_width, report.device.id.size());
  const auto row = [&](char mark, std::string_view id, std::string_view kind,
                       std::string_view units, std::string_view memory, std::string_view name) {
    return fmt::format("{} {:{}}  {:14}  {:>5}  {:>9}  {}\n", mark, id, id_width, kind, units,
                       memory, name);
  };
  std::string table = row(' ', "ID", "KIND", "UNITS", "MEMORY", "NAME");
  for (const auto& [device, listed, chosen_because, kernels] : reports) {
    const auto memory = static_cast<double>(device.info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    table += row(listed ? '*' : ' ', device.id, registry::name_of(device.kind),
                 std::to_string(device.info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
                 fmt::format("{:.1f} GiB", memory / 0x1p30), printable(device.info.name()));
  }
  return table + "* shown to programs under 'surefoot run'; choose another with --device ID\n";
}

std::vector<DeviceReport> device_reports(const registry::Inventory& inventory,
                                         const std::vector<registry::Device>& listed,
                                         const Settings& settings) {
  std::vector<DeviceReport> reports;
  for (const registry::Device& device : inventory.devices) {
    const bool is_listed = std::ranges::count(listed, device.id, &registry::Device::id) != 0;
    const bool is_first = is_listed && listed.front().id == device.id;
    reports.push_back({device, is_listed, is_first ? why_chosen(inventory, listed, settings) : ""});
  }
  return reports;
}

Exit list_devices(const DevicesRequest& request, const Settings& settings) {
  const registry::Inventory inventory = inventory_with_progress(settings);
  registry::warn_of_faults(inventory);
  const auto listed = registry::listed_devices(inventory, settings);
  if (!listed) return fail(Exit::usage, listed.error());
  const std::vector<DeviceReport> reports = device_reports(inventory, *listed, settings);
  return print(request.json ? to_json(reports) : to_table(reports));
}

}  // namespace surefoot::cli
