#include "platform/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "platform/files.hpp"
#include "platform/launcher.hpp"
#include "platform/target.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

std::string text_of(const std::string& path) {
  auto text = read_file(path, std::size_t{4} << 20);
  return text ? *std::move(text) : std::string();
}

/// The number that starts `text`, or 0: which also stands for a cgroup's "max" and "-1".
std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// The directories whose limits bind this process: its cgroup and all above it, in version 2's
/// tree and in version 1's tree for `controller`.
std::vector<std::string> cgroup_directories(const std::string& controller) {
  std::vector<std::string> directories;
  for (const std::string& line : split(text_of("/proc/self/cgroup"), '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const auto controllers = split(line.substr(first + 1, second - first - 1), ',');
    if (!controllers.empty() && std::ranges::count(controllers, controller) == 0) continue;
    std::string directory = "/sys/fs/cgroup/" + (controllers.empty() ? "" : controller + "/");
    directories.push_back(directory);
    for (const std::string& part : split(line.substr(second + 1), '/')) {
      directories.push_back(directory += part + "/");
    }
  }
  return directories;
}

unsigned cores_in_affinity(pid_t process) {
  std::array<cpu_set_t, 16> sets{};
  if (sched_getaffinity(process, sizeof sets, sets.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof sets, sets.data());
}

std::string cpuinfo_field(std::string_view cpuinfo, std::string_view name) {
  const std::size_t colon = cpuinfo.find(':', cpuinfo.find(name));
  if (colon == std::string_view::npos) return {};
  return std::string(trimmed(cpuinfo.substr(colon + 1, cpuinfo.find('\n', colon) - colon - 1)));
}

/// The number after `name` in a table such as /proc/meminfo, or 0.
std::uint64_t number_after(const std::string& table, const std::string& name) {
  const std::size_t at = ("\n" + table).find("\n" + name);
  if (at == std::string::npos) return 0;
  return leading_number(trimmed(std::string_view(table).substr(at + name.size())));
}

/// 0 if the cgroup has none.
std::uint64_t memory_limit(const std::string& directory) {
  const std::uint64_t limit = leading_number(text_of(directory + "memory.max"));
  return limit != 0 ? limit : leading_number(text_of(directory + "memory.limit_in_bytes"));
}

std::uint64_t within_quota(std::uint64_t cores) {
  for (const std::string& directory : cgroup_directories("cpu")) {
    auto limit = split(text_of(directory + "cpu.max"), ' ');
    if (limit.size() != 2) {
      limit = {text_of(directory + "cpu.cfs_quota_us"), text_of(directory + "cpu.cfs_period_us")};
    }
    const std::uint64_t quota = leading_number(limit[0]);
    const std::uint64_t period = leading_number(limit[1]);
    if (quota != 0 && period != 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return cores;
}

struct ArmCore {
  unsigned long implementer;
  unsigned long part;  ///< 0 for any.
  const char* name;
};

constexpr std::array<ArmCore, 18> arm_cores{{
    {0x41, 0xd03, "Arm Cortex-A53"},
    {0x41, 0xd05, "Arm Cortex-A55"},
    {0x41, 0xd07, "Arm Cortex-A57"},
    {0x41, 0xd08, "Arm Cortex-A72"},
    {0x41, 0xd09, "Arm Cortex-A73"},
    {0x41, 0xd0b, "Arm Cortex-A76"},
    {0x41, 0xd0c, "Arm Neoverse N1"},
    {0x41, 0xd40, "Arm Neoverse V1"},
    {0x41, 0xd41, "Arm Cortex-A78"},
    {0x41, 0xd42, "Arm Cortex-A78AE"},
    {0x41, 0xd49, "Arm Neoverse N2"},
    {0x41, 0xd4f, "Arm Neoverse V2"},
    {0x46, 0x001, "Fujitsu A64FX"},
    {0x48, 0, "HiSilicon Kunpeng"},
    {0x4e, 0, "NVIDIA Tegra"},
    {0x51, 0, "Qualcomm Snapdragon"},
    {0x61, 0, "Apple silicon"},
    {0xc0, 0, "AmpereOne"},
}};

/// Arm's cores have numbers, and no name of their own.
std::string processor_name(const std::string& cpuinfo) {
  const auto number = [&](std::string_view field) {
    return std::strtoul(cpuinfo_field(cpuinfo, field).c_str(), nullptr, 16);
  };
  const unsigned long implementer = number("CPU implementer");
  const unsigned long part = number("CPU part");
  for (const ArmCore& core : arm_cores) {
    if (core.implementer == implementer && (core.part == 0 || core.part == part)) return core.name;
  }
  const std::string name = cpuinfo_field(cpuinfo, "model name");
  return name.empty() ? std::string(architecture()) : name;
}

/// The C library knows it only where an instruction tells.
std::uint64_t last_cache_size() {
  const long known = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
  if (known > 0) return known;
  const auto kibibytes = [](const std::string& index) {
    return leading_number(text_of("/sys/devices/system/cpu/cpu0/cache/index" + index + "/size"));
  };
  return std::max(kibibytes("2"), kibibytes("3")) << 10;
}

}  // namespace

unsigned allowed_cores() {
  return within_quota(cores_in_affinity(0));
}

unsigned usable_cores() {
  // A rank may be bound to cores of its own, to a socket that it shares, or not at all. So it takes
  // its share of the launcher's cores, as far as its binding allows.
  const std::uint64_t own = cores_in_affinity(0);
  const std::uint64_t cores =
      within_quota(std::max<std::uint64_t>(own, cores_in_affinity(launcher_process())));
  const LocalRank rank = local_rank();
  const std::uint64_t share = cores / rank.count + (rank.index < cores % rank.count ? 1 : 0);
  return std::max<unsigned>(std::min(share, own), 1);
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& directory : cgroup_directories("memory")) {
    if (const std::uint64_t limit = memory_limit(directory)) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::uint64_t available_memory() {
  std::uint64_t bytes = number_after(text_of("/proc/meminfo"), "MemAvailable:") * 1024;
  if (bytes == 0) bytes = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& directory : cgroup_directories("memory")) {
    const std::uint64_t limit = memory_limit(directory);
    if (limit == 0) continue;
    const std::string use = text_of(directory + "memory.stat");
    const std::uint64_t taken =
        std::max(number_after(use, "anon ") + number_after(use, "shmem "),
                 number_after(use, "total_rss ") + number_after(use, "total_shmem "));
    bytes = std::min(bytes, limit - std::min(limit, taken));
  }
  return bytes;
}

Processor processor() {
  const std::string cpuinfo = text_of("/proc/cpuinfo");
  Processor found;
  found.name = processor_name(cpuinfo);
  // The highest frequency comes first because the current one varies from run to run.
  found.clock_mhz =
      leading_number(text_of("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq")) / 1000;
  if (found.clock_mhz == 0) found.clock_mhz = leading_number(cpuinfo_field(cpuinfo, "cpu MHz"));
  // Arm's virtual machines tell neither. Programs multiply by it, to rank devices.
  constexpr unsigned nominal_mhz = 2000;
  if (found.clock_mhz == 0) found.clock_mhz = nominal_mhz;
  found.cache_line = std::max(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 64L);
  found.cache_size = std::max<std::uint64_t>(last_cache_size(), 256 << 10);
  return found;
}

}  // namespace surefoot::os
