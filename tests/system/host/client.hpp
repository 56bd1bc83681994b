#pragma once

#include <CL/cl.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

// A plain OpenCL program's plumbing. A wrong result ends the process, and a failed call throws.
namespace host_client {

inline void expect(bool holds, const std::string& what) {
  if (holds) return;
  std::printf("wrong: %s\n", what.c_str());
  std::fflush(stdout);
  _exit(1);
}

inline void ok(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("a call returned " + std::to_string(status));
}

template <typename Object>
using Owned = std::unique_ptr<Object, cl_int (*)(Object*)>;

/// A context and a queue on the first device.
struct Session {
  Session() {
    cl_platform_id platform = nullptr;
    ok(clGetPlatformIDs(1, &platform, nullptr));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = make(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    owned_context.reset(context);
    queue = make(clCreateCommandQueue, context, device, 0);
    owned_queue.reset(queue);
  }

  template <typename Create, typename... Arguments>
  static auto make(Create create, Arguments... arguments)
      -> decltype(create(arguments..., nullptr)) {
    cl_int status = CL_SUCCESS;
    auto made = create(arguments..., &status);
    ok(status);
    return made;
  }

  cl_mem buffer(std::size_t size, void* contents = nullptr) const {
    return make(clCreateBuffer, context, contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0, size,
                contents);
  }

  /// The kernel `job` of `source`, whose first argument is `data`.
  cl_kernel kernel(const char* source, cl_mem data) const {
    cl_program program = make(clCreateProgramWithSource, context, 1, &source, nullptr);
    const Owned<_cl_program> owned(program, clReleaseProgram);
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel job = make(clCreateKernel, program, "job");
    ok(clSetKernelArg(job, 0, sizeof(cl_mem), &data));
    return job;
  }

  void launch(cl_kernel job, std::size_t items, const std::size_t* group = nullptr) const {
    ok(clEnqueueNDRangeKernel(queue, job, 1, nullptr, &items, group, 0, nullptr, nullptr));
  }

  int read(cl_mem data, std::size_t index = 0) const {
    int value = 0;
    ok(clEnqueueReadBuffer(queue, data, CL_TRUE, index * sizeof value, sizeof value, &value, 0,
                           nullptr, nullptr));
    return value;
  }

  void fill(cl_mem data, int value, std::size_t size) const {
    ok(clEnqueueFillBuffer(queue, data, &value, sizeof value, 0, size, 0, nullptr, nullptr));
  }

  int* map(cl_mem data, std::size_t size) const {
    return static_cast<int*>(make(clEnqueueMapBuffer, queue, data, CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr));
  }

  void unmap(cl_mem data, int* mapped) const {
    ok(clEnqueueUnmapMemObject(queue, data, mapped, 0, nullptr, nullptr));
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  Owned<_cl_context> owned_context{nullptr, clReleaseContext};
  Owned<_cl_command_queue> owned_queue{nullptr, clReleaseCommandQueue};
};

inline constexpr const char* increment =
    "kernel void job(global int* a) { a[get_global_id(0)] += 1; }";

/// Threads use contexts and fork for that long, while something else kills their workers.
void soak(double seconds);

}  // namespace host_client
