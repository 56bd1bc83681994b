#include "devices/selection/selection.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "devices/discovery/identity.hpp"
#include "devices/selection/rank_share.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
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

std::vector<Device> listed_by_default(const Inventory& inventory) {
  const auto is_drivers_cpu = [](const Device& device) {
    return device.kind != Kind::engine && claims(device, CL_DEVICE_TYPE_CPU);
  };
  const bool shows_engine = inventory.devices.front().kind == Kind::engine ||
                            std::ranges::any_of(inventory.devices, is_drivers_cpu) ||
                            std::ranges::any_of(inventory.untested, is_drivers_cpu);
  return devices_where(inventory.devices, [&](const Device& device) {
    return is_gpu_or_accelerator(device.kind) || (device.kind == Kind::engine && shows_engine);
  });
}

Error no_match(const Inventory& inventory, const Settings& settings) {
  std::string choices;
  for (const auto* devices : {&inventory.devices, &inventory.untested}) {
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

Result<std::vector<Device>> listed_devices(const Inventory& inventory, const Settings& settings) {
  if (settings.device.empty()) return share_of_this_rank(listed_by_default(inventory));
  const auto chosen = [&](const Device& device) { return is_chosen(device, settings.device); };
  std::vector<Device> listed = devices_where(inventory.devices, chosen);
  if (listed.empty()) listed = devices_where(inventory.spares, chosen);
  if (listed.empty()) return no_match(inventory, settings);
  return lower_case(settings.device) == "all" ? listed : share_of_this_rank(listed);
}

std::string shown_platform_name(const Device& device) {
  if (device.kind == Kind::engine) return device.info.platform_name;
  return "Surefoot (" + device.info.platform_name + ")";
}

std::vector<Device> failover_chain(const Inventory& inventory, const Device& first) {
  std::vector<Device> chain{first};
  if (first.kind == Kind::engine) return chain;
  const auto is_other_gpu = [&](const Device& device) {
    return is_gpu_or_accelerator(device.kind) &&
           (device.library != first.library || device.index != first.index);
  };
  std::ranges::copy_if(inventory.devices, std::back_inserter(chain), is_other_gpu);
  std::ranges::copy_if(inventory.spares, std::back_inserter(chain), is_other_gpu);
  chain.push_back(*std::ranges::find(inventory.devices, Kind::engine, &Device::kind));
  return chain;
}

}  // namespace surefoot::registry
