#include "icd/program.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"

namespace surefoot::icd {
namespace {

cl_program create_from_source(cl_context context_handle, cl_uint count, const char** pieces,
                              const size_t* lengths) {
  auto context = checked<Context>(context_handle);
  require(count != 0 && pieces != nullptr, CL_INVALID_VALUE, "no source is given");
  std::string text;
  for (cl_uint index = 0; index < count; ++index) {
    require(pieces[index] != nullptr, CL_INVALID_VALUE, "string {} is null", index);
    const bool counted = lengths != nullptr && lengths[index] != 0;
    // A length may come from sizeof, or from a file's size before its line ends were converted.
    text += counted ? std::string_view(pieces[index], strnlen(pieces[index], lengths[index]))
                    : pieces[index];
  }
  return create<ProgramObject>(std::move(context), ProgramObject::Origin::source, std::move(text),
                               BuildState())
      ->handle();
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
  auto context = checked<Context>(context_handle);
  require(count != 0, CL_INVALID_VALUE, "no device is given");
  context->require_devices(count, devices);
  require(sizes != nullptr && binaries != nullptr, CL_INVALID_VALUE, "no binary is given");
  Result<Binary> binary = Binary();
  for (cl_uint index = 0; index < count; ++index) {
    auto loaded = load_binary(binaries[index], sizes[index]);
    if (statuses != nullptr) statuses[index] = loaded ? CL_SUCCESS : loaded.error().code;
    if (binary) binary = std::move(loaded);
  }
  BuildState state{.binary = unwrap(std::move(binary))};
  return create<ProgramObject>(std::move(context), ProgramObject::Origin::binary, "",
                               std::move(state))
      ->handle();
}

std::string kernel_names(const BuildState& state) {
  std::string names;
  for (const KernelInfo& kernel : kernels_of(state)) {
    names.append(names.empty() ? "" : ";").append(kernel.name);
  }
  return names;
}

/// The answer is a list of places that the program has filled in, one for each device.
void copy_binary(const Binary& binary, const Answer& answer) {
  auto* const* places = static_cast<std::byte**>(answer.reserve(sizeof(std::byte*)));
  if (places != nullptr && places[0] != nullptr)
    std::ranges::copy(encode_binary(binary), places[0]);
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
      return answer.value<cl_uint>(1);
    case CL_PROGRAM_DEVICES:
      return answer.value<cl_device_id>(program->context->device->handle());
    case CL_PROGRAM_SOURCE:
      return answer.text(program->text);
    case CL_PROGRAM_BINARY_SIZES:
      return answer.value<size_t>(encode_binary(program->state()->binary).size());
    case CL_PROGRAM_BINARIES:
      return copy_binary(program->state()->binary, answer);
    case CL_PROGRAM_NUM_KERNELS:
      return answer.value<size_t>(kernels_of(*program->state()).size());
    case CL_PROGRAM_KERNEL_NAMES:
      return answer.text(kernel_names(*program->state()));
    case CL_PROGRAM_IL:
      return answer.bytes({});
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      kernels_of(*program->state());
      return answer.value<cl_bool>(CL_FALSE);
    default:
      refuse_query(query);
  }
}

void get_build_info(cl_program handle, cl_device_id device, cl_program_build_info query,
                    size_t capacity, void* value, size_t* size) {
  const auto program = checked<ProgramObject>(handle);
  program->context->require_device(device);
  const auto state = program->state();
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

std::shared_ptr<const BuildState> ProgramObject::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void ProgramObject::set_state(std::shared_ptr<const BuildState> state) {
  const std::scoped_lock lock(mutex_);
  state_.swap(state);
}

void ProgramObject::rebuild(const std::string& options,
                            const std::function<void(BuildState&)>& build) {
  const auto before = state();
  // A program that was loaded from a binary has nothing else to be built from.
  const Binary kept = origin == Origin::binary ? before->binary : Binary();
  const auto during =
      std::make_shared<BuildState>(BuildState{CL_BUILD_IN_PROGRESS, options, "", kept});
  const auto after = std::make_shared<BuildState>(BuildState{CL_BUILD_ERROR, options, "", kept});
  {
    const std::scoped_lock lock(mutex_);
    require(kernels_ == 0, CL_INVALID_OPERATION, "the program still has kernels");
    require(state_->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "the program is being built");
    state_ = during;
  }
  try {
    build(*after);
  } catch (...) {
    set_state(after);
    throw;
  }
  set_state(after);
}

std::shared_ptr<const Executable> ProgramObject::attach_kernel() {
  const std::scoped_lock lock(mutex_);
  kernels_of(*state_);
  ++kernels_;
  return state_->executable;
}

void ProgramObject::detach_kernel() {
  const std::scoped_lock lock(mutex_);
  --kernels_;
}

const std::vector<KernelInfo>& kernels_of(const BuildState& state) {
  require(state.executable != nullptr, CL_INVALID_PROGRAM_EXECUTABLE,
          "the program has not been built");
  return state.executable->report().kernels;
}

void add_program_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateProgramWithSource, create_from_source);
  SUREFOOT_OFFER(table, clCreateProgramWithBinary, create_from_binary);
  SUREFOOT_OFFER(table, clRetainProgram, retain<cl_program>);
  SUREFOOT_OFFER(table, clReleaseProgram, release<cl_program>);
  SUREFOOT_OFFER(table, clGetProgramInfo, get_program_info);
  SUREFOOT_OFFER(table, clGetProgramBuildInfo, get_build_info);
}

}  // namespace surefoot::icd
