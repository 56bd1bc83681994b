// Each step changes all of a large state, and the host reads a count that it keeps with atomics.

#include "state.hpp"

namespace bench {
namespace {

constexpr const char* tally_source = R"(
kernel void tally(global uint* x, global uint* count) {
  size_t i = get_global_id(0);
  x[i] += 1;
  if (i % 4096 == 0) atomic_inc(count);
})";

void counter(double scale) {
  const Workbench bench;
  cl_kernel tally = bench.build(tally_source, "tally");
  const State state = bench.state(words_in(1024, scale));
  const State count = bench.state(1);
  cl_uint steps = 0;
  const auto step = [&] {
    launch(bench.queue, tally, state.words, state.buffer, count.buffer);
    expect_word(bench.read_word(count, 0), 0, ++steps * (state.words / 4096));
  };
  serve({.step = step, .check = [&] { bench.expect(state, steps); }});
}

const Registration counter_job = Job{"counter", "a counter read after each step on 1 GiB", counter};

}  // namespace
}  // namespace bench
