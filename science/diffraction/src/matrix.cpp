#include "matrix.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "checks.hpp"
#include "covariance.hpp"
#include "parallel.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t band_pixels = std::size_t{1} << 16;
constexpr std::uint32_t longest_segment = 64;
constexpr std::size_t most_entries = std::size_t{1} << 29;
constexpr std::size_t most_overlap_entries = std::size_t{1} << 28;

[[noreturn]] void refuse_large_matrix() {
  refuse(
      "the bins are too fine: the pixels would be cut into more than 2^29 pieces; use fewer "
      "points, or no splitting");
}

/// Judges by a sample of rows, so as to refuse before the memory is taken.
void check_matrix_size(const Layout& layout) {
  const Shape shape = layout.shape;
  RowFootprints pixels(layout.placement, shape.columns, layout.binning.split);
  const std::size_t samples = std::min<std::size_t>(shape.rows, 16);
  double entries = 0;
  double overlap_entries = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t row = (2 * sample + 1) * shape.rows / (2 * samples);
    pixels.go_to(row);
    for (std::size_t column = 0; column < shape.columns; ++column) {
      if (layout.left_out[row * shape.columns + column] != 0) continue;
      const double shares = likely_shares(layout.binning, pixels[column]);
      entries += shares;
      overlap_entries += shares * (shares - 1) / (layout.binning.pairs ? 1 : 4);
    }
  }
  if (entries * shape.rows / samples > most_entries) refuse_large_matrix();
  if (layout.correlates && overlap_entries * shape.rows / samples > most_overlap_entries) {
    refuse_many_correlations();
  }
}

/// Of a bin's shares, or of some of them.
struct WeightSums {
  float plain = 0;
  float squared = 0;

  void add(float weight) {
    plain += weight;
    squared += weight * weight;
  }
};

struct Segment {
  std::uint32_t bin;
  std::uint32_t first;  // Among the band's shares, once they are sorted by bin.
  std::uint32_t length;
  std::uint32_t lane;  // Counted through all of the band's slices.
  WeightSums weights = {};
  WeightSums next_weights = {};

  [[nodiscard]] bool reaches_next_bin() const { return next_weights.plain > 0; }
};

struct Band {
  std::vector<Segment> segments;  // A bin's are in the frame's order.
  std::vector<Slice> slices;      // Their entries count from the band's first.
  std::vector<std::uint16_t> pixels;
  std::vector<float> weights;
  std::vector<float> next_weights;
};

/// Puts the shares of one band after another into the kernel's form, reusing its memory.
class BandPacker {
 public:
  explicit BandPacker(bool pairs) : pairs_(pairs) {}

  Band pack(std::span<const Share> shares, std::size_t bins, std::size_t first_pixel) {
    per_bin_.resize(bins);
    Band band{.segments = sort_into_segments(shares)};
    interleave(band, static_cast<std::uint32_t>(first_pixel));
    return band;
  }

 private:
  /// A counting sort, which visits only the bins that the band reaches.
  std::vector<Segment> sort_into_segments(std::span<const Share> shares) {
    std::vector<std::uint32_t> reached;
    for (const Share& share : shares) {
      if (per_bin_[share.bin]++ == 0) reached.push_back(share.bin);
    }
    std::vector<Segment> segments;
    std::uint32_t next = 0;
    for (const std::uint32_t bin : reached) {
      std::uint32_t left = std::exchange(per_bin_[bin], next);
      for (std::uint32_t pieces = (left - 1) / longest_segment + 1; pieces > 0; --pieces) {
        const std::uint32_t length = left / pieces;
        segments.push_back({bin, next, length, 0});
        next += length;
        left -= length;
      }
    }
    sorted_.resize(shares.size());
    for (const Share& share : shares) sorted_[per_bin_[share.bin]++] = share;
    for (const std::uint32_t bin : reached) per_bin_[bin] = 0;
    return segments;
  }

  void interleave(Band& band, std::uint32_t first_pixel) const {
    // Lanes go to the longest segments first, so a slice's first lane gives its length.
    std::array<std::uint32_t, longest_segment + 1> next_lane{};
    for (const Segment& segment : band.segments) ++next_lane[segment.length];
    std::exclusive_scan(next_lane.rbegin(), next_lane.rend(), next_lane.rbegin(), 0U);
    band.slices.resize((band.segments.size() + slice_lanes - 1) / slice_lanes);
    for (Segment& segment : band.segments) {
      segment.lane = next_lane[segment.length]++;
      if (segment.lane % slice_lanes != 0) continue;
      band.slices[segment.lane / slice_lanes] = {0, segment.length, first_pixel};
    }
    std::uint32_t entries = 0;
    for (Slice& slice : band.slices) {
      slice.first_entry = std::exchange(entries, entries + slice.length * slice_lanes);
    }
    band.pixels.resize(entries);
    band.weights.resize(entries);
    band.next_weights.resize(pairs_ ? entries : 0);
    for (Segment& segment : band.segments) {
      std::size_t entry =
          band.slices[segment.lane / slice_lanes].first_entry + segment.lane % slice_lanes;
      for (const Share& share : std::span(sorted_).subspan(segment.first, segment.length)) {
        band.pixels[entry] = static_cast<std::uint16_t>(share.pixel);
        band.weights[entry] = share.weight;
        segment.weights.add(share.weight);
        if (pairs_) {
          band.next_weights[entry] = share.next_weight;
          segment.next_weights.add(share.next_weight);
        }
        entry += slice_lanes;
      }
    }
  }

  bool pairs_;
  std::vector<std::uint32_t> per_bin_;  // All zeros between bands.
  std::vector<Share> sorted_;
};

std::size_t band_height(Shape shape) {
  static_assert(longest_side <= band_pixels);
  return band_pixels / shape.columns;
}

struct Bands {
  std::vector<Band> shares;
  std::vector<Band> overlaps;
  std::vector<std::size_t> largest_lags;
  std::atomic<std::size_t> share_entries = 0;
  std::atomic<std::size_t> overlap_entries = 0;
};

/// Makes one band after another, reusing its memory.
class BandBuilder {
 public:
  BandBuilder(const Layout& layout, Bands& bands)
      : layout_(layout),
        bands_(bands),
        footprints_(layout.placement, layout.shape.columns, layout.binning.split),
        covariance_(layout.binning.bins()),
        share_packer_(layout.binning.pairs) {}

  void build(std::size_t band) {
    const Shape shape = layout_.shape;
    const std::size_t first_row = band * band_height(shape);
    shares_.clear();
    covariance_.terms.clear();
    for (std::size_t row = first_row; row < std::min(shape.rows, first_row + band_height(shape));
         ++row) {
      split_row(row, static_cast<std::uint32_t>((row - first_row) * shape.columns));
    }
    const std::size_t bins = layout_.binning.bins();
    const std::size_t first_pixel = first_row * shape.columns;
    bands_.shares[band] = share_packer_.pack(shares_, bins, first_pixel);
    bands_.overlaps[band] =
        overlap_packer_.pack(covariance_.terms, bins * covariance_.largest_lag, first_pixel);
    bands_.largest_lags[band] = covariance_.largest_lag;
  }

 private:
  void split_row(std::size_t row, std::uint32_t pixel) {
    const std::size_t columns = layout_.shape.columns;
    footprints_.go_to(row);
    const std::uint8_t* const left_out = &layout_.left_out[row * columns];
    const std::size_t shares_before = shares_.size();
    const std::size_t terms_before = covariance_.terms.size();
    for (std::size_t column = 0; column < columns; ++column, ++pixel) {
      if (left_out[column] != 0) continue;
      const std::size_t first = shares_.size();
      split_pixel(layout_.binning, footprints_[column], pixel, shares_);
      if (layout_.correlates) covariance_.add(std::span(shares_).subspan(first));
    }
    bands_.share_entries += shares_.size() - shares_before;
    bands_.overlap_entries += covariance_.terms.size() - terms_before;
    if (bands_.share_entries > most_entries) refuse_large_matrix();
    if (bands_.overlap_entries > most_overlap_entries) refuse_many_correlations();
  }

  const Layout& layout_;
  Bands& bands_;
  RowFootprints footprints_;
  std::vector<Share> shares_;
  CovarianceTerms covariance_;
  BandPacker share_packer_;
  BandPacker overlap_packer_{true};
};

std::vector<float> one_photon_variances(const std::vector<Band>& bands, std::size_t bins) {
  std::vector<double> plain(bins + 1);
  std::vector<double> squared(bins + 1);
  for (const Band& band : bands) {
    for (const Segment& segment : band.segments) {
      plain[segment.bin] += segment.weights.plain;
      squared[segment.bin] += segment.weights.squared;
      plain[segment.bin + 1] += segment.next_weights.plain;
      squared[segment.bin + 1] += segment.next_weights.squared;
    }
  }
  // A bin of less than one pixel gets the variance of one photon in each of its pixels.
  std::vector<float> variances(bins);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    variances[bin] = static_cast<float>(squared[bin] / std::max(plain[bin], 1.0));
  }
  return variances;
}

void assign_slots(Matrix& matrix, const Context& context, const std::vector<Band>& bands,
                  std::size_t bins) {
  std::vector<std::uint32_t> free_slot(bins + 1);
  for (const Band& band : bands) {
    for (const Segment& segment : band.segments) {
      ++free_slot[segment.bin];
      if (segment.reaches_next_bin()) ++free_slot[segment.bin + 1];
    }
  }
  std::exclusive_scan(free_slot.begin(), free_slot.end(), free_slot.begin(), 0U);
  matrix.slot_count = free_slot.back();
  matrix.first_slots = context.buffer(free_slot);

  std::vector<std::uint32_t> slots;
  std::vector<std::uint32_t> next_slots;
  for (const Band& band : bands) {
    const std::size_t first_lane = slots.size();
    slots.resize(first_lane + band.slices.size() * slice_lanes, matrix.slot_count);
    next_slots.resize(slots.size(), matrix.slot_count);
    for (const Segment& segment : band.segments) {
      const std::size_t lane = first_lane + segment.lane;
      slots[lane] = free_slot[segment.bin]++;
      if (segment.reaches_next_bin()) next_slots[lane] = free_slot[segment.bin + 1]++;
    }
  }
  matrix.slots = context.buffer(slots);
  matrix.next_slots = context.buffer(next_slots);
}

void upload_entries(Matrix& matrix, const Context& context, const std::vector<Band>& bands,
                    const Layout& layout, bool are_shares) {
  std::vector<Slice> slices;
  std::vector<std::size_t> first_entries{0};
  const std::size_t band_size = band_height(layout.shape) * layout.shape.columns;
  for (const Band& band : bands) {
    for (std::size_t at = 0; at < band.slices.size(); ++at) {
      Slice& slice = slices.emplace_back(band.slices[at]);
      slice.first_entry += static_cast<std::uint32_t>(first_entries.back());
      const auto start_of_part = [&](std::size_t part) {
        const std::size_t ahead = band_size + part * band_size / band.slices.size();
        return static_cast<std::uint32_t>(
            std::min(slice.first_pixel + ahead, layout.shape.pixels()));
      };
      slice.ahead_first = start_of_part(at);
      slice.ahead_end = start_of_part(at + 1);
    }
    first_entries.push_back(first_entries.back() + band.pixels.size());
  }
  matrix.slices = context.buffer(slices);

  const auto fill = [&]<typename T>(Buffer<T>& buffer, const auto& write_band) {
    buffer = context.uninitialized_buffer<T>(first_entries.back());
    const Mapping<T> all = buffer.map_for_overwriting();
    for_each_task(bands.size(), [&](std::size_t index) {
      if (!bands[index].slices.empty()) write_band(bands[index], all.data() + first_entries[index]);
    });
  };
  const auto copying = [](auto Band::* values) {
    return [values](const Band& band, auto* target) { std::ranges::copy(band.*values, target); };
  };
  const auto looking_up = [](const std::vector<float>& image) {
    return [&image](const Band& band, float* target) {
      const float* const values = &image[band.slices.front().first_pixel];
      for (const std::uint16_t pixel : band.pixels) *target++ = values[pixel];
    };
  };
  fill(matrix.pixels, copying(&Band::pixels));
  fill(matrix.weights, copying(&Band::weights));
  if (layout.binning.pairs || !are_shares) fill(matrix.next_weights, copying(&Band::next_weights));
  if (!are_shares) return;
  fill(matrix.responses, looking_up(layout.response));
  if (!layout.dark.empty()) fill(matrix.darks, looking_up(layout.dark));
}

}  // namespace

Matrices::Matrices(const Context& context, const Layout& layout) {
  check_matrix_size(layout);
  const std::size_t count = (layout.shape.rows - 1) / band_height(layout.shape) + 1;
  Bands bands{std::vector<Band>(count), std::vector<Band>(count), std::vector<std::size_t>(count)};
  share_tasks(count, [&](Tasks& tasks) {
    BandBuilder builder(layout, bands);
    for (std::size_t band = 0; tasks.take(band);) builder.build(band);
  });
  if (bands.share_entries == 0) refuse("no usable pixel lies within the ranges");

  const std::size_t bins = layout.binning.bins();
  assign_slots(shares, context, bands.shares, bins);
  upload_entries(shares, context, bands.shares, layout, /*are_shares=*/true);
  least_variances = context.buffer(one_photon_variances(bands.shares, bins));
  largest_lag = std::ranges::max(bands.largest_lags);
  if (bands.overlap_entries == 0) return;
  assign_slots(overlaps, context, bands.overlaps, bins * largest_lag);
  upload_entries(overlaps, context, bands.overlaps, layout, /*are_shares=*/false);
}

}  // namespace surefoot::diffraction
