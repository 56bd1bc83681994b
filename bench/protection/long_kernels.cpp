// Kernels that are bound by arithmetic, and change a few words spread over the state.

#include "state.hpp"

namespace bench {
namespace {

constexpr const char* advance_source = R"(
kernel void advance(global uint* x, uint stride, uint rounds, uint zero) {
  global uint* word = x + get_global_id(0) * stride;
  uint v = *word;
  for (uint i = 0; i < rounds; ++i) v ^= (v << 5) + (v >> 3);
  ADD(word, 1 + (v & zero));
})";

enum class Style { waited, queued, atomics };

Job long_job(const char* name, const char* title, size_t megabytes, Style style, bool optional) {
  const auto run = [=](double scale) {
    const Workbench bench;
    const std::string add = style == Style::atomics ? "atomic_add(p, n)\n" : "*(p) += (n)\n";
    cl_kernel advance = bench.build("#define ADD(p, n) " + add + advance_source, "advance");
    const State state = bench.state(words_in(megabytes, scale));
    const size_t items = state.words % 65536 == 0 ? 65536 : 4096;
    const auto stride = static_cast<cl_uint>(state.words / items);
    const auto rounds = static_cast<cl_uint>(scaled(60'000, scale));
    cl_uint steps = 0;
    const auto step = [&] {
      launch(bench.queue, advance, items, state.buffer, stride, rounds, cl_uint{0});
      ++steps;
      if (style == Style::waited) bench.finish();
      if (style == Style::atomics) expect_word(bench.read_word(state, 0), 0, steps);
    };
    serve({.step = step,
           .drain = [&] { bench.finish(); },
           .check = [&] { bench.expect(state, steps, stride); },
           .batch = 250});
  };
  return {.name = name, .title = title, .run = run, .optional = optional};
}

const Registration long_jobs[] = {
    long_job("long-waited", "long kernels on 256 MB, each waited for", 256, Style::waited, false),
    long_job("long-waited-1m", "long kernels on 1 MB, each waited for", 1, Style::waited, true),
    long_job("long-queued", "long kernels on 256 MB, queued", 256, Style::queued, true),
    long_job("long-atomics", "atomics on 256 MB, a word read after each", 256, Style::atomics,
             true),
    long_job("long-atomics-1m", "atomics on 1 MB, a word read after each", 1, Style::atomics, true),
};

}  // namespace
}  // namespace bench
