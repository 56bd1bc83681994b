// Fit2D's distortion splines: two bicubic B-splines, which give how far each point of an image is
// displaced along x (columns) and y (rows), in pixels.
#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "detectors.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t largest_spline_file = std::size_t{1} << 22;
constexpr std::size_t most_knots = 1000;
constexpr std::size_t spline_order = 4;

/// The cubic B-splines that are not zero at a point.
struct Basis {
  std::size_t first = 0;
  std::array<double, spline_order> values{1};

  /// By de Boor's recurrence. A point beyond the knots is taken to lie on their edge.
  Basis(const std::vector<double>& knots, double x) {
    const auto inner = std::span(knots).subspan(spline_order, knots.size() - 2 * spline_order);
    x = std::clamp(x, knots[spline_order - 1], knots[knots.size() - spline_order]);
    first = static_cast<std::size_t>(std::ranges::upper_bound(inner, x) - inner.begin());
    const double* const after = &knots[first + spline_order];
    for (std::size_t degree = 1; degree < spline_order; ++degree) {
      double carried = 0;
      for (std::size_t at = 0; at < degree; ++at) {
        const double high = after[at];
        const double low = *(after + at - degree);
        const double part = high > low ? values[at] / (high - low) : 0;
        values[at] = carried + (high - x) * part;
        carried = (x - low) * part;
      }
      values[degree] = carried;
    }
  }

  [[nodiscard]] double dot(const double* coefficients) const {
    double sum = 0;
    for (std::size_t at = 0; at < spline_order; ++at) sum += values[at] * coefficients[first + at];
    return sum;
  }
};

struct Displacement {
  std::vector<double> x_knots;
  std::vector<double> y_knots;
  std::vector<double> coefficients;  // With y varying fastest.

  void add_along_row(double y, std::span<const double> xs, std::span<FacePoint> points,
                     double FacePoint::* axis) const {
    const Basis down(y_knots, y);
    std::vector<double> across(x_knots.size() - spline_order);
    for (std::size_t at = 0; at < across.size(); ++at) {
      across[at] = down.dot(&coefficients[at * (y_knots.size() - spline_order)]);
    }
    for (std::size_t at = 0; at < xs.size(); ++at) {
      points[at].*axis += Basis(x_knots, xs[at]).dot(across.data());
    }
  }
};

class SplineGrid : public PixelGrid {
 public:
  SplineGrid(Displacement x, Displacement y) : x_(std::move(x)), y_(std::move(y)) {}

  void locate(std::size_t /*pixel_row*/, double row, std::span<const double> columns,
              std::span<FacePoint> points) const override {
    std::ranges::transform(columns, points.begin(),
                           [&](double column) { return FacePoint{row, column}; });
    x_.add_along_row(row, columns, points, &FacePoint::column);
    y_.add_along_row(row, columns, points, &FacePoint::row);
  }

  [[nodiscard]] bool areas_count() const override { return true; }

 private:
  Displacement x_;
  Displacement y_;
};

/// The numbers under each heading.
class SplineSections {
 public:
  explicit SplineSections(std::string_view text) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trimmed(science::take_line(text));
      if (line.empty()) continue;
      if (line.find_first_of("0123456789+-.") != 0) {
        sections_.emplace_back(heading_key(line), std::vector<double>());
      } else if (!sections_.empty()) {
        add_numbers(line, number);
      }
    }
  }

  [[nodiscard]] const std::vector<double>& under(const std::string& heading) const {
    const auto found = std::ranges::find(sections_, heading_key(heading), &Section::first);
    if (found == sections_.end()) refuse("not a Fit2D spline: it has no line '" + heading + "'");
    return found->second;
  }

  [[nodiscard]] const std::vector<double>& under(const std::string& heading, double count) const {
    const std::vector<double>& numbers = under(heading);
    if (static_cast<double>(numbers.size()) == count) return numbers;
    refuse(heading + " has " + std::to_string(numbers.size()) + " numbers, where " +
           science::shortest(count) + " are needed");
  }

 private:
  using Section = std::pair<std::string, std::vector<double>>;

  static std::string heading_key(std::string_view line) {
    std::string key = lower_case(line);
    std::erase_if(key, [](char letter) { return letter < 'a' || letter > 'z'; });
    return key;
  }

  /// Fortran's fixed fields leave no blank before a minus sign.
  void add_numbers(std::string_view line, std::size_t line_number) {
    while (!(line = trimmed(line)).empty()) {
      std::size_t end = 1;
      while (end < line.size() && line[end] != ' ' && line[end] != '\t' &&
             (line[end] != '-' || std::string_view("EeDd").find(line[end - 1]) != line.npos)) {
        ++end;
      }
      const auto value = science::parse_number(line.substr(0, end));
      if (!value || std::abs(*value) > 1e9) {
        refuse("line " + std::to_string(line_number) + ": " +
               science::in_quotes(line.substr(0, end)) + " is not a number of at most 1e9");
      }
      sections_.back().second.push_back(*value);
      line.remove_prefix(end);
    }
  }

  std::vector<Section> sections_;
};

Displacement displacement(const SplineSections& sections, const std::string& heading) {
  const auto is_count = [](double knots) {
    return knots >= 2 * spline_order && knots <= most_knots && knots == std::trunc(knots);
  };
  const std::vector<double>& numbers = sections.under(heading);
  if (numbers.size() < 2 || !is_count(numbers[0]) || !is_count(numbers[1])) {
    refuse(heading + " must start with two counts of knots, from 8 to 1000");
  }
  const double across = numbers[0];
  const double down = numbers[1];
  const double count = 2 + across + down + (across - spline_order) * (down - spline_order);
  const auto x = sections.under(heading, count).begin() + 2;
  const auto y = x + static_cast<std::ptrdiff_t>(across);
  const auto coefficients = y + static_cast<std::ptrdiff_t>(down);
  const auto rises = [](auto first, auto end) {
    return std::is_sorted(first, end) && first[spline_order - 1] < first[spline_order] &&
           *(end - spline_order - 1) < *(end - spline_order);
  };
  if (!rises(x, y) || !rises(y, coefficients)) refuse("the knots of " + heading + " do not rise");
  return {{x, y}, {y, coefficients}, {coefficients, numbers.end()}};
}

}  // namespace

Detector read_spline(const std::string& path) {
  const std::string text = science::plain_text(path, science::read_file(path, largest_spline_file));
  try {
    const SplineSections sections(text);
    const auto& region = sections.under("VALID REGION", 4);
    const auto& sizes = sections.under("GRID SPACING, X-PIXEL SIZE, Y-PIXEL SIZE", 3);
    const auto side = [](double pixels) { return static_cast<std::size_t>(std::max(pixels, 0.0)); };
    DetectorModel model{
        .pixel1 = sizes[2] * 1e-6,
        .pixel2 = sizes[1] * 1e-6,
        .shape = {side(region[3] - region[1]), side(region[2] - region[0])},
        .grid = std::make_shared<SplineGrid>(displacement(sections, "X-DISTORTION"),
                                             displacement(sections, "Y-DISTORTION")),
        .spline_file = path};
    if (const auto problem = shape_problem(model.shape)) refuse("its VALID REGION: " + *problem);
    if (!(model.pixel1 > 0 && model.pixel2 > 0)) refuse("its pixel sizes are not positive");
    return detector_of("Detector", std::move(model));
  } catch (const Error& error) {
    science::reject_file(path, error.what());
  }
}

}  // namespace surefoot::diffraction
