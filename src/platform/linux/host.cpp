#include "platform/host.hpp"

#include <pwd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

constexpr std::size_t largest_system_file = std::size_t{64} << 10;

/// Its id and the tick at which it started. Empty if it is dead or stopped.
std::string token_if_running(const std::string& process_id) {
  const auto stat = read_file("/proc/" + process_id + "/stat", largest_system_file);
  if (!stat) return {};
  // The fields that follow the program's name, which may hold anything.
  const std::vector<std::string> fields = split(stat->substr(stat->rfind(')') + 1), ' ');
  constexpr std::size_t start_time = 19;
  if (fields.size() <= start_time || fields[0].find_first_of("TZX") == 0) return {};
  return process_id + "-" + fields[start_time];
}

Seconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string system_path(const std::string& path) {
  return environment("SUREFOOT_SYSROOT").value_or("") + path;
}

std::string system_text(const std::string& path) {
  const auto text = read_file(system_path(path), largest_system_file);
  return text ? std::string(trimmed(*text)) : "";
}

std::string host_name() {
  return system_text("/proc/sys/kernel/hostname");
}

std::string boot_id() {
  return system_text("/proc/sys/kernel/random/boot_id");
}

std::string machine_identity() {
  return system_text("/etc/machine-id") + "\n" + host_name();
}

std::string system_description() {
  constexpr std::string_view key = "PRETTY_NAME=";
  std::string distribution;
  for (const std::string& line : split(system_text("/etc/os-release"), '\n')) {
    if (line.starts_with(key)) distribution = line.substr(key.size()) + ", ";
  }
  std::erase(distribution, '"');
  return distribution + "Linux " + system_text("/proc/sys/kernel/osrelease");
}

std::string software_stamp() {
  std::string stamp;
  for (const char* version :
       {"/proc/sys/kernel/osrelease", "/sys/module/nvidia/version", "/sys/module/amdgpu/version"}) {
    stamp += system_text(version) + "\n";
  }
  for (const char* index : {"/etc/ld.so.cache", "/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite",
                            "/var/lib/pacman/local"}) {
    stamp += file_stamp(system_path(index)) + "\n";
  }
  return stamp;
}

// The device's number is left out, since it changes from mount to mount.
std::string file_stamp(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {:o} {}.{}", status.st_ino, status.st_size, status.st_mode,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string process_credentials() {
  std::string rights = fmt::format("{} {}", geteuid(), getegid());
  std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
  groups.resize(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  for (const gid_t group : groups) rights += fmt::format(",{}", group);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      rights += fmt::format(" {}", limit.rlim_cur);
    }
  }
  return rights;
}

std::string account_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : "";
}

std::vector<std::string> user_names() {
  std::vector<std::string> names;
  for (const char* variable : {"USER", "LOGNAME", "SUDO_USER"}) {
    if (auto name = environment(variable)) names.push_back(*std::move(name));
  }
  if (std::string name = account_name(); !name.empty()) names.push_back(std::move(name));
  return names;
}

std::vector<std::string> environment_entries() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return entries;
}

Seconds time_asleep() {
  return read_clock(CLOCK_BOOTTIME) - read_clock(CLOCK_MONOTONIC);
}

std::string process_token() {
  const std::string id = std::to_string(getpid());
  const std::string token = token_if_running(id);
  return token.empty() ? id : token;
}

bool is_running(const std::string& token) {
  const std::string id = token.substr(0, token.find_first_not_of("0123456789"));
  return !id.empty() && token_if_running(id) == token;
}

bool is_terminal(int descriptor) {
  return isatty(descriptor) == 1 && environment("TERM") != "dumb";
}

unsigned terminal_width(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace surefoot::os
