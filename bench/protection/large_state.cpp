// Steps that change every word of the state, which is the most that a checkpoint can have to save.

#include <algorithm>
#include <vector>

#include "state.hpp"

namespace bench {
namespace {

// The host would take longer to look at 16 GiB than the job takes. So the device counts the words
// that are right, and the host looks at the start of each buffer.
constexpr const char* count_source = R"(
kernel void count_right(global const uint* x, global uint* count, uint added) {
  size_t first = get_global_id(0) / 64 * 4096 + get_global_id(0) % 64;
  uint right = 0;
  for (size_t i = first; i < first + 4096; i += 64) right += x[i] == (uint)i * 2654435761u + added;
  atomic_add(count, right);
})";

void serve_steps(size_t buffers, size_t words) {
  const Workbench bench;
  std::vector<State> states(buffers);
  for (State& state : states) state = bench.state(words);
  cl_uint steps = 0;
  const auto step = [&] {
    for (const State& state : states) bench.bump(state);
    bench.finish();
    ++steps;
  };
  const auto check_all = [&] {
    cl_kernel count_right = bench.build(count_source, "count_right");
    const State count = bench.state(1);
    for (const State& state : states) {
      bench.expect({state.buffer, std::min(words, size_t{4} << 20)}, steps);
      launch(bench.queue, count_right, words / 64, state.buffer, count.buffer, steps);
    }
    const auto wrong = static_cast<cl_uint>(buffers * words - bench.read_word(count, 0));
    require(wrong == 0, std::to_string(wrong) + " words are wrong");
  };
  serve({.step = step, .check = check_all});
}

void steps_on_256m(double scale) {
  serve_steps(1, words_in(256, scale));
}

void steps_on_16g(double scale) {
  serve_steps(8, words_in(2048, scale));
}

const Registration large_state_jobs[] = {
    Job{.name = "steps-16g",
        .title = "a step on 16 GiB",
        .run = steps_on_16g,
        .turn = 16,
        .once = true,
        .fresh = true},
    Job{.name = "pause-16g",
        .title = "the pause after a kill, with 16 GiB of state",
        .run = steps_on_16g,
        .turn = 26,
        .once = true,
        .fresh = true,
        .in_mean = false,
        .protected_only = true,
        .kill_at = 0.9},
    Job{.name = "pause-256m",
        .title = "the pause after a kill, with 256 MB of state",
        .run = steps_on_256m,
        .turn = 5,
        .fresh = true,
        .optional = true,
        .in_mean = false,
        .protected_only = true,
        .kill_at = 0.2},
};

}  // namespace
}  // namespace bench
