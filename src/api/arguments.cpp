#include "api/arguments.hpp"

#include <CL/cl.h>

#include "api/errors.hpp"
#include "api/type_names.hpp"

namespace surefoot::v1::detail {
namespace {

using Given = Access::Given;

/// "global float* y"
std::string declaration_of(const Parameter& parameter) {
  const std::string_view space = parameter.kind == ParameterKind::global     ? "global "
                                 : parameter.kind == ParameterKind::constant ? "constant "
                                 : parameter.kind == ParameterKind::local    ? "local "
                                                                             : "";
  return fmt::format("{}{} {}", space, parameter.type_name, parameter.name);
}

std::string description_of(const Given& given) {
  switch (given.kind) {
    case Given::Kind::buffer:
      return "a buffer of " + name_of(given.type);
    case Given::Kind::local:
      return "local memory of " + name_of(given.type);
    case Given::Kind::value:
      return "a value of " + name_of(given.type);
    case Given::Kind::null:
      break;
  }
  return "nullptr";
}

/// Whether both are made of the same numbers, signs aside, as far as their types are known.
bool have_like_numbers(const Type& given, const Type& wanted) {
  if (given.kind == Type::other || wanted.kind == Type::other) return true;
  return (given.kind == Type::floating) == (wanted.kind == Type::floating) &&
         lane_size(given) == lane_size(wanted);
}

/// One argument, beside the parameter that it is for.
struct Pairing {
  const KernelInfo& kernel;
  std::size_t index;
  const Type& wanted;
  Given given;

  [[noreturn]] void reject(int code, std::string_view reason) const {
    refuse(code, "argument {} of {} ({}) {}", index + 1, kernel.name,
           declaration_of(kernel.parameters[index]), reason);
  }
  [[noreturn]] void reject_for_not_being(std::string_view what,
                                         int code = CL_INVALID_ARG_VALUE) const {
    reject(code, fmt::format("takes {}, but was given {}", what, description_of(given)));
  }

  [[nodiscard]] ValueArgument value() const {
    const bool fits = wanted.size == 0 || wanted.size == given.type.size;
    if (given.kind != Given::Kind::value || !fits || !have_like_numbers(given.type, wanted)) {
      reject_for_not_being(wanted.size == 0 ? "a value" : "a value of " + name_of(wanted),
                           fits ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE);
    }
    const auto bytes = std::as_bytes(std::span(given.bytes));
    const bool signs_differ = given.type.kind != wanted.kind && given.type.kind != Type::other &&
                              wanted.kind != Type::other;
    for (std::size_t lane = 1; signs_differ && lane <= given.type.lanes; ++lane) {
      if (bytes[lane * lane_size(wanted) - 1] < std::byte{0x80}) continue;
      reject(CL_INVALID_ARG_VALUE,
             fmt::format("cannot hold the {} that it was given", name_of(given.type)));
    }
    return {Bytes(bytes.begin(), bytes.end())};
  }

  void require_like_elements(std::string_view container) const {
    const auto is_compound = [](const Type& type) {
      return type.size > 1 && (type.kind == Type::other || type.lanes > 1);
    };
    // Plain numbers may stand for vectors and structs of them, and bytes for anything.
    const bool is_misaligned =
        is_compound(given.type) && is_compound(wanted) && given.type.size != wanted.size;
    if (wanted.size == 1 || (!is_misaligned && have_like_numbers(given.type, wanted))) return;
    reject_for_not_being(fmt::format("{} of {}", container, name_of(wanted)));
  }

  /// Null for a null pointer.
  [[nodiscard]] BufferState* buffer(const ContextState& context) const {
    if (given.kind == Given::Kind::null) return nullptr;
    if (given.kind != Given::Kind::buffer) reject_for_not_being("a buffer or nullptr");
    require_like_elements("a buffer");
    if (given.buffer == nullptr || !given.buffer->core) return nullptr;
    if (given.buffer->context.get() != &context) {
      reject(CL_INVALID_MEM_OBJECT, "was given a buffer of another context");
    }
    return given.buffer;
  }

  /// `room` is what the device has left.
  [[nodiscard]] LocalArgument local(std::uint64_t room) const {
    if (given.kind != Given::Kind::local) reject_for_not_being("surefoot::Local<T>(count)");
    require_like_elements("local memory");
    if (given.count == 0) reject(CL_INVALID_ARG_SIZE, "was given no local memory");
    if (given.count > room / given.type.size) {
      reject(CL_OUT_OF_RESOURCES,
             fmt::format("asks for {} elements of {} bytes, but the device has {} bytes of local "
                         "memory left",
                         given.count, given.type.size, room));
    }
    return {given.count * given.type.size};
  }
};

void require_count(const KernelInfo& kernel, std::size_t given) {
  const std::size_t wanted = kernel.parameters.size();
  if (given == wanted) return;
  std::string list;
  for (const Parameter& parameter : kernel.parameters) {
    list += (list.empty() ? "" : ", ") + declaration_of(parameter);
  }
  refuse(CL_INVALID_KERNEL_ARGS, "{}({}) takes {} argument{}, but was given {}{}", kernel.name,
         list, wanted, wanted == 1 ? "" : "s", given,
         given < wanted ? ": " + kernel.parameters[given].name + " is missing" : "");
}

}  // namespace

CheckedArguments check_arguments(const ContextState& context, const KernelInfo& kernel,
                                 std::span<const Type> parameter_types,
                                 std::span<const Argument> given) {
  require_count(kernel, given.size());
  std::uint64_t room = context.limit(&Device::local_memory);
  if (kernel.local_memory > room) {
    refuse(CL_OUT_OF_RESOURCES, "{} declares {} bytes of local memory, and the device has {}",
           kernel.name, kernel.local_memory, room);
  }
  room -= kernel.local_memory;

  CheckedArguments checked;
  checked.arguments.reserve(given.size());
  for (std::size_t index = 0; index < given.size(); ++index) {
    const Pairing pairing{kernel, index, parameter_types[index], Access::given(given[index])};
    switch (kernel.parameters[index].kind) {
      case ParameterKind::value:
        checked.arguments.emplace_back(pairing.value());
        break;
      case ParameterKind::local:
        room -= std::get<LocalArgument>(checked.arguments.emplace_back(pairing.local(room))).size;
        break;
      case ParameterKind::global:
      case ParameterKind::constant:
        if (BufferState* buffer = pairing.buffer(context)) {
          checked.arguments.emplace_back(
              BufferArgument{buffer->core->id(), 0, buffer->core->size()});
          checked.buffers.push_back(buffer);
        } else {
          checked.arguments.emplace_back(NullArgument());
        }
        break;
      case ParameterKind::image:
      case ParameterKind::sampler:
      case ParameterKind::unsupported:
        pairing.reject(CL_INVALID_ARG_VALUE,
                       "is an image or a sampler, which only the OpenCL API passes");
    }
  }
  return checked;
}

}  // namespace surefoot::v1::detail
