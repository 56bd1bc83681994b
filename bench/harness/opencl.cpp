#include "harness/opencl.hpp"

#include <stdexcept>
#include <vector>

namespace bench {

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(call + (" gave " + std::to_string(status)));
}

Device::Device() {
  cl_platform_id platform = nullptr;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "clGetDeviceIDs");
  context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  queue = new_queue();
}

cl_command_queue Device::new_queue() const {
  cl_int status = CL_SUCCESS;
  cl_command_queue result = clCreateCommandQueue(context, id, 0, &status);
  check(status, "clCreateCommandQueue");
  return result;
}

cl_kernel Device::build(const std::string& source, const std::string& kernel,
                        const char* options) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &id, options, nullptr, nullptr);
  if (status != CL_SUCCESS) {
    std::vector<char> log(1 << 20);
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
    check(status, (std::string(log.data()) + "\nclBuildProgram").c_str());
  }
  cl_kernel result = clCreateKernel(program, kernel.c_str(), &status);
  check(status, "clCreateKernel");
  return result;
}

cl_mem Device::allocate(size_t bytes, cl_mem_flags flags, const void* contents) const {
  if (contents != nullptr) flags |= CL_MEM_COPY_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, flags, bytes, const_cast<void*>(contents), &status);
  check(status, "clCreateBuffer");
  return buffer;
}

bool Device::has_sub_groups() const {
  cl_uint most = 0;  // An older driver does not know the query.
  clGetDeviceInfo(id, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most, nullptr);
  return most != 0;
}

bool Device::has_extension(const std::string& name) const {
  std::vector<char> list(1 << 16);
  check(clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, list.size() - 1, list.data(), nullptr),
        "clGetDeviceInfo");
  return (" " + std::string(list.data()) + " ").find(" " + name + " ") != std::string::npos;
}

void Device::finish() const {
  check(clFinish(queue), "clFinish");
}

}  // namespace bench
