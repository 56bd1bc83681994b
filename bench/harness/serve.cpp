#include "harness/serve.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {
namespace {

std::vector<Job>& all_jobs() {
  static std::vector<Job> jobs;
  return jobs;
}

void answer(const char* fields) {
  std::printf("\n=\t%s\n", fields);
  std::fflush(stdout);
}

void answer_turn(double value, double pause, std::size_t steps) {
  std::printf("\n=\tvalue=%.9g\tpause=%.9g\tsteps=%zu\n", value, pause, steps);
  std::fflush(stdout);
}

void take_turn(const Work& work, double seconds) {
  const double start = now();
  double last = start;
  double shortest = std::numeric_limits<double>::infinity();
  double longest = 0;
  std::size_t steps = 0;
  for (bool is_last = false; !is_last;) {
    work.step();
    is_last = ++steps >= work.least_steps && last - start >= seconds;
    if (is_last || steps % work.batch == 0) work.drain();
    const double before = std::exchange(last, now());
    shortest = std::min(shortest, last - before);
    longest = std::max(longest, last - before);
  }
  const double time = work.best_step ? shortest : (last - start) / static_cast<double>(steps);
  answer_turn(work.figure ? work.figure() : time, longest, steps);
}

void list_jobs() {
  for (const Job& job : all_jobs()) {
    std::printf(
        "=\tname=%s\ttitle=%s\tunit=%s\tturn=%g\tonce=%d\tfresh=%d\toptional=%d\t"
        "in_mean=%d\tprotected_only=%d\tkill_at=%g\n",
        job.name, job.title, job.unit, job.turn, job.once, job.fresh, job.optional, job.in_mean,
        job.protected_only, job.kill_at);
  }
}

void run_job(const std::string& name, double scale) {
  const auto job = std::ranges::find(all_jobs(), name, &Job::name);
  require(job != all_jobs().end(), "there is no job " + name);
  require(scale > 0, "the scale must be a positive number");
  job->run(scale);
}

}  // namespace

Registration::Registration(Job job) {
  all_jobs().push_back(std::move(job));
}

void serve(const Work& work) {
  work.step();
  work.drain();
  answer("ready=");
  for (double seconds = 0; std::cin >> seconds;) take_turn(work, seconds);
  work.check();
  answer("right=");
}

void serve_once(double figure) {
  answer("ready=");
  for (double seconds = 0; std::cin >> seconds;) answer_turn(figure, figure, 1);
  answer("right=");
}

void decline(const std::string& reason) {
  answer(("unavailable=" + reason).c_str());
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::size_t scaled(std::size_t count, double scale) {
  return std::max(1LL, std::llround(static_cast<double>(count) * scale));
}

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc == 2 && std::strcmp(argv[1], "--list") == 0) {
    bench::list_jobs();
    return 0;
  }
  bench::require(argc == 3, "give --list, or JOB SCALE and the seconds of each turn on stdin");
  bench::run_job(argv[1], std::strtod(argv[2], nullptr));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
