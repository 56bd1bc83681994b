#include "pixel_grid.hpp"

#include <algorithm>

#include "detectors.hpp"

namespace surefoot::diffraction {
namespace {

class PixelEdges {
 public:
  PixelEdges(std::size_t pixels, std::size_t chip, double widening) : edges_(pixels + 1) {
    const std::size_t in_chips = pixels / chip * chip;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const std::size_t joint = pixel % chip == 0 ? pixel : pixel + 1;
      const bool is_wide = joint % chip == 0 && joint > 0 && joint < in_chips;
      edges_[pixel + 1] = edges_[pixel] + (is_wide ? widening : 1);
    }
  }

  [[nodiscard]] double at(double place) const {
    const auto pixel = std::min(static_cast<std::size_t>(place), edges_.size() - 2);
    return edges_[pixel] +
           (place - static_cast<double>(pixel)) * (edges_[pixel + 1] - edges_[pixel]);
  }

 private:
  std::vector<double> edges_;
};

class ChipGrid : public PixelGrid {
 public:
  ChipGrid(Shape detector, Shape chip, double widening, double row_gap)
      : rows_(detector.rows, chip.rows, row_gap > 0 ? 1 : widening),
        columns_(detector.columns, chip.columns, widening),
        chip_rows_(chip.rows),
        row_gap_(row_gap) {}

  void locate(std::size_t pixel_row, double row, std::span<const double> columns,
              std::span<FacePoint> points) const override {
    const std::size_t gaps = pixel_row / chip_rows_;
    const double down = rows_.at(row) + static_cast<double>(gaps) * row_gap_;
    std::ranges::transform(columns, points.begin(),
                           [&](double column) { return FacePoint{down, columns_.at(column)}; });
  }

 private:
  PixelEdges rows_;
  PixelEdges columns_;
  std::size_t chip_rows_;
  double row_gap_;
};

class HexagonalGrid : public PixelGrid {
 public:
  void locate(std::size_t pixel_row, double row, std::span<const double> columns,
              std::span<FacePoint> points) const override {
    // The origin is at the tips of the first row, which reach a sixth of a row beyond a rectangle.
    const FacePoint shift{1.0 / 6, pixel_row % 2 == 1 ? 0.5 : 0};
    std::ranges::transform(columns, points.begin(), [&](double column) {
      return FacePoint{row + shift.row, column + shift.column};
    });
  }
};

}  // namespace

std::shared_ptr<const PixelGrid> chip_grid(Shape detector, Shape chip, double widening,
                                           double row_gap) {
  return std::make_shared<ChipGrid>(detector, chip, widening, row_gap);
}

std::shared_ptr<const PixelGrid> hexagonal_grid() {
  return std::make_shared<HexagonalGrid>();
}

FacePixels::FacePixels(const Detector& detector) : detector_(detector) {
  const std::size_t columns = detector.shape->columns;
  const auto step = static_cast<double>(detector.binning.columns);
  for (std::size_t column = 0; column <= columns; ++column) {
    edge_columns_.push_back(static_cast<double>(column) * step);
    if (column < columns) centre_columns_.push_back(edge_columns_.back() + step / 2);
  }
  above_.resize(columns + 1);
  centres_.resize(columns);
  below_.resize(columns + 1);
}

void FacePixels::go_to(std::size_t row) {
  if (flips_rows(detector_.orientation)) row = detector_.shape->rows - 1 - row;
  const std::size_t first = row * detector_.binning.rows;
  const std::size_t end = first + detector_.binning.rows;
  const PixelGrid& grid = *detector_.model->grid;
  grid.locate(first, static_cast<double>(first), edge_columns_, above_);
  grid.locate((first + end) / 2, static_cast<double>(first + end) / 2, centre_columns_, centres_);
  grid.locate(end - 1, static_cast<double>(end), edge_columns_, below_);
}

FacePixel FacePixels::operator[](std::size_t column) const {
  if (flips_columns(detector_.orientation)) column = centres_.size() - 1 - column;
  return {centres_[column],
          {above_[column], below_[column], below_[column + 1], above_[column + 1]}};
}

}  // namespace surefoot::diffraction
