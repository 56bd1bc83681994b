#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "surefoot/context.hpp"
#include "surefoot/diffraction/geometry.hpp"

namespace surefoot::diffraction {

enum class Unit { q_nm, q_angstrom, two_theta_deg, two_theta_rad, r_mm };

/// How a pixel is shared between bins.
enum class Split {
  no,    ///< All goes to the bin of its centre.
  bbox,  ///< Evenly over a box around its corners.
  full,  ///< By the area of the polygon through its corners.
};

enum class ErrorModel {
  poisson,    ///< A pixel's variance is its count. A bin has at least one photon's.
  azimuthal,  ///< From the scatter of the pixels in a bin.
};

/// The names that pyFAI uses: "q_nm^-1", "bbox", "poisson".
[[nodiscard]] std::string to_string(Unit unit);
[[nodiscard]] std::string to_string(Split split);
[[nodiscard]] std::string to_string(ErrorModel model);

struct Interval {
  double low = 0;
  double high = 0;
};

struct Options {
  std::size_t points = 1000;
  /// 0 gives a 1D pattern, and more a cake. The two counts may multiply to 2^24.
  std::size_t azimuth_points = 0;
  Unit unit = Unit::q_nm;
  Split split = Split::bbox;
  /// By default, all that the unmasked pixels cover.
  std::optional<Interval> radial_range = {};
  /// In degrees. It may cross the seam, as {170, -170} or {170, 190}.
  std::optional<Interval> azimuth_range = {};
  /// Gives each bin exactly what lies inside it. Without it the results are pyFAI's, whose edge
  /// bins take more, and whose areas in a cake and of irregular pixels are approximate.
  bool exact = false;

  /// Pixels that are not zero here are left out, as well as the detector's gaps.
  std::optional<Frame> mask = {};
  std::optional<Frame> dark = {};
  std::optional<Frame> flat = {};
  /// It replaces the detector's and the file's, and then other negative values count.
  std::optional<Dummy> dummy = {};
  bool solid_angle = true;
  /// From -1 to 1. 0 is an unpolarised beam, which is corrected for too.
  std::optional<double> polarization = {};
  ErrorModel error_model = ErrorModel::poisson;
  /// Whether a 1D pattern of split pixels has `Pattern::correlations`. They cost next to nothing
  /// unless the bins are finer than the pixels.
  bool correlations = true;
  /// Leaves out only what `mask` and `dummy` name. Otherwise so are the detector's gaps, a frame's
  /// `Marks`, the largest values of its type, and negative values unless they are noise.
  bool keep_marked = false;
};

/// The centres of the bins.
struct Axes {
  Unit unit = Unit::q_nm;
  std::vector<double> radial;
  std::vector<double> azimuth;  ///< In degrees. Empty unless it is a cake.
  /// How many of the following bins each bin has a correlation coefficient with.
  std::size_t correlated_bins = 0;

  [[nodiscard]] std::size_t bins() const {
    return radial.size() * (azimuth.empty() ? 1 : azimuth.size());
  }
};

/// One value for each bin; a cake has one radial pattern for each azimuth. Empty bins hold zeros.
struct Pattern {
  std::vector<float> intensity;
  std::vector<float> sigma;
  std::vector<float> count;  ///< The sum of the fractions of pixels.
  /// Bins that share pixels have correlated errors. With k for `Axes::correlated_bins`, element
  /// i * k + j is the correlation coefficient of bin i with bin i + j + 1, or 0 past the last bin.
  std::vector<float> correlations = {};

  bool operator==(const Pattern&) const = default;
};

/// Names and values that say how a result was made.
using Notes = std::vector<std::pair<std::string, std::string>>;

/// Integrates frames of one shape, which may be binned. Making it costs some tens of frames' time,
/// so keep it. One thread at a time may use it. On one device, a frame always gives the same bits.
class Integrator {
 public:
  Integrator(const Context& context, const Geometry& geometry, Shape shape,
             const Options& options = {});
  Integrator(Integrator&&) noexcept;
  Integrator& operator=(Integrator&&) noexcept;
  ~Integrator();

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] const Axes& axes() const;
  /// The geometry and the options.
  [[nodiscard]] const Notes& notes() const;

  /// Intensity and sigma are divided by `normalization`, such as a monitor's count. Pixels that
  /// are not finite are left out, like dummies.
  [[nodiscard]] Pattern integrate(FrameView frame, double normalization = 1);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace surefoot::diffraction
