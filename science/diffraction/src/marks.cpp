#include "marks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace surefoot::diffraction {
namespace {

/// What 2^32 - 1, an Eiger's mark, becomes when its frames are converted to a wider type.
constexpr float widened_mark = 0x1p32F;

/// The processor does not foresee reads that lie pages apart.
void prefetch(std::span<const std::byte> bytes, std::size_t first, std::size_t count) {
  constexpr std::size_t line = 64;
  for (std::size_t at = first; at < std::min(bytes.size(), first + count + line); at += line) {
    __builtin_prefetch(&bytes[at]);
  }
}

/// What an even sample of a frame's pixels shows.
class PixelSample {
 public:
  explicit PixelSample(const FrameView& frame) {
    constexpr std::size_t most_runs = 512;
    std::array<float, 32> values{};
    const std::size_t pixels = frame.shape().pixels();
    const std::size_t step = std::max(values.size(), (pixels / most_runs) | 1);
    const std::size_t pixel_size = size_of(frame.type());
    for (std::size_t first = 0; first < pixels; first += step) {
      prefetch(frame.bytes(), (first + 8 * step) * pixel_size, values.size() * pixel_size);
      const auto run = std::span(values).first(std::min(values.size(), pixels - first));
      frame.to_floats(first, run);
      add(run);
    }
  }

  /// Marks take a few values, such as -1 and -2, or -30 and -60 in a sum of 30 frames, and lie
  /// mostly in gaps. After a background is subtracted, whole numbers that are noise take many, or
  /// lie about among zeros or among fractions.
  [[nodiscard]] bool has_negative_noise() const {
    return negatives_.size() > most_marks ||
           (fractions_ > most_marks && 100 * lone_negatives_ > fractions_) ||
           (negatives_.size() > 1 && lone_negatives_ > size_ / 32 && zeros_ > lone_negatives_);
  }

  bool has_widened_mark = false;

 private:
  static constexpr std::size_t most_marks = 3;

  void add(std::span<const float> run) {
    size_ += run.size();
    // Without branches, so that it is vectorized. Most runs need no more.
    unsigned zeros = 0;
    unsigned widened = 0;
    unsigned below_zero = 0;
    for (const float value : run) {
      zeros += value == 0 ? 1 : 0;
      widened += value == widened_mark ? 1 : 0;
      below_zero += value < 0 ? 1 : 0;
    }
    zeros_ += zeros;
    has_widened_mark |= widened > 0;
    if (below_zero > 0) add_negatives(run);
  }

  void add_negatives(std::span<const float> run) {
    for (std::size_t at = 0; at < run.size(); ++at) {
      const float value = run[at];
      if (!(value < 0)) continue;
      if (value != std::trunc(value)) {
        ++fractions_;
        continue;
      }
      if (at > 0 && at + 1 < run.size() && run[at - 1] >= 0 && run[at + 1] >= 0) ++lone_negatives_;
      if (negatives_.size() <= most_marks && std::ranges::count(negatives_, value) == 0) {
        negatives_.push_back(value);
      }
    }
  }

  std::vector<float> negatives_;  // Whole, and distinct.
  std::size_t fractions_ = 0;     // Of those below 0.
  std::size_t lone_negatives_ = 0;
  std::size_t zeros_ = 0;
  std::size_t size_ = 0;
};

double values_of(PixelType type) {
  return std::ldexp(1.0, static_cast<int>(8 * size_of(type)));
}

/// In frames of an unsigned type a negative value wraps around.
Dummy as_stored(Dummy dummy, PixelType type) {
  if (dummy.value < 0 && type <= PixelType::uint64) dummy.value += values_of(type);
  return dummy;
}

/// The ends of an integer type. In an unsigned one -1 and -2 have wrapped around to the top, though
/// of 8 bits only the last value is given up.
void exclude_ends(MeasuredValues& values, PixelType type) {
  if (type <= PixelType::uint64) {
    values.highest = static_cast<float>(values_of(type) - (type == PixelType::uint8 ? 1 : 2));
  } else if (type <= PixelType::int64) {
    values.lowest = static_cast<float>(-values_of(type) / 2);
    values.highest = static_cast<float>(values_of(type) / 2 - 1);
  }
}

}  // namespace

bool MeasuredValues::contains(float value) const {
  return std::abs(value - dummy) > tolerance && value < highest &&
         (value > lowest || value != std::trunc(value));
}

MeasuredValues MarkRules::for_frame(const FrameView& frame) const {
  MeasuredValues values{.lowest = -INFINITY, .highest = INFINITY};
  std::optional<Dummy> dummy = chosen;
  if (!keep_marked) {
    const PixelType type = frame.type();
    exclude_ends(values, type);
    const PixelSample sample(frame);
    if (sample.has_widened_mark) values.highest = std::min(values.highest, widened_mark);
    if (!chosen) {
      if (!sample.has_negative_noise()) values.lowest = -1;
      dummy = frame.marks().dummy ? frame.marks().dummy : of_detector;
      if (dummy) dummy = as_stored(*dummy, type);
    }
  }
  if (dummy) {
    values.dummy = static_cast<float>(dummy->value);
    values.tolerance = static_cast<float>(dummy->tolerance);
  }
  return values;
}

}  // namespace surefoot::diffraction
