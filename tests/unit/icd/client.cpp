#include "unit/icd/client.hpp"

#include <chrono>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace surefoot::testing {
namespace {

class EngineOnly : public ::testing::Environment {
  void SetUp() override {
    if (std::getenv("SUREFOOT_TEST_ANY_DEVICE") != nullptr) return;
    setenv("OCL_ICD_VENDORS", ICD_LIBRARY, 1);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("SUREFOOT_DISABLE_DRIVERS", "1", 1);
    setenv("SUREFOOT_DEVICE", "cpu", 1);
    setenv("SUREFOOT_CPU_AS_GPU", "0", 1);
  }
};

const auto* const engine_only = ::testing::AddGlobalTestEnvironment(new EngineOnly);

size_t size_of(cl_mem buffer) {
  return info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE);
}

}  // namespace

cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

Ints counting(size_t count) {
  Ints ints(count);
  std::iota(ints.begin(), ints.end(), 0);
  return ints;
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 60'000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

Client::Client() {
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    throw std::runtime_error("the loader finds no device");
  }
  context = own(made(clCreateContext, nullptr, 1, &device, nullptr, nullptr), clReleaseContext);
  queue = new_queue(0);
}

Client::~Client() {
  for (; !releases_.empty(); releases_.pop_back()) EXPECT_OK(releases_.back()());
}

cl_command_queue Client::new_queue(cl_command_queue_properties properties) {
  return own(made(clCreateCommandQueue, context, device, properties), clReleaseCommandQueue);
}

cl_mem Client::buffer(Ints contents, cl_mem_flags flags) {
  return own(made(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR,
                  contents.size() * sizeof(cl_int), contents.data()),
             clReleaseMemObject);
}

cl_mem Client::sub_buffer(cl_mem parent, size_t origin, size_t count, cl_mem_flags flags) {
  const cl_buffer_region region{origin * sizeof(cl_int), count * sizeof(cl_int)};
  return own(made(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region),
             clReleaseMemObject);
}

cl_event Client::user_event() {
  return own(made(clCreateUserEvent, context), clReleaseEvent);
}

cl_program Client::program(const std::string& source) {
  const char* text = source.c_str();
  return own(made(clCreateProgramWithSource, context, 1, &text, nullptr), clReleaseProgram);
}

cl_program Client::built(const std::string& source, const char* options) {
  cl_program result = program(source);
  EXPECT_OK(clBuildProgram(result, 0, nullptr, options, nullptr, nullptr)) << log(result);
  return result;
}

cl_kernel Client::kernel(cl_program program, const char* name) {
  return own(made(clCreateKernel, program, name), clReleaseKernel);
}

void Client::launch(cl_kernel kernel, cl_mem buffer) {
  const size_t items = size_of(buffer) / sizeof(cl_int);
  EXPECT_OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  EXPECT_OK(
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
}

void Client::fill(cl_command_queue on, cl_mem buffer, cl_int value,
                  const std::vector<cl_event>& after, cl_event* event) {
  ASSERT_OK(clEnqueueFillBuffer(on, buffer, &value, sizeof value, 0, size_of(buffer), after.size(),
                                after.empty() ? nullptr : after.data(), event));
  if (event != nullptr) own(*event, clReleaseEvent);
}

Ints Client::read(cl_mem buffer) {
  Ints ints(size_of(buffer) / sizeof(cl_int));
  EXPECT_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size_of(buffer), ints.data(), 0, nullptr,
                                nullptr));
  return ints;
}

std::string Client::log(cl_program program) {
  return text_info(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

size_t Client::alignment() const {
  return info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 32;
}

const cl_icd_dispatch& Client::dispatch() const {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
}

}  // namespace surefoot::testing
