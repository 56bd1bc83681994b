#include <CL/cl.h>

#include <nlohmann/json.hpp>

#include "cli/device_report.hpp"
#include "devices/probe/features.hpp"

namespace surefoot::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string written(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

template <typename Item>
Json list_of(const std::vector<Item>& items);

Json json_of(const registry::TestResult& test) {
  return {{"name", test.name},
          {"status", registry::name_of(test.verdict.status)},
          {"detail", test.verdict.detail}};
}

Json json_of(const registry::Incident& incident) {
  return {{"time", timestamp(incident.time)},
          {"cause", incident.cause},
          {"moved_to", incident.destination},
          {"counts", incident.counts}};
}

Json json_of(const registry::KernelVerdict& verdict) {
  constexpr std::array names{"unfinished", "right", "not_judged", "wrong_if_optimised", "wrong"};
  return {{"kernel", verdict.kernel},
          {"items_up_to", std::uint64_t{1} << std::min(2 * verdict.size_class, 63U)},
          {"verdict", names.at(static_cast<std::size_t>(verdict.outcome))},
          {"detail", verdict.detail},
          {"time", timestamp(verdict.time)}};
}

Json json_of(const Cause& cause) {
  return {{"detail", cause.detail}, {"advice", cause.advice}};
}

Json json_of(const DeviceReport& report) {
  const registry::Device& device = report.device;
  const DeviceInfo& info = device.info;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {
      {"id", device.id},
      {"name", info.name()},
      {"type", registry::name_of(registry::reported_type(info))},
      {"kind", registry::name_of(device.kind)},
      {"listed", report.listed},
      {"chosen_because", or_null(report.chosen_because)},
      {"platform", info.platform_name},
      {"vendor", info.text(CL_DEVICE_VENDOR)},
      {"library", or_null(device.library)},
      {"driver_version", info.text(CL_DRIVER_VERSION)},
      {"opencl_version", info.text(CL_DEVICE_VERSION)},
      {"opencl_c_version", info.text(CL_DEVICE_OPENCL_C_VERSION)},
      {"compute_units", info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)},
      {"clock_mhz", info.get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY)},
      {"memory_bytes", info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)},
      {"local_memory_bytes", info.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)},
      {"largest_allocation_bytes", info.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
      {"cache_line_bytes", info.get<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)},
      {"largest_group", info.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE)},
      {"doubles", info.has_extension("cl_khr_fp64")},
      {"drives_display", device.drives_display},
      {"self_tests", list_of(device.tests)},
      {"hidden_features", registry::failed_features(device.tests)},
      {"cache_trouble", or_null(device.cache_trouble)},
      {"failovers", list_of(device.incidents)},
      {"ranks_last", device.ranks_last},
  };
}

Json json_of(const DriverReport& report) {
  const registry::Driver& driver = report.driver;
  return {
      {"source", driver.source},
      {"library", driver.library},
      {"status", registry::name_of(driver.verdict.status)},
      {"detail", driver.verdict.detail},
      {"advice", report.advice},
      {"step", driver.verdict.step},
      {"stderr", driver.verdict.output},
      {"failed_devices", list_of(report.failed_devices)},
  };
}

template <typename Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

std::string to_json(const std::vector<DeviceReport>& reports) {
  return written(list_of(reports));
}

std::string to_json(const Diagnosis& diagnosis) {
  Json json{{"drivers", list_of(diagnosis.drivers)}, {"devices", list_of(diagnosis.devices)}};
  for (const DeviceReport& report : diagnosis.devices) {
    if (!report.kernels.empty()) json["kernels"][report.device.id] = list_of(report.kernels);
  }
  if (!diagnosis.causes.empty()) json["problems"] = list_of(diagnosis.causes);
  return written(json);
}

}  // namespace surefoot::cli
