#include <CL/cl.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "fixtures/backends.hpp"

namespace surefoot::testing {
namespace {

Worker ready_engine() {
  Worker worker = must(Worker::start_engine());
  must(worker.await_load(generous_deadline()));
  return worker;
}

bool is_running(int process) {
  const auto status = os::read_file(fmt::format("/proc/{}/stat", process), 4096);
  return status && status->find(") Z ") == std::string::npos;
}

bool ends_soon(int process) {
  const Deadline deadline = deadline_in(Seconds(30));
  while (is_running(process) && Clock::now() < deadline) usleep(1000);
  return !is_running(process);
}

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

TEST(Worker, OutlivesTheThreadThatStartedItButNotItsOwner) {
  std::optional<Worker> worker;
  std::thread([&] { worker = ready_engine(); }).join();
  const int process = worker->process_id();
  auto backend = worker->open(0, engine_device({}), {});
  worker.reset();
  kill(process, SIGINT);
  must(run(*backend, Allocate{BufferId{1}, 64}));
  for (const int to_the_job : {SIGTERM, SIGHUP, SIGUSR1}) kill(process, to_the_job);
  must(run(*backend, Allocate{BufferId{2}, 64}));
  backend.reset();
  EXPECT_TRUE(ends_soon(process));
}

TEST(Worker, DiesWithAKilledParentEvenWhenStoppedAndAForkedChildLives) {
  std::array<int, 2> report{};
  ASSERT_EQ(pipe(report.data()), 0);
  const pid_t parent = fork();
  if (parent == 0) {
    const Worker worker = ready_engine();
    const std::array<int, 2> ids{worker.process_id(), fork()};
    if (ids[1] == 0) _exit(static_cast<int>(sleep(100)));
    kill(ids[0], SIGSTOP);
    if (write(report[1], ids.data(), sizeof ids) > 0) raise(SIGKILL);
    _exit(1);
  }
  std::array<int, 2> ids{};
  ASSERT_EQ(read(report[0], ids.data(), sizeof ids), static_cast<ssize_t>(sizeof ids));
  waitpid(parent, nullptr, 0);
  EXPECT_TRUE(ends_soon(ids[0]));
  EXPECT_TRUE(is_running(ids[1]));
  kill(ids[1], SIGKILL);
}

TEST(Worker, InheritsNoStrayDescriptor) {
  const os::Descriptor stray(open("/dev/zero", O_RDONLY));
  fcntl(stray.get(), F_SETFD, 0);
  const Worker worker = ready_engine();
  int count = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", worker.process_id()))) {
    std::error_code closed_meanwhile;
    EXPECT_NE(std::filesystem::read_symlink(entry, closed_meanwhile), "/dev/zero");
    ++count;
  }
  EXPECT_GE(count, 3);
}

TEST(Worker, ADeathIsNamedAlongWithTheCommand) {
  Worker worker = ready_engine();
  const auto backend = worker.open(0, engine_device({}), {});
  kill(worker.process_id(), SIGKILL);
  const auto result = run(*backend, Allocate{BufferId{1}, 64});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().message, "allocating 64 bytes: the CPU engine was killed by SIGKILL");
  EXPECT_EQ(worker.end(), WorkerEnd::died);
}

TEST(Worker, ADeathIsNoticedWhenTheProgramIgnoresItsChildren) {
  Worker worker = ready_engine();
  const auto backend = worker.open(0, engine_device({}), {});
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  kill(worker.process_id(), SIGKILL);
  const auto result = run(*backend, Allocate{BufferId{1}, 64});
  std::signal(SIGCHLD, previous);
  ASSERT_FALSE(result);
  EXPECT_TRUE(contains(result.error().message, "was killed by SIGKILL")) << result.error().message;
}

TEST(Worker, AWaitKeepsItsDeadlineThroughSignals) {
  Worker worker = ready_engine();
  const auto backend = worker.open(0, engine_device({}), {});
  kill(worker.process_id(), SIGSTOP);
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(SIGALRM, &interrupt, nullptr);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  backend->submit(Allocate{BufferId{1}, 64}, {});
  const Deadline deadline = deadline_in(Seconds(0.05));
  EXPECT_FALSE(must(backend->wait(deadline)).has_value());
  EXPECT_GE(Clock::now(), deadline);
  kill(worker.process_id(), SIGCONT);
  EXPECT_TRUE(must(backend->wait(no_deadline)).has_value());
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
}

TEST(Worker, AKernelThatOverrunsItsBufferIsBlamed) {
  const auto backend = open_engine();
  const auto source = source_of("kernel void poke(global int* y, int at) { y[0] = y[at]; }");
  must(run(*backend, Build{ProgramId{1}, source}));
  must(run(*backend, Allocate{BufferId{1}, 64}));
  const auto poke = [&](int at) {
    return run(*backend, Launch{ProgramId{1},
                                "poke",
                                {BufferArgument{BufferId{1}, 0, 64}, ValueArgument{bytes_of(at)}}});
  };
  EXPECT_TRUE(poke(20));
  EXPECT_TRUE(poke(-1));
  const auto result = poke(20000);
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().fault, Fault::kernel);
  EXPECT_TRUE(contains(result.error().message, "launching poke")) << result.error().message;
  EXPECT_TRUE(contains(result.error().message, "SUREFOOT_LANES=1"));
}

TEST(Worker, HoldsMoreBuffersThanAProcessMayHaveMappings) {
  const auto backend = open_engine();
  constexpr std::uint64_t count = 70'000;
  for (std::uint64_t id = 1; id <= count; ++id) {
    backend->submit(Allocate{BufferId{id}, 8}, {});
    backend->submit(Fill{BufferId{id}, 0, 8, bytes_of(id)}, {});
  }
  while (must(backend->wait(generous_deadline()))) {
  }
  for (std::uint64_t id = 1; id <= count; id += 997) {
    std::uint64_t value = 0;
    must(run(*backend, Read{BufferId{id}, {}, {8}, borrowed(&value)}));
    ASSERT_EQ(value, id);
  }
}

}  // namespace
}  // namespace surefoot::testing
