// Building, compiling and linking. Each call returns when its work is done, after its callback.

#include <algorithm>
#include <map>
#include <span>

#include "icd/dispatch.hpp"
#include "icd/program.hpp"
#include "source/build_options.hpp"
#include "source/headers.hpp"

namespace surefoot::icd {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);
using Headers = std::map<std::string, std::string>;

/// What one of the three calls makes, and how it reports failure.
struct Stage {
  cl_program_binary_type type;
  cl_int failure;
  cl_int bad_options;
};

constexpr Stage building{CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_BUILD_PROGRAM_FAILURE,
                         CL_INVALID_BUILD_OPTIONS};
constexpr Stage compiling{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_COMPILE_PROGRAM_FAILURE,
                          CL_INVALID_COMPILER_OPTIONS};
constexpr Stage linking{CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_LINK_PROGRAM_FAILURE,
                        CL_INVALID_LINKER_OPTIONS};

constexpr std::string_view library_options[] = {
    "-create-library",      "-enable-link-options",  "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",  "-cl-no-signed-zeroes",  "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp",
};

/// The call and the backend's goal can differ: clBuildProgram links the binary of a linked program.
cl_int status_in(const Stage& stage, cl_int status) {
  for (const Stage& other : {building, compiling, linking}) {
    if (status == other.failure) return stage.failure;
    if (status == other.bad_options) return stage.bad_options;
  }
  return status;
}

/// SPIR-V has them, and OpenCL C from version 2.0, unless an option takes them away.
bool allows_non_uniform_groups(const SourceUnit& unit) {
  return (unit.is_spirv() || language_version(unit.options) >= 200U) &&
         std::ranges::count(split_options(unit.options), "-cl-uniform-work-group-size") == 0;
}

/// Sends `source` to a device, and records the outcome. Returns the call's status.
cl_int run_stage(Context& context, DeviceIndex device, const Stage& stage,
                 const Result<ProgramSource>& source, BuildState& state) {
  const auto fail = [&](const Error& error) {
    state.log = error.message;
    return status_in(stage, error.code < 0 ? error.code : stage.failure);
  };
  if (!source) return fail(source.error());
  const auto shared = std::make_shared<const ProgramSource>(*source);
  const auto built = context.core.build(shared, device);
  if (!built) return fail(built.error());
  const BuildReport& report = (*built)->report();
  state.log = report.log;
  if (report.status != CL_SUCCESS) return status_in(stage, report.status);
  state.status = CL_BUILD_SUCCESS;
  state.binary = {stage.type, shared};
  if (stage.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) state.executable = *built;
  const DeviceInfo& info = context.devices[device]->offer.device;
  state.allows_non_uniform_groups =
      info.get<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != CL_FALSE &&
      std::ranges::all_of(shared->units, allows_non_uniform_groups);
  return CL_SUCCESS;
}

/// The first failure among a call's devices.
struct Outcome {
  cl_int status = CL_SUCCESS;
  std::string log;
};

/// Devices of one kind share a build, so one that is never used is never started.
Outcome run_stage_on_each(Context& context, const DeviceIndices& targets, const Stage& stage,
                          const std::function<Result<ProgramSource>(DeviceIndex)>& source_for,
                          BuildStates& states) {
  Outcome outcome;
  for (auto target = targets.begin(); target != targets.end(); ++target) {
    const Result<ProgramSource> source = source_for(*target);
    const auto twin = std::find_if(targets.begin(), target, [&](DeviceIndex other) {
      return source && states[other].status == CL_BUILD_SUCCESS &&
             context.devices[other]->is_like(*context.devices[*target]) &&
             *states[other].binary.source == *source;
    });
    if (twin != target) {
      states[*target] = states[*twin];
      continue;
    }
    const cl_int status = run_stage(context, *target, stage, source, states[*target]);
    if (outcome.status == CL_SUCCESS && status != CL_SUCCESS)
      outcome = {status, states[*target].log};
  }
  return outcome;
}

Result<ProgramSource> captured(BuildGoal goal, const ProgramObject& program,
                               const std::string& options, const Headers& headers = {}) {
  if (program.origin == ProgramObject::Origin::spirv) {
    SUREFOOT_TRY(spirv::check_layout(program.text));
    return ProgramSource{
        goal,
        {{.options = options, .spirv = spirv::specialised(program.text, program.constants())}}};
  }
  auto unit = capture_unit(program.text, options, headers);
  SUREFOOT_TRY(unit);
  ProgramSource source{.goal = goal};
  source.units.push_back(*std::move(unit));
  return source;
}

/// A binary was made with its own options, so those of this build do not apply.
ProgramSource source_to_load(const Binary& binary) {
  ProgramSource source = *binary.source;
  if (source.goal == BuildGoal::compile) source.goal = BuildGoal::link;
  return source;
}

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

void conclude(const ProgramObject& program, const Outcome& outcome, BuildCallback callback,
              void* user_data) {
  if (callback != nullptr) callback(program.handle(), user_data);
  require(outcome.status == CL_SUCCESS, outcome.status, "{}", outcome.log);
}

void build_program(cl_program handle, cl_uint device_count, const cl_device_id* devices,
                   const char* given_options, BuildCallback callback, void* user_data) {
  const auto program = checked<ProgramObject>(handle);
  const DeviceIndices targets = program->devices_among(device_count, devices);
  require_callback_for(user_data, callback);
  require(program->origin != ProgramObject::Origin::link, CL_INVALID_OPERATION,
          "a linked program cannot be built");
  const std::string options = text_or_empty(given_options);
  Outcome outcome;
  program->rebuild(targets, options, [&](BuildStates& states) {
    const auto source_for = [&](DeviceIndex device) -> Result<ProgramSource> {
      if (program->origin == ProgramObject::Origin::binary)
        return source_to_load(states[device].binary);
      return captured(BuildGoal::build, *program, options);
    };
    outcome = run_stage_on_each(*program->context, targets, building, source_for, states);
  });
  conclude(*program, outcome, callback, user_data);
}

/// Of two headers with one name, the first counts.
Headers named_headers(cl_uint count, const cl_program* programs, const char** names) {
  require_list(programs, count, "headers");
  require_list(names, count, "headers' names");
  Headers headers;
  for (cl_uint index = 0; index < count; ++index) {
    require(names[index] != nullptr, CL_INVALID_VALUE, "the name of header {} is null", index);
    const auto header = checked<ProgramObject>(programs[index]);
    require(header->origin == ProgramObject::Origin::source, CL_INVALID_OPERATION,
            "header {} has no source", index);
    headers.emplace(names[index], header->text);
  }
  return headers;
}

void compile_program(cl_program handle, cl_uint device_count, const cl_device_id* devices,
                     const char* given_options, cl_uint header_count,
                     const cl_program* header_programs, const char** header_names,
                     BuildCallback callback, void* user_data) {
  const auto program = checked<ProgramObject>(handle);
  const DeviceIndices targets = program->devices_among(device_count, devices);
  require_callback_for(user_data, callback);
  const bool is_spirv = program->origin == ProgramObject::Origin::spirv;
  const Headers headers =
      is_spirv ? Headers() : named_headers(header_count, header_programs, header_names);
  require(is_spirv || program->origin == ProgramObject::Origin::source, CL_INVALID_OPERATION,
          "the program has neither source nor SPIR-V");
  const std::string options = text_or_empty(given_options);
  Outcome outcome;
  program->rebuild(targets, options, [&](BuildStates& states) {
    const auto source_for = [&](DeviceIndex /*any*/) {
      return captured(BuildGoal::compile, *program, options, headers);
    };
    outcome = run_stage_on_each(*program->context, targets, compiling, source_for, states);
  });
  conclude(*program, outcome, callback, user_data);
}

/// It has no units if none of the inputs was compiled for the device.
ProgramSource joined_units(const Context& context, DeviceIndex device, cl_uint count,
                           const cl_program* inputs) {
  require(count != 0 && inputs != nullptr, CL_INVALID_VALUE, "no program is given");
  ProgramSource source{.goal = BuildGoal::link};
  cl_uint joined = 0;
  for (cl_program handle : std::span(inputs, count)) {
    const auto input = checked<ProgramObject>(handle);
    require(input->context.get() == &context, CL_INVALID_PROGRAM,
            "a program is of another context");
    const Binary binary = (*input->states())[device].binary;
    if (binary.type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT &&
        binary.type != CL_PROGRAM_BINARY_TYPE_LIBRARY) {
      continue;
    }
    ++joined;
    source.units.insert(source.units.end(), binary.source->units.begin(),
                        binary.source->units.end());
  }
  require(joined == 0 || joined == count, CL_INVALID_OPERATION,
          "a program is neither a compiled object nor a library");
  return source;
}

/// A library is only a list of units, so no device sees its options: they are checked here.
bool asks_for_library(const std::string& options) {
  const std::vector<std::string> words = split_options(options);
  if (std::ranges::count(words, "-create-library") == 0) {
    require(std::ranges::count(words, "-enable-link-options") == 0, CL_INVALID_LINKER_OPTIONS,
            "-enable-link-options needs -create-library");
    return false;
  }
  for (const std::string& word : words) {
    require(std::ranges::count(library_options, word) != 0, CL_INVALID_LINKER_OPTIONS,
            "{} is no option for a library", word);
  }
  return true;
}

WithStatus<cl_program> link_program(cl_context context_handle, cl_uint device_count,
                                    const cl_device_id* devices, const char* given_options,
                                    cl_uint count, const cl_program* inputs, BuildCallback callback,
                                    void* user_data) {
  const auto context = checked<Context>(context_handle);
  const DeviceIndices all = context->indices_of(device_count, devices);
  require_callback_for(user_data, callback);
  const std::string options = text_or_empty(given_options);
  DeviceIndices targets;
  std::vector<ProgramSource> sources(context->devices.size());
  BuildStates states(context->devices.size());
  for (const DeviceIndex device : all) {
    sources[device] = joined_units(*context, device, count, inputs);
    if (sources[device].units.empty()) continue;
    targets.push_back(device);
    states[device] = {.status = CL_BUILD_ERROR, .options = options};
  }
  require(!targets.empty(), CL_INVALID_OPERATION, "no program is a compiled object or a library");
  Outcome outcome;
  if (asks_for_library(options)) {
    for (const DeviceIndex device : targets) {
      states[device].status = CL_BUILD_SUCCESS;
      states[device].binary = {CL_PROGRAM_BINARY_TYPE_LIBRARY,
                               std::make_shared<ProgramSource>(std::move(sources[device]))};
    }
  } else {
    const auto source_for = [&](DeviceIndex device) -> Result<ProgramSource> {
      sources[device].link_options = options;
      return std::move(sources[device]);
    };
    outcome = run_stage_on_each(*context, targets, linking, source_for, states);
  }
  // A link that fails still gives a program, for its log.
  const auto& [status, log] = outcome;
  require(status == CL_SUCCESS || status == linking.failure, status, "{}", log);
  const auto program =
      create<ProgramObject>(context, all, ProgramObject::Origin::link, "", std::move(states));
  if (callback != nullptr) callback(program->handle(), user_data);
  if (status != CL_SUCCESS) {
    context->on_error.tell(fmt::format("clLinkProgram returns {}: {}", status, log));
  }
  return {program->handle(), status};
}

}  // namespace

void add_build_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clBuildProgram, build_program);
  SUREFOOT_OFFER(table, clCompileProgram, compile_program);
  SUREFOOT_OFFER(table, clLinkProgram, link_program);
}

}  // namespace surefoot::icd
