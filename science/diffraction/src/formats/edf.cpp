// The ESRF Data Format: blocks of a text header in braces, then pixels.
#include <zlib.h>

#include <cmath>
#include <exception>
#include <limits>

#include "header_fields.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t longest_edf_header = std::size_t{1} << 20;

PixelType edf_pixel_type(const HeaderFields& fields) {
  using enum PixelType;
  constexpr std::pair<std::string_view, PixelType> types[] = {
      {"unsignedbyte", uint8},     {"unsigned8", uint8},     {"unsignedchar", uint8},
      {"signedbyte", int8},        {"signed8", int8},        {"signedchar", int8},
      {"unsignedshort", uint16},   {"unsigned16", uint16},   {"unsignedshortinteger", uint16},
      {"signedshort", int16},      {"signed16", int16},      {"signedshortinteger", int16},
      {"unsignedinteger", uint32}, {"unsigned32", uint32},   {"unsignedlong", uint32},
      {"signedinteger", int32},    {"signed32", int32},      {"signedlong", int32},
      {"unsigned64", uint64},      {"signed64", int64},      {"floatvalue", float32},
      {"float", float32},          {"floatieee32", float32}, {"float32", float32},
      {"doublevalue", float64},    {"double", float64},      {"floatieee64", float64},
      {"doubleieee64", float64}};
  const auto name = fields.text("DataType");
  for (const auto& [known, type] : types) {
    if (name == known) return type;
  }
  fields.reject("DataType", "is not a known type of pixel");
}

/// By the ESRF's convention, a dummy that could not be told from 0 means that there is none.
std::optional<Dummy> edf_dummy(const HeaderFields& fields) {
  const double value = fields.number("Dummy").value_or(0);
  const double tolerance =
      std::abs(fields.number("DDummy").value_or(std::max(0.1, std::abs(value) * 1e-4)));
  if (std::abs(value) <= tolerance || !std::isfinite(static_cast<float>(value))) return {};
  return Dummy{value, tolerance};
}

struct EdfFrame {
  StoredFrame stored;
  std::optional<std::uint64_t> deflated_size;
  std::optional<Dummy> dummy;
};

class EdfReader : public FrameReader {
 public:
  explicit EdfReader(OpenFile file) : file_(std::move(file)) {
    try {
      for (std::uint64_t at = 0; at < file_->size();) at = add_block(at);
    } catch (const Error&) {
      if (frames_.empty()) throw;
      damage_ = std::current_exception();
    }
  }

  [[nodiscard]] std::size_t size() const override { return frames_.size() + (damage_ ? 1 : 0); }
  [[nodiscard]] Shape shape(std::size_t index) const override { return frame(index).stored.shape; }

  void read(std::size_t index, Frame& target) const override {
    read_pixels(frame(index), target);
    target.marks.dummy = frame(index).dummy;
  }

 private:
  void read_pixels(const EdfFrame& block, Frame& target) const {
    const auto& [stored, deflated_size, dummy] = block;
    if (!deflated_size) return stored.read(*file_, target);
    require_bytes(*file_, stored.offset, *deflated_size);
    constexpr std::size_t best_deflate_ratio = 1032;
    if (stored.bytes() / best_deflate_ratio > *deflated_size ||
        *deflated_size > std::numeric_limits<uInt>::max()) {
      reject("its compressed size cannot be that of a frame of " + to_string(stored.shape));
    }
    const auto pixels = target.reset(stored.shape, stored.type);
    inflate_exactly(file_->read_some(stored.offset, *deflated_size), pixels);
    if (stored.big_endian) swap_byte_order(pixels, size_of(stored.type));
  }

  [[noreturn]] void reject(const std::string& cause) const {
    science::reject_file(file_->path(), cause);
  }

  [[nodiscard]] const EdfFrame& frame(std::size_t index) const {
    if (index == frames_.size()) std::rethrow_exception(damage_);
    return frames_[index];
  }

  /// From `at` through the line of the closing brace. Empty if only padding is left.
  [[nodiscard]] std::string header_at(std::uint64_t at) const {
    for (std::size_t size = 1024; size <= longest_edf_header; size *= 4) {
      const std::string text = file_->read_some(at, size);
      const std::size_t start = text.find_first_not_of(std::string_view(" \t\r\n\0", 5));
      if (start != std::string::npos && text[start] != '{') {
        reject("there is no EDF header at byte " + std::to_string(at));
      }
      for (std::size_t end = text.find('}'); end != std::string::npos;
           end = text.find('}', end + 1)) {
        if (text.compare(end, 2, "}\n") == 0) return text.substr(0, end + 2);
        if (text.compare(end, 3, "}\r\n") == 0) return text.substr(0, end + 3);
      }
      if (text.size() == size) continue;
      if (start == std::string::npos) return {};
      reject("truncated: it ends within an EDF header");
    }
    reject("its EDF header does not end within 1 MiB");
  }

  /// Returns where the next block starts.
  std::uint64_t add_block(std::uint64_t at) {
    const std::string header = header_at(at);
    if (header.empty()) return file_->size();
    HeaderFields fields(file_->path(), std::string_view(header).substr(header.find('{') + 1), ";\n",
                        "=");
    const std::uint64_t data = at + header.size();
    auto size = fields.count("EDF_BinarySize");
    if (!size) size = fields.count("Size");
    if (at == 0 && fields.text("EDF_DataFormatVersion") && size.value_or(0) == 0) {
      // A general block has no pixels, and gives defaults to the others.
      if (header.size() > 65536) reject("its general EDF header is longer than 64 KiB");
      general_ = fields;
      return data;
    }
    if (general_) fields.fall_back_on(*general_);
    size = add_frames(fields, data, size);
    return *size < file_->size() - data ? data + *size : file_->size();
  }

  /// Returns the block's size.
  std::uint64_t add_frames(const HeaderFields& fields, std::uint64_t data,
                           std::optional<std::uint64_t> size) {
    if (fields.text("EDF_BinaryFileName")) {
      fields.reject("EDF_BinaryFileName",
                    "puts the pixels in another file, which is not supported");
    }
    const std::string order = fields.text("ByteOrder").value_or("lowbytefirst");
    if (order != "lowbytefirst" && order != "highbytefirst")
      fields.reject("ByteOrder", "is unknown");
    const std::uint64_t columns = fields.required_count("Dim_1");
    StoredFrame stored{possible_shape(file_->path(), {fields.required_count("Dim_2"), columns}),
                       edf_pixel_type(fields), order == "highbytefirst", data};
    const std::uint64_t layers = fields.count("Dim_3").value_or(1);
    if (layers == 0 || layers > most_headers - frames_.size()) {
      reject("it has a block of no frames, or over a million in all");
    }

    const auto dummy = edf_dummy(fields);
    const std::string compression = fields.text("Compression").value_or("none");
    if (compression.starts_with("gz") || compression.starts_with("z")) {
      if (!size || layers != 1) fields.reject("Compression", "needs a Size, and one frame a block");
      frames_.push_back({stored, size, dummy});
      return *size;
    }
    if (!compression.starts_with("no") && compression != "uncompressed") {
      fields.reject("Compression", "is not supported: only gzip and zlib are");
    }
    // Writers disagree on a long's size, and only the block's size tells.
    if (fields.text("DataType")->ends_with("long") && size == 2 * layers * stored.bytes()) {
      stored.type = stored.type == PixelType::int32 ? PixelType::int64 : PixelType::uint64;
    }
    const std::uint64_t needed = layers * stored.bytes();
    const auto padded = [&](std::uint64_t block) { return (needed + block - 1) / block * block; };
    if (size && size != needed && size != padded(512) && size != padded(1024)) {
      reject("its header gives " + std::to_string(*size) + " bytes of data, but a shape of " +
             to_string(stored.shape) + " and a type that need " + std::to_string(needed));
    }
    for (std::uint64_t layer = 0; layer < layers && stored.offset <= file_->size(); ++layer) {
      frames_.push_back({stored, {}, dummy});
      stored.offset += stored.bytes();
    }
    return size.value_or(needed);
  }

  void inflate_exactly(std::string packed, std::span<std::byte> pixels) const {
    z_stream stream{};
    constexpr int gzip_or_zlib = MAX_WBITS + 32;
    if (inflateInit2(&stream, gzip_or_zlib) != Z_OK) throw std::bad_alloc();
    stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    stream.next_out = reinterpret_cast<Bytef*>(pixels.data());
    stream.avail_out = static_cast<uInt>(pixels.size());
    const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    if (!is_whole) reject("its compressed pixels are damaged, or do not fit its shape");
  }

  OpenFile file_;
  std::optional<HeaderFields> general_;
  std::vector<EdfFrame> frames_;
  std::exception_ptr damage_;  // What follows the frames.
};

}  // namespace

std::unique_ptr<FrameReader> open_edf(OpenFile file) {
  return std::make_unique<EdfReader>(std::move(file));
}

}  // namespace surefoot::diffraction
