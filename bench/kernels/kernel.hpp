// The kernels are written as scientists ordinarily write them for a GPU, and tuned for no driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "harness/opencl.hpp"
#include "harness/serve.hpp"

namespace bench {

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
class Kernel {
 public:
  Kernel(const Device& device, const std::string& source, const std::string& name,
         const char* options = "")
      : device_(device), kernel_(device.build(source, name, options)) {}

  template <typename T>
  cl_mem input(const std::vector<T>& values) {
    return device_.allocate(values.size() * sizeof(T), CL_MEM_READ_ONLY, values.data());
  }

  /// The buffer that is checked.
  template <typename T>
  cl_mem output(size_t count, Tolerance tolerance, Oracle oracle) {
    output_ = {device_.allocate(count * sizeof(T)),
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
    set_arguments(kernel_, arguments...);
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

  void fill_output(cl_uchar byte) const;
  void set_range(Range range);

  const Device& device_;
  cl_kernel kernel_;
  Range range_;
  Output output_;
  bool accumulates_ = false;
};

/// What a kernel needs beyond OpenCL C 1.2. A device without the extension sits the job out.
struct Needs {
  std::string extension;
  const char* options = "";
  bool sub_groups = false;
};

/// Times the kernel `name` of `source`. `prepare` gives it its data; the work grows in proportion
/// to a whole `scale`, by having more items.
Job kernel_job(const char* name, const char* title, const char* source,
               void (*prepare)(Kernel& kernel, int scale), const Needs& needs = {});

/// The same numbers from `low` up to `high` in every process.
template <typename T>
std::vector<T> random_values(size_t count, double low, double high, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + (high - low) * 0x1p-32 * double(random()));
  return values;
}

}  // namespace bench
