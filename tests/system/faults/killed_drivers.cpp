// Runs random sequences of OpenCL calls on a real driver, whose worker is killed at random steps.
// In three sequences of four the driver then cannot be loaded again, so the work must move to the
// engine, with its other compiler. LINK is a symbolic link on the way to the driver's library.
//
//     surefoot run --device NAME -- killed_drivers LINK FIRST_SEED COUNT

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "sequence.hpp"

namespace {

namespace fs = std::filesystem;
using surefoot::testing::Sequence;

/// Kills the workers among a process's descendants. With `spares_engine`, only drivers'.
void kill_workers(const fs::path& process, bool spares_engine) {
  std::error_code gone;
  for (fs::directory_iterator task(process / "task", gone), end; !gone && task != end;
       task.increment(gone)) {
    std::ifstream children(task->path() / "children");
    for (int child = 0; children >> child;) {
      const fs::path folder = "/proc/" + std::to_string(child);
      kill_workers(folder, spares_engine);
      std::error_code unread;
      const std::string name = fs::read_symlink(folder / "exe", unread).filename();
      if (name == "surefoot-driver" || (name == "surefoot-cpu" && !spares_engine))
        kill(child, SIGKILL);
    }
  }
}

void run(const cl::Device& device, const fs::path& link, unsigned seed,
         const Sequence::Traits& traits) {
  std::mt19937 random(seed);
  const std::vector<Sequence::Step> steps = Sequence::random_steps(random);
  const std::size_t first_kill = random() % steps.size();
  const std::size_t second_kill = first_kill + 1 + random() % (2 * steps.size());
  const fs::path hidden = link.string() + ".hidden";
  auto sequence = std::make_unique<Sequence>(device, random(), traits);
  try {
    for (std::size_t index = 0; index < steps.size(); ++index) {
      sequence->take(steps[index]);
      if (index == first_kill && seed % 4 != 0) fs::rename(link, hidden);
      if (index == first_kill || index == second_kill)
        kill_workers("/proc/self", index == first_kill);
    }
    sequence->check_everything();
    std::printf("seed %u is right, and expects:\n%send\n", seed, sequence->said().c_str());
  } catch (const cl::Error& error) {
    std::printf("seed %u ended in error %d\n", seed, error.err());
    std::ignore = sequence.release();  // Its callbacks may still come.
  }
  std::fflush(stdout);
  if (fs::is_symlink(hidden)) fs::rename(hidden, link);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // Workers stay our descendants, whoever started them.
  const unsigned first = std::strtoul(argv[2], nullptr, 10);
  const unsigned count = std::strtoul(argv[3], nullptr, 10);
  unsigned seed = first;
  try {
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    const cl::Device& device = devices.at(0);
    const Sequence::Traits traits{Sequence::number_of_compiler(device),
                                  device.getInfo<CL_DEVICE_VENDOR>().starts_with("NVIDIA"), false};
    for (; seed < first + count; ++seed) run(device, argv[1], seed, traits);
  } catch (const std::exception& error) {
    std::printf("seed %u: %s\n", seed, error.what());
    return 1;
  }
  return 0;
}
