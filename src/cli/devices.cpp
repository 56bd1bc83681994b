#include <CL/cl.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/device_report.hpp"

namespace surefoot::cli {
namespace {

std::string_view type_of(const DeviceInfo& info) {
  const auto type = info.get<cl_device_type>(CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "cpu";
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "accelerator";
}

}  // namespace

std::string to_table(const std::vector<DeviceReport>& reports) {
  std::size_t id_width = 0;
  for (const DeviceReport& report : reports) id_width = std::max(id_width, report.device.id.size());
  const auto row = [&](char mark, std::string_view id, std::string_view kind,
                       std::string_view units, std::string_view memory, std::string_view name) {
    return fmt::format("{} {:{}}  {:14}  {:>5}  {:>9}  {}\n", mark, id, id_width, kind, units,
                       memory, name);
  };
  std::string table = row(' ', "ID", "KIND", "UNITS", "MEMORY", "NAME");
  for (const auto& [device, type, listed] : reports) {
    const auto memory = static_cast<double>(device.info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    table += row(listed ? '*' : ' ', device.id, fleet::name_of(device.kind),
                 std::to_string(device.info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
                 fmt::format("{:.1f} GiB", memory / 0x1p30), printable(device.info.name()));
  }
  return table + "* shown to programs under 'surefoot run'; choose another with --device ID\n";
}

std::vector<DeviceReport> device_reports(const fleet::Fleet& fleet,
                                         const std::vector<fleet::Device>& listed) {
  std::vector<DeviceReport> reports;
  for (const fleet::Device& device : fleet.devices) {
    const bool is_listed = std::ranges::count(listed, device.id, &fleet::Device::id) != 0;
    reports.push_back({device, type_of(device.info), is_listed});
  }
  return reports;
}

Exit list_devices(const DevicesRequest& request, const Settings& settings) {
  const fleet::Fleet fleet = fleet::survey(settings, fleet::Scope::everything);
  fleet::warn_of_faults(fleet);
  const auto listed = fleet::listed_devices(fleet, settings);
  if (!listed) return fail(Exit::usage, listed.error());
  const std::vector<DeviceReport> reports = device_reports(fleet, *listed);
  return print(request.json ? to_json(reports) : to_table(reports));
}

}  // namespace surefoot::cli
