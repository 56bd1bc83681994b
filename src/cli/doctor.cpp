#include <algorithm>

#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/device_report.hpp"
#include "cli/machine_causes.hpp"
#include "cli/page.hpp"
#include "cli/progress.hpp"
#include "devices/probe/features.hpp"
#include "platform/lock_file.hpp"

namespace surefoot::cli {
namespace {

bool engine_works(const registry::Inventory& inventory) {
  const auto& tests =
      std::ranges::find(inventory.devices, registry::Kind::engine, &registry::Device::kind)->tests;
  return registry::fatal_failure(tests) == nullptr && registry::failed_features(tests).empty();
}

Diagnosis diagnose(const registry::Inventory& inventory, const Settings& settings) {
  // The chosen device may be the faulty one, and then this report is needed most.
  const auto listed = registry::listed_devices(inventory, settings);
  if (!listed) log_text(LogLevel::warn, listed.error().message);
  Diagnosis diagnosis{.devices = device_reports(
                          inventory, listed ? *listed : std::vector<registry::Device>(), settings),
                      .causes = machine_causes(inventory),
                      .loaders = find_loaders()};
  for (DeviceReport& report : diagnosis.devices) {
    if (report.device.kind != registry::Kind::engine)
      report.kernels = registry::kernel_verdicts_on(report.device, settings);
  }
  if (diagnosis.loaders.empty()) {
    diagnosis.causes.push_back(
        {"There is no OpenCL loader, libOpenCL.so.1, so programs that bring none cannot start.",
         "On Debian:\n  sudo apt install ocl-icd-libopencl1"});
  }
  if (!engine_works(inventory)) {
    diagnosis.causes.push_back({"Surefoot's own CPU engine fails its self-test.",
                                "Install Surefoot again. If that does not help, report it."});
  }
  for (const registry::Driver& driver : inventory.drivers) {
    DriverReport& report = diagnosis.drivers.emplace_back(
        DriverReport{driver, advice_for(driver, inventory, diagnosis.loaders, settings)});
    for (const registry::Device& device : inventory.failed) {
      if (device.library == driver.library && registry::is_faulty(driver.verdict.status)) {
        report.failed_devices.push_back({device});
      }
    }
  }
  return diagnosis;
}

}  // namespace

registry::Inventory inventory_with_progress(const Settings& settings, bool refresh) {
  Progress progress;
  // A machine that delivers Ctrl-C has not frozen, and the next boot must not conclude that it had.
  const os::RemoveLocksOnSignal unlock_on_signal;
  return registry::take_inventory(settings, registry::Scope::everything,
                                  {refresh, std::bind_front(&Progress::update, &progress)});
}

Exit doctor(const DoctorRequest& request, const Settings& settings) {
  const Result<void> forgotten = request.forget ? registry::forget(settings) : Result<void>();
  if (!forgotten) log_text(LogLevel::warn, forgotten.error().message);
  if (request.refresh) registry::forget_kernel_verdicts(settings);
  const registry::Inventory inventory =
      inventory_with_progress(settings, request.refresh || request.forget);
  if (request.forget) std::ignore = registry::forget(settings);

  const Diagnosis diagnosis = diagnose(inventory, settings);
  const Exit printed = print(request.json       ? to_json(diagnosis)
                             : request.markdown ? to_markdown(lay_out(diagnosis))
                                                : to_text(lay_out(diagnosis), Style::of_stdout()));
  const bool any_is_faulty = std::ranges::any_of(
      inventory.drivers,
      [](const registry::Driver& driver) { return registry::is_faulty(driver.verdict.status); });
  const bool any_is_wrong = std::ranges::any_of(diagnosis.devices, [](const DeviceReport& report) {
    return std::ranges::any_of(report.kernels, &registry::KernelVerdict::is_fault);
  });
  return any_is_faulty || any_is_wrong || !engine_works(inventory) ? Exit::failure : printed;
}

}  // namespace surefoot::cli
