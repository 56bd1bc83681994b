#include <CL/cl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "fixtures/backends.hpp"
#include "runtime/context.hpp"
#include "runtime/hazards.hpp"

namespace surefoot::testing {
namespace {

using Events = std::vector<std::shared_ptr<Event>>;

class Queues : public ::testing::Test {
 protected:
  std::shared_ptr<Queue> new_queue(Order order = Order::in_order) {
    return must(context.create_queue(order, Timed::no));
  }

  /// Appends a decimal digit to the number in the buffer, which so records the order of launches.
  Operation append(std::int64_t digit, Events after = {}) {
    return {Launch{program->id(),
                   "append",
                   {BufferArgument{digits->id(), 0, 8}, ValueArgument{bytes_of(digit)}}},
            {program, digits},
            std::move(after)};
  }

  std::int64_t number() {
    std::int64_t value = 0;
    must(must(new_queue()->enqueue({Read{digits->id(), {}, {8}, borrowed(&value)}}))->wait());
    return value;
  }

  Worker worker = must(Worker::start_engine());
  Context context{order_by_hazards(worker.open(0, engine_device({}), {}))};
  std::shared_ptr<Executable> program =
      must(context.build(source_of("kernel void append(global long* n, long digit) { *n = digit ? "
                                   "*n * 10 + digit : *n + 1; }")));
  std::shared_ptr<Buffer> digits = must(context.create_buffer(8, std::array<char, 8>{}.data()));
};

TEST_F(Queues, AUserEventHoldsItsQueueAndDependantsButNoOthers) {
  const auto gate = must(context.create_user_event());
  const auto first = new_queue();
  const auto second = new_queue();
  must(first->enqueue(append(2, {gate})));
  const auto behind = must(first->enqueue(append(3)));
  const auto across = must(second->enqueue(append(4, {behind})));
  must(must(new_queue()->enqueue(append(1)))->wait());
  EXPECT_EQ(across->status(), CL_QUEUED);
  must(gate->finish(CL_COMPLETE));
  must(second->finish());
  EXPECT_EQ(number(), 1234);
  EXPECT_EQ(gate->finish(CL_COMPLETE).error().code, CL_INVALID_OPERATION);
}

/// Lets all commands end, and then reports the queue that was opened last before the others.
class LastQueueFirst : public BackendDecorator {
 public:
  using BackendDecorator::BackendDecorator;

  void submit(const Command& command, const Submission& how) override {
    ++running_;
    inner_->submit(command, how);
  }

  Result<std::optional<Completion>> wait(Deadline /*deadline*/) override {
    for (; running_ != 0; --running_) ended_.push_back(*must(inner_->wait(no_deadline)));
    if (ended_.empty()) return std::optional<Completion>();
    const auto next = std::ranges::max_element(ended_, {}, &Completion::queue);
    std::optional<Completion> completion = std::move(*next);
    ended_.erase(next);
    return completion;
  }

 private:
  int running_ = 0;
  std::vector<Completion> ended_;
};

TEST(Printing, FollowsTheOrderOfEventsHoweverQueuesReport) {
  Worker worker = must(Worker::start_engine());
  Context context(
      std::make_unique<LastQueueFirst>(order_by_hazards(worker.open(0, engine_device({}), {}))));
  const auto program =
      must(context.build(source_of(R"(kernel void k(int n) { printf("%d", n); })")));
  const auto gate = must(context.create_user_event());
  std::vector<std::shared_ptr<Queue>> queues;
  auto last = gate;
  for (const int n : {1, 2, 3}) {
    queues.push_back(must(context.create_queue(Order::in_order, Timed::no)));
    last = must(queues.back()->enqueue(
        {Launch{program->id(), "k", {ValueArgument{bytes_of(n)}}}, {program}, {last}}));
  }
  ::testing::internal::CaptureStdout();
  must(gate->finish(CL_COMPLETE));
  must(last->wait());
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "123");
}

TEST_F(Queues, OutOfOrderOnesPassAHeldCommandUntilABarrier) {
  const auto gate = must(context.create_user_event());
  const auto queue = new_queue(Order::out_of_order);
  must(queue->enqueue(append(2, {gate})));
  must(must(queue->enqueue(append(1)))->wait());
  must(queue->enqueue({.waits_for_earlier = true, .holds_later = true}));
  must(queue->enqueue(append(3)));
  EXPECT_EQ(number(), 1);
  must(gate->finish(CL_COMPLETE));
  must(queue->finish());
  EXPECT_EQ(number(), 123);
}

TEST_F(Queues, AFailedEventFailsOnlyItsDependants) {
  const auto gate = must(context.create_user_event());
  const auto queue = new_queue();
  const auto direct = must(queue->enqueue(append(1, {gate})));
  const auto indirect = must(new_queue()->enqueue(append(2, {direct})));
  must(queue->enqueue(append(3)));
  must(gate->finish(-99));
  EXPECT_EQ(indirect->wait().error().code, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  must(queue->finish());
  EXPECT_EQ(number(), 3);
}

TEST_F(Queues, WorkEndsAndCallsBackWithNobodyWaitingAndEverythingReleased) {
  std::promise<int> called;
  const auto gate = must(context.create_user_event());
  auto event = must(new_queue()->enqueue(append(7, {gate})));
  must(event->when(CL_COMPLETE, [&](int status) { called.set_value(status + number()); }));
  event.reset();
  program.reset();
  must(gate->finish(CL_COMPLETE));
  EXPECT_EQ(called.get_future().get(), 7);
}

TEST_F(Queues, ManyThreadsLoseNoCommand) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int count = 0; count < 4; ++count) {
    threads.emplace_back([&] {
      const auto queue = new_queue();
      for (int launch = 1; launch <= 3000; ++launch) {
        must(queue->enqueue(append(0)));
        if (launch % 1000 == 0) must(queue->finish());
      }
    });
  }
  threads.clear();
  EXPECT_EQ(number(), 12000);
}

TEST_F(Queues, ALoopOfTemporariesCannotRunFarAheadOfTheDevice) {
  const auto queue = new_queue();
  std::vector<std::weak_ptr<std::byte>> storage;
  for (int round = 0; round < 30; ++round) {
    const auto temporary = must(context.create_buffer(20 << 20, nullptr));
    storage.emplace_back(must(temporary->mirror()));
    must(queue->enqueue({Fill{temporary->id(), 0, temporary->size(), Bytes(1)}, {temporary}}));
    ASSERT_LE(std::ranges::count_if(storage, [](const auto& block) { return !block.expired(); }),
              10);
  }
}

TEST_F(Queues, ALostBackendFailsWhatIsPendingAndAllThatFollows) {
  const auto queue = new_queue();
  const auto held = must(new_queue()->enqueue(append(1, {must(context.create_user_event())})));
  kill(worker.process_id(), SIGKILL);
  const auto lost = must(queue->enqueue(append(2)));
  EXPECT_EQ(lost->wait().error().code, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(held->status(), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(queue->finish().error().code, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(context.create_buffer(4, nullptr).error().code, CL_OUT_OF_RESOURCES);
}

TEST_F(Queues, AForkedChildIsRefusedAndDisturbsNothing) {
  const auto queue = new_queue();
  must(queue->enqueue(append(5)));
  const HostMemory mapped = must(digits->mirror());
  must(queue->finish());
  const pid_t child = fork();
  if (child == 0) {
    if (std::exchange(*mapped, std::byte{99}) != std::byte{5}) _exit(2);
    const auto refused = queue->enqueue(append(9));
    digits.reset();
    program.reset();
    _exit(!refused && refused.error().code == CL_INVALID_CONTEXT ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  must(queue->enqueue(append(6)));
  EXPECT_EQ(number(), 56);
}

}  // namespace
}  // namespace surefoot::testing
