// CL_MEM_USE_HOST_PTR memory that is read and written without a map, as a CPU's driver allows.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <span>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

constexpr const char* incrementing = "kernel void k(global int* a) { a[get_global_id(0)] += 1; }";
constexpr const char* picking =
    "kernel void k(global int* out, global const int* in, uint at) { out[0] = in[at]; }";

class HostPointers : public ClientTest {
 protected:
  void SetUp() override {
    if (info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE) {
      GTEST_SKIP() << "the device has memory of its own";
    }
  }

  cl_mem over(std::span<cl_int> host, cl_mem_flags flags = 0) {
    return own(
        made(clCreateBuffer, context, flags | CL_MEM_USE_HOST_PTR, host.size_bytes(), host.data()),
        clReleaseMemObject);
  }

  void run(cl_kernel k, cl_mem data, size_t from, size_t count, cl_event* event = nullptr) {
    EXPECT_OK(clSetKernelArg(k, 0, sizeof(cl_mem), &data));
    EXPECT_OK(clEnqueueNDRangeKernel(queue, k, 1, &from, &count, nullptr, 0, nullptr, event));
  }

  /// What a kernel finds at one place.
  cl_int pick(cl_mem data, cl_uint at) {
    if (picker_ == nullptr) {
      picker_ = kernel(picking);
      picked_ = buffer({0});
    }
    EXPECT_OK(clSetKernelArg(picker_, 1, sizeof(cl_mem), &data));
    EXPECT_OK(clSetKernelArg(picker_, 2, sizeof at, &at));
    launch(picker_, picked_);
    return read(picked_)[0];
  }

  /// Enough for the pages of a large buffer to be watched, rather than compared.
  void use_often(cl_mem data) {
    for (int round = 0; round < 12; ++round) pick(data, 0);
  }

  std::span<cl_int> mapped(size_t bytes, int flags, int file = -1) {
    void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    EXPECT_NE(address, MAP_FAILED);
    mappings_.emplace_back(address, [bytes](void* start) { munmap(start, bytes); });
    return {static_cast<cl_int*>(address), bytes / sizeof(cl_int)};
  }

 private:
  cl_kernel picker_ = nullptr;
  cl_mem picked_ = nullptr;
  std::vector<std::shared_ptr<void>> mappings_;
};

TEST_F(HostPointers, ZerosAreSeenWhereAReleasedBufferHeldOtherData) {
  for (const size_t count : {1000, 100'000, 2'000'000}) {
    for (const cl_int value : {7, 0, 7, 0}) {
      Ints host(count, value);
      cl_mem data =
          made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, count * sizeof value, host.data());
      EXPECT_EQ(pick(data, count / 2), value);
      EXPECT_OK(clReleaseMemObject(data));
      EXPECT_OK(clFinish(queue));
      pick(buffer({0}), 0);  // The release has reached the device by the end of this.
    }
  }
}

TEST_F(HostPointers, EveryWayOfWaitingShowsTheResult) {
  Ints host(1000);
  cl_mem data = over(host);
  cl_mem other = buffer({0});
  cl_kernel add = kernel(incrementing);
  const std::vector<std::function<cl_int(cl_event)>> ways{
      [&](cl_event) { return clFinish(queue), host.back(); },
      [&](cl_event event) { return clWaitForEvents(1, &event), host.back(); },
      [&](cl_event) { return read(other), host.back(); },
      [&](cl_event event) {
        return eventually([&] { return status_of(event) == CL_COMPLETE; }), host.back();
      },
      [&](cl_event event) {
        struct Look {
          const cl_int* at;
          std::atomic<cl_int> seen{-1};
        } look{&host.back()};
        const auto see = [](cl_event, cl_int, void* given) {
          static_cast<Look*>(given)->seen = *static_cast<Look*>(given)->at;
        };
        EXPECT_OK(clSetEventCallback(event, CL_COMPLETE, see, &look));
        return eventually([&] { return look.seen != -1; }), look.seen.load();
      }};
  for (const auto& look_after : ways) {
    const cl_int start = host.back() *= 10;
    cl_event event = nullptr;
    run(add, data, 0, host.size());
    run(add, data, 0, host.size(), &event);
    EXPECT_EQ(look_after(own(event, clReleaseEvent)), start + 2);
  }
}

TEST_F(HostPointers, ACommandThatIsHeldSeesWhatIsWrittenBeforeItsRelease) {
  Ints host(4, 1);
  cl_mem data = over(host);
  cl_event gate = user_event();
  EXPECT_OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  launch(kernel(doubling), data);
  host[2] = 50;
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(host, (Ints{2, 2, 100, 2}));
}

TEST_F(HostPointers, HostAndKernelWriteNeighbouringBytesAtOnce) {
  Ints host(50'000);
  const std::span bytes(reinterpret_cast<cl_uchar*>(host.data()), 4 * host.size());
  cl_mem data = over(host);
  cl_kernel low = kernel("kernel void k(global uchar* a) { a[2 * get_global_id(0)] += 3; }");
  for (int round = 0; round < 20; ++round) {
    run(low, data, 0, bytes.size() / 2);
    for (size_t at = 1; at < bytes.size(); at += 2) ++bytes[at];
  }
  EXPECT_OK(clFinish(queue));
  const Ints expected(host.size(), 0x143c143c);
  EXPECT_EQ(host, expected);
  EXPECT_EQ(read(data), expected);
}

TEST_F(HostPointers, TransfersOfOtherBuffersUseTheMemoryInOrder) {
  Ints host(1 << 18);
  cl_kernel add = kernel(incrementing);
  cl_mem other = buffer(Ints(host.size(), 7));
  const size_t size = 4 * host.size();
  const auto out_of_other = [&] {
    return clEnqueueReadBuffer(queue, other, CL_FALSE, 0, size, host.data(), 0, nullptr, nullptr);
  };
  EXPECT_OK(out_of_other());
  cl_mem data = over(host);
  for (int round = 0; round < 3; ++round) {
    launch(add, data);
    EXPECT_OK(
        clEnqueueWriteBuffer(queue, other, CL_FALSE, 0, size, host.data(), 0, nullptr, nullptr));
    launch(add, other);
    EXPECT_OK(out_of_other());
  }
  EXPECT_EQ(read(data), Ints(host.size(), 13));
  EXPECT_EQ(host, Ints(host.size(), 13));
}

TEST_F(HostPointers, BuffersOverTheSameMemorySeeEachOther) {
  Ints host(4, 1);
  cl_mem whole = over(host);
  cl_mem end = over(std::span(host).last(2));
  launch(kernel(incrementing), whole);
  launch(kernel(doubling), end);
  launch(kernel(incrementing), whole);
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(host, (Ints{3, 3, 5, 5}));
}

TEST_F(HostPointers, MemoryIsTouchedOnlyAsFarAsCommandsNeed) {
  const std::span host = mapped(16 << 10, MAP_PRIVATE | MAP_ANONYMOUS);
  std::ranges::fill(host, 9);
  cl_mem data = over(host);
  ASSERT_EQ(mprotect(host.data(), host.size_bytes(), PROT_READ), 0);
  EXPECT_EQ(pick(data, 5), 9);
  ASSERT_EQ(mprotect(host.data(), host.size_bytes(), PROT_NONE), 0);
  EXPECT_EQ(pick(buffer({4}), 0), 4);
}

TEST_F(HostPointers, AMapShowsWhatAKernelWroteToAReadOnlyBuffer) {
  Ints host(4, 1);
  cl_mem data = over(host, CL_MEM_READ_ONLY);
  launch(kernel(doubling), data);
  void* address =
      made(clEnqueueMapBuffer, queue, data, CL_TRUE, CL_MAP_READ, 0, 16, 0, nullptr, nullptr);
  EXPECT_EQ(host, Ints(4, 2));
  EXPECT_OK(clEnqueueUnmapMemObject(queue, data, address, 0, nullptr, nullptr));
  EXPECT_OK(clFinish(queue));
}

TEST_F(HostPointers, NoWriteToALargeBufferIsMissed) {
  const std::span all = mapped(8 << 20, MAP_PRIVATE | MAP_ANONYMOUS);
  const std::span host = all.subspan(3, all.size() - 8);
  cl_mem data = over(host, CL_MEM_READ_ONLY);
  use_often(data);
  std::mt19937 random(1);
  for (cl_int round = 1; round <= 60; ++round) {
    const size_t at = round == 1 ? 0 : round == 2 ? host.size() - 1 : random() % host.size();
    for (int others = round % 20 == 0 ? 500 : 0; others != 0; --others) {
      ++host[random() % host.size()];
    }
    host[at] = -round;
    ASSERT_EQ(pick(data, at), -round);
  }
  EXPECT_TRUE(std::ranges::equal(read(data), host));

  use_often(data);
  std::array<int, 2> ends{};
  const cl_int sent = 77;
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], &sent, 4), 4);
  EXPECT_EQ(::read(ends[0], &host[500'000], 4), 4);
  std::ranges::for_each(ends, close);
  EXPECT_EQ(pick(data, 500'000), sent);

  use_often(data);
  ASSERT_EQ(madvise(all.data(), all.size_bytes(), MADV_DONTNEED), 0);
  EXPECT_EQ(read(data), Ints(host.size()));
}

TEST_F(HostPointers, AWriteThroughAnotherMappingIsSeen) {
  constexpr size_t size = 1 << 20;
  const int file = memfd_create("shared", MFD_CLOEXEC);
  ASSERT_EQ(ftruncate(file, size), 0);
  cl_mem data = over(mapped(size, MAP_SHARED, file), CL_MEM_READ_ONLY);
  const std::span other = mapped(size, MAP_SHARED, file);
  close(file);
  use_often(data);
  other[100'000] = 5;
  EXPECT_EQ(pick(data, 100'000), 5);
}

}  // namespace
}  // namespace surefoot::testing
