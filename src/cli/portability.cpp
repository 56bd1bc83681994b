#include "cli/portability.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "cli/places.hpp"
#include "devices/discovery/identity.hpp"
#include "devices/probe/parallel_for.hpp"
#include "source/strict_build.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

/// A compiler that crashes or hangs gives a failed build, whose log says so.
BuildReport build_on(const registry::Device& device, const SourceFile& input,
                     const Settings& settings, const std::string& more_options = "",
                     BuildGoal goal = BuildGoal::build) {
  auto source = std::make_shared<ProgramSource>(ProgramSource{goal, {input.unit}});
  source->units.front().options += more_options;
  auto backend = registry::open(device, settings);
  const Deadline deadline = deadline_in(settings.timeout.value_or(4 * settings.patience));
  const auto built = backend ? run(**backend, Build{ProgramId{1}, source}, deadline)
                             : Result<Completion>(backend.error());
  if (built && built->build) {
    BuildReport report = *built->build;
    if (report.log.empty() || device.kind == registry::Kind::engine) return report;
    const auto calibration = std::make_shared<ProgramSource>();
    calibration->units.push_back({.text = std::string(calibration_source)});
    const auto measured = run(**backend, Build{ProgramId{2}, calibration}, deadline);
    if (measured && measured->build) {
      report.log = with_source_locations(report.log, input.unit.text, measured->build->log);
    }
    return report;
  }
  return {CL_BUILD_PROGRAM_FAILURE,
          fmt::format("{}: error: {}\n", input.path,
                      built ? "the build gave no report" : built.error().message)};
}

/// Drivers may build what they cannot launch. One line for each limit that a kernel passes.
std::string limits_passed(const KernelInfo& kernel, const DeviceInfo& device,
                          const SourceFile& input) {
  std::string log;
  const auto compare = [&](std::uint64_t need, std::uint64_t limit, std::string_view what) {
    if (need <= limit) return;
    const std::string place = location_of_kernel(kernel.name, input.unit.text);
    log += fmt::format("{}: error: the kernel {} needs {} {}, and this device has {}\n",
                       place.empty() ? input.path : place, kernel.name, need, what, limit);
  };
  const auto& [x, y, z] = kernel.required_group_size;
  compare(kernel.local_memory, device.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
          "bytes of local memory");
  compare(x * y * z,
          std::max(device.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), kernel.max_group_size),
          "work-items in a group");
  compare(std::ranges::count(kernel.parameters, ParameterKind::constant, &Parameter::kind),
          device.get<cl_uint>(CL_DEVICE_MAX_CONSTANT_ARGS), "constant arguments");
  return log;
}

BuildCheck check_on(const registry::Device& device, const SourceFile& input,
                    const BuildReport& strictly, const Settings& settings) {
  BuildReport report = build_on(device, input, settings);
  std::string excess;
  // The engine's figures stand in where the driver gives none.
  for (KernelInfo kernel : report.status == CL_SUCCESS ? report.kernels : strictly.kernels) {
    const auto same = std::ranges::find(strictly.kernels, kernel.name, &KernelInfo::name);
    if (kernel.local_memory == 0 && same != strictly.kernels.end()) {
      kernel.local_memory = same->local_memory;
    }
    excess += limits_passed(kernel, device.info, input);
  }
  const auto constant_limit = device.info.get<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  if (strictly.constant_bytes > constant_limit) {
    excess += fmt::format(
        "{}: error: the program needs {} bytes of constant memory, and this device has {}\n",
        input.path, strictly.constant_bytes, constant_limit);
  }
  if (!report.log.empty() && !report.log.ends_with('\n')) report.log += '\n';
  return {fmt::format("{} ({})", device.info.name(), device.id),
          report.status == CL_SUCCESS && excess.empty(), report.log + excess};
}

/// Whether the first error in Clang's log, which quotes each line at fault, is an #error.
bool refuses_on_purpose(const std::string& log) {
  const std::size_t quote = log.find(" | ", log.find("error: "));
  if (quote == std::string::npos) return false;
  const std::string_view line = trimmed(std::string_view(log).substr(quote + 3));
  return line.starts_with('#') && trimmed(line.substr(1)).starts_with("error");
}

/// Images are optional, but Clang takes them whatever the device has.
BuildCheck check_strictly(const BuildReport& strictly, const SourceFile& input) {
  BuildCheck result{"strict OpenCL C 1.2", strictly.status == CL_SUCCESS, strictly.log};
  for (const KernelInfo& kernel : strictly.kernels) {
    const auto parameter = std::ranges::find_if(kernel.parameters, [](const Parameter& each) {
      return each.kind == ParameterKind::image || each.kind == ParameterKind::sampler;
    });
    if (parameter == kernel.parameters.end()) continue;
    const std::string place = location_of_kernel(kernel.name, input.unit.text);
    result.passed = false;
    result.log += fmt::format(
        "{}: error: the kernel {} takes a parameter of type {} outside #ifdef __IMAGE_SUPPORT__\n",
        place.empty() ? input.path : place, kernel.name, parameter->type_name);
  }
  return result;
}

BuildCheck check_without_features(const registry::Device& engine, const SourceFile& input,
                                  const Settings& settings) {
  const BuildReport report =
      build_on(engine, input, settings, fmt::format(" {} {}", strict::option, strict::bare_option),
               BuildGoal::compile);
  BuildCheck result{"strict OpenCL C 1.2, without doubles or 64-bit atomics", true};
  if (report.status == CL_SUCCESS) return result;
  result.passed = refuses_on_purpose(report.log);
  result.log =
      result.passed
          ? "note: an #error says what the file needs, which counts as a guard\n"
          : report.log +
                "note: guard such code with #ifdef cl_khr_fp64 or cl_khr_int64_base_atomics, "
                "or say with #error that it needs them\n";
  return result;
}

}  // namespace

std::vector<BuildCheck> check_everywhere(const SourceFile& input,
                                         const std::vector<registry::Device>& devices,
                                         const Settings& settings) {
  const registry::Device engine = registry::engine(settings);
  const BuildReport strictly =
      build_on(engine, input, settings, fmt::format(" {}", strict::option));
  std::vector<BuildCheck> results{check_strictly(strictly, input)};
  if (strictly.status == CL_SUCCESS) {
    if (strictly.kernels.empty())
      results.front().log += input.path + ": warning: it has no kernel\n";
    results.push_back(check_without_features(engine, input, settings));
  }
  const std::size_t first = results.size();
  results.resize(first + devices.size());
  registry::parallel_for(devices.size(), [&](std::size_t index) {
    results[first + index] = check_on(devices[index], input, strictly, settings);
  });
  return results;
}

}  // namespace surefoot::cli
