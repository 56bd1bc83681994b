// One contender's side of the benchmark, on the first OpenCL device. bench/run starts one of these
// for each contender and takes turns between them. Each answer is a line of fields, after "=" and
// between tabs, since drivers may print too.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "kernels.hpp"

namespace bench {
namespace {

constexpr const char* usage = R"(Usage: surefoot-bench COMMAND
  list               The kernels
  source KERNEL      A kernel's source
  device             The device's name, driver version and compute units
  time KERNEL SCALE  For each count on stdin: the best seconds of that many launches
  latency            For each count on stdin: the mean seconds of a launch + finish
  queued             For each count on stdin: the mean seconds of a launch among many
  build              Seconds from the start to a first result; of that, the build + launch;
                     and the build + launch of a second program
)";

constexpr int largest_scale = 64;  // The kernels index with int.

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <typename... Fields>
void answer(const Fields&... fields) {
  std::cout << '=';
  ((std::cout << '\t' << fields), ...);
  std::cout << '\n' << std::flush;
}

std::vector<Benchmark> all_benchmarks() {
  std::vector<Benchmark> all;
  for (const auto part : {memory_benchmarks(), group_benchmarks(), compute_benchmarks()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Benchmark benchmark_named(const std::string& name) {
  for (const Benchmark& benchmark : all_benchmarks()) {
    if (benchmark.name == name) return benchmark;
  }
  throw std::runtime_error("there is no kernel " + name);
}

/// Answers each count on stdin with `measure`. The result is checked before and after.
void serve(const Job& job, const std::function<double(int count)>& measure) {
  job.verify();
  answer("ready");
  for (int count = 0; std::cin >> count;) answer(measure(count));
  job.verify();
  answer("right");
}

void time_kernel(const Benchmark& benchmark, int scale) {
  if (scale < 1 || scale > largest_scale) {
    throw std::runtime_error("the scale is from 1 to " + std::to_string(largest_scale));
  }
  const Device device;
  Job job(device, benchmark.source, benchmark.name);
  benchmark.prepare(job, scale);
  serve(job, [&](int count) {
    double best = std::numeric_limits<double>::infinity();
    for (int launch = 0; launch < count; ++launch) {
      const double start = now();
      job.launch();
      device.finish();
      best = std::min(best, now() - start);
    }
    return best;
  });
}

/// A small kernel with a random constant in it, which no cache can have seen.
Job unseen_job(const Device& device) {
  const cl_uint constant = std::random_device()();
  Job job(device,
          "kernel void small(global uint* out, uint factor, int n) {\n"
          "  int i = get_global_id(0);\n"
          "  if (i < n) out[i] = factor * i + " +
              std::to_string(constant) + "u;\n}",
          "small");
  cl_mem out = job.output<cl_uint>(64, {}, [=](size_t i) { return cl_uint(3 * i + constant); });
  job.configure({{64}, {64}}, out, 3U, 64);
  return job;
}

void time_launches(bool finish_each) {
  const Device device;
  const Job job = unseen_job(device);
  serve(job, [&](int count) {
    const double start = now();
    for (int launch = 1; launch <= count; ++launch) {
      job.launch();
      if (finish_each || launch == count) device.finish();
    }
    return (now() - start) / count;
  });
}

double seconds_to_build_and_launch(const Device& device) {
  const double start = now();
  const Job job = unseen_job(device);
  job.launch();
  device.finish();
  const double seconds = now() - start;
  job.verify();
  return seconds;
}

void time_builds() {
  const double start = now();
  const Device device;
  const double opening = now() - start;
  const double first = seconds_to_build_and_launch(device);
  answer(opening + first, first, seconds_to_build_and_launch(device));
}

void describe_device() {
  const Device device;
  cl_uint units = 0;
  check(clGetDeviceInfo(device.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, nullptr),
        "clGetDeviceInfo");
  answer(device.text(CL_DEVICE_NAME), device.text(CL_DRIVER_VERSION), units);
}

/// False if the words are no command.
bool run(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view command, size_t arguments) {
    return words.size() == arguments + 1 && words[0] == command;
  };
  if (is("list", 0)) {
    for (const Benchmark& benchmark : all_benchmarks()) answer(benchmark.name, benchmark.kind);
  } else if (is("source", 1)) {
    std::puts(benchmark_named(words[1]).source);
  } else if (is("device", 0)) {
    describe_device();
  } else if (is("time", 2)) {
    time_kernel(benchmark_named(words[1]), int(std::strtol(words[2].c_str(), nullptr, 10)));
  } else if (is("latency", 0) || is("queued", 0)) {
    time_launches(words[0] == "latency");
  } else if (is("build", 0)) {
    time_builds();
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    if (bench::run({argv + 1, argv + argc})) return 0;
    std::fputs(bench::usage, stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "surefoot-bench: %s\n", error.what());
    return 1;
  }
}
