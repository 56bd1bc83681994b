// Fit2D's masks: a header of 1024 bytes, then a bit for each pixel, in rows of 32-bit words.
#include <array>

#include "reader.hpp"

namespace surefoot::diffraction {
namespace {

class Fit2dMaskReader : public FrameReader {
 public:
  explicit Fit2dMaskReader(OpenFile file) : file_(std::move(file)) {
    std::array<std::uint32_t, 6> words{};
    file_->read_at(0, std::as_writable_bytes(std::span(words)));
    shape_ = possible_shape(file_->path(), {words[5], words[4]});
  }

  [[nodiscard]] std::size_t size() const override { return 1; }
  [[nodiscard]] Shape shape(std::size_t /*index*/) const override { return shape_; }

  void read(std::size_t /*index*/, Frame& target) const override {
    constexpr std::size_t header_bytes = 1024;
    const std::size_t row_bytes = (shape_.columns + 31) / 32 * 4;
    require_bytes(*file_, header_bytes, shape_.rows * row_bytes);
    std::vector<std::byte> bits(shape_.rows * row_bytes);
    file_->read_at(header_bytes, bits);
    std::byte* pixel = target.reset(shape_, PixelType::uint8).data();
    for (std::size_t row = 0; row < shape_.rows; ++row) {
      for (std::size_t column = 0; column < shape_.columns; ++column) {
        *pixel++ = (bits[row * row_bytes + column / 8] >> (column % 8)) & std::byte{1};
      }
    }
  }

 private:
  OpenFile file_;
  Shape shape_;
};

}  // namespace

std::unique_ptr<FrameReader> open_fit2d_mask(OpenFile file) {
  return std::make_unique<Fit2dMaskReader>(std::move(file));
}

}  // namespace surefoot::diffraction
