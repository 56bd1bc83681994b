#include "devices/cache/store.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>

#include "platform/cache_files.hpp"
#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/gpu_hardware.hpp"
#include "platform/handover.hpp"
#include "platform/host.hpp"
#include "platform/machine.hpp"
#include "platform/scratch_directory.hpp"
#include "platform/trusted_path.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

constexpr std::string_view format_line = "surefoot verdicts 1\n";
constexpr std::size_t largest_checksummed_file = std::size_t{4} << 20;
constexpr std::chrono::days unused_machines_last{90};

/// How the names start of the variables that choose a driver's devices or change how it works.
// clang-format off
constexpr std::array<std::string_view, 31> driver_variables{
    "CUDA_", "NVIDIA_", "__NV",                                                   // NVIDIA
    "AMD_", "GPU_", "HIP_", "HSA_", "ROC_", "ROCM_", "ROCR_",                     // AMD
    "CL_CONFIG_", "IGC_", "NEO", "Override", "ZE_",                               // Intel
    "CLOVER_", "DRI_PRIME", "GALLIUM_", "LIBGL_", "LP_", "MESA_", "RUSTICL_",     // Mesa
    "POCL_", "OCLGRIND_", "CLVK_", "VK_", "SUREFOOT_TEST_FAULT",                  // Others
    "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT", "LIBRARY_PATH"};                 // Linkers
// clang-format on

/// Jobs often get a kernel cache each, and a driver is never blamed for the state of that.
bool affects_drivers(const std::string& entry) {
  return std::ranges::any_of(driver_variables,
                             [&](auto start) { return entry.starts_with(start); }) &&
         entry.find("CACHE") > entry.find('=');
}

/// Some drivers run it to build a kernel, so a job whose PATH lacks it must not speak for others.
std::string stamp_of_linker() {
  for (const std::string& directory : split(os::environment("PATH").value_or(""), ':')) {
    if (std::string stamp = os::file_stamp(directory + "/ld"); !stamp.empty()) return stamp;
  }
  return {};
}

std::string_view as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::string short_hash(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

std::string driver_key(const Driver& driver) {
  const std::string& path = driver.real_path.empty() ? driver.library : driver.real_path;
  return short_hash(path + "\n" + os::file_stamp(driver.real_path));
}

std::string device_key(const Driver& driver, const std::string& device_id) {
  return driver_key(driver) + "-" + device_id;
}

std::string environment_fingerprint() {
  std::vector<std::string> lines = os::environment_entries();
  std::erase_if(lines, std::not_fn(affects_drivers));
  std::ranges::sort(lines);
  for (const os::DeviceNode& node : os::gpu_device_nodes()) {
    lines.push_back(node.path + (node.can_open ? " open" : " closed"));
  }
  lines.push_back(stamp_of_linker());
  if (const auto conda = os::environment("CONDA_PREFIX")) {
    lines.push_back(os::file_stamp(*conda + "/conda-meta/history"));
  }
  // CPU drivers size their devices by the cores and memory that the process may use.
  std::string text =
      fmt::format("{}\n{}\n{}{}\n{} {}\n", SUREFOOT_VERSION,
                  os::file_stamp(os::install_root() + "/bin/surefoot-driver"), os::software_stamp(),
                  os::process_credentials(), os::allowed_cores(), os::usable_memory());
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

std::string store_directory(const Settings& settings) {
  if (settings.cache_dir.empty()) return {};
  const std::string machine =
      short_hash(fmt::format("{}\n{}", os::machine_identity(), os::user_id()));
  return os::private_directory_or_fallback(settings.cache_dir + "/verdicts/" + machine,
                                           "verdicts-" + machine);
}

void prepare_store(const std::string& directory) {
  if (directory.empty() || !os::file_stamp(directory).empty()) return;
  const auto long_ago = std::filesystem::file_time_type::clock::now() - unused_machines_last;
  const std::string parent = directory.substr(0, directory.rfind('/'));
  const bool is_in_cache = parent.ends_with("/verdicts") && os::is_private_directory(parent);
  for (const std::string& other : os::entries_of(is_in_cache ? parent : "")) {
    std::error_code unknown;
    const auto changed = std::filesystem::last_write_time(other, unknown);
    const bool is_a_store =
        other.size() == directory.size() &&
        other.find_first_not_of("0123456789abcdef", parent.size() + 1) == std::string::npos;
    if (is_a_store && !unknown && changed < long_ago && os::is_private_directory(other)) {
      os::remove_tree(other);
    }
  }
  std::ignore = os::make_private_directory(directory);
}

std::optional<Bytes> read_checksummed(const std::string& path) {
  const auto file = os::read_cache_file(path, largest_checksummed_file);
  const std::size_t head_size = format_line.size() + short_hash("").size();
  if (!file || file->size() < head_size) return std::nullopt;
  const auto* first = reinterpret_cast<const std::byte*>(file->data());
  Bytes contents(first + head_size, first + file->size());
  if (!file->starts_with(std::string(format_line) + short_hash(as_text(contents)))) {
    return std::nullopt;
  }
  return contents;
}

void write_checksummed(const std::string& path, const Bytes& contents,
                       std::uint64_t largest_directory) {
  const std::string_view text = as_text(contents);
  const auto written =
      os::write_cache_file(path, std::string(format_line).append(short_hash(text)).append(text));
  if (!written) log_text(LogLevel::info, written.error().message);
  os::trim_cache_directory(path.substr(0, path.rfind('/')), largest_directory);
}

}  // namespace surefoot::registry
