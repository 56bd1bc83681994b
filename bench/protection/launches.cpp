// Kernels that do next to nothing, so that all the time is the launch's.

#include "state.hpp"

namespace bench {
namespace {

enum class Wait { never, finish, read };

Job launch_job(const char* name, const char* title, Wait wait) {
  const auto run = [=](double) {
    const Workbench bench;
    const State state = bench.state(256);
    cl_uint steps = 0;
    const auto step = [&] {
      bench.bump(state);
      ++steps;
      if (wait == Wait::finish) bench.finish();
      if (wait == Wait::read) expect_word(bench.read_word(state, 0), 0, steps);
    };
    serve({.step = step,
           .drain = [&] { bench.finish(); },
           .check = [&] { bench.expect(state, steps); },
           .batch = 50'000});
  };
  return {.name = name, .title = title, .run = run, .unit = "µs", .optional = wait == Wait::read};
}

const Registration launch_jobs[] = {
    launch_job("launch-finish", "launch + finish", Wait::finish),
    launch_job("launch-read", "launch + read of a word", Wait::read),
    launch_job("queued-launch", "queued launch", Wait::never),
};

}  // namespace
}  // namespace bench
