// As array libraries do, each step puts its result in a new buffer and releases the last one.

#include "state.hpp"

namespace bench {
namespace {

void temporaries(double scale) {
  const Workbench bench;
  State state = bench.state(words_in(4, scale));
  cl_uint steps = 0;
  const auto step = [&] {
    const State next{bench.allocate(state.bytes()), state.words};
    check(clEnqueueCopyBuffer(bench.queue, state.buffer, next.buffer, 0, 0, state.bytes(), 0,
                              nullptr, nullptr),
          "clEnqueueCopyBuffer");
    bench.bump(next);
    check(clReleaseMemObject(state.buffer), "clReleaseMemObject");
    state = next;
    ++steps;
  };
  serve({.step = step,
         .drain = [&] { bench.finish(); },
         .check = [&] { bench.expect(state, steps); }});
}

const Registration temporaries_job = Job{.name = "temporaries",
                                         .title = "a temporary buffer of 4 MB for each step",
                                         .run = temporaries,
                                         .unit = "µs"};

}  // namespace
}  // namespace bench
