// Surefoot's side of diffraction_jobs.py. Prints the seconds to the first pattern, the mean seconds
// for each later frame, and then the first frame's intensities.
//
// Usage: surefoot-bench-diffraction PONI FRAMES SPLIT POINTS AZIMUTH_POINTS REPEATS
#include <chrono>
#include <cstdio>
#include <surefoot/diffraction.hpp>

namespace {

using namespace surefoot::diffraction;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void measure(const std::vector<std::string>& words) {
  const FrameFile file(words.at(2));
  std::vector<Frame> frames(file.size());
  for (std::size_t index = 0; index < frames.size(); ++index) file.read(index, frames[index]);
  Options options{.points = std::stoul(words.at(4)), .azimuth_points = std::stoul(words.at(5))};
  for (const Split split : {Split::no, Split::bbox, Split::full}) {
    if (to_string(split) == words.at(3)) options.split = split;
  }
  const std::size_t repeats = std::stoul(words.at(6));

  auto start = Clock::now();
  const surefoot::Context context;
  Integrator integrator(context, read_poni(words.at(1)), file.shape(), options);
  const Pattern first = integrator.integrate(frames[0]);
  std::printf("%g\n", seconds_since(start));

  start = Clock::now();
  for (std::size_t index = 1; index <= repeats; ++index) {
    (void)integrator.integrate(frames[index % frames.size()]);
  }
  std::printf("%g\n", seconds_since(start) / static_cast<double>(repeats));
  for (const float intensity : first.intensity) std::printf("%.9g\n", intensity);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    measure({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "surefoot-bench-diffraction: %s\n", error.what());
    return 1;
  }
}
