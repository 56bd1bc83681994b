#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "surefoot/error.hpp"

namespace surefoot::diffraction {

/// A frame may have up to 65,536 pixels a side, and 2^28 in all.
struct Shape {
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::size_t pixels() const { return rows * columns; }
  bool operator==(const Shape&) const = default;
};

/// "195 x 487": rows, then columns.
[[nodiscard]] std::string to_string(Shape shape);

enum class PixelType { uint8, uint16, uint32, uint64, int8, int16, int32, int64, float32, float64 };

[[nodiscard]] std::size_t size_of(PixelType type);

template <typename T>
concept Pixel = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <Pixel T>
inline constexpr PixelType pixel_type_of = static_cast<PixelType>(
    std::countr_zero(sizeof(T)) + (std::is_floating_point_v<T> ? 6 : 4 * std::is_signed_v<T>));

/// Pixels within `tolerance` of `value` hold no measurement.
struct Dummy {
  double value = 0;
  double tolerance = 0;
};

/// Pixels that follow each other, counted row after row.
struct PixelRun {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  bool operator==(const PixelRun&) const = default;
};

/// What a frame's file says about the pixels that hold no measurement.
struct Marks {
  std::optional<Dummy> dummy = {};    ///< From an EDF header.
  std::vector<PixelRun> masked = {};  ///< From a NeXus pixel mask.
  std::string problem = {};           ///< If the file has marks that could not be read: why.
};

/// Pixels that lie elsewhere: row after row, in this machine's byte order.
class FrameView {
 public:
  /// Throws unless the pixels fill the shape exactly. Any `marks` must outlive it, as the pixels
  /// must.
  FrameView(Shape shape, PixelType type, std::span<const std::byte> bytes,
            const Marks* marks = nullptr);
  template <std::ranges::contiguous_range Pixels>
    requires Pixel<std::ranges::range_value_t<Pixels>>
  FrameView(Shape shape, const Pixels& pixels)
      : FrameView(shape, pixel_type_of<std::ranges::range_value_t<Pixels>>,
                  std::as_bytes(std::span(pixels))) {}

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] PixelType type() const { return type_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] const Marks& marks() const { return *marks_; }

  [[nodiscard]] std::vector<float> to_floats() const;
  /// Fills `target` with the pixels from `first` on.
  void to_floats(std::size_t first, std::span<float> target) const;

 private:
  Shape shape_;
  PixelType type_;
  std::span<const std::byte> bytes_;
  const Marks* marks_;
};

/// An image that owns its pixels.
class Frame {
 public:
  Frame() = default;
  explicit Frame(FrameView pixels);

  /// Gives it another shape and type and no marks, keeping its memory, and returns the bytes to
  /// fill in.
  std::span<std::byte> reset(Shape shape, PixelType type);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] PixelType type() const { return type_; }
  [[nodiscard]] FrameView view() const { return {shape_, type_, bytes_, &marks}; }
  operator FrameView() const { return view(); }

  Marks marks;

 private:
  Shape shape_;
  PixelType type_ = PixelType::uint8;
  std::vector<std::byte> bytes_;
};

class FrameReader;

/// A TIFF, HDF5, EDF, CBF, .npy or Fit2D mask file of one frame or many, told by its contents.
/// Opening it reads only headers, unless it is packed with gzip or bzip2. Errors name the file. It
/// is safe from any thread, and copies share the file.
class FrameFile {
 public:
  /// "run.h5::/entry/data/data" names a dataset in an HDF5 file.
  explicit FrameFile(const std::string& name);

  /// At least 1. Where a stack is cut short, what is lost counts as a last frame that throws.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Shape shape(std::size_t index = 0) const;
  void read(std::size_t index, Frame& target) const;

 private:
  void check_index(std::size_t index) const;

  std::string name_;
  std::shared_ptr<const FrameReader> reader_;
};

/// The only frame of a file.
[[nodiscard]] Frame read_frame(const std::string& name);

/// libhdf5 and its plugins can crash or hang on a damaged file, and unpack one frame at a time. A
/// program that starts `main` with this call has HDF5 files read by copies of itself instead, side
/// by side, and such a failure is an ordinary error. In those copies the call does not return.
///
/// It also leaves out libhdf5's clean-up at exit, which crashes after a full disk. So the program
/// must close any HDF5 files of its own.
void guard_against_hdf5(int argc, char** argv);

}  // namespace surefoot::diffraction
