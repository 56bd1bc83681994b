#include "surefoot/diffraction/integrator.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "common/numbers.hpp"
#include "covariance.hpp"
#include "integrate.cl.hpp"
#include "marks.hpp"
#include "matrix.hpp"
#include "notes.hpp"
#include "parallel.hpp"
#include "support/text.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t team_size = 64;

/// A GPU needs more items than there are bins, unless the bins are short.
std::size_t team_for(const Device& device, std::size_t slots, std::size_t bins) {
  const bool helps = device.type != DeviceType::cpu && slots >= 16 * bins;
  return helps && device.max_group_size >= team_size ? team_size : 1;
}

struct DevicePixel {
  const char* type;
  const char* largest;
};

/// Doubles become floats on the host, since not every device has them.
DevicePixel device_pixel(PixelType type) {
  constexpr DevicePixel pixels[] = {
      {"uchar", "UCHAR_MAX"}, {"ushort", "USHRT_MAX"}, {"uint", "UINT_MAX"}, {"ulong", "ULONG_MAX"},
      {"char", "CHAR_MAX"},   {"short", "SHRT_MAX"},   {"int", "INT_MAX"},   {"long", "LONG_MAX"},
      {"float", "INFINITY"},  {"float", "INFINITY"}};
  return pixels[static_cast<std::size_t>(type)];
}

/// Cuts long runs up, so that no work-item has much more to do than another.
std::vector<PixelRun> short_runs(const std::vector<PixelRun>& runs, Shape shape) {
  constexpr std::uint32_t longest = 64;
  std::vector<PixelRun> pieces;
  for (const auto& [first, count] : runs) {
    if (std::size_t{first} + count > shape.pixels()) refuse("a frame's marks lie outside it");
    for (std::uint32_t done = 0; done < count; done += longest) {
      pieces.push_back({first + done, std::min(longest, count - done)});
    }
  }
  return pieces;
}

}  // namespace

struct Integrator::State {
  State(const Context& where, const Layout& layout, const Geometry& geometry,
        const Options& options)
      : context(where),
        shape(layout.shape),
        axes(layout.axes()),
        notes(notes_on(geometry, shape, options)),
        error_model(options.error_model),
        mark_rules{options.dummy, geometry.detector.dummy, options.keep_marked},
        matrices(context, layout),
        team(team_for(context.device(), matrix.slot_count, axes.bins())),
        largest_group(context.device().max_group_size),
        sums(context.uninitialized_buffer<Vector<float, 4>>(matrix.slot_count)) {
    const std::size_t lags = axes.correlated_bins = matrices.largest_lag;
    results = context.uninitialized_buffer<float>((lags > 0 ? 4 + lags : 3) * axes.bins());
    if (lags > 0) {
      crossed = context.buffer(std::vector<float>(matrix.slot_count));
      overlap_sums = context.uninitialized_buffer<float>(matrices.overlaps.slot_count);
    }
    if (error_model == ErrorModel::azimuthal) {
      earlier = context.uninitialized_buffer<Vector<float, 2>>(matrix.slot_count);
    }
  }

  void prepare_for(PixelType type) {
    if (program && prepared_type == type) return;
    program.reset();
    frame = context.uninitialized_buffer<std::byte>(
        shape.pixels() * (type == PixelType::float64 ? sizeof(float) : size_of(type)));
    program = context.build(
        kernels::integrate,
        {.defines = {{"PIXEL", device_pixel(type).type},
                     {"MARK", device_pixel(type).largest},
                     {"LANES", slice_lanes},
                     {"HAS_PAIRS", matrix.next_weights.empty() ? 0 : 1},
                     {"HAS_DARK", matrix.darks.empty() ? 0 : 1},
                     {"IS_POISSON", error_model == ErrorModel::poisson ? 1 : 0},
                     {"CORRELATES", axes.correlated_bins > 0 ? 1 : 0},
                     {"READS_AHEAD", context.device().type == DeviceType::cpu ? 1 : 0},
                     {"TEAM", team}}});
    prepared_type = type;
  }

  /// Returns once `source` may be used again. Nothing waits for the upload before that, so the
  /// measured values are chosen and the kernels are queued while the pixels are on their way.
  void sum(FrameView source, float normalization) {
    const Event uploaded = start_upload(source);
    try {
      measured = mark_rules.for_frame(source);
      if (!mark_rules.keep_marked) mark(source.marks().masked);
      launch(normalization);
    } catch (...) {
      uploaded.wait();
      throw;
    }
    uploaded.wait();
  }

  Event start_upload(FrameView source) {
    if (source.type() != PixelType::float64) return frame.write_async(source.bytes());
    const auto mapping = frame.map_for_overwriting();
    const std::span floats(reinterpret_cast<float*>(mapping.data()), shape.pixels());
    constexpr std::size_t piece = std::size_t{1} << 18;
    for_each_task((floats.size() + piece - 1) / piece, [&](std::size_t task) {
      const std::size_t first = task * piece;
      source.to_floats(first, floats.subspan(first, std::min(piece, floats.size() - first)));
    });
    return {};
  }

  void mark(const std::vector<PixelRun>& runs) {
    if (runs.empty()) return;
    if (runs != uploaded_runs) {
      masked_runs = context.buffer(short_runs(runs, shape));
      uploaded_runs = runs;
    }
    (*program)["mark_pixels"](
        Range(masked_runs.size()).padded_to(std::min(team_size, largest_group)), masked_runs,
        static_cast<std::uint32_t>(masked_runs.size()), frame);
  }

  /// Launches a kernel that has an item for each lane of that many slices.
  template <typename... More>
  void over_slices(std::size_t count, const char* kernel, const More&... more) const {
    const std::size_t width = std::min(slice_lanes, std::bit_floor(largest_group));
    const std::size_t height = largest_group >= 4 * slice_lanes ? 4 : 1;
    (*program)[kernel](Range(slice_lanes, count).padded_to(width, height), matrix.slices,
                       static_cast<std::uint32_t>(matrix.slices.size()), matrix.pixels,
                       matrix.weights, matrix.next_weights, matrix.responses, matrix.darks,
                       matrix.slots, matrix.next_slots, matrix.slot_count, frame,
                       std::bit_cast<Vector<float, 4>>(measured), more...);
  }

  void launch(float normalization) const {
    const auto bins = static_cast<std::uint32_t>(axes.bins());
    const std::size_t group = std::min(team_size, largest_group);
    const Matrix& overlaps = matrices.overlaps;
    const auto sum_bins = [&](std::size_t lags) {
      (*program)["sum_bins"](Range(bins * team).padded_to(group), sums, crossed, matrix.first_slots,
                             overlap_sums, overlaps.first_slots, overlaps.slot_count,
                             matrices.least_variances, bins, static_cast<std::uint32_t>(lags),
                             normalization, results);
    };
    over_slices(matrix.slices.size() + overlaps.slices.size(), "sum_segments", sums, crossed,
                overlaps.slices, static_cast<std::uint32_t>(overlaps.slices.size()),
                overlaps.pixels, overlaps.weights, overlaps.next_weights, overlaps.slots,
                overlaps.next_slots, overlaps.slot_count, overlap_sums);
    if (error_model == ErrorModel::poisson) return sum_bins(axes.correlated_bins);
    // Covariances need the variances that the scatter replaces.
    if (axes.correlated_bins > 0) sum_bins(axes.correlated_bins);
    (*program)["sum_earlier_slots"](Range(bins).padded_to(group), sums, matrix.first_slots, bins,
                                    earlier);
    over_slices(matrix.slices.size(), "scatter_of_segments", earlier, sums);
    sum_bins(0);
  }

  Context context;
  Shape shape;
  Axes axes;
  Notes notes;
  ErrorModel error_model;
  MarkRules mark_rules;
  Matrices matrices;
  const Matrix& matrix = matrices.shares;
  std::size_t team;
  std::size_t largest_group;
  Buffer<Vector<float, 4>> sums;
  Buffer<Vector<float, 2>> earlier;
  Buffer<float> crossed;
  Buffer<float> overlap_sums;
  Buffer<float> results;

  PixelType prepared_type = PixelType::uint8;
  std::optional<Program> program;
  Buffer<std::byte> frame;
  MeasuredValues measured;
  std::vector<PixelRun> uploaded_runs;
  Buffer<PixelRun> masked_runs;
};

Integrator::Integrator(const Context& context, const Geometry& geometry, Shape shape,
                       const Options& options) {
  geometry.check();
  Geometry fitted = geometry;
  try {
    fitted.detector = geometry.detector.for_frames(shape);
  } catch (const Error& error) {
    refuse("the geometry does not fit: " + printable(error.what()));
  }
  state_ = std::make_unique<State>(context, Layout(fitted, options), fitted, options);
}

Integrator::Integrator(Integrator&&) noexcept = default;
Integrator& Integrator::operator=(Integrator&&) noexcept = default;
Integrator::~Integrator() = default;

Shape Integrator::shape() const {
  return state_->shape;
}

const Axes& Integrator::axes() const {
  return state_->axes;
}

const Notes& Integrator::notes() const {
  return state_->notes;
}

Pattern Integrator::integrate(FrameView frame, double normalization) {
  if (frame.shape() != shape()) {
    refuse("the frame is " + to_string(frame.shape()) + " pixels, not " + to_string(shape()));
  }
  const auto divisor = static_cast<float>(normalization);
  if (!(divisor > 0 && std::isnormal(divisor))) {
    refuse("the normalization " + science::shortest(normalization) +
           " is not a positive number that a float can hold");
  }
  const bool uses_marks = !state_->mark_rules.keep_marked;
  if (uses_marks && !frame.marks().problem.empty()) refuse(frame.marks().problem);
  state_->prepare_for(frame.type());
  state_->sum(frame, divisor);
  const std::size_t bins = axes().bins();
  const auto all = state_->results.map_for_reading();
  const auto part = [&](std::size_t index) {
    return std::vector(all.begin() + index * bins, all.begin() + (index + 1) * bins);
  };
  Pattern pattern{part(0), part(1), part(2)};
  if (axes().correlated_bins > 0) {
    pattern.correlations =
        correlation_coefficients({all.data() + 3 * bins, all.size() - 3 * bins}, bins);
  }
  return pattern;
}

}  // namespace surefoot::diffraction
