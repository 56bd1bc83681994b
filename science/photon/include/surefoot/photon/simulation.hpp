#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "surefoot/context.hpp"
#include "surefoot/photon/result.hpp"
#include "surefoot/photon/scene.hpp"

namespace surefoot::photon {

/// A scene on a device, and the sums over the photons traced so far. A photon's path depends only
/// on the seed and its number, and sums are exact. So on one device the result depends only on
/// which photons were traced: not on their order, on the batches, or on which Simulation traced
/// them. For one thread at a time.
class Simulation {
 public:
  /// Throws as `validate` does.
  Simulation(const Context& context, const Scene& scene, std::uint64_t seed);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// Traces the photons numbered `first` to `first + count - 1`, and waits for them.
  void trace(std::uint64_t first, std::uint64_t count);
  /// A count that should take about a quarter of a second, to judge by the last.
  [[nodiscard]] std::uint64_t next_batch() const;

  /// The raw sums, until the next `trace`. Adding those of another Simulation of the same scene,
  /// element by element, merges it into this one.
  [[nodiscard]] std::span<std::uint64_t> sums();
  /// A hash of all that decides the sums, to tell whether two Simulations may be merged.
  [[nodiscard]] std::uint64_t fingerprint() const;

  [[nodiscard]] Result result();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Traces photons 0 to `photons - 1`. After each batch `go_on` gets the count so far, and may end
/// the run early.
[[nodiscard]] Result simulate(const Context& context, const Scene& scene, std::uint64_t photons,
                              std::uint64_t seed = 1,
                              const std::function<bool(std::uint64_t)>& go_on = {});

/// Lines on what may make a result misleading: light that was lost, or solids that it missed.
[[nodiscard]] std::vector<std::string> warnings_about(const Scene& scene, const Result& result);

}  // namespace surefoot::photon
