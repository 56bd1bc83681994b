#include "icd/program.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "hal/spirv_support.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"

namespace surefoot::icd {
namespace {

cl_program create_from_source(cl_context context_handle, cl_uint count, const char** pieces,
                              const size_t* lengths) {
  const auto context = checked<Context>(context_handle);
  require(count != 0 && pieces != nullptr, CL_INVALID_VALUE, "no source is given");
  std::string text;
  for (cl_uint index = 0; index < count; ++index) {
    require(pieces[index] != nullptr, CL_INVALID_VALUE, "string {} is null", index);
    const bool counted = lengths != nullptr && lengths[index] != 0;
    // A length may come from sizeof, or from a file's size before its line ends were converted.
    text += counted ? std::string_view(pieces[index], strnlen(pieces[index], lengths[index]))
                    : pieces[index];
  }
  return create<ProgramObject>(context, context->indices_of(0, nullptr),
                               ProgramObject::Origin::source, std::move(text),
                               BuildStates(context->devices.size()))
      ->handle();
}

void require_spirv(const Context& context) {
  const auto takes_it = [](const auto& device) { return spirv::is_taken_by(device->offer.device); };
  require(std::ranges::any_of(context.devices, takes_it), CL_INVALID_OPERATION,
          "no device of the context takes SPIR-V");
}

cl_program create_from_spirv(cl_context context_handle, const void* words, size_t size) {
  const auto context = checked<Context>(context_handle);
  require_spirv(*context);
  const std::string_view module(static_cast<const char*>(words), words != nullptr ? size : 0);
  require(spirv::is_module(module), CL_INVALID_VALUE, "the {} bytes are not a SPIR-V module",
          module.size());
  return create<ProgramObject>(context, context->indices_of(0, nullptr),
                               ProgramObject::Origin::spirv, std::string(module),
                               BuildStates(context->devices.size()))
      ->handle();
}

void set_specialisation_constant(cl_program handle, cl_uint id, size_t size, const void* value) {
  const auto program = checked<ProgramObject>(handle);
  require_spirv(*program->context);
  require(program->origin == ProgramObject::Origin::spirv, CL_INVALID_PROGRAM,
          "the program was not made from SPIR-V");
  const auto constant = program->constant_sizes.find(id);
  require(constant != program->constant_sizes.end(), CL_INVALID_SPEC_ID,
          "the module has no constant {}", id);
  require(value != nullptr && size == constant->second, CL_INVALID_VALUE,
          "constant {} takes {} bytes", id, constant->second);
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, size);
  program->set_constant(id, bits);
}

Result<Binary> load_binary(const unsigned char* bytes, size_t size) {
  if (bytes == nullptr || size == 0) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "the binary is null or empty");
  }
  return decode_binary(std::as_bytes(std::span(bytes, size)));
}

cl_program create_from_binary(cl_context context_handle, cl_uint count, const cl_device_id* devices,
                              const size_t* sizes, const unsigned char** binaries,
                              cl_int* statuses) {
  const auto context = checked<Context>(context_handle);
  require(count != 0, CL_INVALID_VALUE, "no device is given");
  DeviceIndices indices = context->indices_of(count, devices);
  require(sizes != nullptr && binaries != nullptr, CL_INVALID_VALUE, "no binary is given");
  BuildStates states(context->devices.size());
  Result<void> outcome;
  for (cl_uint index = 0; index < count; ++index) {
    auto loaded = load_binary(binaries[index], sizes[index]);
    if (statuses != nullptr) statuses[index] = loaded ? CL_SUCCESS : loaded.error().code;
    if (loaded) {
      states[context->index_of(devices[index])].binary = *std::move(loaded);
    } else if (outcome) {
      outcome = loaded.error();
    }
  }
  unwrap(outcome);
  return create<ProgramObject>(context, std::move(indices), ProgramObject::Origin::binary, "",
                               std::move(states))
      ->handle();
}

std::string kernel_names(const BuildStates& states) {
  std::string names;
  for (const KernelInfo& kernel : kernels_of(states)) {
    names.append(names.empty() ? "" : ";").append(kernel.name);
  }
  return names;
}

std::vector<size_t> binary_sizes(const ProgramObject& program) {
  const auto states = program.states();
  std::vector<size_t> sizes;
  for (const DeviceIndex device : program.devices) {
    sizes.push_back(encode_binary((*states)[device].binary).size());
  }
  return sizes;
}

/// The answer is a list of places that the program has filled in, one for each device.
void copy_binaries(const ProgramObject& program, const Answer& answer) {
  const auto states = program.states();
  auto* const* places =
      static_cast<std::byte**>(answer.reserve(program.devices.size() * sizeof(std::byte*)));
  for (std::size_t at = 0; places != nullptr && at < program.devices.size(); ++at) {
    if (places[at] == nullptr) continue;
    std::ranges::copy(encode_binary((*states)[program.devices[at]].binary), places[at]);
  }
}

void get_program_info(cl_program handle, cl_program_info query, size_t capacity, void* value,
                      size_t* size) {
  const auto program = checked<ProgramObject>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return answer.value<cl_uint>(program->references());
    case CL_PROGRAM_CONTEXT:
      return answer.value<cl_context>(program->context->handle());
    case CL_PROGRAM_NUM_DEVICES:
      return answer.value<cl_uint>(program->devices.size());
    case CL_PROGRAM_DEVICES:
      return answer.list(program->context->handles_of(program->devices));
    case CL_PROGRAM_SOURCE:
      return answer.text(program->origin == ProgramObject::Origin::source ? program->text : "");
    case CL_PROGRAM_BINARY_SIZES:
      return answer.list(binary_sizes(*program));
    case CL_PROGRAM_BINARIES:
      return copy_binaries(*program, answer);
    case CL_PROGRAM_NUM_KERNELS:
      return answer.value<size_t>(kernels_of(*program->states()).size());
    case CL_PROGRAM_KERNEL_NAMES:
      return answer.text(kernel_names(*program->states()));
    case CL_PROGRAM_IL:
      if (program->origin != ProgramObject::Origin::spirv) return answer.bytes({});
      return answer.bytes(std::as_bytes(std::span(program->text)));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      kernels_of(*program->states());
      return answer.value<cl_bool>(CL_FALSE);
    default:
      refuse_query(query);
  }
}

void get_build_info(cl_program handle, cl_device_id device, cl_program_build_info query,
                    size_t capacity, void* value, size_t* size) {
  const auto program = checked<ProgramObject>(handle);
  const auto states = program->states();
  const BuildState* state = &(*states)[program->devices_among(1, &device).front()];
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_PROGRAM_BUILD_STATUS:
      return answer.value<cl_build_status>(state->status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return answer.text(state->options);
    case CL_PROGRAM_BUILD_LOG:
      return answer.text(state->log);
    case CL_PROGRAM_BINARY_TYPE:
      return answer.value<cl_program_binary_type>(state->binary.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return answer.value<size_t>(state->executable ? state->executable->report().variable_bytes
                                                    : 0);
    default:
      refuse_query(query);
  }
}

}  // namespace

std::shared_ptr<const BuildStates> ProgramObject::states() const {
  const std::scoped_lock lock(mutex_);
  return states_;
}

DeviceIndices ProgramObject::devices_among(cl_uint count, const cl_device_id* list) const {
  DeviceIndices indices = context->indices_of(count, list);
  if (list == nullptr) return devices;
  for (const DeviceIndex index : indices) {
    require(std::ranges::count(devices, index) != 0, CL_INVALID_DEVICE,
            "the program was not made for {}", context->devices[index]->offer.device.name());
  }
  return indices;
}

std::shared_ptr<const BuildStates> ProgramObject::replace_locked(const DeviceIndices& targets,
                                                                 const BuildStates& states) {
  auto all = std::make_shared<BuildStates>(*states_);
  for (const DeviceIndex device : targets) (*all)[device] = states[device];
  return std::exchange(states_, std::move(all));
}

void ProgramObject::rebuild(const DeviceIndices& targets, const std::string& options,
                            const std::function<void(BuildStates&)>& build) {
  BuildStates made(context->devices.size());
  std::shared_ptr<const BuildStates> before;
  {
    const std::scoped_lock lock(mutex_);
    require(kernels_ == 0, CL_INVALID_OPERATION, "the program still has kernels");
    for (const DeviceIndex device : targets) {
      const BuildState& state = (*states_)[device];
      require(state.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
              "the program is being built");
      // A program that was loaded from a binary has nothing else to be built from.
      made[device] = {CL_BUILD_IN_PROGRESS, options, "",
                      origin == Origin::binary ? state.binary : Binary()};
    }
    before = replace_locked(targets, made);
  }
  for (const DeviceIndex device : targets) made[device].status = CL_BUILD_ERROR;
  const auto publish = [&] {
    const std::scoped_lock lock(mutex_);
    return replace_locked(targets, made);
  };
  try {
    build(made);
  } catch (...) {
    publish();
    throw;
  }
  publish();
}

std::shared_ptr<const BuildStates> ProgramObject::attach_kernel() {
  const std::scoped_lock lock(mutex_);
  first_built(*states_);
  ++kernels_;
  return states_;
}

void ProgramObject::detach_kernel() {
  const std::scoped_lock lock(mutex_);
  --kernels_;
}

void ProgramObject::set_constant(std::uint32_t id, std::uint64_t bits) {
  const std::scoped_lock lock(mutex_);
  constants_[id] = bits;
}

spirv::ConstantValues ProgramObject::constants() const {
  const std::scoped_lock lock(mutex_);
  return constants_;
}

const BuildState& first_built(const BuildStates& states) {
  const auto found = std::ranges::find_if(
      states, [](const BuildState& state) { return state.executable != nullptr; });
  require(found != states.end(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return *found;
}

const std::vector<KernelInfo>& kernels_of(const BuildStates& states) {
  return first_built(states).executable->report().kernels;
}

void add_program_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateProgramWithSource, create_from_source);
  SUREFOOT_OFFER(table, clCreateProgramWithBinary, create_from_binary);
  SUREFOOT_OFFER(table, clCreateProgramWithIL, create_from_spirv);
  SUREFOOT_OFFER(table, clSetProgramSpecializationConstant, set_specialisation_constant);
  SUREFOOT_OFFER(table, clRetainProgram, retain<cl_program>);
  SUREFOOT_OFFER(table, clReleaseProgram, release<cl_program>);
  SUREFOOT_OFFER(table, clGetProgramInfo, get_program_info);
  SUREFOOT_OFFER(table, clGetProgramBuildInfo, get_build_info);
}

}  // namespace surefoot::icd
