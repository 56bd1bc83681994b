#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

class Buffers : public ClientTest {
 protected:
  /// `offset` and `count` are in ints.
  cl_int* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t count) {
    return static_cast<cl_int*>(made(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset * 4,
                                     count * 4, 0, nullptr, nullptr));
  }
  cl_int map_refusal(cl_mem buffer, cl_map_flags flags, size_t offset = 0, size_t size = 4) {
    return refusal(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr,
                   nullptr);
  }
  cl_int unmap(cl_mem buffer, void* address) {
    return clEnqueueUnmapMemObject(queue, buffer, address, 0, nullptr, nullptr);
  }
};

TEST_F(Buffers, CreationChecksFlagsSizeAndPointer) {
  cl_int host = 0;
  const auto creating = [&](cl_mem_flags flags, size_t size, void* pointer) {
    return refusal(clCreateBuffer, context, flags, size, pointer);
  };
  EXPECT_EQ(creating(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(creating(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(creating(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, &host), CL_INVALID_VALUE);
  EXPECT_EQ(creating(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, &host), CL_INVALID_VALUE);
  EXPECT_EQ(creating(1 << 30, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(creating(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(creating(0, huge, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(creating(0, 4, &host), CL_INVALID_HOST_PTR);
  EXPECT_EQ(creating(CL_MEM_COPY_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);

  cl_mem copied = buffer({5, 6}, CL_MEM_ALLOC_HOST_PTR);
  EXPECT_EQ(read(copied), (Ints{5, 6}));
  EXPECT_EQ(info<void*>(clGetMemObjectInfo, copied, CL_MEM_HOST_PTR), nullptr);
  EXPECT_EQ(info<cl_context>(clGetMemObjectInfo, copied, CL_MEM_CONTEXT), context);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, copied, CL_MEM_TYPE), CL_MEM_OBJECT_BUFFER);
}

TEST_F(Buffers, SubBuffersAreWindowsOntoTheirParent) {
  const size_t step = alignment();
  Ints expected = counting(3 * step);
  cl_mem parent = buffer(expected);
  cl_mem middle = sub_buffer(parent, step, step);
  launch(kernel(doubling), middle);
  const cl_int seven = 7;
  EXPECT_OK(clEnqueueWriteBuffer(queue, middle, CL_TRUE, 4, 4, &seven, 0, nullptr, nullptr));
  cl_int* mapped = map(middle, CL_MAP_WRITE, 2, 1);
  *mapped += 1;
  EXPECT_OK(unmap(middle, mapped));
  fill(queue, sub_buffer(parent, 2 * step, 1), -1);
  for (size_t index = step; index < 2 * step; ++index) expected[index] *= 2;
  expected[step + 1] = 7;
  expected[step + 2] += 1;
  expected[2 * step] = -1;
  EXPECT_EQ(read(parent), expected);
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, middle, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, middle, CL_MEM_OFFSET), 4 * step);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, middle, CL_TRUE, 4 * step, 4, &seven, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(Buffers, SubBuffersNarrowTheirParentAndNeverWidenIt) {
  cl_mem parent = buffer(counting(256), CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY);
  EXPECT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, sub_buffer(parent, 0, 1), CL_MEM_FLAGS),
            CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  cl_mem closed = sub_buffer(parent, 0, 1, CL_MEM_HOST_NO_ACCESS);
  const auto creating = [](cl_mem of, cl_mem_flags flags, cl_buffer_region region) {
    return refusal(clCreateSubBuffer, of, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(creating(closed, 0, {0, 4}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(creating(parent, CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(creating(parent, CL_MEM_HOST_WRITE_ONLY, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(creating(parent, CL_MEM_ALLOC_HOST_PTR, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(creating(parent, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(creating(parent, 0, {512, 513}), CL_INVALID_VALUE);
  EXPECT_EQ(creating(parent, 0, {512, huge - 100}), CL_INVALID_VALUE);
  EXPECT_EQ(creating(parent, 0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(refusal(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(Buffers, HostAccessFlagsAreEnforced) {
  cl_int value = 0;
  for (const cl_mem_flags flags :
       {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS}) {
    cl_mem guarded = buffer({1}, flags);
    const cl_int reading = flags == CL_MEM_HOST_READ_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
    const cl_int writing = flags == CL_MEM_HOST_WRITE_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
    EXPECT_EQ(clEnqueueReadBuffer(queue, guarded, 1, 0, 4, &value, 0, nullptr, nullptr), reading);
    EXPECT_EQ(clEnqueueWriteBuffer(queue, guarded, 1, 0, 4, &value, 0, nullptr, nullptr), writing);
    EXPECT_EQ(map_refusal(guarded, reading == CL_SUCCESS ? CL_MAP_WRITE : CL_MAP_READ),
              CL_INVALID_OPERATION);
    fill(queue, guarded, 3);
  }
}

TEST_F(Buffers, MappingsShowAndChangeTheBuffer) {
  cl_mem data = buffer(counting(6));
  launch(kernel(doubling), data);
  cl_int* front = map(data, CL_MAP_READ | CL_MAP_WRITE, 1, 2);
  cl_int* back = map(data, CL_MAP_WRITE_INVALIDATE_REGION, 4, 1);
  EXPECT_EQ(Ints(front, front + 2), (Ints{2, 4}));
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, data, CL_MEM_MAP_COUNT), 2U);
  front[1] = -4;
  back[0] = -8;
  EXPECT_EQ(unmap(data, front + 1), CL_INVALID_VALUE);
  EXPECT_OK(unmap(data, front));
  EXPECT_OK(unmap(data, back));
  EXPECT_EQ(unmap(data, back), CL_INVALID_VALUE);
  EXPECT_EQ(read(data), (Ints{0, 2, -4, 6, -8, 10}));

  EXPECT_EQ(map_refusal(data, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION), CL_INVALID_VALUE);
  EXPECT_EQ(map_refusal(data, CL_MAP_READ, 0, 0), CL_INVALID_VALUE);
  EXPECT_EQ(map_refusal(data, CL_MAP_READ, 8, huge), CL_INVALID_VALUE);
  cl_event failed = user_event();
  EXPECT_OK(clSetUserEventStatus(failed, -1));
  EXPECT_EQ(refusal(clEnqueueMapBuffer, new_queue(0), data, CL_TRUE, CL_MAP_READ, 0, 4, 1, &failed,
                    nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, data, CL_MEM_MAP_COUNT), 0U);
}

TEST_F(Buffers, AUsedHostPointerIsKeptUpByMapAndUnmap) {
  const size_t step = alignment();
  Ints storage = counting(2 * step + 1);
  cl_int* host = &storage[1];  // Aligned for nothing but an int.
  cl_mem data =
      own(made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 8 * step, host), clReleaseMemObject);
  cl_mem upper = sub_buffer(data, step, step);
  EXPECT_EQ(info<void*>(clGetMemObjectInfo, upper, CL_MEM_HOST_PTR), host + step);
  launch(kernel(doubling), data);

  ASSERT_EQ(map(upper, CL_MAP_WRITE, 1, 2), host + step + 1);
  EXPECT_EQ(host[step + 2], 2 * (step + 3));
  host[step + 1] = -1;
  EXPECT_OK(unmap(upper, host + step + 1));
  EXPECT_EQ(read(data)[step + 1], -1);

  EXPECT_OK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 8 * step, host, 0, nullptr, nullptr));
  EXPECT_EQ(Ints(storage.begin(), storage.begin() + 3), (Ints{0, 2, 4}));
}

TEST_F(Buffers, AUsedHostPointerIsCopiedInAtTheFirstCommand) {
  cl_kernel twice = kernel(doubling);
  const size_t step = alignment();
  const bool is_unified =
      info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  for (const size_t count : {2 * step, size_t{1} << 19}) {
    Ints host(count);
    cl_mem data = own(made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * count, host.data()),
                      clReleaseMemObject);
    cl_mem part = sub_buffer(data, step, step);
    EXPECT_EQ(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    std::ranges::fill(host, 5);
    launch(twice, part);
    if (!is_unified) std::ranges::fill(host, -1);
    Ints expected(count, 5);
    std::fill_n(&expected[step], step, 10);
    EXPECT_EQ(read(data), expected);
  }
}

TEST_F(Buffers, AUsedHostPointerIsCopiedInThoughTheFirstCommandIsHeldOrFails) {
  for (const cl_int ending : {CL_COMPLETE, -1}) {
    Ints host(4);
    cl_mem data = own(made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 16, host.data()),
                      clReleaseMemObject);
    std::ranges::fill(host, 5);
    cl_command_queue held = new_queue(0);
    cl_event gate = user_event();
    const cl_int nine = 9;
    EXPECT_OK(clEnqueueFillBuffer(held, data, &nine, 4, 0, 4, 1, &gate, nullptr));
    launch(kernel(doubling), data);
    EXPECT_EQ(read(data), Ints(4, 10));
    EXPECT_OK(clSetUserEventStatus(gate, ending));
    EXPECT_OK(clFinish(held));
    EXPECT_EQ(read(data), (Ints{ending == CL_COMPLETE ? 9 : 10, 10, 10, 10}));
  }
}

TEST_F(Buffers, ThreadsThatRaceToUseAHostPointerAllFollowItsCopy) {
  constexpr size_t count = 1 << 18;
  const std::vector<cl_command_queue> queues{new_queue(0), new_queue(0), new_queue(0)};
  for (int round = 0; round < 30; ++round) {
    Ints host(count);
    cl_mem data = own(made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * count, host.data()),
                      clReleaseMemObject);
    std::ranges::fill(host, 5);
    Ints expected = host;
    std::latch ready(std::ssize(queues));
    std::vector<std::jthread> threads;
    for (size_t index = 0; index < queues.size(); ++index) {
      expected[index] = -round;
      threads.emplace_back([&, index] {
        ready.arrive_and_wait();
        EXPECT_OK(clEnqueueWriteBuffer(queues[index], data, CL_TRUE, 4 * index, 4, &expected[index],
                                       0, nullptr, nullptr));
      });
    }
    threads.clear();
    ASSERT_EQ(read(data), expected);
  }
}

TEST_F(Buffers, DestructorCallbacksRunInReverseAfterTheLastCommand) {
  static std::atomic<std::uintptr_t> calls;
  calls = 0;
  const auto record = [](cl_mem, void* digit) {
    calls = calls * 10 + reinterpret_cast<std::uintptr_t>(digit);
  };
  cl_mem parent = made(clCreateBuffer, context, 0, 8, nullptr);
  const cl_buffer_region region{0, 4};
  cl_mem child = made(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  EXPECT_OK(clSetMemObjectDestructorCallback(parent, record, reinterpret_cast<void*>(3)));
  EXPECT_OK(clSetMemObjectDestructorCallback(parent, record, reinterpret_cast<void*>(2)));
  EXPECT_OK(clSetMemObjectDestructorCallback(child, record, reinterpret_cast<void*>(1)));
  EXPECT_EQ(clSetMemObjectDestructorCallback(child, nullptr, nullptr), CL_INVALID_VALUE);

  cl_event gate = user_event();
  cl_mem result = buffer({0});
  fill(queue, child, 9, {gate});
  EXPECT_OK(clEnqueueCopyBuffer(queue, child, result, 0, 0, 4, 0, nullptr, nullptr));
  EXPECT_OK(clReleaseMemObject(parent));
  EXPECT_OK(clReleaseMemObject(child));
  EXPECT_EQ(calls, 0U);
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read(result), Ints{9});
  EXPECT_TRUE(eventually([] { return calls == 123; })) << calls;
}

}  // namespace
}  // namespace surefoot::testing
