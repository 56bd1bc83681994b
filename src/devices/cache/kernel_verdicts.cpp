#include "devices/cache/kernel_verdicts.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "devices/cache/store.hpp"
#include "ipc/codec.hpp"
#include "platform/directory.hpp"
#include "platform/scratch_directory.hpp"

namespace surefoot::codec {

template <>
constexpr int field_count<registry::KernelVerdict> = 6;
template <>
constexpr std::optional<registry::KernelVerdict::Outcome>
    last_value<registry::KernelVerdict::Outcome> = registry::KernelVerdict::Outcome::wrong;

}  // namespace surefoot::codec

namespace surefoot::registry {
namespace {

/// Some thousands of programs. Each write lists them all.
constexpr std::uint64_t largest_kernel_store = std::uint64_t{512} << 10;
constexpr std::size_t longest_detail = 400;

std::string kernel_store(const Settings& settings) {
  const std::string store = store_directory(settings);
  return store.empty() ? "" : store + "/kernels";
}

std::vector<KernelVerdict> read_kernel_verdicts(const std::string& path) {
  const auto bytes = read_checksummed(path);
  if (!bytes) return {};
  std::vector<KernelVerdict> verdicts;
  codec::Reader reader(*bytes);
  reader(verdicts);
  if (!reader.read_exactly_all()) verdicts.clear();
  return verdicts;
}

void merge(std::vector<KernelVerdict>& verdicts, KernelVerdict fresh) {
  const auto old = std::ranges::find_if(verdicts, [&](const KernelVerdict& one) {
    return one.kernel == fresh.kernel && one.size_class == fresh.size_class;
  });
  if (old == verdicts.end()) {
    verdicts.push_back(std::move(fresh));
  } else if (!old->is_fault() || fresh.outcome > old->outcome) {
    *old = std::move(fresh);
  }
}

}  // namespace

KernelVerdicts::KernelVerdicts(const Device& device, const Settings& settings)
    : conditions_(fmt::format("{}\n{}\n{} {}\n", device.environment,
                              device.info.text(CL_DRIVER_VERSION), settings.float_tolerance,
                              settings.double_tolerance)),
      has_erred_lately_(std::ranges::any_of(device.incidents, &Incident::is_wrong_result)) {
  if (const std::string store = kernel_store(settings); !store.empty()) {
    path_start_ = fmt::format("{}/{}-", store, device.key);
  }
}

std::string KernelVerdicts::subject_for(const ProgramSource& source) const {
  std::string parts = source.link_options + (source.stand_in.unoptimised ? "\n0" : "\n1");
  for (const SourceUnit& unit : source.units) {
    parts += short_hash(unit.is_spirv() ? unit.spirv : unit.text) + short_hash(unit.options);
  }
  return subject_for(parts) + ".program";
}

std::string KernelVerdicts::subject_for(std::string_view name) const {
  return short_hash(conditions_ + std::string(name));
}

std::vector<KernelVerdict> KernelVerdicts::of(const std::string& subject) const {
  std::vector<KernelVerdict> verdicts;
  if (!path_start_.empty()) verdicts = read_kernel_verdicts(path_start_ + subject);
  const std::scoped_lock lock(mutex_);
  if (const auto own = unstored_.find(subject); own != unstored_.end()) {
    for (const KernelVerdict& verdict : own->second) merge(verdicts, verdict);
  }
  return verdicts;
}

bool KernelVerdicts::has_recorded_fault(const std::string& subject) const {
  const std::scoped_lock lock(mutex_);
  const auto own = unstored_.find(subject);
  return own != unstored_.end() && std::ranges::any_of(own->second, &KernelVerdict::is_fault);
}

void KernelVerdicts::record(const std::string& subject, KernelVerdict verdict) {
  verdict.time = wall_clock_now();
  verdict.detail.resize(std::min(verdict.detail.size(), longest_detail));
  const std::scoped_lock lock(mutex_);
  // A recovery depends on a fault's being found here, whatever becomes of the file.
  if (path_start_.empty() || verdict.is_fault()) merge(unstored_[subject], verdict);
  if (path_start_.empty()) return;
  // A verdict that another process writes meanwhile is lost, and will be reached again.
  std::vector<KernelVerdict> verdicts = read_kernel_verdicts(path_start_ + subject);
  merge(verdicts, std::move(verdict));
  Bytes bytes;
  codec::Writer{bytes}(verdicts);
  write_checksummed(path_start_ + subject, bytes, largest_kernel_store);
}

std::vector<KernelVerdict> kernel_verdicts_on(const Device& device, const Settings& settings) {
  std::vector<KernelVerdict> all;
  const std::string store = kernel_store(settings);
  if (store.empty()) return all;
  for (const std::string& path : os::entries_of(store)) {
    if (path.starts_with(fmt::format("{}/{}-", store, device.key)) && path.ends_with(".program")) {
      std::ranges::move(read_kernel_verdicts(path), std::back_inserter(all));
    }
  }
  std::ranges::sort(all, {}, &KernelVerdict::time);
  return all;
}

void forget_kernel_verdicts(const Settings& settings) {
  if (const std::string store = kernel_store(settings); !store.empty()) os::remove_tree(store);
}

}  // namespace surefoot::registry
