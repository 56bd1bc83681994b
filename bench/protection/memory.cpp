// The journal's size: the program's peak resident memory, less its own copy of the data.

#include <fstream>
#include <vector>

#include "state.hpp"

namespace bench {
namespace {

double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  require(static_cast<bool>(status >> kilobytes), "the system does not report peak memory");
  return kilobytes * 1024;
}

Job memory_job(const char* name, const char* title, size_t megabytes, size_t count, bool uploads) {
  const auto run = [=](double scale) {
    const Workbench bench;
    const State state = bench.state(words_in(megabytes, scale));
    const State changed{state.buffer, 64};
    std::vector<cl_uint> host(state.words);
    seed_words(host);
    upload(bench.queue, state, host.data());
    cl_uint added = 0;
    const auto step = [&] {
      if (uploads) upload(bench.queue, state, host.data());
      bench.bump(changed);
      added = uploads ? 1 : added + 1;
    };
    const auto check_all = [&] {
      download(bench.queue, state, host.data());
      for (size_t at = 0; at < state.words; ++at) {
        expect_word(host[at], at, at < changed.words ? added : 0);
      }
    };
    serve({.step = step,
           .drain = [&] { bench.finish(); },
           .check = check_all,
           .batch = count,
           .least_steps = uploads ? count : scaled(count, scale),
           .figure = [&] { return peak_resident_bytes() - static_cast<double>(state.bytes()); }});
  };
  return {.name = name,
          .title = title,
          .run = run,
          .unit = "MB",
          .turn = 0,
          .fresh = true,
          .optional = true,
          .in_mean = false,
          .protected_only = true};
}

const Registration memory_jobs[] = {
    memory_job("memory-uploads", "peak memory, 10 GB of uploads to 256 MB", 256, 40, true),
    memory_job("memory-uploads-8m", "peak memory, 10 GB of uploads to 8 MB", 8, 1280, true),
    memory_job("memory-launches", "peak memory, 10⁶ launches on 256 MB", 256, 1'000'000, false),
    memory_job("memory-launches-1m", "peak memory, 10⁶ launches on 1 MB", 1, 1'000'000, false),
};

}  // namespace
}  // namespace bench
