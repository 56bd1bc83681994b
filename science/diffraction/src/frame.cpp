#include "surefoot/diffraction/frame.hpp"

#include <algorithm>
#include <cstring>

#include "checks.hpp"

namespace surefoot::diffraction {
namespace {

const Marks no_marks;

template <typename Visitor>
void with_pixel_type(PixelType type, const Visitor& visit) {
  const auto any_of = [&](auto... zeros) {
    return ((type == pixel_type_of<decltype(zeros)> && (visit(zeros), true)) || ...);
  };
  if (!any_of(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, std::int8_t{},
              std::int16_t{}, std::int32_t{}, std::int64_t{}, 0.0F, 0.0)) {
    refuse("there is no pixel type " + std::to_string(static_cast<int>(type)));
  }
}

}  // namespace

std::string to_string(Shape shape) {
  return std::to_string(shape.rows) + " x " + std::to_string(shape.columns);
}

std::size_t size_of(PixelType type) {
  std::size_t size = 0;
  with_pixel_type(type, [&](auto pixel) { size = sizeof pixel; });
  return size;
}

FrameView::FrameView(Shape shape, PixelType type, std::span<const std::byte> bytes,
                     const Marks* marks)
    : shape_(shape), type_(type), bytes_(bytes), marks_(marks != nullptr ? marks : &no_marks) {
  if (const auto problem = shape_problem(shape)) refuse(*problem);
  if (const std::size_t needed = shape.pixels() * size_of(type); bytes.size() != needed) {
    refuse("a frame of " + to_string(shape) + " needs " + std::to_string(needed) + " bytes, not " +
           std::to_string(bytes.size()));
  }
}

std::vector<float> FrameView::to_floats() const {
  std::vector<float> values(shape_.pixels());
  to_floats(0, values);
  return values;
}

void FrameView::to_floats(std::size_t first, std::span<float> target) const {
  if (first > shape_.pixels() || target.size() > shape_.pixels() - first) {
    refuse("a frame of " + to_string(shape_) + " has no " + std::to_string(target.size()) +
           " pixels after the first " + std::to_string(first));
  }
  with_pixel_type(type_, [&](auto pixel) {
    const std::byte* source = bytes_.data() + first * sizeof pixel;
    for (float& value : target) {
      std::memcpy(&pixel, source, sizeof pixel);
      source += sizeof pixel;
      value = static_cast<float>(pixel);
    }
  });
}

Frame::Frame(FrameView pixels)
    : marks(pixels.marks()),
      shape_(pixels.shape()),
      type_(pixels.type()),
      bytes_(pixels.bytes().begin(), pixels.bytes().end()) {}

std::span<std::byte> Frame::reset(Shape shape, PixelType type) {
  if (const auto problem = shape_problem(shape)) refuse(*problem);
  bytes_.resize(shape.pixels() * size_of(type));
  shape_ = shape;
  type_ = type;
  marks = {};
  return bytes_;
}

}  // namespace surefoot::diffraction
