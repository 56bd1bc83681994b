#include <algorithm>
#include <array>
#include <cstring>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Platforms = ClientTest;

TEST_F(Platforms, TheEngineIsOnePlatformWithOneDevice) {
  cl_uint count = 0;
  EXPECT_OK(clGetPlatformIDs(0, nullptr, &count));
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(text_info(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "Surefoot CPU");
  EXPECT_EQ(text_info(clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR), "Surefoot");
  EXPECT_TRUE(
      text_info(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).starts_with("OpenCL 3.1 "));
  EXPECT_EQ(info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
  EXPECT_EQ(info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU);

  const auto devices_of = [&](cl_device_type type) {
    return clGetDeviceIDs(platform, type, 0, nullptr, &count);
  };
  EXPECT_OK(devices_of(CL_DEVICE_TYPE_DEFAULT));
  EXPECT_OK(devices_of(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU));
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(devices_of(CL_DEVICE_TYPE_GPU), CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(count, 0U);
  EXPECT_EQ(devices_of(0), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(devices_of(1 << 20), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &device, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(Platforms, DevicesAnswerEveryQueryOfVersion3AndNoOther) {
  size_t size = 0;
  for (const auto& [first, last] :
       {std::pair(CL_DEVICE_TYPE, CL_DEVICE_NUMERIC_VERSION),
        std::pair(CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT),
        std::pair(CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)}) {
    for (int query = first; query <= last; ++query) {
      EXPECT_OK(clGetDeviceInfo(device, query, 0, nullptr, &size)) << std::hex << query;
    }
  }
  for (const cl_device_info query : {0x4000U /* NVIDIA's */, 0xffff0001U, 0U}) {
    EXPECT_EQ(clGetDeviceInfo(device, query, 0, nullptr, &size), CL_INVALID_VALUE);
  }
  std::array<char, 3> small{'a', 'b', 'c'};
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, 2, small.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(small[2], 'c');
  EXPECT_OK(clRetainDevice(device));
  for (int time = 0; time < 3; ++time) EXPECT_OK(clReleaseDevice(device));
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT), 1U);
}

TEST_F(Platforms, ContextsKeepTheirProperties) {
  using Properties = std::array<cl_context_properties, 5>;
  const auto own_platform = reinterpret_cast<cl_context_properties>(platform);
  const Properties properties{CL_CONTEXT_PLATFORM, own_platform, CL_CONTEXT_INTEROP_USER_SYNC, 1};
  cl_context typed =
      own(made(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_CPU, nullptr, nullptr),
          clReleaseContext);
  EXPECT_EQ(info<Properties>(clGetContextInfo, typed, CL_CONTEXT_PROPERTIES), properties);
  EXPECT_EQ(info<cl_device_id>(clGetContextInfo, typed, CL_CONTEXT_DEVICES), device);
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, typed, CL_CONTEXT_NUM_DEVICES), 1U);
  size_t size = 1;
  EXPECT_OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, 0, nullptr, &size));
  EXPECT_EQ(size, 0U);
  own(made(clCreateContextFromType, nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr),
      clReleaseContext);

  const auto with = [&](Properties list) {
    return refusal(dispatch().clCreateContext, list.data(), 1, &device, nullptr, nullptr);
  };
  EXPECT_EQ(with({CL_CONTEXT_PLATFORM, own_platform, CL_CONTEXT_PLATFORM, own_platform}),
            CL_INVALID_PROPERTY);
  EXPECT_EQ(with({CL_GL_CONTEXT_KHR, 1}), CL_INVALID_PROPERTY);
  EXPECT_EQ(with({CL_CONTEXT_PLATFORM, 64}), CL_INVALID_PLATFORM);
  EXPECT_EQ(refusal(clCreateContext, nullptr, 1, &device, nullptr, &size), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(dispatch().clCreateContext, nullptr, 0, &device, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(
      refusal(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_GPU, nullptr, nullptr),
      CL_DEVICE_NOT_FOUND);
}

TEST_F(Platforms, WhatIsNotOfferedIsRefusedAsTheSpecificationSays) {
  std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)> slots{};
  std::memcpy(slots.data(), &dispatch(), sizeof slots);
  EXPECT_EQ(std::ranges::count(slots, nullptr), 0);

  const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint count = 1;
  EXPECT_EQ(clCreateSubDevices(device, halves, 0, nullptr, &count), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateProgramWithBuiltInKernels, context, 1, &device, "k"), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateFromGLBuffer, context, 0, 1), CL_INVALID_CONTEXT);
  EXPECT_EQ(clEnqueueNativeKernel(
                queue, [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchCall"), nullptr);
  EXPECT_OK(clUnloadPlatformCompiler(platform));
}

TEST_F(Platforms, HandlesAreCheckedWithoutBeingFollowed) {
  cl_mem released = made(clCreateBuffer, context, 0, 4, nullptr);
  EXPECT_OK(clReleaseMemObject(released));
  buffer({1});  // Must not take the released handle.
  auto* const inside_a_handle = reinterpret_cast<cl_mem>(reinterpret_cast<char*>(buffer({1})) + 8);
  cl_int value = 0;
  for (cl_mem bad : {cl_mem(), released, reinterpret_cast<cl_mem>(queue), inside_a_handle,
                     reinterpret_cast<cl_mem>(std::uintptr_t{24})}) {
    EXPECT_EQ(dispatch().clRetainMemObject(bad), CL_INVALID_MEM_OBJECT);
    EXPECT_EQ(dispatch().clReleaseMemObject(bad), CL_INVALID_MEM_OBJECT);
    EXPECT_EQ(clEnqueueReadBuffer(queue, bad, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr),
              CL_INVALID_MEM_OBJECT);
  }
  EXPECT_EQ(clReleaseMemObject(released), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clRetainContext(reinterpret_cast<cl_context>(queue)), CL_INVALID_CONTEXT);
  EXPECT_EQ(clRetainDevice(reinterpret_cast<cl_device_id>(platform)), CL_INVALID_DEVICE);
  EXPECT_EQ(clRetainProgram(reinterpret_cast<cl_program>(queue)), CL_INVALID_PROGRAM);
  EXPECT_EQ(clRetainKernel(reinterpret_cast<cl_kernel>(queue)), CL_INVALID_KERNEL);
  EXPECT_EQ(clRetainEvent(reinterpret_cast<cl_event>(queue)), CL_INVALID_EVENT);
}

TEST_F(Platforms, HandlesStayDistinctAsTheirTableGrowsAndIsReused) {
  for (int round = 0; round < 3; ++round) {
    std::vector<cl_event> events(6000);
    for (cl_event& event : events) event = made(clCreateUserEvent, context);
    std::ranges::sort(events);
    ASSERT_EQ(std::ranges::adjacent_find(events), events.end());
    for (cl_event event : events) ASSERT_OK(clReleaseEvent(event));
    for (cl_event event : events) ASSERT_EQ(clReleaseEvent(event), CL_INVALID_EVENT);
  }
}

TEST_F(Platforms, AnObjectLivesWhileAnotherNeedsIt) {
  cl_context parent = made(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue child = made(clCreateCommandQueue, parent, device, 0);
  EXPECT_OK(clRetainContext(parent));
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, parent, CL_CONTEXT_REFERENCE_COUNT), 2U);
  EXPECT_OK(clReleaseContext(parent));
  EXPECT_OK(clReleaseContext(parent));
  EXPECT_EQ(clReleaseContext(parent), CL_INVALID_CONTEXT);

  EXPECT_EQ(info<cl_context>(clGetCommandQueueInfo, child, CL_QUEUE_CONTEXT), parent);
  EXPECT_OK(clRetainContext(parent));
  EXPECT_OK(clReleaseCommandQueue(child));
  EXPECT_OK(clReleaseMemObject(made(clCreateBuffer, parent, 0, 4, nullptr)));
  EXPECT_OK(clReleaseContext(parent));
  EXPECT_EQ(clRetainContext(parent), CL_INVALID_CONTEXT);
}

}  // namespace
}  // namespace surefoot::testing
