#include <algorithm>

#include "base/text.hpp"
#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/device_report.hpp"

namespace surefoot::cli {
namespace {

std::string row(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("  {:9}{}\n", label, printable(text));
}

std::string to_text(const DriverReport& report) {
  const fleet::Driver& driver = report.driver;
  std::string text = printable(driver.source) + "\n" + row("library", driver.library) +
                     row("status", fleet::name_of(driver.verdict.status)) +
                     row("detail", driver.verdict.detail);
  const std::string_view advice = report.advice;
  for (std::size_t start = 0; start < advice.size();) {
    const std::size_t end = std::min(advice.find('\n', start), advice.size());
    text += row(start == 0 ? "advice" : "", advice.substr(start, end - start));
    start = end + 1;
  }
  return text + "\n";
}

std::string to_text(const std::vector<DriverReport>& drivers,
                    const std::vector<DeviceReport>& devices) {
  std::string text = drivers.empty() ? "No OpenCL driver was found.\n\n" : "";
  for (const DriverReport& report : drivers) text += to_text(report);
  return text + "Usable devices, best first:\n" + to_table(devices);
}

}  // namespace

Exit doctor(const DoctorRequest& request, const Settings& settings) {
  const fleet::Fleet fleet = fleet::survey(settings, fleet::Scope::everything);
  // The chosen device may be the faulty one, and then this report is needed most.
  const auto listed = fleet::listed_devices(fleet, settings);
  if (!listed) log_text(LogLevel::warn, listed.error().message);
  const auto devices = device_reports(fleet, listed ? *listed : std::vector<fleet::Device>());

  std::vector<DriverReport> drivers;
  bool any_is_faulty = false;
  for (const fleet::Driver& driver : fleet.drivers) {
    drivers.push_back({driver, advice_for(driver, fleet, settings)});
    any_is_faulty = any_is_faulty || fleet::is_faulty(driver.verdict.status);
  }
  const Exit printed = print(request.json ? to_json(drivers, devices) : to_text(drivers, devices));
  return any_is_faulty ? Exit::failure : printed;
}

}  // namespace surefoot::cli
