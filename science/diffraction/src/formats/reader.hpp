// What each file format implements. Every file is untrusted: sizes are checked before memory is
// taken for them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "../checks.hpp"
#include "common/files.hpp"
#include "surefoot/diffraction/frame.hpp"

namespace surefoot::diffraction {

/// As FrameFile, which checks the indices. Its calls may come from several threads at once.
class FrameReader {
 public:
  virtual ~FrameReader() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual Shape shape(std::size_t index) const = 0;
  virtual void read(std::size_t index, Frame& target) const = 0;
};

/// For formats in which each frame has a header to keep.
inline constexpr std::size_t most_headers = 1'000'000;
inline constexpr std::size_t most_frames = std::size_t{1} << 27;

using OpenFile = std::unique_ptr<const science::InputFile>;

[[nodiscard]] std::unique_ptr<FrameReader> open_cbf(OpenFile file);
[[nodiscard]] std::unique_ptr<FrameReader> open_edf(OpenFile file);
[[nodiscard]] std::unique_ptr<FrameReader> open_fit2d_mask(OpenFile file);
[[nodiscard]] std::unique_ptr<FrameReader> open_npy(OpenFile file);
[[nodiscard]] std::unique_ptr<FrameReader> open_tiff(OpenFile file);
/// An empty `dataset` leaves it to be found.
[[nodiscard]] std::unique_ptr<FrameReader> open_hdf5(const std::string& path,
                                                     const std::string& dataset);
/// The same in another process, if `guard_against_hdf5` was called and one can be started.
[[nodiscard]] std::unique_ptr<FrameReader> open_hdf5_guarded(const std::string& path,
                                                             const std::string& dataset);

/// The contents of a gzip or bzip2 file, in memory, under the same name. Null if it is neither.
[[nodiscard]] OpenFile unpacked(const science::InputFile& file);

/// Returns `shape`, or throws the file's name and what is wrong with it.
inline Shape possible_shape(const std::filesystem::path& path, Shape shape) {
  if (const auto problem = shape_problem(shape)) science::reject_file(path, *problem);
  return shape;
}

/// `kind` is NumPy's letter: 'u', 'i' or 'f'.
[[nodiscard]] std::optional<PixelType> pixel_type(char kind, std::size_t bytes);

/// Pixels that lie in a file as they would in memory, but for their byte order.
struct StoredFrame {
  Shape shape;
  PixelType type = PixelType::uint8;
  bool big_endian = false;
  std::uint64_t offset = 0;

  [[nodiscard]] std::size_t bytes() const { return shape.pixels() * size_of(type); }
  void read(const science::InputFile& file, Frame& target) const;
};

/// Throws that the file is truncated unless it has these bytes.
void require_bytes(const science::InputFile& file, std::uint64_t offset, std::uint64_t count);

void swap_byte_order(std::span<std::byte> bytes, std::size_t width);

}  // namespace surefoot::diffraction
