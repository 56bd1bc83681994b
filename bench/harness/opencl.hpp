// A thin layer over the plain OpenCL API. Every failure throws. A process does one job and exits,
// so nothing is released.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <string>

namespace bench {

void check(cl_int status, const char* call);

/// A kernel argument that asks for local memory.
struct Local {
  size_t bytes;
};

/// The first device of the first platform, with a context and a queue.
struct Device {
  Device();

  [[nodiscard]] cl_command_queue new_queue() const;
  [[nodiscard]] cl_kernel build(const std::string& source, const std::string& kernel,
                                const char* options = "") const;
  [[nodiscard]] cl_mem allocate(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                                const void* contents = nullptr) const;
  [[nodiscard]] bool has_extension(const std::string& name) const;
  [[nodiscard]] bool has_sub_groups() const;
  void finish() const;

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

inline void set_argument(cl_kernel kernel, cl_uint index, const Local& local) {
  check(clSetKernelArg(kernel, index, local.bytes, nullptr), "clSetKernelArg");
}

template <typename T>
void set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  check(clSetKernelArg(kernel, index, sizeof(T), &value), "clSetKernelArg");
}

template <typename... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (set_argument(kernel, index++, arguments), ...);
}

}  // namespace bench
