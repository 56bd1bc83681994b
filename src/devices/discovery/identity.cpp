#include "devices/discovery/identity.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>

#include "backends/cpu/info/engine_device.hpp"
#include "platform/display.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

/// Parts of the names of simulators, and of GPUs that are only software.
constexpr std::array<std::string_view, 8> simulator_names{
    "oclgrind",    "llvmpipe",  "softpipe",  "lavapipe",
    "swiftshader", "simulator", "emulation", "basic render driver"};

}  // namespace

Kind kind_of(const DeviceInfo& info) {
  const std::string names = lower_case(info.name() + "\n" + info.platform_name);
  const auto is_named = [&](std::string_view part) { return names.find(part) != names.npos; };
  if (std::ranges::any_of(simulator_names, is_named)) return Kind::simulator;
  const auto type = info.get<cl_device_type>(CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return Kind::cpu_driver;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) {
    const bool integrated = info.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE ||
                            info.get<cl_bool>(CL_DEVICE_INTEGRATED_MEMORY_NV) != CL_FALSE;
    return integrated ? Kind::integrated_gpu : Kind::discrete_gpu;
  }
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? Kind::accelerator : Kind::simulator;
}

namespace {

/// Empty if the device does not tell.
std::string pci_address(const DeviceInfo& info) {
  const auto address = [](unsigned domain, unsigned bus, unsigned device, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
  };
  const auto khronos = info.get<std::array<cl_uint, 4>>(CL_DEVICE_PCI_BUS_INFO_KHR);
  if (khronos != decltype(khronos){}) {
    return address(khronos[0], khronos[1], khronos[2], khronos[3]);
  }
  constexpr cl_device_info bus_nv = 0x4008;
  constexpr cl_device_info slot_nv = 0x4009;
  constexpr cl_device_info domain_nv = 0x400A;
  if (info.answers.contains(bus_nv)) {
    const auto slot = info.get<cl_uint>(slot_nv);
    return address(info.get<cl_uint>(domain_nv), info.get<cl_uint>(bus_nv), slot >> 3, slot & 7);
  }
  // A type, padding, and then the bus, device and function.
  const auto amd = info.get<std::array<cl_uchar, 24>>(CL_DEVICE_TOPOLOGY_AMD);
  return amd[0] == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD ? address(0, amd[21], amd[22], amd[23]) : "";
}

/// Its bytes, or empty if the device does not tell.
std::string uuid(const DeviceInfo& info) {
  const auto bytes = info.get<std::array<char, CL_UUID_SIZE_KHR>>(CL_DEVICE_UUID_KHR);
  return bytes == decltype(bytes){} ? "" : std::string(bytes.begin(), bytes.end());
}

bool drives_display(const DeviceInfo& info) {
  // NVIDIA's driver limits a kernel's time just when a display depends on the card.
  if (info.get<cl_bool>(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV) != CL_FALSE) return true;
  const std::string address = pci_address(info);
  return !address.empty() && os::drives_display(address);
}

/// What tells a device from others. A library's file name is left out: it changes with its version.
std::string fingerprint(const Driver& driver, const DeviceInfo& info) {
  std::string hardware = uuid(info) + pci_address(info);
  if (!hardware.empty()) return hardware;
  return driver.real_path.substr(0, driver.real_path.rfind('/')) + "\n" + info.name();
}

/// FNV-1a, folded. Users keep ids in their config files, so this must never change.
std::uint32_t digest(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return (hash >> 24) ^ (hash & 0xffffff);
}

}  // namespace

Device engine(const Settings& settings) {
  return {.id = "cpu", .kind = Kind::engine, .info = engine_device(settings)};
}

std::string short_name(const std::string& library) {
  std::string name = lower_case(library.substr(library.rfind('/') + 1));
  name = name.substr(0, name.find(".so"));
  if (name.starts_with("lib")) name.erase(0, 3);
  if (name.ends_with("-opencl")) name.resize(name.rfind('-'));
  const auto is_odd = [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); };
  std::ranges::replace_if(name, is_odd, '-');
  return name.empty() || name.starts_with('-') ? "driver" + name : name;
}

std::vector<Device> identify(const Driver& driver, std::vector<DeviceInfo> infos) {
  std::vector<Device> devices;
  std::vector<std::string> fingerprints;
  for (DeviceInfo& info : infos) {
    const std::string& print = fingerprints.emplace_back(fingerprint(driver, info));
    const auto ordinal = std::ranges::count(fingerprints, print);
    devices.push_back({.id = fmt::format("{}-{:06x}", short_name(driver.library),
                                         digest(fmt::format("{}\n{}", ordinal, print))),
                       .kind = kind_of(info),
                       .drives_display = drives_display(info),
                       .info = std::move(info),
                       .library = driver.library,
                       .index = devices.size()});
  }
  return devices;
}

bool same_hardware(const Device& one, const Device& other) {
  // One driver may split a card into several devices, which then share its address.
  if (one.library == other.library) return false;
  if (!is_gpu_or_accelerator(one.kind) || !is_gpu_or_accelerator(other.kind)) return false;
  const auto agree_on = [&](auto property) {
    const std::string value = property(one.info);
    return !value.empty() && value == property(other.info);
  };
  return agree_on(uuid) || agree_on(pci_address);
}

}  // namespace surefoot::registry
