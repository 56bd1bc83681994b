#pragma once

#include <array>
#include <random>
#include <vector>

#include "hal/image.hpp"
#include "unit/backends/cpu/rig.hpp"

// Images as the OpenCL specification describes them, in plain host code that shares nothing with
// the engine's.
namespace surefoot::testing {

/// Doubles hold every float and every integer of 32 bits.
using Colour = std::array<double, 4>;
using Index = std::array<std::int64_t, 3>;

class ModelImage {
 public:
  /// Random bytes, but finite floats.
  ModelImage(const ImageShape& shape, std::mt19937& random);

  [[nodiscard]] Arg argument();
  /// "f", "i" or "ui".
  [[nodiscard]] std::string suffix() const;

  [[nodiscard]] bool contains(const Index& at) const;
  /// Outside the image, the border colour.
  [[nodiscard]] Colour read(const Index& at) const;
  [[nodiscard]] Colour read_nearest(Index at) const;
  /// The coordinates are as the kernel gives them, so a 1D array's layer is the second.
  [[nodiscard]] Colour sample(const Sampler& sampler, const std::array<float, 4>& at) const;
  /// Does nothing outside the image.
  void write(const Index& at, const Colour& colour);

  ImageShape shape;
  std::vector<std::uint8_t> bytes;

 private:
  [[nodiscard]] std::size_t offset_of(const Index& at) const;
};

}  // namespace surefoot::testing
