// The calls and queries that came after OpenCL 1.2, and those of extensions.

#include <CL/cl_ext.h>

#include <array>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using LaterVersions = ClientTest;

TEST_F(LaterVersions, ACloneHasTheArgumentsSoFarAndThenItsOwn) {
  cl_kernel original = kernel("kernel void k(global int* a, int n) { a[get_global_id(0)] += n; }");
  const auto set_number = [](cl_kernel of, cl_int n) { return clSetKernelArg(of, 1, 4, &n); };
  EXPECT_OK(set_number(original, 1));
  cl_kernel clone = own(made(clCloneKernel, original), clReleaseKernel);
  EXPECT_OK(set_number(original, 10));
  cl_mem sum = buffer({0});
  launch(clone, sum);
  launch(original, sum);
  EXPECT_EQ(read(sum), Ints{11});
}

TEST_F(LaterVersions, AContextsDestructorCallbacksFollowItsLastObjectInReverse) {
  static std::string order;
  order.clear();
  cl_context other = made(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_mem keeper = made(clCreateBuffer, other, 0, 4, nullptr);
  EXPECT_OK(
      clSetContextDestructorCallback(other, [](cl_context, void*) { order += 'a'; }, nullptr));
  EXPECT_OK(
      clSetContextDestructorCallback(other, [](cl_context, void*) { order += 'b'; }, nullptr));
  EXPECT_EQ(clSetContextDestructorCallback(other, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_OK(clReleaseContext(other));
  EXPECT_EQ(order, "");
  EXPECT_OK(clReleaseMemObject(keeper));
  EXPECT_EQ(order, "ba");
}

TEST_F(LaterVersions, ListsOfPropertiesAreKeptAsGiven) {
  using List = std::array<cl_queue_properties, 3>;
  const List timed{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  cl_command_queue listed =
      own(made(clCreateCommandQueueWithProperties, context, device, timed.data()),
          clReleaseCommandQueue);
  EXPECT_EQ(info<List>(clGetCommandQueueInfo, listed, CL_QUEUE_PROPERTIES_ARRAY), timed);
  size_t size = 1;
  EXPECT_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, nullptr, &size));
  EXPECT_EQ(size, 0U);

  const List none{};
  cl_mem memory = own(made(clCreateBufferWithProperties, context, none.data(), 0, 4, nullptr),
                      clReleaseMemObject);
  EXPECT_EQ(info<cl_mem_properties>(clGetMemObjectInfo, memory, CL_MEM_PROPERTIES), 0U);
  EXPECT_EQ(refusal(clCreateBufferWithProperties, context, timed.data(), 0, 4, nullptr),
            CL_INVALID_PROPERTY);
}

TEST_F(LaterVersions, ProfilingTimesAreOnTheHostTimersClock) {
  cl_ulong before = 0;
  cl_ulong after = 0;
  cl_event event = nullptr;
  EXPECT_OK(clGetHostTimer(device, &before));
  fill(new_queue(CL_QUEUE_PROFILING_ENABLE), buffer({0}), 1, {}, &event);
  EXPECT_OK(clWaitForEvents(1, &event));
  EXPECT_OK(clGetHostTimer(device, &after));
  const auto queued = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED);
  EXPECT_TRUE(before <= queued && queued <= after);
  EXPECT_GE(info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_COMPLETE), queued);
}

TEST_F(LaterVersions, TheSuggestedLocalSizeIsTheOneThatALaunchGets) {
  const auto suggest = reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
  ASSERT_NE(suggest, nullptr);
  cl_kernel k = kernel("kernel void k(global int* a) { a[get_global_id(0)] = get_local_size(0); }");
  for (const size_t items : {1, 97, 360, 4096}) {
    cl_mem sizes = buffer(Ints(items));
    launch(k, sizes);
    size_t suggested = 0;
    EXPECT_OK(suggest(queue, k, 1, nullptr, &items, &suggested));
    EXPECT_EQ(read(sizes), Ints(items, static_cast<cl_int>(suggested)));
  }
}

TEST_F(LaterVersions, TheSlotOfOpenCL31FollowsThoseOf30) {
  const auto* last = reinterpret_cast<void* const*>(&dispatch().clSetContextDestructorCallback);
  EXPECT_NE(last[1], nullptr);
  EXPECT_EQ(last[1], clGetExtensionFunctionAddressForPlatform(
                         platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
}

TEST_F(LaterVersions, TheEngineBuildsOpenCLC31AndTakesAnEmptyLocalArgument) {
  cl_program program = built(R"(kernel void k(global int* a, local int* none) {
    a[0] = __OPENCL_C_VERSION__, a[1] = CL_VERSION_3_1, a[2] = work_group_reduce_add(7);
  })",
                             "-cl-std=CL3.1");
  cl_kernel k = own(made(clCreateKernel, program, "k"), clReleaseKernel);
  cl_mem found = buffer({0, 0, 0});
  EXPECT_OK(clSetKernelArg(k, 0, sizeof(cl_mem), static_cast<const void*>(&found)));
  EXPECT_OK(clSetKernelArg(k, 1, 0, nullptr));
  EXPECT_OK(clEnqueueTask(queue, k, 0, nullptr, nullptr));
  EXPECT_EQ(read(found), (Ints{310, 310, 7}));
}

TEST_F(LaterVersions, TheEngineHasUuids) {
  using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;
  const auto of_device = info<Uuid>(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR);
  EXPECT_NE(of_device, Uuid());
  EXPECT_NE(info<Uuid>(clGetDeviceInfo, device, CL_DRIVER_UUID_KHR), of_device);
  EXPECT_EQ(info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_LUID_VALID_KHR), CL_FALSE);
}

}  // namespace
}  // namespace surefoot::testing
