#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include "client.hpp"

namespace surefoot::testing {
namespace {

class Svm : public ClientTest {
 protected:
  void SetUp() override {
    if (capabilities() == 0) GTEST_SKIP() << "the device has no shared virtual memory";
  }

  [[nodiscard]] cl_bitfield capabilities() const {
    return info<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES);
  }

  cl_int* shared(const Ints& contents, cl_svm_mem_flags flags = 0) {
    const size_t bytes = contents.size() * sizeof(cl_int);
    auto* memory = static_cast<cl_int*>(clSVMAlloc(context, flags, bytes, 0));
    EXPECT_OK(copy(memory, contents.data(), contents.size()));
    return memory;
  }

  cl_int copy(cl_int* target, const cl_int* source, size_t count) {
    return clEnqueueSVMMemcpy(queue, CL_TRUE, target, source, count * sizeof(cl_int), 0, nullptr,
                              nullptr);
  }

  Ints contents(const cl_int* memory, size_t count) {
    Ints values(count);
    EXPECT_OK(copy(values.data(), memory, count));
    return values;
  }

  cl_int run(cl_kernel kernel, const void* argument, size_t items) {
    EXPECT_OK(clSetKernelArgSVMPointer(kernel, 0, argument));
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr);
  }
};

TEST_F(Svm, AKernelTakesAPointerAnywhereInAnAllocation) {
  cl_int* memory = shared(counting(100));
  ASSERT_OK(run(kernel("kernel void k(global int* a) { a[(int)get_global_id(0) - 2] *= 2; }"),
                memory + 3, 90));
  ASSERT_OK(run(kernel("kernel void k(global int* end) { end[-1] = -1; }"), memory + 100, 1));
  Ints expected = counting(100);
  for (size_t i = 1; i <= 90; ++i) expected[i] *= 2;
  expected[99] = -1;
  EXPECT_EQ(contents(memory, 100), expected);
}

TEST_F(Svm, APointerThatAKernelFindsMayLeadIntoItsArgument) {
  auto* memory = shared(Ints(4));
  const cl_int* third = memory + 2;
  ASSERT_OK(copy(memory, reinterpret_cast<const cl_int*>(&third), 2));
  ASSERT_OK(run(kernel(R"(kernel void k(global int* a) {
                  global int* found = (global int*)*(global ulong*)a;
                  a[2] = 1;
                  *found += 10;
                  a[3] = a[2];
                })"),
                memory, 1));
  EXPECT_EQ(contents(memory + 2, 2), (Ints{11, 11}));
}

TEST_F(Svm, AnOffsetLeadsToAnAllocationThatIsNamed) {
  if ((capabilities() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) GTEST_SKIP();
  cl_int* base = shared(Ints(1), CL_MEM_SVM_FINE_GRAIN_BUFFER);
  cl_int* other = shared(Ints(1), CL_MEM_SVM_FINE_GRAIN_BUFFER);
  cl_kernel relative = kernel("kernel void k(global int* a, long distance) { ++a[distance]; }");
  const cl_long distance = other - base;
  ASSERT_OK(clSetKernelArg(relative, 1, sizeof distance, &distance));
  ASSERT_OK(clSetKernelExecInfo(relative, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof other,
                                static_cast<void*>(&other)));
  // On a driver, the later launches have the kernel's facts.
  for (int round = 1; round <= 50; ++round) {
    ASSERT_OK(run(relative, base, 1));
    ASSERT_OK(clFinish(queue));
    ASSERT_EQ(*other, round);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST_F(Svm, AMapShowsTheDevicesDataAtTheSameAddress) {
  cl_int* memory = shared(counting(8));
  cl_kernel doubler = kernel(doubling);
  ASSERT_OK(run(doubler, memory, 8));
  ASSERT_OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, memory + 2, 8, 0, nullptr, nullptr));
  EXPECT_EQ(memory[3], 6);
  memory[2] = 50;
  ASSERT_OK(clEnqueueSVMUnmap(queue, memory + 2, 0, nullptr, nullptr));
  ASSERT_OK(run(doubler, memory, 8));
  EXPECT_EQ(contents(memory, 5), (Ints{0, 4, 100, 12, 16}));
}

TEST_F(Svm, FineGrainedMemoryNeedsNoMap) {
  if ((capabilities() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) GTEST_SKIP();
  cl_int* memory = shared(Ints(4), CL_MEM_SVM_FINE_GRAIN_BUFFER);
  cl_kernel doubler = kernel(doubling);
  for (int round = 1; round <= 3; ++round) {
    memory[1] = round;
    ASSERT_OK(run(doubler, memory, 4));
    ASSERT_OK(clFinish(queue));
    EXPECT_EQ(memory[1], 2 * round);
  }
}

TEST_F(Svm, TheHostAndARunningKernelMeetThroughAtomics) {
  if ((capabilities() & CL_DEVICE_SVM_ATOMICS) == 0) GTEST_SKIP();
  cl_int* memory = shared(Ints(1), CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const std::atomic_ref flag(*memory);
  ASSERT_OK(run(kernel(R"(kernel void k(volatile global int* flag) {
                  atomic_xchg(flag, 1);
                  while (atomic_cmpxchg(flag, 2, 3) != 2);
                })"),
                memory, 1));
  EXPECT_TRUE(eventually([&] { return flag == 1; }));
  for (int count = 0; count < 2; ++count) EXPECT_NE(clSVMAlloc(context, 0, 40 << 20, 0), nullptr);
  flag = 2;
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(flag, 3);
}

TEST_F(Svm, CopiesAndFillsKeepTheirOrderOnEverySide) {
  cl_int* one = shared(counting(6));
  cl_int* other = shared(Ints(6));
  Ints first(6);
  Ints second(6);
  cl_event gate = user_event();
  const cl_int seven = 7;
  const auto later = [&](cl_int* target, const cl_int* source) {
    return clEnqueueSVMMemcpy(queue, CL_FALSE, target, source, 24, 0, nullptr, nullptr);
  };
  ASSERT_OK(clEnqueueSVMMemFill(queue, one + 1, &seven, 4, 8, 1, &gate, nullptr));
  ASSERT_OK(later(other, one));
  ASSERT_OK(later(first.data(), other));
  ASSERT_OK(later(second.data(), first.data()));
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(second, (Ints{0, 7, 7, 3, 4, 5}));
}

TEST_F(Svm, ABufferOverItIsTheSameMemory) {
  const size_t count = 3 * alignment();
  cl_int* memory = shared(counting(count));
  cl_mem over = own(made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * count, memory),
                    clReleaseMemObject);
  cl_mem part = sub_buffer(over, alignment(), 2);
  EXPECT_TRUE(info<cl_bool>(clGetMemObjectInfo, part, CL_MEM_USES_SVM_POINTER));
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, over, CL_MEM_OFFSET), 0U);
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, part, CL_MEM_OFFSET), 4 * alignment());
  EXPECT_EQ(info<void*>(clGetMemObjectInfo, part, CL_MEM_HOST_PTR), memory + alignment());
  launch(kernel(doubling), part);
  const auto at = static_cast<cl_int>(alignment());
  EXPECT_EQ(contents(memory + at - 1, 4), (Ints{at - 1, 2 * at, 2 * at + 2, at + 2}));
  EXPECT_EQ(refusal(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * count + 1, memory),
            CL_INVALID_BUFFER_SIZE);
}

TEST_F(Svm, AllocationsAreAlignedAndNeverOverlap) {
  std::mt19937 random(1);
  std::vector<std::pair<cl_int*, Ints>> live;
  for (int step = 0; step < 600; ++step) {
    if (!live.empty() && random() % 5 < 2) {
      std::swap(live[random() % live.size()], live.back());
      const auto& [memory, model] = live.back();
      ASSERT_EQ(contents(memory, model.size()), model);
      clSVMFree(context, memory);
      live.pop_back();
      continue;
    }
    const Ints model(1 + random() % (step % 50 == 0 ? 1'000'000 : 500), step);
    const cl_uint alignment = 1U << random() % 17;
    auto* memory = static_cast<cl_int*>(clSVMAlloc(context, 0, 4 * model.size(), alignment));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max(alignment, 128U), 0U);
    ASSERT_OK(copy(memory, model.data(), model.size()));
    live.emplace_back(memory, model);
  }
  for (const auto& [memory, model] : live) ASSERT_EQ(contents(memory, model.size()), model);
}

TEST_F(Svm, ASmallAllocationDoesNotKeepALargeOnesMemory) {
  constexpr size_t large = (size_t{300} << 20) + 1000;
  auto* first = static_cast<char*>(clSVMAlloc(context, 0, large, 0));
  ASSERT_NE(first, nullptr);
  EXPECT_NE(clSVMAlloc(context, 0, 64, 0), nullptr);
  clSVMFree(context, first);
  char* page = first - reinterpret_cast<std::uintptr_t>(first) % sysconf(_SC_PAGESIZE);
  EXPECT_TRUE(eventually([&] { return msync(page, 1, MS_ASYNC) != 0; })) << "it is still mapped";
}

TEST_F(Svm, MemoryThatIsFreedTooSoonServesItsCommands) {
  cl_int* memory = shared(counting(4));
  cl_event gate = user_event();
  Ints seen(4);
  ASSERT_OK(clEnqueueSVMMemcpy(queue, CL_FALSE, seen.data(), memory, 16, 1, &gate, nullptr));
  clSVMFree(context, memory);
  EXPECT_NE(clSVMAlloc(context, 0, 16, 0), memory);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(seen, counting(4));
}

TEST_F(Svm, AQueuedFreeWaitsItsTurn) {
  void* memory = shared(counting(4));
  void* other = shared(counting(4));
  cl_event gate = user_event();
  std::atomic<void*> told = nullptr;
  const auto tell = [](cl_command_queue, cl_uint count, void** list, void* to) {
    *static_cast<std::atomic<void*>*>(to) = list[count - 1];
  };
  ASSERT_OK(clEnqueueSVMFree(queue, 1, &memory, tell, &told, 1, &gate, nullptr));
  ASSERT_OK(clEnqueueSVMFree(queue, 1, &other, nullptr, nullptr, 0, nullptr, nullptr));
  EXPECT_EQ(told, nullptr);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(told, memory);
  cl_kernel doubler = kernel(doubling);
  EXPECT_OK(run(doubler, memory, 4));
  EXPECT_EQ(run(doubler, other, 4), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Svm, AForkedChildHasItsOwnCopy) {
  cl_int* memory = shared(counting(2));
  ASSERT_OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, memory, 8, 0, nullptr, nullptr));
  const pid_t child = fork();
  if (child == 0) {
    memory[0] = 5;
    _exit(memory[1]);
  }
  memory[1] = 9;
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 1);
  EXPECT_EQ(memory[0], 0);
}

TEST_F(Svm, BadArgumentsAreRefusedAndHarmNothing) {
  EXPECT_EQ(clSVMAlloc(context, 0, 0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, huge, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, 4, 3), nullptr);
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 4, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, 0), nullptr);
  cl_int* memory = shared(counting(8));
  Ints own_memory(9);
  clSVMFree(context, memory + 1);
  clSVMFree(context, own_memory.data());
  EXPECT_EQ(copy(own_memory.data(), memory, 9), CL_INVALID_VALUE);
  EXPECT_EQ(copy(memory + 1, memory, 4), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(nullptr, memory, 1), CL_INVALID_VALUE);
  const cl_long zero = 0;
  EXPECT_EQ(clEnqueueSVMMemFill(queue, memory + 1, &zero, 8, 8, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, memory, 33, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  cl_kernel doubler = kernel(doubling);
  EXPECT_EQ(run(doubler, own_memory.data(), 1), CL_INVALID_KERNEL_ARGS);
  const cl_bool yes = CL_TRUE;
  EXPECT_EQ(
      clSetKernelExecInfo(doubler, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof yes, &yes),
      CL_INVALID_OPERATION);
  EXPECT_EQ(contents(memory, 8), counting(8));
}

#define USM_CALL(name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(platform, #name))

class Usm : public Svm {
 protected:
  void SetUp() override {
    const std::string extensions = text_info(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    if (extensions.find("cl_intel_unified_shared_memory") == std::string::npos) GTEST_SKIP();
  }
};

TEST_F(Usm, AKernelUsesAllThreeTypes) {
  auto* host = static_cast<cl_int*>(made(USM_CALL(clHostMemAllocINTEL), context, nullptr, 16, 0));
  auto* both =
      static_cast<cl_int*>(made(USM_CALL(clSharedMemAllocINTEL), context, nullptr, nullptr, 16, 0));
  void* apart = made(USM_CALL(clDeviceMemAllocINTEL), context, device, nullptr, 16, 0);
  std::iota(host, host + 4, 1);
  const cl_int ten = 10;
  ASSERT_OK(USM_CALL(clEnqueueMemFillINTEL)(queue, apart, &ten, 4, 16, 0, nullptr, nullptr));
  cl_kernel product = kernel(R"(kernel void k(global int* c, global int* a, constant int* b) {
    c[get_global_id(0)] = a[get_global_id(0)] * b[get_global_id(0)];
  })");
  ASSERT_OK(USM_CALL(clSetKernelArgMemPointerINTEL)(product, 1, host));
  ASSERT_OK(USM_CALL(clSetKernelArgMemPointerINTEL)(product, 2, apart));
  ASSERT_OK(run(product, both, 4));
  ASSERT_OK(USM_CALL(clMemBlockingFreeINTEL)(context, apart));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(Ints(both, both + 4), (Ints{10, 20, 30, 40}));
  EXPECT_EQ(USM_CALL(clMemFreeINTEL)(context, apart), CL_INVALID_VALUE);
}

TEST_F(Usm, ABlockingFreeWaitsForACommandThatAnEventHolds) {
  auto* memory = static_cast<cl_int*>(made(USM_CALL(clHostMemAllocINTEL), context, nullptr, 4, 0));
  *memory = 0x11223344;
  cl_int seen = 0;
  cl_event gate = user_event();
  ASSERT_OK(USM_CALL(clEnqueueMemcpyINTEL)(queue, CL_FALSE, &seen, memory, 4, 1, &gate, nullptr));
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  ASSERT_OK(USM_CALL(clMemBlockingFreeINTEL)(context, memory));
  EXPECT_EQ(seen, 0x11223344);
}

TEST_F(Usm, AnyPointerCanBeAskedAbout) {
  const std::array<cl_mem_properties_intel, 3> combined{CL_MEM_ALLOC_FLAGS_INTEL,
                                                        CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
  auto* memory = static_cast<char*>(
      made(USM_CALL(clDeviceMemAllocINTEL), context, device, combined.data(), 100, 0));
  const auto ask = USM_CALL(clGetMemAllocInfoINTEL);
  EXPECT_EQ(info<cl_uint>(ask, context, memory + 99, CL_MEM_ALLOC_TYPE_INTEL),
            CL_MEM_TYPE_DEVICE_INTEL);
  EXPECT_EQ(info<void*>(ask, context, memory + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), memory);
  EXPECT_EQ(info<size_t>(ask, context, memory, CL_MEM_ALLOC_SIZE_INTEL), 100U);
  EXPECT_EQ(info<cl_device_id>(ask, context, memory, CL_MEM_ALLOC_DEVICE_INTEL), device);
  EXPECT_EQ(info<cl_bitfield>(ask, context, memory, CL_MEM_ALLOC_FLAGS_INTEL), combined[1]);
  EXPECT_EQ(info<cl_uint>(ask, context, memory + 100, CL_MEM_ALLOC_TYPE_INTEL),
            CL_MEM_TYPE_UNKNOWN_INTEL);
  const std::array<cl_mem_properties_intel, 3> unknown{1, 1, 0};
  EXPECT_EQ(refusal(USM_CALL(clHostMemAllocINTEL), context, unknown.data(), 4, 0),
            CL_INVALID_PROPERTY);
  EXPECT_EQ(refusal(USM_CALL(clDeviceMemAllocINTEL), context, nullptr, nullptr, 4, 0),
            CL_INVALID_DEVICE);
}

}  // namespace
}  // namespace surefoot::testing
