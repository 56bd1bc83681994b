// A plain OpenCL program that launches kernels on which healthy devices may differ, each in a
// context of its own on the first device. With `--no-fallback` a device that is blamed fails a
// call, so this exits with 0 only if verification never abandons it:
//
//     surefoot run --verify --no-fallback -- surefoot-awkward-kernels [CASE...]
//
// Before each case it prints the name and, after a tab, the case's excuse.

#include <CL/cl.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.hpp"

namespace surefoot::testing {
namespace {

constexpr std::size_t elements = 4 * item_count;

void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(std::string(what) + " failed with OpenCL error " +
                           std::to_string(status));
}

/// Calls a function that makes an object, and owns the result.
template <typename Object, typename Make, typename... Args>
auto create(const char* what, cl_int (*release)(Object*), Make make, Args... args) {
  cl_int status = CL_SUCCESS;
  std::unique_ptr<Object, decltype(release)> object(make(args..., &status), release);
  check(status, what);
  return object;
}

template <typename Distribution>
auto random_numbers(Distribution distribution) {
  std::mt19937 generator(1);
  std::vector<typename Distribution::result_type> numbers(elements);
  std::ranges::generate(numbers, [&] { return distribution(generator); });
  return numbers;
}

std::string source_of(const Case& which) {
  return std::string(which.preamble) +
         "\nkernel void awkward(global const float* x, global const int* n, global " +
         which.out_type + "* out, int mode) {\n  int i = get_global_id(0);\n  " + which.body +
         "\n}";
}

void run(const Case& which, cl_device_id device) {
  const auto context = create("making a context", clReleaseContext, clCreateContext, nullptr, 1U,
                              &device, nullptr, nullptr);
  const auto queue = create("making a queue", clReleaseCommandQueue, clCreateCommandQueue,
                            context.get(), device, cl_command_queue_properties{});
  const std::string source = source_of(which);
  const char* text = source.c_str();
  const auto program = create("making the program", clReleaseProgram, clCreateProgramWithSource,
                              context.get(), 1U, &text, nullptr);
  check(clBuildProgram(program.get(), 1, &device, which.options, nullptr, nullptr), "building");
  const auto kernel =
      create("making the kernel", clReleaseKernel, clCreateKernel, program.get(), "awkward");

  const auto upload = [&](cl_uint index, auto numbers) {
    auto buffer = create("making a buffer", clReleaseMemObject, clCreateBuffer, context.get(),
                         cl_mem_flags{CL_MEM_COPY_HOST_PTR}, elements * 4, numbers.data());
    cl_mem handle = buffer.get();
    check(clSetKernelArg(kernel.get(), index, sizeof handle, &handle), "passing a buffer");
    return buffer;
  };
  std::vector<cl_int> result(elements);
  const auto x = upload(0, random_numbers(std::uniform_real_distribution<float>(0, 1)));
  const auto n = upload(1, random_numbers(std::uniform_int_distribution<cl_int>(0, 999)));
  const auto out = upload(2, result);
  const cl_int mode = 0;
  check(clSetKernelArg(kernel.get(), 3, sizeof mode, &mode), "passing the mode");

  const std::size_t global = item_count;
  const std::size_t local = group_size;
  check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &global,
                               which.sets_local_size ? &local : nullptr, 0, nullptr, nullptr),
        "launching");
  check(clEnqueueReadBuffer(queue.get(), out.get(), CL_TRUE, 0, elements * 4, result.data(), 0,
                            nullptr, nullptr),
        "reading the result");
}

bool passes(const Case& which) {
  std::printf("%s\t%s\n", which.name, which.excuse);
  std::fflush(stdout);
  try {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "finding a device");
    run(which, device);
    return true;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "FAILED %s: %s\n", which.name, error.what());
    return false;
  }
}

}  // namespace
}  // namespace surefoot::testing

int main(int argc, char** argv) {
  using namespace surefoot::testing;
  const std::vector<std::string> names(argv + 1, argv + argc);
  for (const std::string& name : names) {
    if (std::ranges::count(cases(), name, &Case::name) != 0) continue;
    std::fprintf(stderr, "there is no case '%s'\n", name.c_str());
    return 2;
  }
  bool all_pass = true;
  for (const Case& which : cases()) {
    if (names.empty() || std::ranges::count(names, which.name) != 0) all_pass &= passes(which);
  }
  return all_pass ? 0 : 1;
}
