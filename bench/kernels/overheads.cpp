// What a driver takes to build and to launch a kernel that does next to nothing.

#include "kernel.hpp"

namespace bench {
namespace {

/// It has a random constant in it, so no cache can have seen it.
Kernel unseen_kernel(const Device& device) {
  const cl_uint constant = std::random_device()();
  Kernel kernel(device,
                "kernel void small(global uint* out, uint factor, int n) {\n"
                "  int i = get_global_id(0);\n"
                "  if (i < n) out[i] = factor * i + " +
                    std::to_string(constant) + "u;\n}",
                "small");
  cl_mem out = kernel.output<cl_uint>(64, {}, [=](size_t i) { return cl_uint(3 * i + constant); });
  kernel.configure({{64}, {64}}, out, 3U, 64);
  return kernel;
}

double seconds_to_build_and_launch(const Device& device) {
  const double start = now();
  const Kernel kernel = unseen_kernel(device);
  kernel.launch();
  device.finish();
  const double seconds = now() - start;
  kernel.verify();
  return seconds;
}

Job build_job(const char* name, const char* title, double (*measure)()) {
  const auto run = [=](double) { serve_once(measure()); };
  return {.name = name, .title = title, .run = run, .fresh = true, .in_mean = false};
}

Job launch_job(const char* name, const char* title, size_t launches_for_each_wait) {
  const auto run = [=](double) {
    const Device device;
    const Kernel kernel = unseen_kernel(device);
    serve({.step = [&] { kernel.launch(); },
           .drain = [&] { device.finish(); },
           .check = [&] { kernel.verify(); },
           .batch = launches_for_each_wait,
           .least_steps = 2000});
  };
  return {.name = name, .title = title, .run = run, .unit = "µs", .in_mean = false};
}

const Registration overhead_jobs[] = {
    build_job("first-result", "clGetPlatformIDs to a first result",
              [] {
                const double start = now();
                const Device device;
                const double opening = now() - start;
                return opening + seconds_to_build_and_launch(device);
              }),
    build_job("first-build", "first build + launch",
              [] { return seconds_to_build_and_launch(Device()); }),
    build_job("second-build", "second build + launch",
              [] {
                const Device device;
                seconds_to_build_and_launch(device);
                return seconds_to_build_and_launch(device);
              }),
    launch_job("launch-finish", "launch + finish", 1),
    launch_job("queued-launch", "queued launch", 2000),
};

}  // namespace
}  // namespace bench
