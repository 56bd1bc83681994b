// A plain OpenCL program that knows nothing of Surefoot. Like many, it takes the first device of
// the first platform. It computes y = a x + y there, and checks the result.
//
//     surefoot run -- surefoot-example-saxpy

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

const char* source = R"(
kernel void saxpy(float a, global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
})";

void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "saxpy: %s failed with OpenCL error %d\n", what, status);
  std::exit(EXIT_FAILURE);
}

cl_device_id first_device() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  char name[1024] = "";
  check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
  check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr), "naming it");
  std::printf("platform: %s\n", name);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "finding a device");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, nullptr), "naming it");
  std::printf("device: %s\n", name);
  return device;
}

void saxpy(cl_device_id device, float a, std::vector<float>& x, std::vector<float>& y) {
  const size_t count = x.size();
  const size_t bytes = count * sizeof(float);
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "making a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "making a queue");

  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
  check(status, "making the program");
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "building the program");
  cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
  check(status, "making the kernel");

  cl_mem device_x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, x.data(), &status);
  check(status, "copying x");
  cl_mem device_y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, y.data(), &status);
  check(status, "copying y");

  check(clSetKernelArg(kernel, 0, sizeof a, &a), "passing a");
  check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &device_x), "passing x");
  check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &device_y), "passing y");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr),
        "launching the kernel");
  check(clEnqueueReadBuffer(queue, device_y, CL_TRUE, 0, bytes, y.data(), 0, nullptr, nullptr),
        "reading the result");

  clReleaseMemObject(device_y);
  clReleaseMemObject(device_x);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

}  // namespace

int main() {
  // Whole numbers below 2^24 are exact in a float, so every device must give the same answer.
  constexpr size_t count = 1 << 20;
  std::vector<float> x(count);
  std::vector<float> y(count);
  for (size_t i = 0; i < count; ++i) {
    x[i] = static_cast<float>(i);
    y[i] = static_cast<float>(i % 7);
  }

  saxpy(first_device(), 3, x, y);

  for (size_t i = 0; i < count; ++i) {
    const auto expected = static_cast<float>(3 * i + i % 7);
    if (y[i] != expected) {
      std::fprintf(stderr, "saxpy: y[%zu] is %g, and should be %g\n", i, y[i], expected);
      return EXIT_FAILURE;
    }
  }
  std::printf("saxpy: all %zu results are correct\n", count);
  return EXIT_SUCCESS;
}
