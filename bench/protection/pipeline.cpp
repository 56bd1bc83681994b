// Frames take turns on three queues, so that one's upload overlaps another's kernel and download.

#include <vector>

#include "state.hpp"

namespace bench {
namespace {

struct Stage {
  cl_command_queue queue;
  State state;
  std::span<cl_uint> in;
  std::span<cl_uint> out;
  cl_uint frames = 0;  ///< Each adds 1 to the first and last words of `in`.

  void wait() const {
    check(clFinish(queue), "clFinish");
    if (frames == 0) return;
    expect_word(out.front(), 0, frames + 1);
    expect_word(out.back(), out.size() - 1, frames + 1);
  }
};

void pipeline(double scale) {
  const Workbench bench;
  const size_t words = words_in(64, scale);
  std::vector<Stage> stages(3);
  for (Stage& stage : stages) {
    stage = {bench.new_queue(), bench.state(words), bench.pinned(words), bench.pinned(words)};
  }
  size_t next = 0;
  const auto step = [&] {
    Stage& stage = stages[next++ % stages.size()];
    stage.wait();
    ++stage.in.front(), ++stage.in.back(), ++stage.frames;
    upload(stage.queue, stage.state, stage.in.data(), false);
    bench.churn(stage.queue, stage.state, 600);
    download(stage.queue, stage.state, stage.out.data(), false);
    check(clFlush(stage.queue), "clFlush");
  };
  const auto drain = [&] {
    for (const Stage& stage : stages) stage.wait();
  };
  const auto check_all = [&] {
    for (const Stage& stage : stages) {
      for (size_t at = 1; at < words - 1; ++at) expect_word(stage.out[at], at, stage.frames > 0);
    }
  };
  serve({.step = step, .drain = drain, .check = check_all});
}

const Registration pipeline_job =
    Job{"pipeline", "upload, compute and download 64 MB on three queues", pipeline};

}  // namespace
}  // namespace bench
