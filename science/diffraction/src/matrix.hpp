// The sparse matrix from pixels to bins, in the form that kernels/integrate.cl reads.
//
// The frame is cut into bands of whole rows, small enough for a core's cache and for 16-bit pixel
// numbers. Within a band, each bin's pixels are cut into segments of at most 64, in the frame's
// order. One work-item sums one segment, so a float sum never has more than 64 terms. Segments of
// like length are interleaved, 32 to a slice, so that neighbouring items read neighbouring entries.
// Each segment's sums go to a slot of their own, and a bin's slots are adjacent and in order.
//
// Fetching a pixel costs more than all the rest. So an entry carries the pixel's response and dark,
// and with `pairs` its weight in the next bin too, for which its segment has a second slot.
#pragma once

#include <cstdint>

#include "layout.hpp"
#include "surefoot/context.hpp"

namespace surefoot::diffraction {

inline constexpr std::size_t slice_lanes = 32;

struct Slice {
  std::uint32_t first_entry;
  std::uint32_t length;  ///< Of its longest segment. The others are padded with weights of 0.
  std::uint32_t first_pixel;
  /// Its part of the next band's pixels, for a CPU to read into its cache.
  std::uint32_t ahead_first = 0;
  std::uint32_t ahead_end = 0;
};

struct Matrix {
  Buffer<Slice> slices;

  // For each entry.
  Buffer<std::uint16_t> pixels;
  Buffer<float> weights;
  Buffer<float> next_weights;  ///< Empty without pairs.
  Buffer<float> responses;
  Buffer<float> darks;  ///< Empty without a dark.

  // For each lane of each slice. `slot_count` stands for none.
  Buffer<std::uint32_t> slots;
  Buffer<std::uint32_t> next_slots;

  /// For each bin, and then `slot_count`.
  Buffer<std::uint32_t> first_slots;
  std::uint32_t slot_count = 0;
};

/// All that an integration keeps on the device.
struct Matrices {
  /// Builds them on the host's threads. The result does not depend on how many there are.
  Matrices(const Context& context, const Layout& layout);

  Matrix shares;
  /// The terms that covariance.hpp describes, always in pairs and with no responses or darks. It
  /// has no slots if there are no such terms.
  Matrix overlaps;
  /// How many bins further on a bin can have a pixel in common with. 0 without correlations.
  std::size_t largest_lag = 0;
  /// For each bin, the variance that it would have if one photon were expected in it.
  Buffer<float> least_variances;
};

}  // namespace surefoot::diffraction
