// Detectors write impossible values into gaps and dead pixels. These rules tell them from counts.
#pragma once

#include <optional>

#include "surefoot/diffraction/integrator.hpp"

namespace surefoot::diffraction {

/// A pixel is measured if it lies strictly between `lowest` and `highest`, and is further than
/// `tolerance` from `dummy`. Only whole numbers are held to `lowest`. The kernel takes it as a
/// float4.
struct MeasuredValues {
  float dummy = 0;
  float tolerance = -1;
  float lowest = 0;
  float highest = 0;

  [[nodiscard]] bool contains(float value) const;
};

struct MarkRules {
  std::optional<Dummy> chosen = {};  ///< By the user, in place of all other dummies.
  std::optional<Dummy> of_detector = {};
  bool keep_marked = false;

  /// It looks at a fixed sample of the pixels, so it depends on nothing but the frame.
  [[nodiscard]] MeasuredValues for_frame(const FrameView& frame) const;
};

}  // namespace surefoot::diffraction
