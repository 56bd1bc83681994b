#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "backends/opencl/build_log.hpp"
#include "backends/opencl/empty_kernels.hpp"
#include "backends/opencl/macro_probe.hpp"
#include "backends/opencl/program.hpp"
#include "hal/features.hpp"
#include "hal/spirv_support.hpp"
#include "source/prelude.hpp"
#include "source/printing.hpp"
#include "source/spirv.hpp"
#include "support/text.hpp"

namespace surefoot::driver {
namespace {

struct Rejections {
  cl_int of_source;
  cl_int of_options;
};

Rejections rejections_for(BuildGoal goal) {
  if (goal == BuildGoal::compile) return {CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS};
  if (goal == BuildGoal::link) return {CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS};
  return {CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS};
}

/// Takes one source to its goal. Each step gives a null program if the source was rejected.
class Builder {
 public:
  /// `probes` has one for each unit, or is empty.
  Builder(cl_context context, const VendorDevice& device, const ProgramSource& source,
          std::span<const MacroProbe> probes = {})
      : context_(context), device_(device), source_(source), probes_(probes) {}

  Result<OwnedProgram> build() { return source_.goal == BuildGoal::link ? link() : translate(0); }

  BuildReport take_report() { return std::move(report_); }

 private:
  Result<OwnedProgram> translate(std::size_t index) {
    const SourceUnit& unit = source_.units.at(index);
    if (unit.is_spirv()) return translate_spirv(unit);
    std::error_code gone;
    std::filesystem::current_path(unit.directory, gone);
    if (gone) std::filesystem::current_path("/", gone);  // Not that of an earlier unit.

    const std::string source =
        with_prelude(unit, device_.info, probes_.empty() ? "" : probes_[index].kernel_text());
    const char* text = source.c_str();
    const std::size_t length = source.size();
    auto program = create<OwnedProgram, &Api::clCreateProgramWithSource>(
        "clCreateProgramWithSource", context_, 1, &text, &length);
    SUREFOOT_TRY(program);
    return compile(*std::move(program), unit, source);
  }

  Result<OwnedProgram> translate_spirv(const SourceUnit& unit) {
    if (!spirv::is_taken_by(device_.info)) return reject("the device takes no SPIR-V");
    if (const auto sound = spirv::check_layout(unit.spirv); !sound)
      return reject(sound.error().message);
    // An older driver's table may end before the slot.
    const auto make = version_in(device_.info.text(CL_DEVICE_VERSION)) >= 210
                          ? function_of<&Api::clCreateProgramWithIL>(context_)
                          : reinterpret_cast<clCreateProgramWithILKHR_fn>(
                                call<&Api::clGetExtensionFunctionAddressForPlatform>(
                                    device_.platform, "clCreateProgramWithILKHR"));
    cl_int status = CL_INVALID_OPERATION;
    OwnedProgram program(
        make != nullptr ? make(context_, unit.spirv.data(), unit.spirv.size(), &status) : nullptr);
    if (status == CL_INVALID_VALUE || status == CL_INVALID_BINARY || status == CL_INVALID_OPERATION)
      return reject(fmt::format("clCreateProgramWithIL refuses the module with {}", status));
    if (status != CL_SUCCESS || !program) return call_error("clCreateProgramWithIL", status);
    return compile(std::move(program), unit, {});
  }

  OwnedProgram reject(std::string_view reason) {
    report_.status = rejections_for(source_.goal).of_source;
    report_.log += fmt::format("error: {}\n", reason);
    return {};
  }

  Result<OwnedProgram> compile(OwnedProgram program, const SourceUnit& unit,
                               std::string_view source) {
    // Ours go first, so that an option of the caller's that lacks its value cannot take them.
    const std::string options = fmt::format(
        "{}{}{}{}", knows_argument_info() ? "-cl-kernel-arg-info " : "",
        source_.stand_in.single_precision_constants ? "-cl-single-precision-constant " : "",
        source_.stand_in.unoptimised ? "-cl-opt-disable " : "", unit.options);
    cl_program handle = program.get();
    if (source_.goal == BuildGoal::build) {
      return judge(
          "clBuildProgram", std::move(program),
          call<&Api::clBuildProgram>(handle, 1, &device_.handle, options.c_str(), nullptr, nullptr),
          source);
    }
    return judge("clCompileProgram", std::move(program),
                 call<&Api::clCompileProgram>(handle, 1, &device_.handle, options.c_str(), 0,
                                              nullptr, nullptr, nullptr, nullptr),
                 source);
  }

  Result<OwnedProgram> link() {
    std::vector<OwnedProgram> objects;
    std::vector<cl_program> handles;
    for (std::size_t index = 0; index < source_.units.size(); ++index) {
      auto object = translate(index);
      if (!object || !*object) return object;
      handles.push_back(objects.emplace_back(*std::move(object)).get());
    }
    // Given any options, even empty ones, PoCL forgets the names of the parameters.
    const char* options = source_.link_options.empty() ? nullptr : source_.link_options.c_str();
    cl_int status = CL_SUCCESS;
    OwnedProgram linked(call<&Api::clLinkProgram>(context_, 1, &device_.handle, options,
                                                  handles.size(), handles.data(), nullptr, nullptr,
                                                  &status));
    return judge("clLinkProgram", std::move(linked), status, {});
  }

  [[nodiscard]] bool knows_argument_info() const {
    const std::string version = device_.info.text(CL_DEVICE_VERSION);
    return !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1");
  }

  /// Drivers mix up the codes of the three goals, so any of them counts for each.
  Result<OwnedProgram> judge(std::string_view function, OwnedProgram program, cl_int status,
                             std::string_view source) {
    if (program) {
      const std::string log = ask_text<&Api::clGetProgramBuildInfo>(program.get(), device_.handle,
                                                                    CL_PROGRAM_BUILD_LOG);
      if (!trimmed(log).empty()) report_.log += with_stated_lines(log, source);
    }
    switch (status) {
      case CL_BUILD_PROGRAM_FAILURE:
      case CL_COMPILE_PROGRAM_FAILURE:
      case CL_LINK_PROGRAM_FAILURE:
      case CL_INVALID_BINARY:  // From a back end that rejects what the front end let through.
        report_.status = rejections_for(source_.goal).of_source;
        if (report_.log.empty())
          report_.log = fmt::format("{} failed, and the driver gave no log\n", function);
        return OwnedProgram();
      case CL_INVALID_BUILD_OPTIONS:
      case CL_INVALID_COMPILER_OPTIONS:
      case CL_INVALID_LINKER_OPTIONS:
        report_.status = rejections_for(source_.goal).of_options;
        return OwnedProgram();
      default:
        if (status != CL_SUCCESS || !program) return call_error(function, status);
        return program;
    }
  }

  cl_context context_;
  const VendorDevice& device_;
  const ProgramSource& source_;
  std::span<const MacroProbe> probes_;
  BuildReport report_;
};

/// None if there is nothing to ask. A unit that is only compiled is asked when it is linked.
std::vector<MacroProbe> probes_for(const ProgramSource& source) {
  std::vector<MacroProbe> probes;
  if (source.goal == BuildGoal::compile) return probes;
  for (const SourceUnit& unit : source.units) probes.emplace_back(unit, probes.size());
  if (std::ranges::all_of(probes, &MacroProbe::is_empty)) probes.clear();
  return probes;
}

void report_macros(cl_context context, const VendorDevice& device,
                   std::span<const MacroProbe> probes, BuildReport& report) {
  static std::mutex mutex;
  static std::map<cl_device_id, MacroProbe::LoggedAnswers> logged;
  const auto build_log_of = [&](const SourceUnit& unit) {
    const ProgramSource source{.units = {unit}};
    Builder builder(context, device, source);
    return builder.build() ? builder.take_report().log : std::string();
  };
  const std::scoped_lock lock(mutex);
  for (const MacroProbe& probe : probes)
    probe.complete(report, build_log_of, logged[device.handle]);
}

}  // namespace

Result<BuiltProgram> build_program(cl_context context, const VendorDevice& device,
                                   const ProgramSource& source) {
  BuiltProgram built;
  const auto attempt = [&](const ProgramSource& tried, std::span<const MacroProbe> probes) {
    Builder builder(context, device, tried, probes);
    auto handle = builder.build();
    built.report = builder.take_report();
    return handle;
  };
  const std::vector<MacroProbe> probes = probes_for(source);
  auto handle = attempt(source, probes);
  // Our questions must neither fail a build nor show in its log.
  if (handle && !probes.empty() && !MacroProbe::did_not_disturb(built.report))
    handle = attempt(source, {});
  if (handle && !*handle && is_empty_kernel_fault(built.report.log)) {
    ProgramSource mended = source;
    for (SourceUnit& unit : mended.units) unit.text = with_spare_parameters(unit.text);
    handle = attempt(mended, {});
  }
  SUREFOOT_TRY(handle);
  if (!*handle || source.goal == BuildGoal::compile) return built;

  built.report.variable_bytes =
      device.info.get<std::size_t>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) == 0
          ? 0
          : ask<std::size_t, &Api::clGetProgramBuildInfo>(
                handle->get(), device.handle, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)
                .value_or(0);
  built.program.emplace(*std::move(handle), may_print(source));
  auto kernels = built.program->load_kernels(device);
  SUREFOOT_TRY(kernels);
  built.report.kernels = *std::move(kernels);
  report_macros(context, device, probes, built.report);
  return built;
}

}  // namespace surefoot::driver
