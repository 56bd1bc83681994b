// Kernels too narrow to fill a GPU, which its driver runs side by side.

#include <utility>
#include <vector>

#include "state.hpp"

namespace bench {
namespace {

void eight_queues(double scale) {
  const Workbench bench;
  std::vector<std::pair<cl_command_queue, State>> streams(8);
  for (auto& stream : streams) stream = {bench.new_queue(), bench.state(1024)};
  cl_uint steps = 0;
  const auto step = [&] {
    for (const auto& [queue, state] : streams) {
      bench.churn(queue, state, scaled(100'000, scale));
      check(clFlush(queue), "clFlush");
    }
    for (const auto& stream : streams) check(clFinish(stream.first), "clFinish");
    ++steps;
  };
  const auto check_all = [&] {
    for (const auto& stream : streams) bench.expect(stream.second, steps);
  };
  serve({.step = step, .check = check_all});
}

const Registration eight_queues_job =
    Job{"eight-queues", "narrow kernels on eight queues", eight_queues};

}  // namespace
}  // namespace bench
