// host_client SCENARIO [NUMBER...]: what programs do to their own process while they use OpenCL.

#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <list>
#include <map>
#include <thread>
#include <vector>

#include "client.hpp"

namespace host_client {
namespace {

using Numbers = std::vector<std::size_t>;

/// Closes all descriptors from the given one up, and opens files, which the test then examines.
void close_descriptors(const Numbers& first) {
  constexpr int files = 24;
  std::vector<int> opened;
  {
    const Session session;
    std::vector<int> data(1 << 20, 7);
    cl_mem before = session.buffer(4096, data.data());
    int* mapped = session.map(before, 4096);
    closefrom(static_cast<int>(first[0]));
    for (int index = 0; index < files; ++index) {
      const std::string name = "results-" + std::to_string(index);
      opened.push_back(open(name.c_str(), O_RDWR | O_CREAT, 0600));
      expect(pwrite(opened.back(), "results", 7, 0) == 7, "a write");
    }
    const pid_t child = fork();
    if (child == 0) _exit(mapped[0]);
    int status = 0;
    waitpid(child, &status, 0);
    expect(status == 7 << 8, "the child's view");
    // Errors are fair from here on.
    cl_mem after =
        clCreateBuffer(session.context, CL_MEM_COPY_HOST_PTR, 4 << 20, data.data(), nullptr);
    clEnqueueUnmapMemObject(session.queue, before, mapped, 0, nullptr, nullptr);
    clEnqueueFillBuffer(session.queue, before, data.data(), 4, 0, 4, 0, nullptr, nullptr);
    clFinish(session.queue);
    clReleaseMemObject(before);
    if (after != nullptr) clReleaseMemObject(after);
  }
  for (const int fd : opened) expect(lseek(fd, 0, SEEK_CUR) == 0, "a file was closed or read");
  const Session fresh;
  int value = 5;
  expect(fresh.read(fresh.buffer(sizeof value, &value)) == 5, "a new context");
}

void fork_with_a_mapped_buffer(const Numbers& count) {
  const Session session;
  const std::size_t size = count[0] * sizeof(int);
  cl_mem data = session.buffer(size);
  session.fill(data, 1, size);
  cl_kernel job = session.kernel(increment, data);
  int* mapped = session.map(data, size);
  std::array<int, 2> go{};
  expect(pipe(go.data()) == 0, "a pipe");
  const pid_t child = fork();
  if (char byte = 0; child == 0 && ::read(go[0], &byte, 1) == 1) {
    const int seen = mapped[0] + mapped[count[0] - 1];
    mapped[0] = 100;
    _exit(seen);
  }
  mapped[count[0] - 1] = 10;
  session.unmap(data, mapped);
  session.launch(job, count[0]);
  ok(clFinish(session.queue));
  int status = 0;
  expect(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child, "the child");
  expect(status == 2 << 8, "the child saw later changes");
  expect(session.read(data) == 2, "the child changed the parent's buffer");
}

/// The thread has a cancellation pending all through its calls.
void cancel_a_thread(const Numbers& /*none*/) {
  static std::atomic<int> result{0};
  const auto body = [](void* /*none*/) -> void* {
    pthread_cancel(pthread_self());
    {
      const Session session;
      int value = 1;
      cl_mem data = session.buffer(sizeof value, &value);
      cl_kernel job = session.kernel(increment, data);
      session.launch(job, 1);
      result = session.read(data);
      clReleaseKernel(job);
      clReleaseMemObject(data);
    }
    pthread_testcancel();
    return nullptr;
  };
  static_cast<void>(Session());  // The loader reads its files, at cancellation points of its own.
  pthread_t thread{};
  void* outcome = nullptr;
  pthread_create(&thread, nullptr, body, nullptr);
  pthread_join(thread, &outcome);
  expect(result == 2 && outcome == PTHREAD_CANCELED, "the thread's end");
}

void have_no_children(const Numbers& /*none*/) {
  static std::atomic<int> signals{0};
  std::signal(SIGCHLD, [](int) { ++signals; });
  {
    const Session session;
    int value = 1;
    session.read(session.buffer(sizeof value, &value));
    expect(waitpid(-1, nullptr, WNOHANG | __WALL) == -1, "a worker is the program's child");
  }
  static_cast<void>(Session());
  expect(signals == 0, "a SIGCHLD came");
}

/// CONTEXTS BUFFERS SIZE: all are alive at once, and leave the program room to go on.
void hold_buffers(const Numbers& numbers) {
  std::list<Session> sessions(numbers[0]);
  const std::size_t size = numbers[2];
  for (const Session& session : sessions) {
    std::vector<cl_mem> buffers(numbers[1]);
    int value = 0;
    for (cl_mem& data : buffers) session.fill(data = session.buffer(size), ++value, size);
    value = 0;
    for (cl_mem data : buffers) expect(session.read(data, size / 4 - 1) == ++value, "a value");
  }
  std::thread([] {}).join();
}

/// ROUNDS SIZE: one buffer is alive at a time, and no two in a row have the same size.
void churn_buffers(const Numbers& numbers) {
  const Session session;
  for (int round = 0; round < static_cast<int>(numbers[0]); ++round) {
    const std::size_t size = numbers[1] + std::size_t{4096} * (round % 200);
    cl_mem data = session.buffer(size);
    ok(clEnqueueFillBuffer(session.queue, data, &round, 4, size - 4, 4, 0, nullptr, nullptr));
    expect(session.read(data, size / 4 - 1) == round, "a value");
    ok(clReleaseMemObject(data));
    ok(clFinish(session.queue));
  }
}

long resident_megabytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) >> 20;
}

void keep_small_results(const Numbers& /*none*/) {
  const Session session;
  std::vector<char> contents(4'000'000, 1);
  for (int count = 0; count < 17'000; ++count) session.buffer(16);
  ok(clFinish(session.queue));
  const long before = resident_megabytes();
  for (int step = 0; step < 20; ++step) {
    std::array<cl_mem, 4> temporaries{};
    for (cl_mem& temporary : temporaries) {
      temporary = session.buffer(contents.size(), contents.data());
      session.buffer(std::size_t{5} << 10);
    }
    for (cl_mem temporary : temporaries) ok(clReleaseMemObject(temporary));
    ok(clFinish(session.queue));
  }
  expect(resident_megabytes() - before < 60, "released memory was kept");
}

/// LINES of one MiB each.
void print_lines(const Numbers& lines) {
  const Session session;
  const char* source = R"(kernel void job(global int* a) { printf("%1048575d\n", 1); })";
  session.launch(session.kernel(source, session.buffer(4)), lines[0]);
  ok(clFinish(session.queue));
}

/// A kernel requires groups of 512.
void require_a_large_group(const Numbers& /*none*/) {
  const Session session;
  constexpr std::size_t group = 512;
  cl_mem data = session.buffer(4);
  cl_kernel job = session.kernel(
      "kernel __attribute__((reqd_work_group_size(512, 1, 1))) void job(global int* a) {"
      "  if (get_local_id(0) == 511) *a = get_local_size(0); }",
      data);
  std::size_t most = 0;
  ok(clGetKernelWorkGroupInfo(job, session.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                              nullptr));
  session.launch(job, group, &group);
  expect(session.read(data) == group && most >= group, "the group's size");
}

}  // namespace
}  // namespace host_client

int main(int argc, char** argv) {
  using namespace host_client;
  const std::map<std::string, void (*)(const Numbers&)> scenarios{
      {"close", close_descriptors},
      {"fork", fork_with_a_mapped_buffer},
      {"cancel", cancel_a_thread},
      {"children", have_no_children},
      {"hold", hold_buffers},
      {"churn", churn_buffers},
      {"keep", keep_small_results},
      {"print", print_lines},
      {"group", require_a_large_group},
      {"soak", [](const Numbers& seconds) { soak(static_cast<double>(seconds[0])); }}};
  Numbers numbers;
  for (int index = 2; index < argc; ++index) numbers.push_back(std::stoul(argv[index]));
  try {
    scenarios.at(argv[1])(numbers);
  } catch (const std::runtime_error& error) {
    expect(false, error.what());
  }
}
