#include "icd/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "icd/refusal.hpp"
#include "icd/sampler.hpp"

namespace surefoot::icd {
namespace {

ValueArgument checked_value(const Parameter& parameter, const Limits& limits, std::size_t size,
                            const void* value) {
  require(value != nullptr, CL_INVALID_ARG_VALUE, "the value of {} is null", parameter.name);
  const bool fits =
      parameter.size != 0 ? size == parameter.size : size != 0 && size <= limits.parameter_size;
  require(fits, CL_INVALID_ARG_SIZE, "{} {} does not take {} bytes", parameter.type_name,
          parameter.name, size);
  const auto* bytes = static_cast<const std::byte*>(value);
  return {Bytes(bytes, bytes + size)};
}

LocalArgument checked_local(const Parameter& parameter, const Limits& limits, std::size_t size,
                            const void* value) {
  require(value == nullptr, CL_INVALID_ARG_VALUE, "{} is local, so it takes no value",
          parameter.name);
  require(size >= limits.least_local_argument, CL_INVALID_ARG_SIZE, "{} is given no local memory",
          parameter.name);
  return {size};
}

bool have_same_parameters(const KernelInfo& one, const KernelInfo& other) {
  return std::ranges::equal(one.parameters, other.parameters,
                            [](const Parameter& own, const Parameter& theirs) {
                              return own.kind == theirs.kind && own.size == theirs.size;
                            });
}

template <typename Handle>
Handle checked_handle(std::size_t size, const void* value, cl_int if_null) {
  require(size == sizeof(Handle), CL_INVALID_ARG_SIZE, "a handle is not {} bytes", size);
  require(value != nullptr, if_null, "the address of the handle is null");
  Handle handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, size);
  return handle;
}

}  // namespace

Kernel::Kernel(std::shared_ptr<ProgramObject> program, std::string_view name)
    : program(std::move(program)) {
  const auto states = this->program->attach_kernel();
  try {
    find_on_devices(*states, name);
    bindings_.resize(info().parameters.size());
  } catch (...) {
    this->program->detach_kernel();
    throw;
  }
}

Kernel::Kernel(const Kernel* original) : Kernel(original->program, original->info().name) {
  const std::scoped_lock lock(original->mutex_);
  bindings_ = original->bindings_;
  is_reach_declared_ = original->is_reach_declared_.load();
}

Kernel::~Kernel() {
  program->detach_kernel();
}

void Kernel::find_on_devices(const BuildStates& states, std::string_view name) {
  on_devices_.resize(states.size());
  for (std::size_t device = 0; device < states.size(); ++device) {
    if (!states[device].executable) continue;
    const auto& kernels = states[device].executable->report().kernels;
    const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    if (found == kernels.end()) continue;
    on_devices_[device].emplace(*program->context->devices[device], states[device], *found);
    if (first_ == nullptr) first_ = &*on_devices_[device];
    require(have_same_parameters(info(), *found), CL_INVALID_KERNEL_DEFINITION,
            "{} has other parameters on another device", name);
  }
  require(first_ != nullptr, CL_INVALID_KERNEL_NAME, "there is no kernel {}", name);
}

const Parameter& Kernel::parameter(cl_uint index) const {
  require(index < info().parameters.size(), CL_INVALID_ARG_INDEX, "{} has no argument {}",
          info().name, index);
  return info().parameters[index];
}

const DeviceKernel& Kernel::on(DeviceIndex device) const {
  require(on_devices_[device].has_value(), CL_INVALID_PROGRAM_EXECUTABLE,
          "{} has not been built for that device", info().name);
  return *on_devices_[device];
}

const DeviceKernel& Kernel::on(cl_device_id device) const {
  require(device != nullptr || program->devices.size() == 1, CL_INVALID_DEVICE,
          "the program has several devices, and none is named");
  if (device == nullptr) return *first_;
  const auto& built = on_devices_[program->context->index_of(device)];
  require(built.has_value(), CL_INVALID_DEVICE, "{} has not been built for that device",
          info().name);
  return *built;
}

std::uint64_t Kernel::local_memory(const DeviceKernel& built) const {
  const std::scoped_lock lock(mutex_);
  return local_memory_locked(built);
}

std::uint64_t Kernel::local_memory_locked(const DeviceKernel& built) const {
  std::uint64_t total = built.info().local_memory;
  for (const auto& binding : bindings_) {
    if (const auto* local = binding ? std::get_if<LocalArgument>(&binding->argument) : nullptr) {
      total += std::min(local->size, std::numeric_limits<std::uint64_t>::max() - total);
    }
  }
  return total;
}

Kernel::Binding Kernel::bind_buffer(std::size_t size, const void* value) const {
  require(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "a buffer's handle is not {} bytes", size);
  cl_mem handle = nullptr;
  if (value != nullptr) std::memcpy(&handle, value, sizeof(cl_mem));
  if (handle == nullptr) return {NullArgument()};
  const auto memory = checked<Memory>(handle);
  require(memory->context == program->context, CL_INVALID_MEM_OBJECT,
          "the buffer is of another context");
  require(!memory->image, CL_INVALID_MEM_OBJECT, "it is an image, not a buffer");
  return {BufferArgument{memory->core->id(), memory->origin, memory->size}, memory};
}

Kernel::Binding Kernel::bind_image(const Parameter& parameter, std::size_t size,
                                   const void* value) const {
  const auto memory = checked<Memory>(checked_handle<cl_mem>(size, value, CL_INVALID_ARG_VALUE));
  require(memory->context == program->context && memory->image, CL_INVALID_MEM_OBJECT,
          "{} takes an image of the kernel's context", parameter.name);
  const ImageShape& shape = memory->image->shape;
  const auto& [access, type] = parameter.image;
  require(type.value_or(shape.type) == shape.type, CL_INVALID_ARG_VALUE,
          "{} takes an {}, and the image is of another type", parameter.name, parameter.type_name);
  require((access != ImageAccess::read_only || (memory->flags & CL_MEM_WRITE_ONLY) == 0) &&
              (access != ImageAccess::write_only || (memory->flags & CL_MEM_READ_ONLY) == 0),
          CL_INVALID_ARG_VALUE, "the image's flags forbid the access that {} declares",
          parameter.name);
  return {ImageArgument{memory->core->id(), memory->origin, shape, access}, memory};
}

Kernel::Binding Kernel::bind_sampler(std::size_t size, const void* value) const {
  const auto object =
      checked<SamplerObject>(checked_handle<cl_sampler>(size, value, CL_INVALID_SAMPLER));
  require(object->context == program->context, CL_INVALID_SAMPLER,
          "the sampler is of another context");
  return {SamplerArgument{object->sampler}};
}

void Kernel::set_argument(cl_uint index, std::size_t size, const void* value) {
  const Parameter& target = parameter(index);
  Binding binding;
  switch (target.kind) {
    case ParameterKind::value:
      binding.argument = checked_value(target, first_->limits(), size, value);
      break;
    case ParameterKind::local:
      binding.argument = checked_local(target, first_->limits(), size, value);
      break;
    case ParameterKind::global:
    case ParameterKind::constant:
      binding = bind_buffer(size, value);
      break;
    case ParameterKind::image:
      binding = bind_image(target, size, value);
      break;
    case ParameterKind::sampler:
      binding = bind_sampler(size, value);
      break;
    case ParameterKind::unsupported:
      require(size == sizeof(void*), CL_INVALID_ARG_SIZE, "a handle is not {} bytes", size);
      refuse(CL_INVALID_MEM_OBJECT, "there are no objects of type {}", target.type_name);
  }
  const std::scoped_lock lock(mutex_);
  bindings_[index] = std::move(binding);
}

void Kernel::set_pointer(cl_uint index, const void* address) {
  const Parameter& target = parameter(index);
  require(target.kind == ParameterKind::global || target.kind == ParameterKind::constant,
          CL_INVALID_ARG_VALUE, "{} is no pointer to global or constant memory", target.name);
  const std::scoped_lock lock(mutex_);
  bindings_[index] = {.address = address};
}

std::vector<Argument> Kernel::plain_arguments() const {
  std::vector<Argument> arguments;
  const std::scoped_lock lock(mutex_);
  arguments.reserve(bindings_.size());
  for (const auto& binding : bindings_) {
    arguments.push_back(binding && !memory_of(binding->argument) ? binding->argument : Argument());
  }
  return arguments;
}

std::uint64_t Kernel::prepare_launch(const Grid& grid, Request& request) const {
  Operation& operation = request.operation;
  const DeviceKernel& built = on(request.device());
  Launch launch{.program = built.executable()->id(), .kernel = info().name, .grid = grid};
  launch.arguments.reserve(bindings_.size());
  operation.uses.reserve(bindings_.size() + 1);
  operation.uses.push_back(built.executable());
  const std::scoped_lock lock(mutex_);
  for (const auto& binding : bindings_) {
    const std::size_t index = launch.arguments.size();
    require(binding.has_value(), CL_INVALID_KERNEL_ARGS, "argument {} of {} is not set", index,
            info().name);
    if (binding->address != nullptr) {
      SvmPointer pointer = program->context->svm.find(binding->address);
      require(static_cast<bool>(pointer), CL_INVALID_KERNEL_ARGS,
              "argument {} of {} points outside the context's shared virtual memory", index,
              info().name);
      launch.arguments.emplace_back(BufferArgument{pointer.buffer(), pointer.range().offset,
                                                   pointer.range().size, pointer.interior});
      operation.uses.push_back(std::move(pointer.allocation));
      continue;
    }
    launch.arguments.push_back(binding->argument);
    if (!memory_of(binding->argument)) continue;
    auto memory = binding->memory.lock();
    require(memory != nullptr, CL_INVALID_KERNEL_ARGS,
            "the memory for argument {} of {} has been released", index, info().name);
    request.keep(std::move(memory));
  }
  if (auto slabs = program->context->svm.slabs()) {
    launch.reachable = is_reach_declared_ ? slabs->declared : slabs->undeclared;
    operation.uses.push_back(std::move(slabs));
  }
  operation.command = std::move(launch);
  return local_memory_locked(built);
}

}  // namespace surefoot::icd
