#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "cli/advice.hpp"
#include "cli/page.hpp"
#include "devices/discovery/loader_environment.hpp"
#include "devices/probe/features.hpp"
#include "devices/probe/known_answers.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

constexpr std::size_t most_failovers_shown = 3;

std::string in_binary_units(std::uint64_t bytes) {
  constexpr std::array<const char*, 5> units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, units.at(unit));
}

void add_advice(Section& section, std::string_view advice) {
  for (std::size_t start = 0; start < advice.size();) {
    const std::size_t end = std::min(advice.find('\n', start), advice.size());
    section.rows.push_back(
        {start == 0 ? "advice" : "", std::string(advice.substr(start, end - start))});
    start = end + 1;
  }
}

void append_item(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

void add_tests(Section& section, const registry::Device& device) {
  std::string passed;
  std::string not_run;
  for (const registry::TestResult& test : device.tests) {
    if (test.verdict.status == registry::Status::ok) append_item(passed, test.name);
  }
  for (const registry::Suite& suite : registry::suites_for(device.info)) {
    for (const registry::KnownAnswer& test : suite.tests) {
      if (std::ranges::count(device.tests, test.name, &registry::TestResult::name) == 0) {
        append_item(not_run, test.name);
      }
    }
  }
  section.rows.push_back({"passed", passed, Tone::good});
  for (const auto& [name, verdict] : device.tests) {
    if (verdict.status != registry::Status::ok)
      section.rows.push_back({"failed", verdict.detail, Tone::bad});
  }
  section.rows.push_back({"not run", not_run});
}

void add_failovers(Section& section, const registry::Device& device) {
  const std::size_t count = device.incidents.size();
  const std::size_t earlier = count - std::min(count, most_failovers_shown);
  if (earlier != 0) {
    section.rows.push_back(
        {"failover", fmt::format("{} earlier this week; --json has them", earlier), Tone::notable});
  }
  for (std::size_t index = earlier; index < count; ++index) {
    const registry::Incident& incident = device.incidents[index];
    section.rows.push_back(
        {"failover",
         fmt::format("{}, while {}; {}", timestamp(incident.time), incident.cause,
                     incident.destination.empty() ? "the context was lost"
                                                  : "moved to " + incident.destination),
         Tone::notable});
  }
  if (device.ranks_last) {
    section.rows.push_back({"rank",
                            "last for a day, after three faults within a day. 'surefoot doctor "
                            "--forget' undoes that",
                            Tone::notable});
  }
}

void add_kernels(Section& section, const std::vector<registry::KernelVerdict>& kernels) {
  using enum registry::KernelVerdict::Outcome;
  const auto count = [&](auto outcome) {
    return std::ranges::count(kernels, outcome, &registry::KernelVerdict::outcome);
  };
  if (kernels.empty()) return;
  section.rows.push_back(
      {"checked",
       fmt::format("{} right and {} not judged, counting each kernel once for each class of size",
                   count(right), count(not_judged) + count(begun))});
  for (const registry::KernelVerdict& verdict : kernels) {
    if (!verdict.is_fault()) continue;
    section.rows.push_back(
        {"wrong",
         fmt::format("kernel {}, at {}: {}; {}", verdict.kernel, timestamp(verdict.time),
                     verdict.detail,
                     verdict.outcome == wrong ? "it runs on the CPU engine instead"
                                              : "its program is built without optimisation"),
         Tone::bad});
  }
  if (count(wrong) + count(wrong_if_optimised) == 0) return;
  add_advice(section,
             "Update the driver. 'surefoot doctor --refresh' tries these kernels again. For its "
             "vendor, this writes a reproducer, which holds the program's source and data:\n"
             "  surefoot doctor --reproducer DIRECTORY -- COMMAND");
}

Section device_section(const DeviceReport& report, bool is_usable) {
  const registry::Device& device = report.device;
  const DeviceInfo& info = device.info;
  const auto bytes = [&](cl_device_info query) {
    return in_binary_units(info.get<cl_ulong>(query));
  };
  Section section{
      .title = fmt::format("{}{}: {}", report.listed ? "* " : "", device.id, info.name()),
      .aside = fmt::format("{}{} by {}; {}", is_usable ? "" : "not usable; ",
                           registry::name_of(device.kind), info.text(CL_DEVICE_VENDOR),
                           device.drives_display ? "drives a display" : "no display")};
  section.rows = {
      {"chosen", report.chosen_because.empty() ? "" : "because " + report.chosen_because,
       Tone::good},
      {"versions",
       fmt::format("{}; {}; driver {}", trimmed(info.text(CL_DEVICE_VERSION)),
                   trimmed(info.text(CL_DEVICE_OPENCL_C_VERSION)), info.text(CL_DRIVER_VERSION))},
      {"compute", fmt::format("{} units at {} MHz; groups of up to {}; {}",
                              info.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
                              info.get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY),
                              info.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                              info.has_extension("cl_khr_fp64") ? "doubles" : "no doubles")},
      {"memory", fmt::format("{} global, {} at once; {} local; cache line {} B",
                             bytes(CL_DEVICE_GLOBAL_MEM_SIZE), bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                             bytes(CL_DEVICE_LOCAL_MEM_SIZE),
                             info.get<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE))}};
  add_tests(section, device);
  if (is_usable && device.kind != registry::Kind::engine) {
    std::string hidden;
    for (const std::string& name : registry::failed_features(device.tests))
      append_item(hidden, name);
    section.rows.push_back({"hidden", hidden, Tone::notable});
  }
  if (!device.cache_trouble.empty()) {
    section.rows.push_back(
        {"cache",
         "it gets a kernel cache of its own, since with the driver's usual one " +
             device.cache_trouble,
         Tone::notable});
  }
  add_failovers(section, device);
  add_kernels(section, report.kernels);
  return section;
}

Section driver_section(const DriverReport& report) {
  const registry::Driver& driver = report.driver;
  const registry::Verdict& verdict = driver.verdict;
  const bool is_faulty = registry::is_faulty(verdict.status);
  const bool detail_has_output = verdict.detail.find(verdict.output) != std::string::npos;
  const bool is_merely_empty = report.advice == empty_is_harmless;
  Section section{.title = driver.source,
                  .aside = driver.library,
                  .status = std::string(registry::name_of(verdict.status)),
                  .tone = is_faulty                                ? Tone::bad
                          : verdict.status == registry::Status::ok ? Tone::good
                                                                   : Tone::notable};
  if (is_merely_empty) section.aside += "; no devices, and no harm";
  section.rows = {{"step", verdict.step},
                  {"detail", is_merely_empty ? "" : verdict.detail},
                  {"stderr", detail_has_output ? "" : verdict.output}};
  if (is_faulty && driver.is_cached && driver.tested != 0) {
    section.rows.push_back(
        {"tested", timestamp(driver.tested) + "; 'surefoot doctor --refresh' tests it again"});
  }
  if (report.advice != no_advice && !is_merely_empty) add_advice(section, report.advice);
  return section;
}

Section system_section(const Diagnosis& diagnosis) {
  Section section{"Surefoot " SUREFOOT_VERSION " on " + os::system_description()};
  for (const Loader& loader : diagnosis.loaders) {
    section.rows.push_back({"loader", loader.path + (loader.is_ocl_icd ? " (ocl-icd)" : "")});
  }
  if (const std::string vendors = registry::users_value(registry::vendors_variable);
      !vendors.empty()) {
    section.rows.push_back(
        {"search", "OCL_ICD_VENDORS is set, so the usual places give way to " + vendors});
  }
  for (const Cause& cause : diagnosis.causes) {
    section.rows.push_back({"problem", cause.detail, Tone::notable});
    add_advice(section, cause.advice);
  }
  return section;
}

}  // namespace

Page lay_out(const Diagnosis& diagnosis) {
  Page page{.machine = {system_section(diagnosis)}};
  for (const DeviceReport& report : diagnosis.devices) {
    page.devices.push_back(device_section(report, true));
  }
  for (const DriverReport& report : diagnosis.drivers) {
    page.drivers.push_back(driver_section(report));
    for (const DeviceReport& failed : report.failed_devices) {
      page.devices.push_back(device_section(failed, false));
    }
  }
  std::ranges::stable_partition(page.drivers,
                                [](const Section& one) { return one.tone != Tone::bad; });
  return page;
}

}  // namespace surefoot::cli
