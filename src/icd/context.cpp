#include "icd/context.hpp"

#include <span>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/platform.hpp"
#include "runtime/coherence.hpp"
#include "support/log.hpp"

namespace surefoot::icd {
namespace {

struct Properties {
  std::vector<cl_context_properties> list;
  cl_platform_id platform = nullptr;
};

Properties read_properties(const cl_context_properties* given) {
  Properties properties{property_list(given, CL_INVALID_PROPERTY)};
  for (std::size_t at = 0; at + 1 < properties.list.size(); at += 2) {
    const cl_context_properties name = given[at];
    const cl_context_properties value = given[at + 1];
    if (name == CL_CONTEXT_PLATFORM) {
      properties.platform = reinterpret_cast<cl_platform_id>(value);
      validate(properties.platform);
    } else {
      require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
              CL_INVALID_PROPERTY, "property {:#x} = {:#x} is not supported", name, value);
    }
  }
  return properties;
}

/// Wraps `backend` where the device's own driver would compute in the program's memory.
CoherentBackend* make_coherent(std::unique_ptr<Backend>& backend, const DeviceInfo& device) {
  if (device.get<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU &&
      device.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE) {
    return nullptr;
  }
  backend = std::make_unique<CoherentBackend>(std::move(backend));
  return static_cast<CoherentBackend*>(backend.get());
}

cl_context open_context(const std::shared_ptr<Device>& device, Properties properties,
                        ErrorCallback on_error) {
  auto backend = device->offer.open();
  if (!backend) {
    log(LogLevel::warn, "cannot open {}: {}", device->offer.device.name(), backend.error().message);
  }
  const auto context =
      create<Context>(device, std::move(properties.list), on_error, unwrap(std::move(backend)));
  context->core.when_lost([weak = std::weak_ptr(context)](const std::string& message) {
    if (const auto lost = weak.lock()) lost->on_error.tell(message);
  });
  return context->handle();
}

cl_context create_context(const cl_context_properties* given, cl_uint count,
                          const cl_device_id* devices, ErrorCallback::Function callback,
                          void* user_data) {
  Properties properties = read_properties(given);
  require(count != 0 && devices != nullptr, CL_INVALID_VALUE, "no device is given");
  require_callback_for(user_data, callback);
  const auto device = checked<Device>(devices[0]);
  for (cl_device_id other : std::span(devices, count)) {
    require(other == devices[0], CL_INVALID_DEVICE, "the devices are not all of one platform");
  }
  require(properties.platform == nullptr || properties.platform == device->platform,
          CL_INVALID_DEVICE, "the device is of another platform");
  return open_context(device, std::move(properties), {callback, user_data});
}

cl_context create_context_from_type(const cl_context_properties* given, cl_device_type type,
                                    ErrorCallback::Function callback, void* user_data) {
  Properties properties = read_properties(given);
  require_callback_for(user_data, callback);
  const auto device = device_of_type(properties.platform, type);
  return open_context(device, std::move(properties), {callback, user_data});
}

void get_context_info(cl_context handle, cl_context_info query, size_t capacity, void* value,
                      size_t* size) {
  const auto context = checked<Context>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return answer.value<cl_uint>(context->references());
    case CL_CONTEXT_NUM_DEVICES:
      return answer.value<cl_uint>(1);
    case CL_CONTEXT_DEVICES:
      return answer.value<cl_device_id>(context->device->handle());
    case CL_CONTEXT_PROPERTIES:
      return answer.bytes(std::as_bytes(std::span(context->properties)));
    default:
      refuse_query(query);
  }
}

void on_context_destruction(cl_context handle, DestructorCallbacks<cl_context>::Function callback,
                            void* user_data) {
  checked<Context>(handle)->destructor_callbacks.add(callback, user_data);
}

}  // namespace

Context::Context(std::shared_ptr<const Device> device,
                 std::vector<cl_context_properties> properties, ErrorCallback on_error,
                 std::unique_ptr<Backend> backend)
    : device(std::move(device)),
      properties(std::move(properties)),
      on_error(on_error),
      coherence(make_coherent(backend, this->device->offer.device)),
      core(std::move(backend), this->device->offer.refusals) {}

void Context::require_device(cl_device_id other) const {
  require(other == device->handle(), CL_INVALID_DEVICE, "{} is not the context's device",
          static_cast<void*>(other));
}

void Context::require_devices(cl_uint count, const cl_device_id* list) const {
  require_list(list, count, "devices");
  for (cl_device_id other : std::span(list, count)) require_device(other);
}

void add_context_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateContext, create_context);
  SUREFOOT_OFFER(table, clCreateContextFromType, create_context_from_type);
  SUREFOOT_OFFER(table, clRetainContext, retain<cl_context>);
  SUREFOOT_OFFER(table, clReleaseContext, release<cl_context>);
  SUREFOOT_OFFER(table, clGetContextInfo, get_context_info);
  SUREFOOT_OFFER(table, clSetContextDestructorCallback, on_context_destruction);
}

}  // namespace surefoot::icd
