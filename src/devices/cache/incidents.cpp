#include "devices/cache/incidents.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "devices/cache/store.hpp"
#include "ipc/codec.hpp"
#include "platform/descriptor.hpp"
#include "platform/directory.hpp"
#include "platform/host.hpp"
#include "platform/scratch_directory.hpp"
#include "platform/trusted_path.hpp"

template <>
constexpr int surefoot::codec::field_count<surefoot::registry::Incident> = 6;

namespace surefoot::registry {
namespace {

constexpr Time one_day = std::chrono::nanoseconds(std::chrono::days(1)).count();
constexpr Time incidents_last = 7 * one_day;
constexpr std::size_t faults_that_demote = 3;
/// For each device. Every start reads them all.
constexpr std::size_t most_incidents = 12;
constexpr std::size_t longest_cause = 1000;

/// A shortage of memory, and a program or launch that the device turned down, are no defects. Nor
/// is the end of a worker whose link the program has closed.
bool is_a_defect(const Error& cause) {
  if (cause.fault == Fault::device && os::program_closed_descriptors()) return false;
  if (is_fatal_shortage(cause.message)) return false;
  constexpr int first_refusal = CL_INVALID_VALUE;
  const bool refused = cause.code <= first_refusal && cause.code != CL_INVALID_COMMAND_QUEUE &&
                       cause.code != CL_INVALID_CONTEXT && cause.code != CL_INVALID_DEVICE;
  return (cause.fault == Fault::wrong_result || cause.fault == Fault::device) && !refused &&
         cause.code != CL_OUT_OF_HOST_MEMORY && cause.code != CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

std::optional<Incident> read_incident(const std::string& path) {
  const auto bytes = read_checksummed(path);
  if (!bytes) return std::nullopt;
  Incident incident;
  codec::Reader reader(*bytes);
  reader(incident);
  return reader.read_exactly_all() ? std::optional(incident) : std::nullopt;
}

/// Keeps the newest of the files whose paths start with `series`.
void prune(const std::string& directory, const std::string& series, Time now) {
  if (!os::is_private_directory(directory)) return;
  std::vector<std::string> paths = os::entries_of(directory);
  std::ranges::reverse(paths);
  std::size_t kept = 0;
  for (const std::string& path : paths) {
    if (!path.ends_with(".incident")) continue;
    const auto incident = read_incident(path);
    if (!incident || now - incident->time > incidents_last ||
        (path.starts_with(series) && ++kept > most_incidents)) {
      os::remove_tree(path);
    }
  }
}

}  // namespace

void record_incident(const Device& device, const Error& cause, const std::string& destination,
                     bool slept, const Settings& settings) {
  const std::string store = store_directory(settings);
  if (store.empty() || device.kind == Kind::engine) return;
  const Incident incident{
      .device_key = device.key,
      .time = wall_clock_now(),
      .cause = cause.message.substr(0, longest_cause),
      .destination = destination,
      .counts = !slept && is_a_defect(cause),
      .is_wrong_result = cause.fault == Fault::wrong_result && is_a_defect(cause)};
  Bytes bytes;
  codec::Writer{bytes}(incident);
  // A file each, so that processes need no lock. Those that count are not pushed out by the others.
  const std::string directory = store + "/incidents";
  const std::string series = fmt::format("{}/{}-{:d}-", directory, device.key, incident.counts);
  write_checksummed(fmt::format("{}{:020}-{}.incident", series, incident.time, os::process_token()),
                    bytes);
  prune(directory, series, incident.time);
}

std::vector<Incident> read_incidents(const std::string& store, Time now) {
  std::vector<Incident> incidents;
  if (store.empty()) return incidents;
  for (const std::string& path : os::entries_of(store + "/incidents")) {
    auto incident = path.ends_with(".incident") ? read_incident(path) : std::nullopt;
    if (incident && incident->time <= now && now - incident->time <= incidents_last) {
      incidents.push_back(*std::move(incident));
    }
  }
  std::ranges::sort(incidents, {}, &Incident::time);
  return incidents;
}

bool should_rank_last(const std::vector<Incident>& of_one_device, Time now) {
  std::vector<Time> times;
  for (const Incident& incident : of_one_device) {
    if (!incident.counts) continue;
    times.push_back(incident.time);
    if (times.size() >= faults_that_demote && now - incident.time < one_day &&
        incident.time - times[times.size() - faults_that_demote] < one_day) {
      return true;
    }
  }
  return false;
}

}  // namespace surefoot::registry
