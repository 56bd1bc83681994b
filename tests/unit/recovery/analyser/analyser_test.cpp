#include "recovery/analyser.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "backends/cpu/info/engine_device.hpp"
#include "ipc/worker.hpp"

namespace surefoot::testing {
namespace {

std::shared_ptr<const ProgramSource> kernel_named(const std::string& name) {
  return std::make_shared<ProgramSource>(ProgramSource{
      BuildGoal::build, {{"kernel void " + name + "(global float* x) { *x += 1; }"}}});
}

/// Starts real workers, and sends each of the first few a signal.
struct Engines {
  int signal = 0;
  int victims = 0;
  std::atomic<int> started = 0;
  std::atomic<int> last_process = 0;

  Analyser::OpenEngine opener() {
    return [this]() -> Result<std::unique_ptr<Backend>> {
      auto worker = Worker::start_engine();
      SUREFOOT_TRY(worker);
      last_process = worker->process_id();
      if (started++ < victims) kill(worker->process_id(), signal);
      return worker->open(0, engine_device({}), {});
    };
  }

  [[nodiscard]] bool has_worker() const { return last_process != 0 && kill(last_process, 0) == 0; }
};

void await(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

std::string failure_of(const PendingFacts& pending) {
  const ProgramFacts* facts = pending.wait(no_deadline);
  EXPECT_TRUE(facts->kernels.empty());
  return facts->why_not_on_engine;
}

TEST(Analyser, StartsAWorkerOnNeedAndLetsItGoWhenIdle) {
  Engines engines;
  Analyser analyser(engines.opener());
  EXPECT_EQ(engines.started, 0);
  const auto first = analyser.request(kernel_named("first"));
  const auto second = analyser.request(kernel_named("second"));
  const ProgramFacts* facts = second->wait(no_deadline);
  EXPECT_EQ(facts, second->get());
  EXPECT_EQ(facts->why_not_on_engine, "");
  const ParameterFacts& parameter = facts->kernels.at(0).parameters.at(0);
  EXPECT_EQ(parameter.variance, variance::rounding);
  EXPECT_EQ(parameter.element, (ElementType{ElementType::real, 4, 1}));
  EXPECT_EQ(first->get()->kernels.at(0).name, "first");
  EXPECT_EQ(engines.started, 1);

  await([&] { return !engines.has_worker(); });
  EXPECT_EQ(analyser.request(kernel_named("third"))->wait(no_deadline)->kernels.size(), 1);
  EXPECT_EQ(engines.started, 2);
}

TEST(Analyser, OutlivesOneDeathOfItsWorkerAndReportsTwo) {
  Engines engines{SIGKILL, 3};
  Analyser analyser(engines.opener());
  EXPECT_NE(failure_of(*analyser.request(kernel_named("k"))).find("could not analyse"),
            std::string::npos);
  EXPECT_EQ(analyser.request(kernel_named("k"))->wait(no_deadline)->kernels.size(), 1);
}

TEST(Analyser, ReportsAHangAndAFailureToStart) {
  Engines engines{SIGSTOP, 1};
  EXPECT_TRUE(failure_of(*Analyser(engines.opener(), Seconds(0.05)).request(kernel_named("k")))
                  .ends_with("it took over 0.05 s"));
  Analyser missing([] { return Error{Fault::internal, 0, "no engine is installed"}; });
  EXPECT_TRUE(failure_of(*missing.request(kernel_named("k"))).ends_with("no engine is installed"));
}

TEST(Analyser, NeitherAForkNorDestructionWaitsForAStuckWorker) {
  Engines engines{SIGSTOP, 1};
  std::optional<Analyser> analyser(std::in_place, engines.opener());
  const auto running = analyser->request(kernel_named("a"));
  const auto queued = analyser->request(kernel_named("b"));
  await([&] { return engines.started == 1; });
  EXPECT_EQ(running->wait(deadline_in(Seconds(0.02))), nullptr);

  const pid_t child = fork();
  if (child == 0) {
    const bool is_answered = analyser->request(kernel_named("c"))->get() != nullptr;
    analyser.reset();
    _exit(is_answered && running->wait(no_deadline) == nullptr ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(engines.has_worker());

  analyser.reset();
  EXPECT_FALSE(engines.has_worker());
  EXPECT_TRUE(failure_of(*running).ends_with("released first"));
  EXPECT_TRUE(failure_of(*queued).ends_with("released first"));
}

}  // namespace
}  // namespace surefoot::testing
