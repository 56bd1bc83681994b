// Runs random sequences of OpenCL calls on the test driver, each with a fault at a random command.
// With an odd seed the fault persists, and the work must move to the engine.
//
//     surefoot run -- planned_faults PLAN_FILE FIRST_SEED COUNT

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "sequence.hpp"

namespace {

using surefoot::testing::Sequence;
using Step = Sequence::Step;

template <typename T>
T any_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

std::string random_action(std::mt19937& random) {
  // The last two cost a wait for SUREFOOT_PATIENCE, so they are rarer.
  if (random() % 16 == 0) return any_of(random, {"hang", "stop"});
  return any_of(random, {"crash", "abort", "exit", "kill", "error", "garble"});
}

/// A line of the test driver's plan, for a moment that the steps are sure to reach.
std::string random_fault(std::mt19937& random, const std::vector<Step>& steps) {
  const std::array moments{"write",  "read",     "copy",    "fill",
                           "launch", "allocate", "release", "build"};
  const auto chosen = steps.begin() + static_cast<std::ptrdiff_t>(random() % steps.size());
  const auto kind = static_cast<std::size_t>(*chosen);
  if (kind >= moments.size()) return random_fault(random, steps);
  // The first build, which is before the steps, tells that the worker has read its plan.
  const auto ordinal = std::count(steps.begin(), chosen + 1, *chosen) + (*chosen == Step::build);
  const std::string action = random_action(random);
  return action + " " + moments.at(kind) + " " + std::to_string(ordinal) +
         any_of(random, {"", " after"});
}

void run(const cl::Device& device, const char* plan_file, unsigned seed,
         const Sequence::Traits& traits) {
  std::mt19937 random(seed);
  const std::vector<Step> steps = Sequence::random_steps(random);
  // Launches on this vendor's driver are spared events.
  const std::string nature =
      std::string(seed % 4 < 2 ? "" : "vendor NVIDIA\n") +
      (surefoot::testing::has_unified_memory(device) ? "type integrated\n" : "");
  std::ofstream(plan_file) << nature << random_fault(random, steps);
  Sequence sequence(device, random(), traits);
  // What the fresh worker meets: nothing, or a second fault during the recovery.
  const std::string action = random_action(random);
  std::ofstream(plan_file) << nature
                           << (seed % 2 == 0 ? ""
                                             : action + any_of(random, {" open", " allocate"}));
  for (const Step step : steps) sequence.take(step);
  sequence.check_everything();
  std::printf("seed %u is right, and expects:\n%send\n", seed, sequence.said().c_str());
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const unsigned first = std::strtoul(argv[2], nullptr, 10);
  const unsigned count = std::strtoul(argv[3], nullptr, 10);
  unsigned seed = first;
  try {
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(CL_DEVICE_TYPE_GPU, &devices);
    const Sequence::Traits traits{Sequence::number_of_compiler(devices.at(0))};
    for (; seed < first + count; ++seed) run(devices.at(0), argv[1], seed, traits);
  } catch (const std::exception& error) {
    std::printf("seed %u: %s\n", seed, error.what());
    return 1;
  }
  return 0;
}
