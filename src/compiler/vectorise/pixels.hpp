#pragma once

#include "compiler/images/pixel_access.hpp"
#include "compiler/vectorise/wave.hpp"

namespace surefoot::compiler {

/// How the pixels of a wave's lanes are likely to lie.
struct PixelPattern {
  bool in_one_row = false;
  /// If in one row: how many pixels each is from the one before, if that is known and small.
  std::optional<std::int64_t> step;
};

[[nodiscard]] PixelPattern pattern_of(const images::PixelAccess& access, const Strides& strides);

/// Emits the vector form of a pixel's load or store.
Parts widen_pixel_access(Wave& wave, const images::PixelAccess& access);

}  // namespace surefoot::compiler
