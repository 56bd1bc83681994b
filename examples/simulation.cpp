// A plain OpenCL program with state that would be costly to lose: sand spreading round a ring, for
// many steps. It checks every grain against the same steps on the host.
//
//     surefoot run -- surefoot-example-simulation [STEPS]

#include <CL/opencl.hpp>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

const char* source = R"(
kernel void spread(global const uint* before, global uint* after, uint added) {
  size_t i = get_global_id(0), n = get_global_size(0);
  after[i] = before[i] - before[i] / 4 * 2 + before[(i + 1) % n] / 4 + before[(i + n - 1) % n] / 4 +
             (i == added % n ? 1000 : 0);
})";

using Sand = std::vector<cl_uint>;

Sand on_host(Sand sand, cl_uint steps) {
  const size_t n = sand.size();
  for (cl_uint step = 0; step < steps; ++step) {
    const Sand before = sand;
    for (size_t i = 0; i < n; ++i) {
      sand[i] += before[(i + 1) % n] / 4 + before[(i + n - 1) % n] / 4 - before[i] / 4 * 2;
    }
    sand[step % n] += 1000;
  }
  return sand;
}

Sand on_device(Sand sand, cl_uint steps) {
  std::vector<cl::Device> devices;
  cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  std::printf("device: %s\n", devices.at(0).getInfo<CL_DEVICE_NAME>().c_str());
  std::fflush(stdout);
  const cl::Context context(devices[0]);
  cl::CommandQueue queue(context, devices[0]);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_uint> spread(cl::Program(context, source, true),
                                                            "spread");
  const size_t bytes = sand.size() * sizeof sand[0];
  cl::Buffer before(context, CL_MEM_COPY_HOST_PTR, bytes, sand.data());
  for (cl_uint step = 0; step < steps; ++step) {
    const cl::Buffer after(context, CL_MEM_READ_WRITE, bytes);
    spread(cl::EnqueueArgs(queue, cl::NDRange(sand.size())), before, after, step);
    before = after;
    if (step % 50 == 0) queue.finish();
  }
  queue.enqueueReadBuffer(before, CL_TRUE, 0, bytes, sand.data());
  return sand;
}

}  // namespace

int main(int argc, char** argv) try {
  const cl_uint steps = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 200;
  Sand sand(4096);
  std::iota(sand.begin(), sand.end(), 0);
  if (on_device(sand, steps) != on_host(sand, steps)) {
    std::fprintf(stderr, "simulation: the result is wrong\n");
    return EXIT_FAILURE;
  }
  std::printf("simulation: after %u steps, all results are correct\n", steps);
  return EXIT_SUCCESS;
} catch (const cl::Error& error) {
  std::fprintf(stderr, "simulation: %s failed with OpenCL error %d\n", error.what(), error.err());
  return EXIT_FAILURE;
}
