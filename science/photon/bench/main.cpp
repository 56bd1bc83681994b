// surefoot-bench-photon FILE PHOTONS plain|fluence|scalar
//
// Prints the photons traced in a second, and the fraction absorbed. The time includes fetching the
// result, but not compiling the kernel.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "scalar.hpp"

int main(int argc, char** argv) try {
  using namespace surefoot::photon;
  if (argc != 4) {
    std::fputs("usage: surefoot-bench-photon FILE PHOTONS plain|fluence|scalar\n", stderr);
    return 2;
  }
  Scene scene = read_runs(argv[1]).front().scene;
  const auto photons = static_cast<std::uint64_t>(std::strtod(argv[2], nullptr));
  const std::string_view mode = argv[3];
  scene.grid =
      mode == "fluence" ? std::optional(scene.grid.value_or(fitting_grid(scene))) : std::nullopt;
  std::optional<Simulation> simulation;
  if (mode != "scalar") {
    simulation.emplace(surefoot::Context(), scene, 1);
    simulation->trace(photons, 64);
  }
  const auto started = std::chrono::steady_clock::now();
  if (simulation) simulation->trace(0, photons);
  const double absorbed =
      simulation ? simulation->result().absorbed.value : trace_in_a_plain_loop(scene, photons, 1);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;
  std::printf("result %.0f %.6f\n", static_cast<double>(photons) / time.count(), absorbed);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
