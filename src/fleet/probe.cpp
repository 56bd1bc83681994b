#include "fleet/probe.hpp"

#include <system_error>

#include "base/os/threads.hpp"
#include "fleet/identity.hpp"
#include "fleet/self_test.hpp"
#include "remote/worker.hpp"

namespace surefoot::fleet {
namespace {

/// Runs `job(0)` to `job(count - 1)` at once, or in turn where threads have run out.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::vector<std::exception_ptr> thrown(count);
  const auto guarded = [&](std::size_t index) {
    try {
      job(index);
    } catch (...) {
      thrown[index] = std::current_exception();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t index = 1; index < count; ++index) {
    try {
      threads.push_back(os::start_thread("surefoot-probe", [&, index] { guarded(index); }));
    } catch (const std::system_error&) {
      guarded(index);
    }
  }
  if (count != 0) guarded(0);
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& exception : thrown) {
    if (exception) std::rethrow_exception(exception);
  }
}

/// `reported` is the status for an error that the worker itself sent.
Verdict failed_step(const Worker& worker, std::string_view step, const Error& error,
                    Status reported, const Settings& settings) {
  if (worker.end() == WorkerEnd::none) {
    return {Status::hung,
            fmt::format("{} took more than {} s", step, settings.probe_timeout.count())};
  }
  const Status status = worker.end() == WorkerEnd::died       ? Status::crashed
                        : worker.end() == WorkerEnd::reported ? reported
                                                              : Status::broken;
  return {status, error.message};
}

/// Takes a new worker through its first two steps. Its devices, or none and the reason.
std::vector<DeviceInfo> list_devices(Result<Worker>& worker, const Settings& settings,
                                     Verdict& verdict) {
  if (!worker) {
    verdict = {Status::unloadable, worker.error().message};
    return {};
  }
  if (const auto loaded = worker->await_load(deadline_in(settings.probe_timeout)); !loaded) {
    verdict = failed_step(*worker, "loading", loaded.error(), Status::unloadable, settings);
    return {};
  }
  auto devices = worker->await_devices(deadline_in(settings.probe_timeout));
  if (!devices) {
    verdict = failed_step(*worker, "listing devices", devices.error(), Status::broken, settings);
    return {};
  }
  if (devices->empty()) verdict = {Status::empty, "it has no devices"};
  return *std::move(devices);
}

Verdict test_device(Worker& worker, const Device& device, const Settings& settings) {
  const auto backend = worker.open(device.index, device.info, settings);
  Verdict verdict = self_test(*backend, settings.probe_timeout);
  if (verdict.status == Status::broken && worker.end() == WorkerEnd::died) {
    verdict.status = Status::crashed;
  }
  return verdict;
}

Verdict test_in_new_worker(const Device& device, const Settings& settings) {
  auto worker = Worker::start_driver(device.library);
  Verdict verdict;
  if (list_devices(worker, settings, verdict).empty()) return verdict;
  return test_device(*worker, device, settings);
}

Findings probe(const Driver& driver, const DeviceFilter& wanted, const Settings& settings) {
  Findings findings;
  auto worker = Worker::start_driver(driver.library);
  std::vector<Device> candidates;
  for (Device& device : identify(driver, list_devices(worker, settings, findings.verdict))) {
    (wanted(device) ? candidates : findings.untested).push_back(std::move(device));
  }
  std::vector<Verdict> verdicts(candidates.size());
  side_by_side(candidates.size(), [&](std::size_t index) {
    verdicts[index] = index == 0 ? test_device(*worker, candidates[index], settings)
                                 : test_in_new_worker(candidates[index], settings);
  });
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const auto& [status, detail] = verdicts[index];
    if (status == Status::ok) {
      findings.healthy.push_back(std::move(candidates[index]));
    } else if (findings.verdict.status == Status::ok) {
      findings.verdict = {status, fmt::format("on {}, {}", candidates[index].info.name(), detail)};
    }
  }
  return findings;
}

}  // namespace

std::vector<Findings> probe_all(const std::vector<Driver>& drivers, const DeviceFilter& wanted,
                                const Settings& settings) {
  std::vector<Findings> findings;
  std::vector<std::size_t> to_probe;
  for (const Driver& driver : drivers) {
    if (driver.verdict.status == Status::ok) to_probe.push_back(findings.size());
    findings.push_back({driver.verdict});
  }
  side_by_side(to_probe.size(), [&](std::size_t job) {
    findings[to_probe[job]] = probe(drivers[to_probe[job]], wanted, settings);
  });
  return findings;
}

}  // namespace surefoot::fleet
