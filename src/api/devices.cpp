#include "api/devices.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "api/errors.hpp"
#include "api/process.hpp"
#include "platform/cancellation.hpp"
#include "support/text.hpp"

namespace surefoot::v1 {
namespace {

static_assert(static_cast<int>(DeviceType::gpu) == static_cast<int>(registry::DeviceType::gpu) &&
              static_cast<int>(DeviceType::cpu) == static_cast<int>(registry::DeviceType::cpu));

/// The first requirement that the device misses, or nothing.
std::string missing_requirement(const Device& device, const Requirements& needed) {
  if (needed.doubles && !device.doubles) return "doubles";
  if (needed.int64_atomics && !device.int64_atomics) return "64-bit atomics";
  for (const auto& [wanted, offered, what] : {
           std::tuple(needed.global_memory, device.global_memory, "bytes of memory"),
           std::tuple(needed.local_memory, device.local_memory, "bytes of local memory"),
           std::tuple(needed.max_allocation, device.max_allocation, "bytes in one buffer"),
           std::tuple(needed.group_size, device.max_group_size, "items in a group"),
       }) {
    if (wanted > offered) return fmt::format("{} {} (it has {})", wanted, what, offered);
  }
  for (const std::string& extension : needed.extensions) {
    if (!device.has_extension(extension)) return extension;
  }
  return {};
}

}  // namespace

bool Device::has_extension(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

Device detail::public_device(const registry::Device& device) {
  const DeviceInfo& info = device.info;
  const bool is_engine = device.kind == registry::Kind::engine;
  return {
      .id = device.id,
      .name = info.name(),
      .vendor = info.text(CL_DEVICE_VENDOR),
      .platform = info.platform_name,
      .driver_version = info.text(CL_DRIVER_VERSION),
      .type = is_engine ? DeviceType::cpu : static_cast<DeviceType>(registry::reported_type(info)),
      .is_engine = is_engine,
      .compute_units = info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
      .clock_mhz = info.get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY),
      .vector_width = info.get<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
      .global_memory = info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
      .local_memory = info.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
      .constant_memory = info.get<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .max_allocation = info.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .cache_line = info.get<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
      .max_group_size = info.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .max_group_sides = info.get<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES),
      .doubles = info.has_extension("cl_khr_fp64"),
      .int64_atomics = info.has_extension("cl_khr_int64_base_atomics"),
      .extensions = split(info.text(CL_DEVICE_EXTENSIONS), ' '),
  };
}

std::vector<registry::Device> detail::choose_chain(const Settings& settings,
                                                   const Requirements& requirements) {
  const registry::Inventory found = inventory_with_warnings(settings, registry::Scope::needed);
  std::vector<registry::Device> choices = unwrap(registry::listed_devices(found, settings));
  if (settings.device.empty()) choices = registry::failover_chain(found, choices.front());
  // One device's id may be a part of another's name.
  if (std::ranges::count(choices, settings.device, &registry::Device::id) != 0) {
    std::erase_if(choices, [&](const auto& choice) { return choice.id != settings.device; });
  }
  const auto falls_short = [&](const registry::Device& device) {
    return !missing_requirement(public_device(device), requirements).empty();
  };
  const auto best = std::ranges::find_if_not(choices, falls_short);
  if (best == choices.end()) {
    std::string reasons;
    for (const registry::Device& choice : choices) {
      reasons += fmt::format("{}{} lacks {}", reasons.empty() ? "" : "; ", choice.info.name(),
                             missing_requirement(public_device(choice), requirements));
    }
    refuse(CL_DEVICE_NOT_FOUND, "no device meets the requirements: {}", reasons);
  }
  // The engine stays whatever it lacks: it ends every chain, and can only be tried.
  std::vector<registry::Device> chain = registry::failover_chain(found, *best);
  chain.erase(std::remove_if(chain.begin(), chain.end() - 1, falls_short), chain.end() - 1);
  return chain;
}

std::vector<Device> devices() {
  const os::DeferCancellation until_the_call_returns;
  const auto found =
      detail::inventory_with_warnings(detail::current_settings(), registry::Scope::everything);
  std::vector<Device> all;
  std::ranges::transform(found.devices, std::back_inserter(all), detail::public_device);
  return all;
}

}  // namespace surefoot::v1
