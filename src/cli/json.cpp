#include <CL/cl.h>

#include <nlohmann/json.hpp>

#include "cli/device_report.hpp"

namespace surefoot::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string written(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json list_of(const std::vector<DeviceReport>& reports) {
  Json list = Json::array();
  for (const auto& [device, type, listed] : reports) {
    const DeviceInfo& info = device.info;
    list.push_back({
        {"id", device.id},
        {"name", info.name()},
        {"type", type},
        {"kind", fleet::name_of(device.kind)},
        {"listed", listed},
        {"platform", info.platform_name},
        {"vendor", info.text(CL_DEVICE_VENDOR)},
        {"library", device.library.empty() ? Json() : Json(device.library)},
        {"driver_version", info.text(CL_DRIVER_VERSION)},
        {"compute_units", info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)},
        {"memory_bytes", info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)},
        {"doubles", info.has_extension("cl_khr_fp64")},
        {"drives_display", device.drives_display},
    });
  }
  return list;
}

Json list_of(const std::vector<DriverReport>& reports) {
  Json list = Json::array();
  for (const auto& [driver, advice] : reports) {
    list.push_back({
        {"source", driver.source},
        {"library", driver.library},
        {"status", fleet::name_of(driver.verdict.status)},
        {"detail", driver.verdict.detail},
        {"advice", advice},
    });
  }
  return list;
}

}  // namespace

std::string to_json(const std::vector<DeviceReport>& reports) {
  return written(list_of(reports));
}

std::string to_json(const std::vector<DriverReport>& drivers,
                    const std::vector<DeviceReport>& devices) {
  return written({{"drivers", list_of(drivers)}, {"devices", list_of(devices)}});
}

}  // namespace surefoot::cli
