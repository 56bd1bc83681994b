#include "icd/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "icd/refusal.hpp"
#include "icd/sampler.hpp"
#include "source/build_options.hpp"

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

LocalArgument checked_local(const Parameter& parameter, std::size_t size, const void* value) {
  require(value == nullptr, CL_INVALID_ARG_VALUE, "{} is local, so it takes no value",
          parameter.name);
  require(size != 0, CL_INVALID_ARG_SIZE, "{} is given no local memory", parameter.name);
  return {size};
}

/// OpenCL C has them from version 2.0, unless an option takes them away.
bool allows_non_uniform_groups_in(const ProgramSource& source) {
  return std::ranges::all_of(source.units, [](const SourceUnit& unit) {
    bool is_recent = false;
    for (const std::string& word : split_options(unit.options)) {
      if (word == "-cl-uniform-work-group-size") return false;
      if (word.starts_with("-cl-std=")) is_recent = !word.starts_with("-cl-std=CL1.");
    }
    return is_recent;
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
    : program(std::move(program)), executable_(this->program->attach_kernel()) {
  try {
    const auto& kernels = executable_->report().kernels;
    const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    require(found != kernels.end(), CL_INVALID_KERNEL_NAME, "there is no kernel {}", name);
    info_ = &*found;
    bindings_.resize(info_->parameters.size());
  } catch (...) {
    this->program->detach_kernel();
    throw;
  }
}

Kernel::Kernel(const Kernel* original) : Kernel(original->program, original->info_->name) {
  const std::scoped_lock lock(original->mutex_);
  bindings_ = original->bindings_;
}

Kernel::~Kernel() {
  program->detach_kernel();
}

const Parameter& Kernel::parameter(cl_uint index) const {
  require(index < info_->parameters.size(), CL_INVALID_ARG_INDEX, "{} has no argument {}",
          info_->name, index);
  return info_->parameters[index];
}

std::uint64_t Kernel::max_group_size() const {
  const std::uint64_t own = info_->max_group_size;
  const auto& [x, y, z] = info_->required_group_size;
  return own != 0 ? std::min(own, std::max(limits().group_size, x * y * z)) : limits().group_size;
}

bool Kernel::allows_non_uniform_groups() const {
  const DeviceInfo& device = program->context->device->offer.device;
  if (device.get<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) == CL_FALSE) return false;
  return allows_non_uniform_groups_in(*program->state()->binary.source);
}

std::uint64_t Kernel::local_memory() const {
  const std::scoped_lock lock(mutex_);
  return local_memory_locked();
}

std::uint64_t Kernel::local_memory_locked() const {
  std::uint64_t total = info_->local_memory;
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
      binding.argument = checked_value(target, limits(), size, value);
      break;
    case ParameterKind::local:
      binding.argument = checked_local(target, size, value);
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

std::vector<Argument> Kernel::plain_arguments() const {
  std::vector<Argument> arguments;
  const std::scoped_lock lock(mutex_);
  for (const auto& binding : bindings_) {
    arguments.push_back(binding && !memory_of(binding->argument) ? binding->argument : Argument());
  }
  return arguments;
}

std::vector<std::uint64_t> Kernel::ask(Query query) const {
  query.launch.program = executable_->id();
  query.launch.kernel = info_->name;
  return unwrap(program->context->core.ask(std::move(query)));
}

std::uint64_t Kernel::prepare_launch(const Grid& grid, Request& request) const {
  Operation& operation = request.operation;
  Launch launch{.program = executable_->id(), .kernel = info_->name, .grid = grid};
  launch.arguments.reserve(bindings_.size());
  operation.uses.reserve(bindings_.size() + 1);
  operation.uses.push_back(executable_);
  const std::scoped_lock lock(mutex_);
  for (const auto& binding : bindings_) {
    const std::size_t index = launch.arguments.size();
    require(binding.has_value(), CL_INVALID_KERNEL_ARGS, "argument {} of {} is not set", index,
            info_->name);
    launch.arguments.push_back(binding->argument);
    if (!memory_of(binding->argument)) continue;
    auto memory = binding->memory.lock();
    require(memory != nullptr, CL_INVALID_KERNEL_ARGS,
            "the memory for argument {} of {} has been released", index, info_->name);
    request.keep(std::move(memory));
  }
  operation.command = std::move(launch);
  return local_memory_locked();
}

}  // namespace surefoot::icd
