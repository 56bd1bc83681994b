#include "platform/gpu_hardware.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "platform/directory.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

std::string last_part(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

/// /dev is not listed, since it may have thousands of entries.
std::vector<std::string> candidate_nodes() {
  std::vector<std::string> paths{"/dev/kfd", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"};
  for (const std::string& entry : entries_of(system_path("/dev/dri"))) {
    if (last_part(entry).starts_with("renderD")) paths.push_back("/dev/dri/" + last_part(entry));
  }
  if (!file_stamp(system_path("/dev/nvidiactl")).empty()) {
    constexpr int most_cards = 32;
    paths.insert(paths.end(), {"/dev/nvidiactl", "/dev/nvidia-uvm"});
    for (int card = 0; card < most_cards; ++card) {
      paths.push_back("/dev/nvidia" + std::to_string(card));
    }
  }
  return paths;
}

unsigned hexadecimal_in(const std::string& path) {
  return std::strtoul(system_text(path).c_str(), nullptr, 16);
}

std::string kernel_driver_of(const std::string& device) {
  std::error_code unbound;
  return last_part(std::filesystem::read_symlink(device + "/driver", unbound));
}

}  // namespace

std::vector<DeviceNode> gpu_device_nodes() {
  std::vector<DeviceNode> nodes;
  for (const std::string& path : candidate_nodes()) {
    const std::string file = system_path(path);
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) continue;
    const auto has = [&](mode_t bits) { return (status.st_mode & bits) == bits; };
    const bool is_member = status.st_gid == getegid() || group_member(status.st_gid) != 0;
    const mode_t own_bits = status.st_uid == geteuid() ? S_IRUSR | S_IWUSR
                            : is_member                ? S_IRGRP | S_IWGRP
                                                       : S_IROTH | S_IWOTH;
    nodes.push_back({.path = path,
                     .can_open = faccessat(AT_FDCWD, file.c_str(), R_OK | W_OK, AT_EACCESS) == 0,
                     .group = status.st_gid,
                     .group_may_open = has(S_IRGRP | S_IWGRP),
                     .mode_allows = has(own_bits)});
  }
  return nodes;
}

std::string group_name(unsigned group) {
  struct group entry{};
  struct group* found = nullptr;
  std::vector<char> strings(std::size_t{1} << 20);
  getgrgid_r(group, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->gr_name : std::to_string(group);
}

std::vector<PciGpu> pci_gpus() {
  constexpr unsigned display_class = 0x03;
  constexpr unsigned accelerator_class = 0x12;
  constexpr unsigned amd = 0x1002;
  const std::string bus = "/sys/bus/pci/devices/";
  std::vector<PciGpu> gpus;
  for (const std::string& entry : entries_of(system_path(bus))) {
    const std::string address = last_part(entry);
    const unsigned kind = hexadecimal_in(bus + address + "/class") >> 16;
    if (kind != display_class && kind != accelerator_class) continue;
    const unsigned vendor = hexadecimal_in(bus + address + "/vendor");
    if (kind == accelerator_class && vendor != amd) continue;
    gpus.push_back(
        {address, vendor, hexadecimal_in(bus + address + "/device"), kernel_driver_of(entry)});
  }
  return gpus;
}

std::vector<PlatformDevice> platform_devices() {
  const std::string bus = "/sys/bus/platform/devices/";
  std::vector<PlatformDevice> devices;
  for (const std::string& entry : entries_of(system_path(bus))) {
    const std::string name = last_part(entry);
    devices.push_back({name, split(system_text(bus + name + "/of_node/compatible"), '\0'),
                       kernel_driver_of(entry)});
  }
  return devices;
}

}  // namespace surefoot::os
