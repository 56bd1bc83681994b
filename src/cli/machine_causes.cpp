#include "cli/machine_causes.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/soc_gpus.hpp"
#include "platform/files.hpp"
#include "platform/gpu_hardware.hpp"

namespace surefoot::cli {
namespace {

struct GpuVendor {
  unsigned id;
  std::string_view name;
  std::string_view kernel_module;
  const char* visibility_variable;
  std::string_view how_to_install;
};

constexpr std::array<GpuVendor, 3> gpu_vendors{{
    {0x10de, "NVIDIA", "nvidia", "CUDA_VISIBLE_DEVICES",
     "Install NVIDIA's driver with its OpenCL part; a container needs the capability 'compute'. "
     "On Debian:\n  sudo apt install nvidia-driver nvidia-opencl-icd"},
    {0x1002, "AMD", "amdgpu", "ROCR_VISIBLE_DEVICES",
     "Install ROCm's OpenCL runtime, or Mesa's and set RUSTICL_ENABLE=radeonsi. On Debian:\n"
     "  sudo apt install mesa-opencl-icd"},
    {0x8086, "Intel", "i915", "ZE_AFFINITY_MASK",
     "Install Intel's compute runtime. On Debian:\n  sudo apt install intel-opencl-icd"},
}};

/// A part of a driver's file name, and a variable that chooses among that driver's devices.
constexpr std::array<std::pair<const char*, const char*>, 5> device_choosers{{
    {"nvidia", "CUDA_VISIBLE_DEVICES"},
    {"amdocl", "ROCR_VISIBLE_DEVICES"},
    {"amdocl", "GPU_DEVICE_ORDINAL"},
    {"igdrcl", "ZE_AFFINITY_MASK"},
    {"pocl", "POCL_DEVICES"},
}};

/// Files that one fix would open share one cause.
std::vector<Cause> causes_of_denial(const std::vector<os::DeviceNode>& nodes) {
  std::map<std::pair<std::string, std::string>, std::string> paths_by_reason;
  for (const os::DeviceNode& node : nodes) {
    if (node.can_open) continue;
    std::pair<std::string, std::string> reason;
    if (node.mode_allows) {
      reason = {"a container or a job scheduler forbids it",
                "Ask for the GPU when you start the container or the job."};
    } else if (node.group_may_open) {
      const std::string group = os::group_name(node.group);
      reason = {"you are not in the group " + group,
                fmt::format("Join it, then log in again:\n  sudo usermod -aG {} \"$USER\"",
                            shell_quoted(group))};
    } else {
      reason = {"its mode shuts out even its group, " + os::group_name(node.group),
                "Mend the udev rule that sets its mode. Until the next boot:\n  sudo chmod g+rw " +
                    shell_quoted(node.path)};
    }
    std::string& paths = paths_by_reason[reason];
    paths += (paths.empty() ? "" : ", ") + node.path;
  }
  std::vector<Cause> causes;
  causes.reserve(paths_by_reason.size());
  for (const auto& [reason, paths] : paths_by_reason) {
    causes.push_back({fmt::format("There is no permission to open {}: {}.", paths, reason.first),
                      reason.second});
  }
  return causes;
}

bool has_a_gpu_of(const registry::Inventory& inventory, unsigned vendor) {
  const auto is_one = [&](const registry::Device& device) {
    return registry::is_gpu_or_accelerator(device.kind) &&
           device.info.get<cl_uint>(CL_DEVICE_VENDOR_ID) == vendor;
  };
  return std::ranges::any_of(inventory.devices, is_one) ||
         std::ranges::any_of(inventory.failed, is_one);
}

/// A container sees every card on the bus, so one that is served vouches for its vendor's others.
std::optional<Cause> why_unserved(const os::PciGpu& gpu, const GpuVendor& vendor,
                                  const registry::Inventory& inventory) {
  const std::string card = fmt::format("The {} GPU at {} ({:04x}:{:04x})", vendor.name, gpu.address,
                                       gpu.vendor, gpu.model);
  if (gpu.kernel_driver.empty()) {
    return Cause{
        card + " has no kernel driver.",
        fmt::format("Load it. If that fails, it is not installed for this kernel, or Secure "
                    "Boot refuses it:\n  sudo modprobe {}",
                    vendor.kernel_module)};
  }
  if (gpu.kernel_driver == "vfio-pci") {
    return Cause{card + " is set aside for virtual machines, by vfio-pci.",
                 "To use it here, take it out of vfio-pci's options and reboot."};
  }
  const auto is_disabled = [](const registry::Driver& driver) {
    return driver.verdict.status == registry::Status::disabled;
  };
  if (has_a_gpu_of(inventory, gpu.vendor) || std::ranges::any_of(inventory.drivers, is_disabled)) {
    return std::nullopt;
  }
  const std::string detail = fmt::format(
      "{} has the kernel driver {}, but no OpenCL driver shows it.", card, gpu.kernel_driver);
  if (const auto value = os::environment(vendor.visibility_variable)) {
    return Cause{detail, fmt::format("{0} is '{1}', which may hide it:\n  unset {0}",
                                     vendor.visibility_variable, *value)};
  }
  return Cause{detail, std::string(vendor.how_to_install)};
}

}  // namespace

std::vector<Cause> machine_causes(const registry::Inventory& inventory) {
  std::vector<os::DeviceNode> nodes = os::gpu_device_nodes();
  // A job that was given one GPU is kept from the others on purpose.
  if (std::ranges::any_of(inventory.devices, registry::is_gpu_or_accelerator,
                          &registry::Device::kind)) {
    std::erase_if(nodes, [](const os::DeviceNode& node) { return node.mode_allows; });
  }
  std::vector<Cause> causes = causes_of_denial(nodes);
  for (const os::PciGpu& gpu : os::pci_gpus()) {
    const auto* vendor = std::ranges::find(gpu_vendors, gpu.vendor, &GpuVendor::id);
    auto cause = vendor == gpu_vendors.end() ? std::nullopt : why_unserved(gpu, *vendor, inventory);
    if (!cause) continue;
    const auto same_fix = std::ranges::find(causes, cause->advice, &Cause::advice);
    if (same_fix == causes.end()) {
      causes.push_back(*std::move(cause));
    } else {
      same_fix->detail += " The same goes for " + gpu.address + ".";
    }
  }
  std::ranges::move(unserved_soc_gpus(inventory), std::back_inserter(causes));
  return causes;
}

std::vector<Cause> permissions_lacking_for(const registry::Driver& driver) {
  const auto is_nvidias = [](const std::string& path) {
    return path.find("nvidia") != std::string::npos;
  };
  std::vector<os::DeviceNode> nodes = os::gpu_device_nodes();
  std::erase_if(nodes, [&](const os::DeviceNode& node) {
    return is_nvidias(node.path) != is_nvidias(driver.library);
  });
  return causes_of_denial(nodes);
}

std::vector<Cause> variables_hiding_from(const registry::Driver& driver) {
  const std::string file = driver.library.substr(driver.library.rfind('/') + 1);
  std::vector<Cause> causes;
  for (const auto& [part, variable] : device_choosers) {
    const auto value = os::environment(variable);
    if (!value || file.find(part) == std::string::npos) continue;
    causes.push_back({fmt::format("{} is '{}', which may hide its devices.", variable, *value),
                      fmt::format("If that is not meant:\n  unset {}", variable)});
  }
  return causes;
}

}  // namespace surefoot::cli
