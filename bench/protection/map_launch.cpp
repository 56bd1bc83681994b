// The host and a kernel take turns to change one buffer.

#include "state.hpp"

namespace bench {
namespace {

void map_launch(double scale) {
  const Workbench bench;
  const State state = bench.state(words_in(256, scale), CL_MEM_ALLOC_HOST_PTR);
  // The host adds 1 to a word in one step, and takes it back in the next.
  cl_uint steps = 0;
  const auto change_on_host = [&](bool adds) {
    const std::span host = bench.map(state);
    if (steps > 0) expect_word(host[steps % host.size()]--, steps % host.size(), steps + 1);
    if (adds) ++host[(steps + 1) % host.size()];
    check(clEnqueueUnmapMemObject(bench.queue, state.buffer, host.data(), 0, nullptr, nullptr),
          "clEnqueueUnmapMemObject");
  };
  serve({.step = [&] { change_on_host(true), bench.bump(state), ++steps; },
         .drain = [&] { bench.finish(); },
         .check = [&] { change_on_host(false), bench.expect(state, steps); }});
}

const Registration map_launch_job =
    Job{"map-launch", "map, unmap and launch on 256 MB", map_launch};

}  // namespace
}  // namespace bench
