#include <array>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Kernels = ClientTest;
using Triple = std::array<size_t, 3>;

constexpr const char* every_kind = R"(
  typedef struct { char tag; float3 point; } Item;
  kernel void k(global int* restrict out, constant int* table, local int* scratch,
                global const int* absent, Item item, short step) {
    local int own[8];
    size_t i = get_local_id(0);
    scratch[i] = table[i];
    own[i] = step;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[1 - i] + own[1 - i] + item.tag + (int)item.point.z + (absent ? 1 : 0);
  })";

struct Item {
  cl_char tag;
  cl_float3 point;
};

template <typename T>
cl_int set(cl_kernel kernel, cl_uint index, T value) {
  return clSetKernelArg(kernel, index, sizeof(T), &value);
}

TEST_F(Kernels, ArgumentsOfEveryKindAreFixedAtEnqueue) {
  cl_kernel k = kernel(every_kind);
  cl_mem out = buffer({0, 0});
  cl_event gate = user_event();
  const size_t two = 2;
  EXPECT_OK(set(k, 0, out));
  EXPECT_OK(set(k, 1, buffer({10, 20}, CL_MEM_READ_ONLY)));
  EXPECT_OK(clSetKernelArg(k, 2, 8, nullptr));
  EXPECT_OK(clSetKernelArg(k, 3, sizeof(cl_mem), nullptr));
  EXPECT_OK(set(k, 4, Item{2, {{0, 0, 300}}}));
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, k, 1, nullptr, &two, &two, 0, nullptr, nullptr),
            CL_INVALID_KERNEL_ARGS);
  EXPECT_OK(set<cl_short>(k, 5, 4000));
  EXPECT_OK(clEnqueueNDRangeKernel(queue, k, 1, nullptr, &two, &two, 1, &gate, nullptr));
  EXPECT_OK(set<cl_short>(k, 5, 0));
  EXPECT_OK(set(k, 0, cl_mem()));
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read(out), (Ints{4322, 4312}));

  EXPECT_OK(set(k, 0, out));
  std::vector<size_t> sizes{huge};
  // A driver may launch with more than it claims.
  if (text_info(clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "Surefoot CPU") {
    sizes.push_back(info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE));
  }
  for (const size_t too_much : sizes) {
    EXPECT_OK(clSetKernelArg(k, 2, too_much, nullptr));
    EXPECT_EQ(clEnqueueTask(queue, k, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
  }
}

TEST_F(Kernels, BadArgumentsAreRefused) {
  cl_kernel k = kernel(every_kind);
  Client other;
  EXPECT_EQ(set<cl_short>(k, 6, 0), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(set<cl_int>(k, 5, 0), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(set<cl_int>(k, 4, 0), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(k, 5, 2, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set<cl_int>(k, 0, 0), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(set<cl_long>(k, 0, 12345), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(set(k, 0, other.buffer({1})), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(set<cl_int>(k, 2, 0), CL_INVALID_ARG_VALUE);
  const bool is_3_1 =
      text_info(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).starts_with("OpenCL 3.1");
  EXPECT_EQ(clSetKernelArg(k, 2, 0, nullptr), is_3_1 ? CL_SUCCESS : CL_INVALID_ARG_SIZE);

  cl_kernel sampling = kernel("kernel void k(sampler_t sampler) {}");
  EXPECT_EQ(set<cl_int>(sampling, 0, 0), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(set(sampling, 0, cl_sampler()), CL_INVALID_SAMPLER);

  cl_kernel simple = kernel(doubling);
  cl_mem released = made(clCreateBuffer, context, 0, 4, nullptr);
  EXPECT_OK(set(simple, 0, released));
  EXPECT_EQ(clEnqueueTask(other.queue, simple, 0, nullptr, nullptr), CL_INVALID_CONTEXT);
  EXPECT_OK(clReleaseMemObject(released));
  EXPECT_EQ(clEnqueueTask(queue, simple, 0, nullptr, nullptr), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Kernels, DescribeThemselvesAndTheirArguments) {
  cl_program both = built(std::string(every_kind) + "kernel void j() {}", "-cl-kernel-arg-info");
  std::array<cl_kernel, 2> kernels{};
  cl_uint count = 0;
  EXPECT_EQ(clCreateKernelsInProgram(both, 1, kernels.data(), nullptr), CL_INVALID_VALUE);
  ASSERT_OK(clCreateKernelsInProgram(both, 2, kernels.data(), &count));
  EXPECT_EQ(count, 2U);
  for (cl_kernel each : kernels) own(each, clReleaseKernel);
  cl_kernel k = kernels[0];
  EXPECT_EQ(text_info(clGetKernelInfo, k, CL_KERNEL_FUNCTION_NAME), "k");
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, k, CL_KERNEL_NUM_ARGS), 6U);
  EXPECT_EQ(info<cl_program>(clGetKernelInfo, k, CL_KERNEL_PROGRAM), both);
  EXPECT_EQ(info<cl_context>(clGetKernelInfo, k, CL_KERNEL_CONTEXT), context);

  const auto space = [&](cl_uint index) {
    return info<cl_uint>(clGetKernelArgInfo, k, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  };
  EXPECT_EQ(space(0), CL_KERNEL_ARG_ADDRESS_GLOBAL);
  EXPECT_EQ(space(1), CL_KERNEL_ARG_ADDRESS_CONSTANT);
  EXPECT_EQ(space(2), CL_KERNEL_ARG_ADDRESS_LOCAL);
  EXPECT_EQ(space(4), CL_KERNEL_ARG_ADDRESS_PRIVATE);
  EXPECT_EQ(text_info(clGetKernelArgInfo, k, 1, CL_KERNEL_ARG_NAME), "table");
  EXPECT_EQ(text_info(clGetKernelArgInfo, k, 3, CL_KERNEL_ARG_TYPE_NAME), "int*");
  EXPECT_EQ(info<cl_bitfield>(clGetKernelArgInfo, k, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(clGetKernelArgInfo(k, 6, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr),
            CL_INVALID_ARG_INDEX);

  EXPECT_EQ(clGetKernelArgInfo(kernel(doubling), 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);

  const auto own_memory =
      info<cl_ulong>(clGetKernelWorkGroupInfo, k, device, CL_KERNEL_LOCAL_MEM_SIZE);
  EXPECT_GE(own_memory, 32U);
  EXPECT_OK(clSetKernelArg(k, 2, 100, nullptr));
  EXPECT_EQ(info<cl_ulong>(clGetKernelWorkGroupInfo, k, nullptr, CL_KERNEL_LOCAL_MEM_SIZE),
            own_memory + 100);
  EXPECT_GE(info<size_t>(clGetKernelWorkGroupInfo, k, device,
                         CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
            1U);
  EXPECT_EQ(clGetKernelWorkGroupInfo(k, device, CL_KERNEL_GLOBAL_WORK_SIZE, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(Kernels, RangesReachTheKernelAndBadOnesDoNot) {
  cl_kernel k = kernel(R"(kernel void k(global int* sums) {
    for (int d = 0; d < 3; ++d) atomic_add(&sums[d], get_global_id(d));
    sums[3] = get_work_dim() * 100 + get_local_size(1); })");
  cl_mem sums = buffer(Ints(4));
  EXPECT_OK(set(k, 0, sums));
  const auto launching = [&](cl_uint dimensions, Triple offset, Triple global, Triple local) {
    return clEnqueueNDRangeKernel(queue, k, dimensions, offset.data(), global.data(), local.data(),
                                  0, nullptr, nullptr);
  };
  const auto most = info<size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const size_t wide = size_t{1} << 32;
  EXPECT_EQ(launching(0, {}, {1}, {1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launching(4, {}, {1}, {1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launching(2, {}, {wide, wide}, {1, 1}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(launching(1, {huge}, {2}, {1}), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(launching(1, {}, {6}, {4}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launching(1, {}, {6}, {0}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launching(2, {}, {most, 2}, {most, 2}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launching(1, {}, {wide}, {wide}), CL_INVALID_WORK_ITEM_SIZE);

  const Ints before = read(sums);
  cl_event empty = nullptr;
  EXPECT_OK(launching(2, {}, {1, 0}, {1, 1}));
  EXPECT_OK(clEnqueueNDRangeKernel(queue, k, 1, nullptr, nullptr, nullptr, 0, nullptr, &empty));
  EXPECT_OK(clWaitForEvents(1, &empty));
  EXPECT_OK(clReleaseEvent(empty));
  EXPECT_EQ(read(sums), before);

  EXPECT_OK(launching(3, {10, 20, 30}, {2, 3, 1}, {1, 3, 1}));
  EXPECT_EQ(read(sums), (Ints{63, 126, 180, 303}));
  EXPECT_OK(clEnqueueTask(queue, k, 0, nullptr, nullptr));
  EXPECT_EQ(read(sums), (Ints{63, 126, 180, 101}));
}

TEST_F(Kernels, ARequiredGroupSizeIsRequired) {
  cl_kernel k = kernel(std::string("__attribute__((reqd_work_group_size(2, 1, 1))) ") + doubling);
  EXPECT_EQ(info<Triple>(clGetKernelWorkGroupInfo, k, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Triple{2, 1, 1}));
  EXPECT_EQ(text_info(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(2,1,1)");
  cl_mem data = buffer(counting(4));
  EXPECT_OK(set(k, 0, data));
  const size_t two = 2;
  const size_t four = 4;
  const auto launching = [&](const size_t* local) {
    return clEnqueueNDRangeKernel(queue, k, 1, nullptr, &four, local, 0, nullptr, nullptr);
  };
  EXPECT_EQ(launching(&four), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_OK(launching(nullptr));
  EXPECT_EQ(clEnqueueTask(queue, k, 0, nullptr, nullptr), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_OK(launching(&two));
  EXPECT_EQ(read(data), (Ints{0, 4, 8, 12}));
}

TEST_F(Kernels, ALaunchOutlivesItsKernelProgramAndQueue) {
  const char* source = doubling;
  cl_program short_lived = made(clCreateProgramWithSource, context, 1, &source, nullptr);
  ASSERT_OK(clBuildProgram(short_lived, 0, nullptr, nullptr, nullptr, nullptr));
  cl_kernel k = made(clCreateKernel, short_lived, "k");
  cl_command_queue brief = made(clCreateCommandQueue, context, device, 0);
  cl_mem data = buffer({21});
  cl_event gate = user_event();
  cl_event done = nullptr;
  EXPECT_OK(set(k, 0, data));
  ASSERT_OK(clEnqueueTask(brief, k, 1, &gate, &done));
  EXPECT_OK(clReleaseProgram(short_lived));
  EXPECT_OK(clReleaseKernel(k));
  EXPECT_OK(clReleaseCommandQueue(brief));
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(1, &done));
  EXPECT_OK(clReleaseEvent(done));
  EXPECT_EQ(read(data), Ints{42});
}

}  // namespace
}  // namespace surefoot::testing
