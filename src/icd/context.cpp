#include "icd/context.hpp"

#include <algorithm>
#include <span>

#include "hal/features.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/platform.hpp"
#include "runtime/coherence.hpp"
#include "runtime/multi_device.hpp"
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

bool computes_in_host_memory(const std::shared_ptr<const Device>& device) {
  const DeviceInfo& info = device->offer.device;
  return info.get<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU ||
         info.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
}

/// Wraps `backend`, if any memory may need that.
CoherentBackend* make_coherent(std::unique_ptr<Backend>& backend, const Devices& devices) {
  const auto needs_no_maps = [](const std::shared_ptr<const Device>& device) {
    const DeviceInfo& info = device->offer.device;
    return computes_in_host_memory(device) || info.has_extension(usm_extension) ||
           (svm_capabilities(info) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
  };
  if (std::ranges::none_of(devices, needs_no_maps)) return nullptr;
  backend = std::make_unique<CoherentBackend>(std::move(backend));
  return static_cast<CoherentBackend*>(backend.get());
}

Result<std::unique_ptr<Backend>> open_backend(const Devices& devices) {
  const Offer& first = devices.front()->offer;
  if (devices.size() == 1) return first.open();
  std::vector<DeviceOpener> openers;
  for (const auto& device : devices) openers.push_back({device->offer.device, device->offer.open});
  return join_devices(std::move(openers), first.open_engine, first.refusals);
}

cl_context open_context(Devices devices, Properties properties, ErrorCallback on_error) {
  auto backend = open_backend(devices);
  if (!backend) {
    log(LogLevel::warn, "cannot open {}: {}", devices.front()->offer.device.name(),
        backend.error().message);
  }
  const auto context = create<Context>(std::move(devices), std::move(properties.list), on_error,
                                       unwrap(std::move(backend)));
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
  Devices distinct;
  for (cl_device_id handle : std::span(devices, count)) {
    std::shared_ptr<const Device> device = checked<Device>(handle);
    if (properties.platform == nullptr) properties.platform = device->platform;
    require(device->platform == properties.platform, CL_INVALID_DEVICE, "{} is of another platform",
            device->offer.device.name());
    if (std::ranges::count(distinct, device) == 0) distinct.push_back(std::move(device));
  }
  return open_context(std::move(distinct), std::move(properties), {callback, user_data});
}

cl_context create_context_from_type(const cl_context_properties* given, cl_device_type type,
                                    ErrorCallback::Function callback, void* user_data) {
  Properties properties = read_properties(given);
  require_callback_for(user_data, callback);
  Devices devices = devices_of_type(properties.platform, type);
  return open_context(std::move(devices), std::move(properties), {callback, user_data});
}

void get_context_info(cl_context handle, cl_context_info query, size_t capacity, void* value,
                      size_t* size) {
  const auto context = checked<Context>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return answer.value<cl_uint>(context->references());
    case CL_CONTEXT_NUM_DEVICES:
      return answer.value<cl_uint>(context->devices.size());
    case CL_CONTEXT_DEVICES:
      return answer.list(context->handles_of(context->indices_of(0, nullptr)));
    case CL_CONTEXT_PROPERTIES:
      return answer.list(context->properties);
    default:
      refuse_query(query);
  }
}

void on_context_destruction(cl_context handle, DestructorCallbacks<cl_context>::Function callback,
                            void* user_data) {
  checked<Context>(handle)->destructor_callbacks.add(callback, user_data);
}

}  // namespace

Context::Context(Devices devices, std::vector<cl_context_properties> properties,
                 ErrorCallback on_error, std::unique_ptr<Backend> backend)
    : devices(std::move(devices)),
      properties(std::move(properties)),
      on_error(on_error),
      is_on_the_host(std::ranges::any_of(this->devices, computes_in_host_memory)),
      coherence(make_coherent(backend, this->devices)),
      core(std::move(backend), this->devices.front()->offer.refusals) {}

DeviceIndex Context::index_of(cl_device_id device) const {
  const auto found =
      std::ranges::find_if(devices, [&](const auto& own) { return own->handle() == device; });
  require(found != devices.end(), CL_INVALID_DEVICE, "{} is not a device of the context",
          static_cast<void*>(device));
  return found - devices.begin();
}

DeviceIndices Context::indices_of(cl_uint count, const cl_device_id* list) const {
  require_list(list, count, "devices");
  DeviceIndices indices;
  for (std::size_t index = 0; list == nullptr && index < devices.size(); ++index) {
    indices.push_back(index);
  }
  for (cl_device_id device : std::span(list, count)) {
    const DeviceIndex index = index_of(device);
    if (std::ranges::count(indices, index) == 0) indices.push_back(index);
  }
  return indices;
}

std::vector<cl_device_id> Context::handles_of(const DeviceIndices& indices) const {
  std::vector<cl_device_id> handles;
  for (const DeviceIndex index : indices) handles.push_back(devices[index]->handle());
  return handles;
}

std::uint64_t Context::most(std::uint64_t Limits::* limit) const {
  std::uint64_t largest = 0;
  for (const auto& device : devices) largest = std::max(largest, device->limits.*limit);
  return largest;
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
