#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bench {

void Kernel::set_range(Range range) {
  for (size_t axis = 0; axis < range.local.size(); ++axis) {
    const size_t side = range.local[axis];
    range.global[axis] = (range.global[axis] + side - 1) / side * side;
  }
  range_ = std::move(range);
}

void Kernel::fill_output(cl_uchar byte) const {
  check(clEnqueueFillBuffer(device_.queue, output_.buffer, &byte, 1, 0,
                            output_.count * output_.element_size, 0, nullptr, nullptr),
        "clEnqueueFillBuffer");
}

void Kernel::launch() const {
  if (accumulates_) fill_output(0);
  check(clEnqueueNDRangeKernel(
            device_.queue, kernel_, range_.global.size(), nullptr, range_.global.data(),
            range_.local.empty() ? nullptr : range_.local.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

void Kernel::verify() const {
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

Job kernel_job(const char* name, const char* title, const char* source,
               void (*prepare)(Kernel& kernel, int scale), const Needs& needs) {
  const auto run = [=](double scale) {
    require(scale <= 64, "the scale is at most 64, since the kernels index with int");
    const Device device;
    if (!needs.extension.empty() && !device.has_extension(needs.extension))
      return decline("it lacks " + needs.extension);
    if (needs.sub_groups && !device.has_sub_groups()) return decline("it lacks sub-groups");
    Kernel kernel(device, source, name, needs.options);
    prepare(kernel, static_cast<int>(scaled(1, scale)));
    serve({.step = [&] { kernel.launch(), device.finish(); },
           .check = [&] { kernel.verify(); },
           .least_steps = 3,
           .best_step = true});
  };
  return {name, title, run};
}

}  // namespace bench
