#include "cli/soc_gpus.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "platform/files.hpp"
#include "platform/gpu_hardware.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

struct SocGpu {
  std::string_view name;
  /// Among the device tree's words for it. A final `*` stands for any ending.
  std::array<std::string_view, 4> compatible;
  std::string_view word;  ///< In the name or the vendor that OpenCL drivers give it.
  std::string_view kernel_module;
  std::string_view mesa_driver;  ///< Empty if Mesa has no OpenCL for it.
  /// The maker's own kernel driver, which Mesa cannot use, and what to install for that.
  std::string_view makers_module;
  std::string_view makers_advice;
};

// Malis before Midgard, and VideoCores before the Raspberry Pi 4's, cannot run compute kernels.
constexpr std::string_view mali_advice =
    "That is Arm's own kernel driver. Install the libmali that the board's maker supplies for it, "
    "and name it in a file of /etc/OpenCL/vendors.";
constexpr std::array<SocGpu, 6> soc_gpus{{
    {"Mali", {"arm,mali-valhall-csf"}, "mali", "panthor", "panfrost", "mali", mali_advice},
    {"Mali",
     {"arm,mali-t*", "arm,mali-midgard", "arm,mali-bifrost", "arm,mali-valhall*"},
     "mali",
     "panfrost",
     "panfrost",
     "mali",
     mali_advice},
    {"Adreno",
     {"qcom,adreno", "qcom,kgsl-3d0"},
     "qualcomm",
     "msm",
     "freedreno",
     "kgsl-3d",
     "That is Qualcomm's own kernel driver. Install its Adreno OpenCL libraries from the board's "
     "maker."},
    {"Apple", {"apple,agx-*"}, "apple", "asahi", "asahi"},
    {"VideoCore", {"brcm,2711-v3d", "brcm,2712-v3d"}, "v3d", "v3d", "v3d"},
    {"Tegra",
     {"nvidia,gm20b", "nvidia,gp10b", "nvidia,gv11b", "nvidia,ga10b"},
     "nvidia",
     "nvgpu",
     "",
     "",
     "NVIDIA has no OpenCL driver for it. PoCL serves it if it is built with CUDA."},
}};

bool is_compatible(const os::PlatformDevice& device, const SocGpu& gpu) {
  return std::ranges::find_first_of(
             device.compatible, gpu.compatible,
             [](std::string_view word, std::string_view pattern) {
               return pattern.ends_with('*')
                          ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                          : !pattern.empty() && word == pattern;
             }) != device.compatible.end();
}

bool is_served(const SocGpu& gpu, const registry::Inventory& inventory) {
  const auto shows_it = [&](const registry::Device& device) {
    const std::string names = device.info.text(CL_DEVICE_NAME) + device.info.text(CL_DEVICE_VENDOR);
    return registry::is_gpu_or_accelerator(device.kind) &&
           lower_case(names).find(gpu.word) != std::string::npos;
  };
  return std::ranges::any_of(inventory.devices, shows_it) ||
         std::ranges::any_of(inventory.failed, shows_it);
}

std::string how_to_serve(const SocGpu& gpu, const std::string& kernel_driver) {
  if (gpu.mesa_driver.empty() || kernel_driver == gpu.makers_module)
    return std::string(gpu.makers_advice);
  const std::string enabled = os::environment("RUSTICL_ENABLE").value_or("");
  if (enabled.find(gpu.mesa_driver) != std::string::npos) {
    return "Install Mesa's OpenCL driver, or a newer one than this system has. On Debian:\n"
           "  sudo apt install mesa-opencl-icd";
  }
  return fmt::format(
      "Install Mesa's OpenCL driver, and let it use this GPU. On Debian:\n"
      "  sudo apt install mesa-opencl-icd\n  export RUSTICL_ENABLE={}",
      gpu.mesa_driver);
}

}  // namespace

std::vector<Cause> unserved_soc_gpus(const registry::Inventory& inventory) {
  const bool skips_a_driver = std::ranges::any_of(inventory.drivers, [](const auto& driver) {
    return driver.verdict.status == registry::Status::disabled;
  });
  std::vector<Cause> causes;
  for (const os::PlatformDevice& device : os::platform_devices()) {
    const auto* gpu = std::ranges::find_if(
        soc_gpus, [&](const SocGpu& kind) { return is_compatible(device, kind); });
    if (gpu == soc_gpus.end() || is_served(*gpu, inventory)) continue;
    const std::string which =
        fmt::format("The {} GPU {} ({})", gpu->name, device.name, device.compatible.front());
    if (device.kernel_driver.empty()) {
      causes.push_back({which + " has no kernel driver.",
                        fmt::format("Load it. If that fails, this kernel was built without it:\n"
                                    "  sudo modprobe {}",
                                    gpu->kernel_module)});
    } else if (!skips_a_driver) {
      causes.push_back({fmt::format("{} has the kernel driver {}, but no OpenCL driver shows it.",
                                    which, device.kernel_driver),
                        how_to_serve(*gpu, device.kernel_driver)});
    }
  }
  return causes;
}

}  // namespace surefoot::cli
