#include "job.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bench {

void check(cl_int status, const std::string& what) {
  if (status != CL_SUCCESS) throw std::runtime_error(what + " returned " + std::to_string(status));
}

Device::Device() {
  cl_platform_id platform = nullptr;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "clGetDeviceIDs");
  context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  queue = clCreateCommandQueue(context, id, 0, &status);
  check(status, "clCreateCommandQueue");
}

cl_kernel Device::build(const std::string& source, const std::string& kernel) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &id, "", nullptr, nullptr);
  if (status != CL_SUCCESS) {
    std::vector<char> log(1 << 20);
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
    check(status, std::string(log.data()) + "\nclBuildProgram");
  }
  cl_kernel result = clCreateKernel(program, kernel.c_str(), &status);
  check(status, "clCreateKernel");
  return result;
}

std::string Device::text(cl_device_info query) const {
  std::vector<char> answer(4096);
  check(clGetDeviceInfo(id, query, answer.size() - 1, answer.data(), nullptr), "clGetDeviceInfo");
  return answer.data();
}

void Device::finish() const {
  check(clFinish(queue), "clFinish");
}

cl_mem Job::allocate(cl_mem_flags flags, size_t size, const void* contents) const {
  if (contents != nullptr) flags |= CL_MEM_COPY_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl_mem buffer =
      clCreateBuffer(device_.context, flags, size, const_cast<void*>(contents), &status);
  check(status, "clCreateBuffer");
  return buffer;
}

void Job::set_range(Range range) {
  for (size_t axis = 0; axis < range.local.size(); ++axis) {
    const size_t side = range.local[axis];
    range.global[axis] = (range.global[axis] + side - 1) / side * side;
  }
  range_ = std::move(range);
}

void Job::set_argument(cl_uint index, const Local& local) const {
  check(clSetKernelArg(kernel_, index, local.bytes, nullptr), "clSetKernelArg");
}

void Job::fill_output(cl_uchar byte) const {
  check(clEnqueueFillBuffer(device_.queue, output_.buffer, &byte, 1, 0,
                            output_.count * output_.element_size, 0, nullptr, nullptr),
        "clEnqueueFillBuffer");
}

void Job::launch() const {
  if (accumulates_) fill_output(0);
  check(clEnqueueNDRangeKernel(
            device_.queue, kernel_, range_.global.size(), nullptr, range_.global.data(),
            range_.local.empty() ? nullptr : range_.local.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

void Job::verify() const {
  fill_output(0xff);
  launch();
  std::vector<std::byte> values(output_.count * output_.element_size);
  check(clEnqueueReadBuffer(device_.queue, output_.buffer, CL_TRUE, 0, values.size(), values.data(),
                            0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  size_t wrong = 0;
  std::string example;
  for (size_t index = 0; index < output_.count; ++index) {
    const double got = output_.element(values.data(), index);
    const double expected = output_.oracle(index);
    const double allowed = output_.tolerance.error * std::max(1.0, std::abs(expected));
    if (std::abs(got - expected) <= allowed || wrong++ != 0) continue;
    example = "element " + std::to_string(index) + " is " + std::to_string(got) + ", not " +
              std::to_string(expected);
  }
  if (static_cast<double>(wrong) >
      output_.tolerance.outliers * static_cast<double>(output_.count)) {
    throw std::runtime_error(std::to_string(wrong) + " wrong results: " + example);
  }
}

}  // namespace bench
