#pragma once

#include <string>
#include <vector>

// What the kernel shows of the machine's GPUs. No device is opened.
namespace surefoot::os {

/// A file under /dev through which drivers reach a GPU.
struct DeviceNode {
  std::string path;
  bool can_open = false;  ///< For reading and writing, by this process.
  unsigned group = 0;
  bool group_may_open = false;
  /// Whether its mode lets this process in. If it still cannot, a cgroup or the like forbids it.
  bool mode_allows = false;
};

[[nodiscard]] std::vector<DeviceNode> gpu_device_nodes();

/// The group's number, if it has no name.
[[nodiscard]] std::string group_name(unsigned group);

struct PciGpu {
  std::string address;  ///< "0000:01:00.0"
  unsigned vendor = 0;
  unsigned model = 0;
  std::string kernel_driver;  ///< Empty if none is bound to it.
};

/// The display controllers on the PCI bus, and AMD's GPUs that call themselves accelerators.
[[nodiscard]] std::vector<PciGpu> pci_gpus();

/// A part of a system on a chip. No bus can be asked for these: the firmware's device tree lists
/// them.
struct PlatformDevice {
  std::string name;                     ///< "fb000000.gpu"
  std::vector<std::string> compatible;  ///< "arm,mali-valhall-csf", the most exact first.
  std::string kernel_driver;            ///< Empty if none is bound to it.
};

[[nodiscard]] std::vector<PlatformDevice> platform_devices();

}  // namespace surefoot::os
