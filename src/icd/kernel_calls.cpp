#include <algorithm>

#include "hal/image_names.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/kernel.hpp"
#include "source/build_options.hpp"

namespace surefoot::icd {
namespace {

cl_kernel create_kernel(cl_program handle, const char* name) {
  auto program = checked<ProgramObject>(handle);
  require(name != nullptr, CL_INVALID_VALUE, "the kernel's name is null");
  return create<Kernel>(std::move(program), name)->handle();
}

cl_kernel clone_kernel(cl_kernel original) {
  return create<Kernel>(checked<Kernel>(original).get())->handle();
}

void create_all_kernels(cl_program handle, cl_uint capacity, cl_kernel* list, cl_uint* count) {
  const auto program = checked<ProgramObject>(handle);
  const auto states = program->states();
  const auto& infos = kernels_of(*states);
  if (list != nullptr) {
    require(capacity >= infos.size(), CL_INVALID_VALUE, "there is room for {} of {} kernels",
            capacity, infos.size());
    std::vector<std::shared_ptr<Kernel>> kernels;  // All or none are published.
    kernels.reserve(infos.size());
    for (const KernelInfo& info : infos) {
      kernels.push_back(std::make_shared<Kernel>(program, info.name));
    }
    for (const auto& kernel : kernels) {
      Object::publish(kernel, Kind::kernel);
      *list++ = kernel->handle();
    }
  }
  if (count != nullptr) *count = infos.size();
}

void set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  checked<Kernel>(kernel)->set_argument(index, size, value);
}

void get_kernel_info(cl_kernel handle, cl_kernel_info query, size_t capacity, void* value,
                     size_t* size) {
  const auto kernel = checked<Kernel>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_KERNEL_FUNCTION_NAME:
      return answer.text(kernel->info().name);
    case CL_KERNEL_NUM_ARGS:
      return answer.value<cl_uint>(kernel->info().parameters.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return answer.value<cl_uint>(kernel->references());
    case CL_KERNEL_CONTEXT:
      return answer.value<cl_context>(kernel->program->context->handle());
    case CL_KERNEL_PROGRAM:
      return answer.value<cl_program>(kernel->program->handle());
    case CL_KERNEL_ATTRIBUTES:
      return answer.text(kernel->info().attributes);
    default:
      refuse_query(query);
  }
}

void get_work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info query,
                         size_t capacity, void* value, size_t* size) {
  const auto kernel = checked<Kernel>(handle);
  const DeviceKernel& built = kernel->on(device);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return answer.value<size_t>(built.max_group_size());
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return answer.value<std::array<size_t, 3>>(built.info().required_group_size);
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return answer.value<cl_ulong>(kernel->local_memory(built));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return answer.value<size_t>(built.info().preferred_group_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return answer.value<cl_ulong>(built.info().private_memory);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
      if (const auto spilled = built.ask(*kernel->program->context, {.question = query});
          !spilled.empty()) {
        return answer.value<cl_ulong>(spilled[0]);
      }
      [[fallthrough]];
    default:
      refuse_query(query);
  }
}

cl_kernel_arg_address_qualifier address_space(const Parameter& parameter) {
  switch (parameter.kind) {
    case ParameterKind::global:
    case ParameterKind::image:
      return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ParameterKind::constant:
      return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ParameterKind::local:
      return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default:
      return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

bool asked_for_argument_info(const ProgramObject& program) {
  const auto states = program.states();
  return std::ranges::any_of(first_built(*states).binary.source->units, [](const SourceUnit& unit) {
    return std::ranges::count(split_options(unit.options), "-cl-kernel-arg-info") != 0;
  });
}

void get_argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info query, size_t capacity,
                       void* value, size_t* size) {
  const auto kernel = checked<Kernel>(handle);
  const Parameter& parameter = kernel->parameter(index);
  require(asked_for_argument_info(*kernel->program), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
          "the program was built without -cl-kernel-arg-info");
  require(!parameter.type_name.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
          "the driver does not describe arguments");
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return answer.value<cl_kernel_arg_address_qualifier>(address_space(parameter));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return answer.value<cl_kernel_arg_access_qualifier>(parameter.kind == ParameterKind::image
                                                              ? qualifier_of(parameter.image.access)
                                                              : CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME:
      return answer.text(parameter.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return answer.value<cl_kernel_arg_type_qualifier>(parameter.type_qualifiers);
    case CL_KERNEL_ARG_NAME:
      return answer.text(parameter.name);
    default:
      refuse_query(query);
  }
}

}  // namespace

void add_kernel_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateKernel, create_kernel);
  SUREFOOT_OFFER(table, clCreateKernelsInProgram, create_all_kernels);
  SUREFOOT_OFFER(table, clCloneKernel, clone_kernel);
  SUREFOOT_OFFER(table, clRetainKernel, retain<cl_kernel>);
  SUREFOOT_OFFER(table, clReleaseKernel, release<cl_kernel>);
  SUREFOOT_OFFER(table, clSetKernelArg, set_kernel_argument);
  SUREFOOT_OFFER(table, clGetKernelInfo, get_kernel_info);
  SUREFOOT_OFFER(table, clGetKernelWorkGroupInfo, get_work_group_info);
  SUREFOOT_OFFER(table, clGetKernelArgInfo, get_argument_info);
}

}  // namespace surefoot::icd
