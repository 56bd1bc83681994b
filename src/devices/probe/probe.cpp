#include "devices/probe/probe.hpp"

#include <algorithm>

#include "devices/discovery/identity.hpp"
#include "devices/probe/features.hpp"
#include "devices/probe/kernel_cache.hpp"
#include "devices/probe/parallel_for.hpp"
#include "platform/elf_file.hpp"
#include "platform/scratch_directory.hpp"
#include "platform/target.hpp"

namespace surefoot::registry {
namespace {

constexpr const char* loading_step = "loading";
constexpr const char* listing_step = "listing devices";

/// Adds to a failure what the worker's end and output tell of it.
Verdict with_worker_state(const Worker& worker, Verdict verdict) {
  if (verdict.status == Status::ok) return verdict;
  verdict.output = worker.last_words();
  if (worker.end() == WorkerEnd::died && verdict.status == Status::broken) {
    verdict.status = Status::crashed;
    verdict.expiry = Expiry::lasting;
  }
  if (is_faulty(verdict.status) && verdict.status != Status::wrong &&
      verdict.status != Status::hung && blames_environment(verdict)) {
    verdict.expiry = Expiry::none;
  }
  return verdict;
}

std::size_t failures_in(const std::vector<TestResult>& tests) {
  return std::ranges::count_if(tests, [](auto& test) { return test.verdict.status != Status::ok; });
}

/// The first failure of `usual`, if `fresh` went better.
std::string cured_failure(const std::vector<TestResult>& usual,
                          const std::vector<TestResult>& fresh) {
  if (fatal_failure(fresh) != nullptr) return {};
  if (const TestResult* fatal = fatal_failure(usual)) return fatal->verdict.detail;
  if (failures_in(fresh) >= failures_in(usual)) return {};
  return std::ranges::find_if(usual, [](auto& test) { return test.verdict.status != Status::ok; })
      ->verdict.detail;
}

/// No driver is known to touch its cache as it loads. PoCL lists no devices if it cannot make one.
bool may_be_the_caches_fault(const Verdict& listing) {
  if (listing.status == Status::empty) return a_usual_cache_is_unwritable();
  return listing.step == listing_step && listing.status != Status::hung;
}

class Prober {
 public:
  Prober(const Driver& driver, const Settings& settings, const StepListener& listener)
      : driver_(driver), settings_(settings), listener_(listener) {}

  ProbeRecord run(ProbeRecord record, const DeviceFilter& wanted) {
    std::optional<os::ScratchDirectory> scratch;
    std::optional<Worker> worker;
    DeviceListing listing = list(worker, "");
    if (may_be_the_caches_fault(listing.verdict)) {
      DeviceListing second = list(worker, scratch.emplace(scratch_places()).path());
      second.cache_trouble = listing.verdict.detail;
      if (second.verdict.status == Status::ok) listing = std::move(second);
    }

    std::vector<Device> devices = identify(driver_, listing.devices);
    std::erase_if(devices, [&](const Device& device) {
      return !wanted(device) || record.test_run_of(device.id) != nullptr;
    });
    std::vector<TestRun> found(devices.size());
    parallel_for(devices.size(), [&](std::size_t index) {
      found[index] =
          test_with_retry(devices[index], index == 0 ? std::exchange(worker, {}) : std::nullopt,
                          scratch ? scratch->path() : "");
    });
    listing.stamp = ProbeStamp::now(settings_);
    for (TestRun& test_run : found) {
      test_run.stamp = listing.stamp;
      record.test_runs.push_back(std::move(test_run));
    }
    record.listing = std::move(listing);
    return record;
  }

 private:
  [[nodiscard]] std::vector<std::string> scratch_places() const {
    std::vector<std::string> places = os::writable_candidates("");
    if (!settings_.cache_dir.empty()) places.push_back(settings_.cache_dir);
    return places;
  }

  /// Starts `worker`, and takes it through its first two steps.
  DeviceListing list(std::optional<Worker>& worker, const std::string& cache) const {
    worker.reset();
    listener_(loading_step);
    auto started = start_with_cache(driver_.library, cache);
    if (!started) return {{Status::unloadable, started.error().message, "", "", Expiry::none}};
    worker = *std::move(started);
    if (const auto loaded = worker->await_load(deadline_in(settings_.probe_timeout)); !loaded) {
      return {failed_step(*worker, loading_step, loaded.error())};
    }
    listener_(listing_step);
    auto devices = worker->await_devices(deadline_in(settings_.probe_timeout));
    if (!devices) return {failed_step(*worker, listing_step, devices.error())};
    if (!devices->empty()) return {.devices = *std::move(devices)};
    return {
        with_worker_state(*worker, {Status::empty, "it has no devices", "", "", Expiry::minutes})};
  }

  [[nodiscard]] Verdict failed_step(const Worker& worker, const std::string& step,
                                    const Error& error) const {
    if (worker.end() == WorkerEnd::none) {
      return with_worker_state(worker, timed_out(step, settings_.probe_timeout));
    }
    Verdict verdict = failed_call(step, error);
    if (step == loading_step && worker.end() == WorkerEnd::reported) {
      verdict.status = Status::unloadable;
      verdict.expiry = error.fault == Fault::internal ? Expiry::none : Expiry::boot;
      // The dynamic linker says of most such files that they do not exist.
      if (const std::string other = os::foreign_architecture(driver_.real_path); !other.empty()) {
        verdict.detail = fmt::format("{} is built for the wrong architecture: {}, not {}",
                                     driver_.real_path, other, os::architecture());
      }
    }
    return with_worker_state(worker, std::move(verdict));
  }

  /// `cache` is empty for the driver's usual one.
  [[nodiscard]] TestRun test_with_retry(const Device& device, std::optional<Worker> worker,
                                        const std::string& cache) const {
    TestRun test_run = test(device, std::move(worker), cache);
    if (failures_in(test_run.tests) == 0 || !cache.empty()) return test_run;
    const os::ScratchDirectory scratch(scratch_places());
    if (scratch.path().empty()) return test_run;
    TestRun second = test(device, std::nullopt, scratch.path());
    second.cache_trouble = cured_failure(test_run.tests, second.tests);
    return second.cache_trouble.empty() ? test_run : second;
  }

  /// A feature's test that ends the worker does not keep the later ones from a new worker.
  [[nodiscard]] TestRun test(const Device& device, std::optional<Worker> worker,
                             const std::string& cache) const {
    TestRun test_run{device.id};
    std::vector<TestResult>& results = test_run.tests;
    std::unique_ptr<Backend> backend;
    std::optional<SelfTest> self_test;
    for (const Suite& suite : suites_for(device.info)) {
      if (!worker) {
        if (Verdict listed = list(worker, cache).verdict; listed.status != Status::ok) {
          if (listed.status == Status::empty) listed.status = Status::broken;
          results.push_back({"start", std::move(listed)});
          break;
        }
      }
      if (!self_test) {
        backend = worker->open(device.index, device.info, settings_);
        self_test.emplace(*backend, settings_.probe_timeout, listener_);
      }
      for (TestResult& result : self_test->run(suite)) {
        results.push_back({result.name, with_worker_state(*worker, std::move(result.verdict))});
      }
      if (test_run.late_answers.empty()) test_run.late_answers = worker->late_answers();
      if (fatal_failure(results) != nullptr) break;
      if (self_test->can_go_on()) continue;
      self_test.reset();
      backend.reset();
      worker.reset();
    }
    return test_run;
  }

  const Driver& driver_;
  const Settings& settings_;
  const StepListener& listener_;
};

}  // namespace

ProbeRecord probe(const Driver& driver, ProbeRecord known, const DeviceFilter& wanted,
                  const Settings& settings, const StepListener& listener) {
  return Prober(driver, settings, listener).run(std::move(known), wanted);
}

TestRun self_test_engine(const Device& engine, const Settings& settings) {
  // The probe's timeout is the user's patience with drivers, and may be very short.
  constexpr Seconds step_timeout{120};
  TestRun test_run{engine.id};
  if (auto worker = Worker::start_engine()) {
    const auto backend = worker->open(0, engine.info, settings);
    SelfTest self_test(*backend, step_timeout);
    for (const Suite& suite : suites_for(engine.info)) {
      if (!self_test.can_go_on()) break;
      std::ranges::move(self_test.run(suite), std::back_inserter(test_run.tests));
    }
  } else {
    test_run.tests.push_back({"start", failed_call(loading_step, worker.error())});
  }
  for (TestResult& test : test_run.tests) {
    if (test.verdict.status != Status::ok) test.verdict.expiry = Expiry::none;
  }
  test_run.stamp = ProbeStamp::now(settings);
  return test_run;
}

}  // namespace surefoot::registry
