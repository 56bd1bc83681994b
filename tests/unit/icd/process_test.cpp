#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Processes = ClientTest;

/// Runs `body` in a forked child, and returns its wait status: 0 if no expectation failed there.
int in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    body();
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void compute(Client& client) {
  cl_mem data = client.buffer({21});
  client.launch(client.kernel(doubling), data);
  EXPECT_EQ(client.read(data), Ints{42});
}

TEST_F(Processes, ThreadsShareAContextAProgramAndAQueue) {
  constexpr int rounds = 200;
  cl_program shared =
      built("kernel void k(global int* total, global int* step) { *total += *step; }");
  cl_mem total = buffer({0});
  const auto work = [&](cl_int step) {
    for (int round = 0; round < rounds; ++round) {
      cl_kernel k = made(clCreateKernel, shared, "k");
      cl_mem input = made(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof step, &step);
      cl_event event = nullptr;
      EXPECT_OK(clSetKernelArg(k, 0, sizeof(cl_mem), &total));
      EXPECT_OK(clSetKernelArg(k, 1, sizeof(cl_mem), &input));
      EXPECT_OK(clEnqueueTask(queue, k, 0, nullptr, &event));
      EXPECT_OK(clReleaseMemObject(input));
      EXPECT_OK(clReleaseKernel(k));
      EXPECT_OK(round % 3 == 0 ? clWaitForEvents(1, &event) : clFlush(queue));
      EXPECT_OK(clReleaseEvent(event));
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 10),
                                    std::jthread(work, 100), std::jthread(work, 1000)};
  }
  EXPECT_EQ(read(total), Ints{1111 * rounds});
}

TEST_F(Processes, AForkedChildMakesItsOwnContextWhateverOtherThreadsWereDoing) {
  cl_mem inherited = buffer({1});
  {
    const std::jthread busy([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        clRetainMemObject(inherited);
        clReleaseMemObject(inherited);
        clFinish(queue);
      }
    });
    for (int child = 0; child < 8; ++child) {
      ASSERT_EQ(in_child([&] {
                  Client own_client;
                  EXPECT_EQ(own_client.device, device);
                  compute(own_client);
                }),
                0);
    }
  }
  EXPECT_EQ(in_child([&] {
              EXPECT_EQ(clFinish(queue), CL_INVALID_COMMAND_QUEUE);
              EXPECT_OK(clReleaseMemObject(inherited));
              EXPECT_OK(clReleaseCommandQueue(queue));
              EXPECT_OK(clReleaseContext(context));
            }),
            0);
  EXPECT_EQ(read(inherited), Ints{1});
  compute(*this);
}

/// Registered before the ICD is loaded, so it runs after any exit handler that the ICD has.
Client* used_at_exit = nullptr;
const int exit_handler = std::atexit([] {
  if (used_at_exit == nullptr) return;
  cl_int value = 21;
  cl_int status = CL_SUCCESS;
  cl_mem data = clCreateBuffer(used_at_exit->context, CL_MEM_COPY_HOST_PTR, 4, &value, &status);
  value = 0;
  status |= clEnqueueReadBuffer(used_at_exit->queue, data, 1, 0, 4, &value, 0, nullptr, nullptr);
  status |= clReleaseMemObject(data);
  status |= clReleaseCommandQueue(used_at_exit->queue);
  status |= clReleaseContext(used_at_exit->context);
  _exit(status == CL_SUCCESS && value == 21 ? 0 : 1);
});

TEST_F(Processes, ObjectsWorkInExitHandlers) {
  EXPECT_EQ(in_child([] {
              used_at_exit = new Client;
              std::exit(2);
            }),
            0);
}

TEST(Process, KeepsItsSignalsLocaleAndOutput) {
  const auto handlers = [] {
    std::vector<sighandler_t> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  Client client;
  compute(client);
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(client.context)), CL_INVALID_COMMAND_QUEUE);
  const std::string output = ::testing::internal::GetCapturedStdout();
  EXPECT_EQ(output + ::testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(handlers(), before);
  EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");
}

}  // namespace
}  // namespace surefoot::testing
