#include "devices/cache/record.hpp"

#include <algorithm>

#include "devices/cache/store.hpp"
#include "devices/probe/features.hpp"
#include "ipc/codec.hpp"
#include "ipc/protocol.hpp"
#include "platform/host.hpp"

namespace surefoot::registry {
namespace {

/// A `DeviceListing` as it is stored. The devices are in the form in which a worker sends them.
struct StoredListing {
  Verdict verdict;
  Bytes devices;
  std::string cache_trouble;
  ProbeStamp stamp;
};

struct StoredRecord {
  StoredListing listing;
  std::vector<TestRun> test_runs;
  Dependencies dependencies;
};

}  // namespace
}  // namespace surefoot::registry

namespace surefoot::codec {
// clang-format off
template <> constexpr int field_count<registry::Dependencies> = 2;
template <> constexpr int field_count<registry::TestRun> = 5;
template <> constexpr int field_count<registry::ProbeStamp> = 3;
template <> constexpr int field_count<registry::StoredListing> = 4;
template <> constexpr int field_count<registry::StoredRecord> = 3;
template <> constexpr int field_count<registry::TestResult> = 2;
template <> constexpr int field_count<registry::Verdict> = 5;
template <> constexpr std::optional<registry::Status> last_value<registry::Status> = registry::Status::wrong;
template <> constexpr std::optional<registry::Expiry> last_value<registry::Expiry> = registry::Expiry::lasting;
// clang-format on
}  // namespace surefoot::codec

namespace surefoot::registry {

ProbeStamp ProbeStamp::now(const Settings& settings) {
  return {wall_clock_now(), os::boot_id(), settings.probe_timeout};
}

const TestRun* ProbeRecord::test_run_of(const std::string& device_id) const {
  const auto found = std::ranges::find(test_runs, device_id, &TestRun::device_id);
  return found == test_runs.end() ? nullptr : &*found;
}

ProbeRecord read_record(const std::string& path) {
  const auto bytes = read_checksummed(path);
  if (!bytes) return {};
  StoredRecord stored;
  codec::Reader reader(*bytes);
  reader(stored);
  auto reply = protocol::decode_reply(stored.listing.devices);
  auto* devices = reply ? std::get_if<protocol::Devices>(&*reply) : nullptr;
  if (!reader.read_exactly_all() || devices == nullptr) return {};
  return {DeviceListing{std::move(stored.listing.verdict), std::move(devices->list),
                        std::move(stored.listing.cache_trouble), std::move(stored.listing.stamp)},
          std::move(stored.test_runs), std::move(stored.dependencies)};
}

void write_record(const std::string& path, const ProbeRecord& record) {
  if (!record.listing) return;
  const DeviceListing& listing = *record.listing;
  StoredRecord stored{{listing.verdict, {}, listing.cache_trouble, listing.stamp},
                      record.test_runs,
                      record.dependencies};
  protocol::encode(protocol::Reply(protocol::Devices{listing.devices}), stored.listing.devices);
  Bytes bytes;
  codec::Writer{bytes}(stored);
  write_checksummed(path, bytes);
}

bool is_still_valid(const Verdict& verdict, const ProbeStamp& then, const ProbeStamp& now) {
  if (verdict.status == Status::hung && now.step_timeout > then.step_timeout) return false;
  if (verdict.expiry == Expiry::lasting) return true;
  if (then.boot != now.boot) return false;
  if (verdict.expiry == Expiry::boot) return true;
  // A probe that ended while this process waited is as good as its own. One that lies ahead even
  // now shows that the clock was set back.
  if (then.time >= now.time) return then.time <= wall_clock_now();
  const std::chrono::nanoseconds age(now.time - then.time);
  return (verdict.expiry == Expiry::day && age < std::chrono::days(1)) ||
         (verdict.expiry == Expiry::minutes && age < std::chrono::minutes(10));
}

bool is_still_valid(const TestRun& test_run, const ProbeStamp& now) {
  const auto holds = [&](const TestResult& test) {
    return is_still_valid(test.verdict, test_run.stamp, now);
  };
  if (const TestResult* fatal = fatal_failure(test_run.tests)) return holds(*fatal);
  return std::ranges::all_of(test_run.tests, holds);
}

}  // namespace surefoot::registry
