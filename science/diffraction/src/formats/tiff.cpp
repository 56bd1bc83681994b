#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "header_fields.hpp"

namespace surefoot::diffraction {
namespace {

/// Lets libtiff read an InputFile, which may have been unpacked into memory.
struct TiffCursor {
  static TiffCursor& of(thandle_t handle) { return *static_cast<TiffCursor*>(handle); }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t wanted) {
    auto& [file, position] = of(handle);
    if (position >= file.size()) return 0;
    const auto count = std::min<std::uint64_t>(wanted, file.size() - position);
    try {
      file.read_at(position, {static_cast<std::byte*>(target), count});
    } catch (const Error&) {
      return -1;
    }
    position += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    auto& [file, position] = of(handle);
    return position = offset + (origin == SEEK_CUR   ? position
                                : origin == SEEK_END ? file.size()
                                                     : 0);
  }

  static tmsize_t write(thandle_t /*handle*/, void* /*bytes*/, tmsize_t /*count*/) { return -1; }
  static int close(thandle_t /*handle*/) { return 0; }
  static toff_t size(thandle_t handle) { return of(handle).file.size(); }

  const science::InputFile& file;
  std::uint64_t position = 0;
};

/// Each page is a frame, apart from previews. Pixels are taken as stored: the orientation tag is
/// ignored, as it is by the programs that calibrate detectors.
class TiffReader : public FrameReader {
 public:
  explicit TiffReader(OpenFile file) : file_(std::move(file)) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    // Not mapped, since a file that shrinks would then kill the process. Strips are not chopped.
    tiff_.reset(TIFFClientOpenExt(file_->path().c_str(), "rmc", &cursor_, TiffCursor::read,
                                  TiffCursor::write, TiffCursor::seek, TiffCursor::close,
                                  TiffCursor::size, nullptr, nullptr, options.get()));
    if (!tiff_) reject("damaged or truncated TIFF: " + error_);
    list_pages();
  }

  [[nodiscard]] std::size_t size() const override {
    return run_ ? run_length_ : pages_.size() + (damage_.empty() ? 0 : 1);
  }

  [[nodiscard]] Shape shape(std::size_t index) const override {
    if (run_) return run_->shape;
    if (index == pages_.size()) reject(damage_);
    return possible_shape(file_->path(), pages_[index].shape);
  }

  void read(std::size_t index, Frame& target) const override {
    if (run_) {
      StoredFrame frame = *run_;
      frame.offset += index * frame.bytes();
      return frame.read(*file_, target);
    }
    const Shape size = shape(index);
    const std::scoped_lock lock(mutex_);
    go_to(index);
    const PixelType type = page_type();
    const bool is_tiled = TIFFIsTiled(tiff()) != 0;
    const std::uint32_t blocks = is_tiled ? TIFFNumberOfTiles(tiff()) : TIFFNumberOfStrips(tiff());
    for (std::uint32_t block = 0; block < blocks; ++block) {
      require_bytes(*file_, TIFFGetStrileOffset(tiff(), block),
                    TIFFGetStrileByteCount(tiff(), block));
    }
    const Shape block =
        is_tiled
            ? Shape{field(TIFFTAG_TILELENGTH), field(TIFFTAG_TILEWIDTH)}
            : Shape{std::min<std::size_t>(field(TIFFTAG_ROWSPERSTRIP), size.rows), size.columns};
    if (shape_problem(block))
      reject("its tiles or strips of " + to_string(block) + " are impossible");
    read_blocks(size, block, is_tiled, target.reset(size, type));
  }

 private:
  struct Page {
    std::uint64_t directory;
    Shape shape;
  };

  static int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                          va_list arguments) {
    if (auto* message = static_cast<std::string*>(kept); message != nullptr && message->empty()) {
      std::array<char, 300> text{};
      std::vsnprintf(text.data(), text.size(), format, arguments);
      *message = text.data();
    }
    return 1;
  }

  [[noreturn]] void reject(const std::string& cause) const {
    science::reject_file(file_->path(), cause);
  }

  [[nodiscard]] TIFF* tiff() const { return tiff_.get(); }

  template <typename T = std::uint32_t>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff(), tag, &value);
    return value;
  }

  void go_to(std::size_t page) const {
    error_.clear();
    if (TIFFCurrentDirOffset(tiff()) == pages_[page].directory && is_on_a_page_) return;
    is_on_a_page_ = TIFFSetSubDirectory(tiff(), pages_[page].directory) != 0;
    if (!is_on_a_page_) reject("damaged TIFF: " + error_);
  }

  void list_pages() {
    const char* description = nullptr;
    TIFFGetField(tiff(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const HeaderFields notes(file_->path(), description != nullptr ? description : "", "\n", "=");
    for (std::size_t seen = 1;; ++seen) {
      if ((field(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
        pages_.push_back({TIFFCurrentDirOffset(tiff()),
                          {field(TIFFTAG_IMAGELENGTH), field(TIFFTAG_IMAGEWIDTH)}});
      }
      if (TIFFLastDirectory(tiff()) != 0) break;
      if (seen == most_headers) reject("it has over a million pages");
      error_.clear();
      is_on_a_page_ = TIFFReadDirectory(tiff()) != 0;
      if (is_on_a_page_) continue;
      damage_ = "damaged or truncated after page " + std::to_string(seen) + ": " + error_;
      break;
    }
    const std::uint64_t images = notes.text("ImageJ") ? notes.count("images").value_or(1) : 1;
    if (pages_.size() == 1 && images > 1) find_run(images);
  }

  /// ImageJ describes only the first frame of a large stack. The others follow it directly.
  void find_run(std::uint64_t images) {
    go_to(0);
    if (field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff()) != 0 ||
        field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 1) {
      damage_ = "truncated: it should have " + std::to_string(images) + " pages";
      return;
    }
    const StoredFrame first{shape(0), page_type(), TIFFIsBigEndian(tiff()) != 0,
                            TIFFGetStrileOffset(tiff(), 0)};
    require_bytes(*file_, first.offset, first.bytes());
    run_ = first;
    run_length_ = std::min(images, (file_->size() - first.offset) / first.bytes() + 1);
    if (run_length_ > most_frames) reject("it has over 2^27 frames");
  }

  [[nodiscard]] PixelType page_type() const {
    if (const auto samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL); samples != 1) {
      reject("it is a colour image, with " + std::to_string(samples) + " values to a pixel");
    }
    if (field(TIFFTAG_IMAGEDEPTH) > 1) reject("its pages are volumes, which is not supported");
    const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const char kind = format == SAMPLEFORMAT_INT      ? 'i'
                      : format == SAMPLEFORMAT_IEEEFP ? 'f'
                      : format <= SAMPLEFORMAT_VOID   ? 'u'
                                                      : '?';
    if (bits == 1) return PixelType::uint8;
    if (const auto type = pixel_type(kind, bits / 8); type && bits % 8 == 0) return *type;
    reject("its pixels of " + std::to_string(bits) + " bits and sample format " +
           std::to_string(format) + " are not supported");
  }

  void read_blocks(Shape size, Shape block, bool is_tiled, std::span<std::byte> pixels) const {
    const std::size_t width = pixels.size() / size.pixels();
    const bool is_bilevel = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 1;
    const std::size_t line = is_bilevel ? (block.columns + 7) / 8 : block.columns * width;
    const bool is_direct = !is_tiled && !is_bilevel;
    const auto scratch =
        std::make_unique_for_overwrite<std::byte[]>(is_direct ? 0 : line * block.rows);
    std::uint32_t index = 0;
    for (std::size_t top = 0; top < size.rows; top += block.rows) {
      const std::size_t rows = std::min(block.rows, size.rows - top);
      for (std::size_t left = 0; left < size.columns; left += block.columns, ++index) {
        std::byte* const corner = &pixels[(top * size.columns + left) * width];
        const auto wanted = static_cast<tmsize_t>(line * (is_tiled ? block.rows : rows));
        const auto decode = is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        if (TIFFGetStrileByteCount(tiff(), index) == 0 ||
            decode(tiff(), index, is_direct ? corner : scratch.get(), wanted) != wanted) {
          reject("damaged or truncated TIFF: " + (error_.empty() ? "pixels are missing" : error_));
        }
        const std::size_t columns = std::min(block.columns, size.columns - left);
        for (std::size_t row = 0; row < rows && !is_direct; ++row) {
          copy_line(&scratch[row * line], is_bilevel,
                    {corner + row * size.columns * width, columns * width});
        }
      }
    }
  }

  static void copy_line(const std::byte* source, bool is_bilevel, std::span<std::byte> target) {
    if (!is_bilevel) {
      std::memcpy(target.data(), source, target.size());
      return;
    }
    for (std::size_t at = 0; at < target.size(); ++at) {
      target[at] = source[at / 8] >> (7 - at % 8) & std::byte{1};
    }
  }

  OpenFile file_;
  TiffCursor cursor_{*file_};
  mutable std::mutex mutex_;
  mutable std::string error_;  // libtiff's first complaint.
  mutable bool is_on_a_page_ = true;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  std::vector<Page> pages_;
  std::string damage_;  // What follows the pages.
  std::optional<StoredFrame> run_;
  std::size_t run_length_ = 0;
};

}  // namespace

std::unique_ptr<FrameReader> open_tiff(OpenFile file) {
  return std::make_unique<TiffReader>(std::move(file));
}

}  // namespace surefoot::diffraction
