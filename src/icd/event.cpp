#include "icd/event.hpp"

#include <span>
#include <vector>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"

namespace surefoot::icd {
namespace {

cl_event create_user_event(cl_context context_handle) {
  auto context = checked<Context>(context_handle);
  auto core = unwrap(context->core.create_user_event());
  return create<Event>(std::move(context), nullptr, CL_COMMAND_USER, std::move(core))->handle();
}

void set_user_event_status(cl_event handle, cl_int status) {
  const auto event = checked<Event>(handle);
  require(event->type == CL_COMMAND_USER, CL_INVALID_EVENT, "this is not a user event");
  require(status <= CL_COMPLETE, CL_INVALID_VALUE, "{} is neither CL_COMPLETE nor an error",
          status);
  unwrap(event->core->finish(status));
}

void wait_for_events(cl_uint count, const cl_event* list) {
  require(count != 0 && list != nullptr, CL_INVALID_VALUE, "no event is given");
  std::vector<std::shared_ptr<Event>> events;
  for (cl_event handle : std::span(list, count)) {
    events.push_back(checked<Event>(handle));
    require(events.back()->context == events.front()->context, CL_INVALID_CONTEXT,
            "the events are not all of one context");
  }
  Result<void> outcome;
  for (const auto& event : events) {
    if (auto waited = event->core->wait(); outcome && !waited) outcome = std::move(waited);
  }
  if (outcome) return;
  refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{}", outcome.error().message);
}

void set_event_callback(cl_event handle, cl_int status,
                        void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* user_data) {
  const auto event = checked<Event>(handle);
  require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
  require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE, CL_INVALID_VALUE,
          "there are no callbacks for status {}", status);
  unwrap(event->core->when(status, [event, callback, user_data](int reached) {
    callback(event->handle(), reached, user_data);
  }));
}

void get_event_info(cl_event handle, cl_event_info query, size_t capacity, void* value,
                    size_t* size) {
  const auto event = checked<Event>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_EVENT_COMMAND_QUEUE:
      return answer.value<cl_command_queue>(event->queue ? event->queue->handle() : nullptr);
    case CL_EVENT_CONTEXT:
      return answer.value<cl_context>(event->context->handle());
    case CL_EVENT_COMMAND_TYPE:
      return answer.value<cl_command_type>(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return answer.value<cl_int>(event->core->status());
    case CL_EVENT_REFERENCE_COUNT:
      return answer.value<cl_uint>(event->references());
    default:
      refuse_query(query);
  }
}

std::uint64_t EventTimes::* time_for(cl_profiling_info query) {
  switch (query) {
    case CL_PROFILING_COMMAND_QUEUED:
      return &EventTimes::queued;
    case CL_PROFILING_COMMAND_SUBMIT:
      return &EventTimes::submitted;
    case CL_PROFILING_COMMAND_START:
      return &EventTimes::started;
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return &EventTimes::ended;
    default:
      refuse_query(query);
  }
}

void get_profiling_info(cl_event handle, cl_profiling_info query, size_t capacity, void* value,
                        size_t* size) {
  const auto event = checked<Event>(handle);
  const auto time = time_for(query);
  require(event->queue && (event->queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0,
          CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a queue with profiling");
  require(event->core->status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
          "the command is not complete");
  Answer(capacity, value, size).value<cl_ulong>(event->core->times().*time);
}

}  // namespace

void add_event_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateUserEvent, create_user_event);
  SUREFOOT_OFFER(table, clSetUserEventStatus, set_user_event_status);
  SUREFOOT_OFFER(table, clWaitForEvents, wait_for_events);
  SUREFOOT_OFFER(table, clSetEventCallback, set_event_callback);
  SUREFOOT_OFFER(table, clRetainEvent, retain<cl_event>);
  SUREFOOT_OFFER(table, clReleaseEvent, release<cl_event>);
  SUREFOOT_OFFER(table, clGetEventInfo, get_event_info);
  SUREFOOT_OFFER(table, clGetEventProfilingInfo, get_profiling_info);
}

}  // namespace surefoot::icd
