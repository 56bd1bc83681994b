#include "icd/queue.hpp"

#include <bit>
#include <span>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

void require_known(cl_command_queue_properties properties) {
  constexpr cl_command_queue_properties known =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  require((properties & ~known) == 0, CL_INVALID_VALUE, "{:#x} holds unknown queue properties",
          properties);
}

std::shared_ptr<surefoot::Queue> core_queue(Context& context, DeviceIndex device,
                                            cl_command_queue_properties properties) {
  require_known(properties);
  const bool out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  const bool timed = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  return unwrap(context.core.create_queue(out_of_order ? Order::out_of_order : Order::in_order,
                                          timed ? Timed::yes : Timed::no, device));
}

cl_command_queue open_queue(std::shared_ptr<Context> context, DeviceIndex device,
                            cl_command_queue_properties properties,
                            std::vector<cl_queue_properties> list = {}) {
  auto core = core_queue(*context, device, properties);
  return create<Queue>(std::move(context), device, properties, std::move(list), std::move(core))
      ->handle();
}

cl_command_queue create_queue(cl_context context_handle, cl_device_id device,
                              cl_command_queue_properties properties) {
  auto context = checked<Context>(context_handle);
  const DeviceIndex index = context->index_of(device);
  return open_queue(std::move(context), index, properties);
}

/// Hints are taken where the driver takes them, and have no effect.
bool is_hint(const DeviceInfo& device, cl_queue_properties name, cl_queue_properties value) {
  return std::has_single_bit(value) && value <= CL_QUEUE_PRIORITY_LOW_KHR &&
         ((name == CL_QUEUE_PRIORITY_KHR && device.has_extension("cl_khr_priority_hints")) ||
          (name == CL_QUEUE_THROTTLE_KHR && device.has_extension("cl_khr_throttle_hints")));
}

cl_command_queue create_queue_with_properties(cl_context context_handle, cl_device_id device,
                                              const cl_queue_properties* given) {
  auto context = checked<Context>(context_handle);
  const DeviceIndex index = context->index_of(device);
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> list = property_list(given, CL_INVALID_VALUE);
  for (std::size_t at = 0; at + 1 < list.size(); at += 2) {
    const cl_queue_properties name = list[at];
    const cl_queue_properties value = list[at + 1];
    if (name == CL_QUEUE_PROPERTIES) properties = value;
    require((properties & CL_QUEUE_ON_DEVICE) == 0, CL_INVALID_QUEUE_PROPERTIES,
            "there are no queues on the device");
    require(
        name == CL_QUEUE_PROPERTIES || is_hint(context->devices[index]->offer.device, name, value),
        CL_INVALID_VALUE, "property {:#x} = {:#x} is not supported", name, value);
  }
  return open_queue(std::move(context), index, properties, std::move(list));
}

void get_queue_info(cl_command_queue handle, cl_command_queue_info query, size_t capacity,
                    void* value, size_t* size) {
  const auto queue = checked<Queue>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_QUEUE_CONTEXT:
      return answer.value<cl_context>(queue->context->handle());
    case CL_QUEUE_DEVICE:
      return answer.value<cl_device_id>(queue->context->devices[queue->device]->handle());
    case CL_QUEUE_REFERENCE_COUNT:
      return answer.value<cl_uint>(queue->references());
    case CL_QUEUE_PROPERTIES:
      return answer.value<cl_command_queue_properties>(queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return answer.list(queue->property_list);
    case CL_QUEUE_DEVICE_DEFAULT:
      return answer.value<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      refuse(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
    default:
      refuse_query(query);
  }
}

/// OpenCL 1.1 withdrew this call, because no other thread may use the queue meanwhile.
void set_queue_property(cl_command_queue handle, cl_command_queue_properties properties,
                        cl_bool enable, cl_command_queue_properties* old_properties) {
  const auto queue = checked<Queue>(handle);
  require_known(properties);
  if (old_properties != nullptr) *old_properties = queue->properties;
  const cl_command_queue_properties wanted =
      enable != CL_FALSE ? queue->properties | properties : queue->properties & ~properties;
  if (wanted == queue->properties) return;
  unwrap(queue->core->finish());
  queue->core = core_queue(*queue->context, queue->device, wanted);
  queue->properties = wanted;
}

void finish(cl_command_queue queue) {
  unwrap(checked<Queue>(queue)->core->finish());
}

void enqueue_marker_after(cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
                          cl_event* event) {
  Request request(queue, waits, wait_list, event);
  request.operation.waits_for_earlier = waits == 0;
  request.submit(CL_COMMAND_MARKER);
}

void enqueue_barrier_after(cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  Request request(queue, waits, wait_list, event);
  request.operation.waits_for_earlier = waits == 0;
  request.operation.holds_later = true;
  request.submit(CL_COMMAND_BARRIER);
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
  validate(queue);
  require(event != nullptr, CL_INVALID_VALUE, "there is nowhere to put the marker's event");
  enqueue_marker_after(queue, 0, nullptr, event);
}

void enqueue_barrier(cl_command_queue queue) {
  enqueue_barrier_after(queue, 0, nullptr, nullptr);
}

void enqueue_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event* events) {
  validate(queue);
  require(count != 0 && events != nullptr, CL_INVALID_VALUE, "no event is given");
  for (cl_event event : std::span(events, count)) validate(event);
  enqueue_barrier_after(queue, count, events, nullptr);
}

}  // namespace

void add_queue_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateCommandQueue, create_queue);
  SUREFOOT_OFFER(table, clCreateCommandQueueWithProperties, create_queue_with_properties);
  SUREFOOT_OFFER(table, clRetainCommandQueue, retain<cl_command_queue>);
  SUREFOOT_OFFER(table, clReleaseCommandQueue, release<cl_command_queue>);
  SUREFOOT_OFFER(table, clGetCommandQueueInfo, get_queue_info);
  SUREFOOT_OFFER(table, clSetCommandQueueProperty, set_queue_property);
  SUREFOOT_OFFER(table, clFlush, validate<cl_command_queue>);  // Commands start by themselves.
  SUREFOOT_OFFER(table, clFinish, finish);
  SUREFOOT_OFFER(table, clEnqueueMarkerWithWaitList, enqueue_marker_after);
  SUREFOOT_OFFER(table, clEnqueueBarrierWithWaitList, enqueue_barrier_after);
  SUREFOOT_OFFER(table, clEnqueueMarker, enqueue_marker);
  SUREFOOT_OFFER(table, clEnqueueBarrier, enqueue_barrier);
  SUREFOOT_OFFER(table, clEnqueueWaitForEvents, enqueue_wait_for_events);
}

}  // namespace surefoot::icd
