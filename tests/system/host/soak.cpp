#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <vector>

#include "client.hpp"

namespace host_client {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<long> comparisons{0};
std::atomic<long> contexts{0};
std::atomic<long> errors{0};

/// Random commands on one context, beside a model of its buffer.
void use_a_context(std::mt19937& random) {
  const Session session;
  std::vector<int> model(1 + random() % 100'000, 3);
  const std::size_t size = model.size() * sizeof(int);
  cl_mem data = session.buffer(size, model.data());
  const Owned<_cl_mem> owned_data(data, clReleaseMemObject);
  cl_kernel job = session.kernel(increment, data);
  const Owned<_cl_kernel> owned_job(job, clReleaseKernel);
  for (int step = 0; step < 60; ++step) {
    const std::size_t count = 1 + random() % model.size();
    if (const auto choice = random() % 8; choice < 4) {
      session.launch(job, count);
      for (std::size_t index = 0; index < count; ++index) ++model[index];
    } else if (choice == 4) {
      session.fill(data, step, count * sizeof(int));
      std::fill_n(model.begin(), count, step);
    } else if (choice < 7) {
      expect(session.read(data, count - 1) == model[count - 1], "a read");
      ++comparisons;
    } else {
      int* mapped = session.map(data, size);
      const pid_t child = fork();
      if (child == 0) _exit(std::equal(model.begin(), model.end(), mapped) ? 0 : 1);
      mapped[count - 1] = model[count - 1] = -step;
      int status = 1;
      expect(waitpid(child, &status, 0) == child && status == 0, "a child's view");
      session.unmap(data, mapped);
      ++comparisons;
    }
  }
  ok(clFinish(session.queue));
}

/// This process's descriptors, and its mappings of shared memory.
long resources_held() {
  long count = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/memfd:") != line.npos || line.find("/SYSV") != line.npos) ++count;
  }
  return count;
}

}  // namespace

void soak(double seconds) {
  cl_uint platforms = 0;
  ok(clGetPlatformIDs(0, nullptr, &platforms));
  const long before = resources_held();
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (unsigned seed = 0; seed < 3; ++seed) {
      threads.emplace_back([=] {
        std::mt19937 random(seed);
        for (; Clock::now() < end; ++contexts) {
          try {
            use_a_context(random);
          } catch (const std::runtime_error&) {
            ++errors;  // The engine cannot repeat a launch that it was killed in.
          }
        }
      });
    }
  }
  // A context's own thread may be the last to let go of it.
  for (int tries = 0; tries < 3000 && resources_held() != before; ++tries) usleep(10'000);
  expect(resources_held() == before, "descriptors or shared memory are left");
  std::printf("%ld contexts, %ld errors, %ld comparisons\n", contexts.load(), errors.load(),
              comparisons.load());
}

}  // namespace host_client
