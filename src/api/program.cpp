#include <CL/cl.h>

#include <algorithm>

#include "api/compose.hpp"
#include "api/errors.hpp"
#include "api/state.hpp"
#include "api/type_names.hpp"
#include "source/stand_in.hpp"
#include "support/text.hpp"

namespace surefoot::v1 {
namespace detail {
namespace {

/// The kernels as the engine sees them. None if it cannot build them, or may see other code.
std::vector<KernelInfo> kernels_on_engine(const ContextState& context,
                                          const BuiltProgram& program) {
  const DeviceInfo& device = context.chain[context.failovers->current_device].info;
  DriverMacros macros;
  macros.learn(program.core->report());
  if (macros.unknown_in(device, *program.source)) return {};
  const auto source = as_written_for(device, macros, *program.source);
  const auto engine = registry::open(context.chain.back(), context.settings);
  if (!engine) return {};
  const auto built =
      run(**engine, Build{ProgramId{1}, source}, deadline_in(context.settings.patience));
  return built && built->build ? built->build->kernels : std::vector<KernelInfo>();
}

Type element_of(const Parameter& parameter, std::optional<Precision> precision) {
  Type type = type_named(parameter.element_size != 0 ? parameter.element_type : parameter.type_name,
                         precision);
  if (type.size == 0) type.size = std::max(parameter.size, parameter.element_size);
  return type;
}

std::vector<std::vector<Type>> parameter_types(const ContextState& context,
                                               const BuiltProgram& program,
                                               std::optional<Precision> precision) {
  // Of a typedef or a struct, drivers tell only the name.
  std::optional<std::vector<KernelInfo>> second_opinion;
  const auto best_known = [&](const KernelInfo& kernel, std::size_t index) -> Type {
    const Parameter& parameter = kernel.parameters[index];
    const Type told = element_of(parameter, precision);
    if (told.kind != Type::other || parameter.element_size != 0 || parameter.type_name == "void*") {
      return told;
    }
    if (!second_opinion) second_opinion = kernels_on_engine(context, program);
    const auto twin = std::ranges::find(*second_opinion, kernel.name, &KernelInfo::name);
    const bool matches =
        twin != second_opinion->end() && twin->parameters.size() == kernel.parameters.size();
    return matches ? element_of(twin->parameters[index], precision) : told;
  };
  std::vector<std::vector<Type>> all;
  for (const KernelInfo& kernel : program.core->report().kernels) {
    std::vector<Type>& types = all.emplace_back();
    while (types.size() < kernel.parameters.size())
      types.push_back(best_known(kernel, types.size()));
  }
  return all;
}

std::shared_ptr<const BuiltProgram> build_anew(ContextState& context, std::string_view name,
                                               SourceUnit unit,
                                               std::optional<Precision> precision) {
  auto program = std::make_shared<BuiltProgram>();
  program->source = std::make_shared<ProgramSource>(ProgramSource{.units = {std::move(unit)}});
  auto built = context.core.build(program->source);
  context.finish_wait(built ? Result<void>() : built.error());
  program->core = *std::move(built);
  const BuildReport& report = program->core->report();
  if (report.status != CL_SUCCESS) {
    const bool options_are_bad = report.status == CL_INVALID_BUILD_OPTIONS;
    throw Error(options_are_bad ? Fault::caller : Fault::kernel,
                printable(fmt::format("{} does not build on {}{}", name, context.device().name,
                                      options_are_bad ? ", because of its flags" : "")),
                report.status, std::string(trimmed(report.log)));
  }
  program->parameter_types = parameter_types(context, *program, precision);
  return program;
}

}  // namespace
}  // namespace detail

Program Context::build(std::string_view text, const BuildOptions& options) const {
  return build(Source{"<source>", text}, options);
}

Program Context::build_file(const std::string& path, const BuildOptions& options) const {
  return build(Source{path, detail::read_source_file(path)}, options);
}

Program Context::build(const Source& source, const BuildOptions& options) const {
  const os::DeferCancellation until_the_call_returns;
  if (options.precision == Precision::float64 && !state_->device().doubles) {
    detail::refuse(CL_INVALID_BUILD_OPTIONS,
                   "{} has no doubles; make the context with Requirements{{.doubles = true}}",
                   state_->device().name);
  }
  SourceUnit unit = detail::compose(source, options).unit;
  auto built = state_->programs.find(unit);
  if (!built) {
    built = detail::build_anew(*state_, source.name, std::move(unit), options.precision);
    state_->programs.add(built);
  }
  return Program(std::make_shared<detail::ProgramState>(state_, std::move(built)));
}

Kernel Program::operator[](std::string_view kernel) const {
  const auto& kernels = state_->built->core->report().kernels;
  const auto found = std::ranges::find(kernels, kernel, &KernelInfo::name);
  if (found != kernels.end()) return {state_, static_cast<std::size_t>(found - kernels.begin())};
  std::string names;
  for (const std::string& name : kernel_names()) names += (names.empty() ? "" : ", ") + name;
  detail::refuse(CL_INVALID_KERNEL_NAME, "there is no kernel '{}'; the program has {}", kernel,
                 names.empty() ? "none" : names);
}

std::vector<std::string> Program::kernel_names() const {
  std::vector<std::string> names;
  std::ranges::transform(state_->built->core->report().kernels, std::back_inserter(names),
                         &KernelInfo::name);
  std::ranges::sort(names);
  return names;
}

std::string Program::log() const {
  return detail::printable_lines(trimmed(state_->built->core->report().log));
}

}  // namespace surefoot::v1
