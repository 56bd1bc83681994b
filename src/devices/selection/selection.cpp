#include "fleet/selection.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "base/text.hpp"
#include "fleet/identity.hpp"
#include "fleet/rank_share.hpp"

namespace surefoot::fleet {
namespace {

bool claims(const Device& device, cl_device_type type) {
  return (device.info.get<cl_device_type>(CL_DEVICE_TYPE) & type) != 0;
}

template <typename Predicate>
std::vector<Device> devices_where(const std::vector<Device>& devices, const Predicate& wanted) {
  std::vector<Device> found;
  std::ranges::copy_if(devices, std::back_inserter(found), wanted);
  return found;
}

std::vector<Device> listed_by_default(const Fleet& fleet) {
  const auto is_drivers_cpu = [](const Device& device) {
    return device.kind != Kind::engine && claims(device, CL_DEVICE_TYPE_CPU);
  };
  const bool shows_engine = fleet.devices.front().kind == Kind::engine ||
                            std::ranges::any_of(fleet.devices, is_drivers_cpu) ||
                            std::ranges::any_of(fleet.untested, is_drivers_cpu);
  return devices_where(fleet.devices, [&](const Device& device) {
    return is_gpu_or_accelerator(device.kind) || (device.kind == Kind::engine && shows_engine);
  });
}

Error no_match(const Fleet& fleet, const Settings& settings) {
  std::string choices;
  for (const auto* devices : {&fleet.devices, &fleet.untested}) {
    for (const Device& device : *devices) {
      choices += fmt::format("{} ({}), ", device.id, device.info.name());
    }
  }
  return make_error(Fault::caller, CL_DEVICE_NOT_FOUND,
                    "no working device matches '{}'{}; the choices are {}best and all",
                    settings.device, settings.disable_drivers ? " with drivers disabled" : "",
                    choices);
}

}  // namespace

bool chooses_engine_alone(std::string_view choice) {
  return lower_case(choice) == "cpu";
}

bool is_chosen(const Device& device, std::string_view choice) {
  const std::string word = lower_case(choice);
  if (word.empty()) return false;
  if (word == "all") return true;
  if (chooses_engine_alone(word)) return device.kind == Kind::engine;
  if (word == "gpu") return device.kind <= Kind::engine && claims(device, CL_DEVICE_TYPE_GPU);
  const auto is_part_of = [&](const std::string& name) {
    return lower_case(name).find(word) != std::string::npos;
  };
  return word == device.id || is_part_of(device.info.name()) ||
         is_part_of(device.info.platform_name) || word == lower_case(shown_platform_name(device)) ||
         (device.kind != Kind::engine && word == short_name(device.library));
}

Result<std::vector<Device>> listed_devices(const Fleet& fleet, const Settings& settings) {
  if (settings.device.empty()) return this_ranks_share(listed_by_default(fleet));
  const auto chosen = [&](const Device& device) { return is_chosen(device, settings.device); };
  std::vector<Device> listed = devices_where(fleet.devices, chosen);
  if (listed.empty()) listed = devices_where(fleet.spares, chosen);
  if (listed.empty()) return no_match(fleet, settings);
  return lower_case(settings.device) == "all" ? listed : this_ranks_share(listed);
}

std::string shown_platform_name(const Device& device) {
  if (device.kind == Kind::engine) return device.info.platform_name;
  return "Surefoot (" + device.info.platform_name + ")";
}

std::vector<Device> failover_chain(const Fleet& fleet, const Device& first) {
  std::vector<Device> chain{first};
  if (first.kind == Kind::engine) return chain;
  const auto is_other_gpu = [&](const Device& device) {
    return is_gpu_or_accelerator(device.kind) &&
           (device.library != first.library || device.index != first.index);
  };
  std::ranges::copy_if(fleet.devices, std::back_inserter(chain), is_other_gpu);
  std::ranges::copy_if(fleet.spares, std::back_inserter(chain), is_other_gpu);
  chain.push_back(*std::ranges::find(fleet.devices, Kind::engine, &Device::kind));
  return chain;
}

}  // namespace surefoot::fleet
