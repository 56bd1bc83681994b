#include <array>
#include <atomic>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Events = ClientTest;

TEST_F(Events, QueuesKeepTheirProperties) {
  const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  cl_command_queue timed = own(made(clCreateCommandQueueWithProperties, context, device, profiling),
                               clReleaseCommandQueue);
  own(made(clCreateCommandQueueWithProperties, context, device, nullptr), clReleaseCommandQueue);
  EXPECT_EQ(info<cl_bitfield>(clGetCommandQueueInfo, timed, CL_QUEUE_PROPERTIES), profiling[1]);
  EXPECT_EQ(info<cl_device_id>(clGetCommandQueueInfo, timed, CL_QUEUE_DEVICE), device);
  EXPECT_OK(clSetCommandQueueProperty(timed, profiling[1], CL_TRUE, nullptr));
  EXPECT_OK(clSetCommandQueueProperty(timed, profiling[1], CL_FALSE, nullptr));
  EXPECT_EQ(info<cl_bitfield>(clGetCommandQueueInfo, timed, CL_QUEUE_PROPERTIES), 0U);
  EXPECT_OK(clSetCommandQueueProperty(timed, profiling[1], CL_TRUE, nullptr));

  const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | 1, 0};
  const cl_queue_properties unknown[] = {0x7777, 1, 0};
  EXPECT_EQ(refusal(clCreateCommandQueueWithProperties, context, device, on_device),
            CL_INVALID_QUEUE_PROPERTIES);
  EXPECT_EQ(refusal(clCreateCommandQueueWithProperties, context, device, unknown),
            CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateCommandQueue, context, device, 1 << 20), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateCommandQueue, context, nullptr, 0), CL_INVALID_DEVICE);
}

TEST_F(Events, AUserEventHoldsItsQueueAndNoOther) {
  cl_mem data = buffer({1});
  cl_command_queue held = new_queue(0);
  cl_event gate = user_event();
  cl_event first = nullptr;
  cl_event second = nullptr;
  fill(held, data, 2, {gate}, &first);
  fill(held, data, 3, {}, &second);
  EXPECT_OK(clFlush(held));
  EXPECT_EQ(read(data), Ints{1});
  EXPECT_EQ(status_of(gate), CL_SUBMITTED);
  EXPECT_GT(status_of(second), CL_RUNNING);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, first, CL_EVENT_COMMAND_QUEUE), held);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, gate, CL_EVENT_COMMAND_QUEUE), nullptr);
  EXPECT_EQ(info<cl_context>(clGetEventInfo, gate, CL_EVENT_CONTEXT), context);
  EXPECT_EQ(info<cl_uint>(clGetEventInfo, first, CL_EVENT_COMMAND_TYPE), CL_COMMAND_FILL_BUFFER);

  EXPECT_EQ(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_EQ(clSetUserEventStatus(first, CL_COMPLETE), CL_INVALID_EVENT);
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_TRUE(eventually([&] { return status_of(second) == CL_COMPLETE; }));
  EXPECT_EQ(read(data), Ints{3});
}

TEST_F(Events, AFailedEventFailsItsDependantsAndNotTheContext) {
  cl_mem data = buffer({1});
  cl_event gate = user_event();
  cl_event direct = nullptr;
  cl_event indirect = nullptr;
  fill(new_queue(0), data, 2, {gate}, &direct);
  fill(new_queue(0), data, 3, {direct}, &indirect);
  EXPECT_OK(clSetUserEventStatus(gate, -42));
  EXPECT_EQ(clWaitForEvents(1, &indirect), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(status_of(gate), -42);
  EXPECT_LT(status_of(direct), 0);
  cl_int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(new_queue(0), data, CL_TRUE, 0, 4, &value, 1, &gate, nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(read(data), Ints{1});
}

TEST_F(Events, MarkersWaitAndBarriersHoldOnAnOutOfOrderQueue) {
  cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem early = buffer({0});
  cl_mem late = buffer({0});
  cl_event gate = user_event();
  cl_event marker = nullptr;
  cl_event overtaker = nullptr;
  fill(loose, early, 1, {gate});
  EXPECT_OK(clEnqueueMarker(loose, &marker));
  own(marker, clReleaseEvent);
  fill(loose, late, 2, {}, &overtaker);
  EXPECT_OK(clWaitForEvents(1, &overtaker));
  EXPECT_GT(status_of(marker), CL_COMPLETE);

  EXPECT_OK(clEnqueueBarrier(loose));
  EXPECT_OK(clEnqueueCopyBuffer(loose, early, late, 0, 0, 4, 0, nullptr, nullptr));
  cl_command_queue follower = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem last = buffer({0});
  EXPECT_OK(clEnqueueWaitForEvents(follower, 1, &marker));
  EXPECT_OK(clEnqueueCopyBuffer(follower, early, last, 0, 0, 4, 0, nullptr, nullptr));
  EXPECT_EQ(read(late), Ints{2});

  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clFinish(loose));
  EXPECT_OK(clFinish(follower));
  EXPECT_EQ(status_of(marker), CL_COMPLETE);
  EXPECT_EQ(read(late), Ints{1});
  EXPECT_EQ(read(last), Ints{1});
}

TEST_F(Events, WaitListsAreChecked) {
  Client other;
  const std::array<cl_event, 2> mixed{user_event(), other.user_event()};
  auto* const no_event = reinterpret_cast<cl_event>(queue);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 0, &mixed[0], nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueBarrierWithWaitList(queue, 1, &no_event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueBarrierWithWaitList(queue, 2, mixed.data(), nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(clWaitForEvents(2, mixed.data()), CL_INVALID_CONTEXT);
  EXPECT_EQ(clWaitForEvents(1, &no_event), CL_INVALID_EVENT);
  EXPECT_EQ(clEnqueueWaitForEvents(queue, 1, &no_event), CL_INVALID_EVENT);
  EXPECT_EQ(clEnqueueWaitForEvents(queue, 0, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueMarker(queue, nullptr), CL_INVALID_VALUE);
  EXPECT_OK(clFinish(queue));
}

TEST_F(Events, CallbacksComeWithoutAWaitAndMayCallTheApi) {
  struct Call {
    cl_event next = nullptr;
    std::atomic<cl_int> status{99};
  };
  const auto callback = [](cl_event event, cl_int status, void* data) {
    auto& call = *static_cast<Call*>(data);
    EXPECT_LE(status_of(event), status);
    if (call.next != nullptr) clSetUserEventStatus(call.next, -7);
    call.status = status;
  };
  cl_event gate = user_event();
  cl_event released = nullptr;
  Call submitted;
  Call running;
  Call complete{user_event()};
  Call failed;
  EXPECT_OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &released));
  EXPECT_OK(clSetEventCallback(released, CL_SUBMITTED, callback, &submitted));
  EXPECT_OK(clSetEventCallback(released, CL_RUNNING, callback, &running));
  EXPECT_OK(clSetEventCallback(released, CL_COMPLETE, callback, &complete));
  EXPECT_OK(clSetEventCallback(complete.next, CL_COMPLETE, callback, &failed));
  EXPECT_EQ(clSetEventCallback(released, CL_QUEUED, callback, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clSetEventCallback(released, CL_COMPLETE, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_OK(clReleaseEvent(released));
  EXPECT_EQ(complete.status, 99);

  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  Call afterwards;
  EXPECT_OK(clSetEventCallback(gate, CL_COMPLETE, callback, &afterwards));
  EXPECT_TRUE(eventually([&] {
    return submitted.status == CL_SUBMITTED && running.status == CL_RUNNING &&
           complete.status == CL_COMPLETE && failed.status == -7 &&
           afterwards.status == CL_COMPLETE;
  }));
}

TEST_F(Events, ProfilingGivesOrderedTimesOfCompleteCommands) {
  cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_mem data = buffer(Ints(1 << 16));
  cl_event gate = user_event();
  cl_event event = nullptr;
  cl_event untimed = nullptr;
  fill(timed, data, 1, {gate}, &event);
  fill(queue, buffer({0}), 1, {}, &untimed);
  const auto asking = [](cl_event of, cl_profiling_info query = CL_PROFILING_COMMAND_END) {
    return clGetEventProfilingInfo(of, query, 0, nullptr, nullptr);
  };
  EXPECT_EQ(asking(event), CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(2, std::array{event, untimed}.data()));
  EXPECT_EQ(asking(gate), CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_EQ(asking(untimed), CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_EQ(asking(event, 0), CL_INVALID_VALUE);

  const auto time = [&](cl_profiling_info query) {
    return info<cl_ulong>(clGetEventProfilingInfo, event, query);
  };
  EXPECT_GT(time(CL_PROFILING_COMMAND_QUEUED), 0U);
  EXPECT_LE(time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT));
  EXPECT_LE(time(CL_PROFILING_COMMAND_SUBMIT), time(CL_PROFILING_COMMAND_START));
  EXPECT_LT(time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END));
}

}  // namespace
}  // namespace surefoot::testing
