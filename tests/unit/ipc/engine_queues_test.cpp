// Queues on the engine's worker. A kernel that is held waits for the test, so nothing is timed.

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <random>

#include "fixtures/backends.hpp"
#include "runtime/hazards.hpp"

namespace surefoot::testing {
namespace {

constexpr const char* queue_kernels = R"(
  kernel void hold(volatile global int* state, int id) {
    printf("%d in, ", id);
    state[1 + id] = 1;
    while (!state[0]) {}
    printf("%d out", id);
  }
  kernel void mix(global uint* to, global const uint* from, uint k) {
    size_t i = get_global_id(0);
    to[i] = to[i] * 3 + from[i] + k;
  }
  kernel void stray(global int* state) { state[0] = state[20000]; })";

QueueId program_queue(int index) {
  return static_cast<QueueId>(static_cast<int>(QueueId::first_program) + index);
}

class EngineQueues : public ::testing::Test {
 protected:
  EngineQueues() {
    must(run(*backend, Build{program, source_of(queue_kernels)}));
    must(run(*backend, Allocate{state.buffer, state.size, storage}));
    for (int word = 0; word < 16; ++word) at(word) = 0;
  }

  std::atomic_ref<int> at(int word) {
    return std::atomic_ref(reinterpret_cast<int*>(storage.get())[word]);
  }

  /// Returns once the kernel runs. It ends when `release` is called.
  void hold(int index) {
    backend->submit(Launch{program, "hold", {state, ValueArgument{bytes_of(index)}}},
                    {.queue = program_queue(index), .alone = true});
    for (const Deadline end = deadline_in(Seconds(60)); at(1 + index) == 0;) {
      ASSERT_FALSE(must(backend->wait(deadline_in(Seconds(0.001)))).has_value());
      ASSERT_LT(Clock::now(), end);
    }
  }
  void release() { at(0) = 1; }
  Completion next() { return must(backend->wait(generous_deadline())).value(); }
  Launch mix(const BufferArgument& to, const BufferArgument& from, unsigned k) const {
    return {
        program, "mix", {to, from, ValueArgument{bytes_of(k)}}, {.global = {to.size / 4, 1, 1}}};
  }

  const ProgramId program{1};
  const BufferArgument state{BufferId{1}, 0, 64};
  Worker worker = must(Worker::start_engine());
  std::unique_ptr<Backend> backend = worker.open(0, engine_device({}), {});
  HostMemory storage = must(backend->shareable_memory({.size = state.size}));
};

TEST_F(EngineQueues, BuildsAndOtherQueuesPassARunningKernel) {
  hold(0);
  const BufferArgument spare{state.buffer, 60, 4};
  for (int n = 0; n < 100; ++n)
    backend->submit(mix(spare, spare, 0), {.queue = program_queue(0), .alone = true});
  backend->submit(Build{ProgramId{2}, source_of("kernel void other() {}")},
                  {.queue = QueueId::build, .alone = true});
  EXPECT_EQ(next().build->kernels.size(), 1);

  const BufferArgument wide{BufferId{2}, 0, 1 << 20};
  unsigned last = 0;
  const Submission second{.queue = program_queue(1)};
  backend->submit(Allocate{wide.buffer, wide.size}, second);
  backend->submit(mix(wide, wide, 7), second);
  backend->submit(Read{wide.buffer, {wide.size - 4}, {4}, borrowed(&last)}, second);
  for (int n = 0; n < 3; ++n) EXPECT_EQ(next().queue, second.queue);
  EXPECT_EQ(last, 7);
  release();
  for (int n = 0; n < 101; ++n) EXPECT_EQ(next().queue, program_queue(0));
}

TEST_F(EngineQueues, KernelsThatOverlapEachReportWhatTheyPrinted) {
  for (int index = 0; index < 4; ++index) hold(index);
  release();
  for (int n = 0; n < 4; ++n) {
    const Completion done = next();
    const int index = static_cast<int>(done.queue) - static_cast<int>(QueueId::first_program);
    EXPECT_EQ(done.printed, fmt::format("{0} in, {0} out", index));
  }
}

TEST_F(EngineQueues, AKillFailsTheLaunchesThatHadBegunAndNoOthers) {
  hold(0);
  backend->submit(mix(state, state, 1), {.queue = program_queue(0)});
  backend->submit(mix(state, state, 1),
                  {.queue = program_queue(2), .after = {{program_queue(0), 1}}});
  hold(1);
  kill(worker.process_id(), SIGKILL);
  for (int index = 0; index < 2; ++index) {
    const Completion interrupted = next();
    EXPECT_EQ(interrupted.queue, program_queue(index));
    EXPECT_EQ(interrupted.error.value().message,
              "launching hold: the CPU engine was killed by SIGKILL");
  }
  EXPECT_FALSE(backend->wait(generous_deadline()));
}

TEST_F(EngineQueues, ACrashNamesEachKernelThatRan) {
  hold(0);
  backend->submit(Launch{program, "stray", {state}}, {.queue = program_queue(1)});
  const Error error = backend->wait(generous_deadline()).error();
  EXPECT_EQ(error.fault, Fault::kernel);
  EXPECT_TRUE(error.message.starts_with("launching hold and launching stray: ")) << error.message;
}

TEST_F(EngineQueues, AFailureNamesOnlyItsOwnCommand) {
  hold(0);
  backend->submit(Launch{program, "absent", {}}, {.queue = program_queue(1)});
  EXPECT_EQ(backend->wait(generous_deadline()).error().message,
            "launching absent: its program has no such kernel");
}

TEST_F(EngineQueues, RandomLaunchesTakeEffectAsIfInOrder) {
  backend = order_by_hazards(std::move(backend));
  std::mt19937 random(5);
  std::vector<BufferArgument> buffers;
  for (std::uint64_t id = 10; id < 16; ++id) {
    buffers.push_back({BufferId{id}, 0, 1 << 18});
    must(run(*backend, Allocate{BufferId{id}, buffers.back().size}));
  }
  // A launch covers a buffer's first word, or all of it.
  std::vector<std::array<unsigned, 2>> ends(buffers.size());
  constexpr unsigned launches = 3000;
  for (unsigned k = 0; k < launches; ++k) {
    const std::size_t to = random() % buffers.size();
    const std::size_t from = random() % 4 == 0 ? random() % buffers.size() : to;
    Launch launch = mix(buffers[to], buffers[from], k);
    const bool is_whole = random() % 2 == 0;
    if (!is_whole) launch.grid = {};
    for (int end = 0; end <= int{is_whole}; ++end)
      ends[to][end] = ends[to][end] * 3 + ends[from][end] + k;
    backend->submit(launch, {.queue = program_queue(static_cast<int>(random() % 5))});
  }
  for (unsigned k = 0; k < launches; ++k) next();
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    std::vector<unsigned> words(buffers[index].size / 4);
    must(run(*backend,
             Read{buffers[index].buffer, {}, {buffers[index].size}, borrowed(words.data())}));
    EXPECT_EQ(words[0], ends[index][0]);
    EXPECT_EQ(std::count(words.begin() + 1, words.end(), ends[index][1]), words.size() - 1);
  }
}

TEST_F(EngineQueues, LaunchesThatShareProgramVariablesKeepTheirOrder) {
  backend = order_by_hazards(std::move(backend));
  const ProgramId counter{2};
  must(run(*backend, Build{counter, source_of(R"(
    global int total;
    kernel void set(volatile global int* state) { while (!state[0]) {} total = 5; }
    kernel void get() { printf("%d", total); })",
                                              "-cl-std=CL2.0")}));
  backend->submit(Launch{counter, "set", {BufferArgument{state.buffer, 0, 4}}},
                  {.queue = program_queue(0)});
  backend->submit(Launch{counter, "get", {}}, {.queue = program_queue(1)});
  backend->submit(mix({state.buffer, 60, 4}, {state.buffer, 60, 4}, 1),
                  {.queue = program_queue(2)});
  EXPECT_EQ(next().queue, program_queue(2));
  release();
  std::string printed;
  for (int n = 0; n < 2; ++n) printed += next().printed;
  EXPECT_EQ(printed, "5");
}

}  // namespace
}  // namespace surefoot::testing
