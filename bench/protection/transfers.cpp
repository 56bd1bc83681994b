// Large transfers that are waited for, between a buffer and pinned or ordinary memory.

#include <vector>

#include "state.hpp"

namespace bench {
namespace {

/// One word in each 256 KB changes, or is looked at, in every step.
constexpr size_t sample_stride = 1 << 16;

void serve_uploads(const Workbench& bench, const State& state, std::span<cl_uint> host) {
  cl_uint steps = 0;
  const auto step = [&] {
    for (size_t at = 0; at < host.size(); at += sample_stride) ++host[at];
    upload(bench.queue, state, host.data());
    ++steps;
  };
  serve({.step = step, .check = [&] { bench.expect(state, steps, sample_stride); }});
}

void serve_downloads(const Workbench& bench, const State& state, std::span<cl_uint> host) {
  bench.bump(state);
  const auto step = [&] {
    download(bench.queue, state, host.data());
    for (size_t at = 1; at < host.size(); at += sample_stride) expect_word(host[at]--, at, 1);
  };
  const auto check_all = [&] {
    for (size_t at = 0; at < host.size(); ++at) expect_word(host[at], at, at % sample_stride != 1);
  };
  serve({.step = step, .check = check_all});
}

Job transfer_job(const char* name, const char* title, bool pinned, decltype(serve_uploads)* way) {
  const auto run = [=](double scale) {
    const Workbench bench;
    const State state = bench.state(words_in(256, scale));
    std::vector<cl_uint> ordinary(pinned ? 0 : state.words);
    seed_words(ordinary);
    way(bench, state, pinned ? bench.pinned(state.words) : ordinary);
  };
  return {name, title, run};
}

const Registration transfer_jobs[] = {
    transfer_job("pinned-up", "256 MB from pinned memory", true, serve_uploads),
    transfer_job("pinned-down", "256 MB to pinned memory", true, serve_downloads),
    transfer_job("pageable-up", "256 MB from ordinary memory", false, serve_uploads),
    transfer_job("pageable-down", "256 MB to ordinary memory", false, serve_downloads),
};

}  // namespace
}  // namespace bench
