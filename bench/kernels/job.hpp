#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

// A thin layer over the plain OpenCL API. Every failure throws. A process does one job and exits,
// so nothing is released.
namespace bench {

void check(cl_int status, const std::string& what);

/// The first device of the first platform, with a context and a queue.
struct Device {
  Device();

  [[nodiscard]] cl_kernel build(const std::string& source, const std::string& kernel) const;
  [[nodiscard]] std::string text(cl_device_info query) const;
  void finish() const;

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

/// A kernel argument that asks for local memory.
struct Local {
  size_t bytes;
};

/// The local size is left to the device if it is empty.
struct Range {
  std::vector<size_t> global;
  std::vector<size_t> local;
};

/// A result may differ from the host's by `error` times the larger of 1 and its size. Where
/// rounding decides a branch, the share `outliers` of the results may differ by more.
struct Tolerance {
  double error = 0;
  double outliers = 0;
};

/// The host's value for each element of the output.
using Oracle = std::function<double(size_t index)>;

/// One kernel with its data. Every launch gives the same output.
class Job {
 public:
  Job(const Device& device, const std::string& source, const std::string& kernel)
      : device_(device), kernel_(device.build(source, kernel)) {}

  template <typename T>
  cl_mem input(const std::vector<T>& values) {
    return allocate(CL_MEM_READ_ONLY, values.size() * sizeof(T), values.data());
  }

  /// The buffer that is checked.
  template <typename T>
  cl_mem output(size_t count, Tolerance tolerance, Oracle oracle) {
    output_ = {allocate(CL_MEM_READ_WRITE, count * sizeof(T), nullptr),
               count,
               sizeof(T),
               [](const void* values, size_t index) {
                 return static_cast<double>(static_cast<const T*>(values)[index]);
               },
               tolerance,
               std::move(oracle)};
    return output_.buffer;
  }

  /// For a kernel that adds to its output: zeroing that becomes part of every launch.
  void accumulate() { accumulates_ = true; }

  /// The global size is rounded up to whole groups.
  template <typename... Args>
  void configure(Range range, const Args&... arguments) {
    set_range(std::move(range));
    cl_uint index = 0;
    (set_argument(index++, arguments), ...);
  }

  /// Does not wait.
  void launch() const;

  /// Overwrites the output, launches, and throws unless the result is the oracle's.
  void verify() const;

 private:
  struct Output {
    cl_mem buffer = nullptr;
    size_t count = 0;
    size_t element_size = 0;
    double (*element)(const void* values, size_t index) = nullptr;
    Tolerance tolerance;
    Oracle oracle;
  };

  cl_mem allocate(cl_mem_flags flags, size_t size, const void* contents) const;
  void fill_output(cl_uchar byte) const;
  void set_range(Range range);
  void set_argument(cl_uint index, const Local& local) const;
  template <typename T>
  void set_argument(cl_uint index, const T& value) const {
    check(clSetKernelArg(kernel_, index, sizeof(T), &value), "clSetKernelArg");
  }

  const Device& device_;
  cl_kernel kernel_;
  Range range_;
  Output output_;
  bool accumulates_ = false;
};

}  // namespace bench
