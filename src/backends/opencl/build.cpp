#include <filesystem>

#include "backends/opencl/build_log.hpp"
#include "backends/opencl/empty_kernels.hpp"
#include "backends/opencl/program.hpp"
#include "source/prelude.hpp"
#include "source/source_traits.hpp"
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
  Builder(cl_context context, const VendorDevice& device, BuildGoal goal)
      : context_(context), device_(device), goal_(goal) {}

  Result<OwnedProgram> translate(const SourceUnit& unit) {
    std::error_code gone;
    std::filesystem::current_path(unit.directory, gone);
    if (gone) std::filesystem::current_path("/", gone);  // Not that of an earlier unit.

    const std::string source = with_prelude(unit, device_.info);
    const char* text = source.c_str();
    const std::size_t length = source.size();
    auto program = create<OwnedProgram, &Api::clCreateProgramWithSource>(
        "clCreateProgramWithSource", context_, 1, &text, &length);
    SUREFOOT_TRY(program);
    // Ours goes first, so that an option of the caller's that lacks its value cannot take it.
    const std::string options =
        (knows_argument_info() ? "-cl-kernel-arg-info " : "") + unit.options;
    cl_program handle = program->get();
    if (goal_ == BuildGoal::build) {
      return judge(
          "clBuildProgram", *std::move(program),
          call<&Api::clBuildProgram>(handle, 1, &device_.handle, options.c_str(), nullptr, nullptr),
          source);
    }
    return judge("clCompileProgram", *std::move(program),
                 call<&Api::clCompileProgram>(handle, 1, &device_.handle, options.c_str(), 0,
                                              nullptr, nullptr, nullptr, nullptr),
                 source);
  }

  Result<OwnedProgram> link(const ProgramSource& source) {
    std::vector<OwnedProgram> objects;
    std::vector<cl_program> handles;
    for (const SourceUnit& unit : source.units) {
      auto object = translate(unit);
      if (!object || !*object) return object;
      handles.push_back(objects.emplace_back(*std::move(object)).get());
    }
    cl_int status = CL_SUCCESS;
    OwnedProgram linked(call<&Api::clLinkProgram>(context_, 1, &device_.handle,
                                                  source.link_options.c_str(), handles.size(),
                                                  handles.data(), nullptr, nullptr, &status));
    return judge("clLinkProgram", std::move(linked), status, {});
  }

  BuildReport take_report() { return std::move(report_); }

 private:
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
        report_.status = rejections_for(goal_).of_source;
        if (report_.log.empty())
          report_.log = fmt::format("{} failed, and the driver gave no log\n", function);
        return OwnedProgram();
      case CL_INVALID_BUILD_OPTIONS:
      case CL_INVALID_COMPILER_OPTIONS:
      case CL_INVALID_LINKER_OPTIONS:
        report_.status = rejections_for(goal_).of_options;
        return OwnedProgram();
      default:
        if (status != CL_SUCCESS || !program) return call_error(function, status);
        return program;
    }
  }

  cl_context context_;
  const VendorDevice& device_;
  BuildGoal goal_;
  BuildReport report_;
};

}  // namespace

Result<BuiltProgram> build_program(cl_context context, const VendorDevice& device,
                                   const ProgramSource& source) {
  BuiltProgram built;
  const auto attempt = [&](const ProgramSource& tried) {
    Builder builder(context, device, tried.goal);
    auto handle =
        tried.goal == BuildGoal::link ? builder.link(tried) : builder.translate(tried.units.at(0));
    built.report = builder.take_report();
    return handle;
  };
  auto handle = attempt(source);
  if (handle && !*handle && is_empty_kernel_fault(built.report.log)) {
    ProgramSource mended = source;
    for (SourceUnit& unit : mended.units) unit.text = with_spare_parameters(unit.text);
    handle = attempt(mended);
  }
  SUREFOOT_TRY(handle);
  if (!*handle || source.goal == BuildGoal::compile) return built;

  built.program.emplace(*std::move(handle), traits_of(source).prints);
  auto kernels = built.program->load_kernels(device.handle);
  SUREFOOT_TRY(kernels);
  built.report.kernels = *std::move(kernels);
  return built;
}

}  // namespace surefoot::driver
