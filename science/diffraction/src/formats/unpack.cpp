// Files that are compressed as a whole.
#include <bzlib.h>
#include <zlib.h>

#include "reader.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t largest_unpacked = std::size_t{1} << 30;

enum class Decoded { more, end, damaged };

struct GzipDecoder {
  GzipDecoder() {
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() { inflateEnd(&stream); }

  Decoded decode() {
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_OK || status == Z_BUF_ERROR) return Decoded::more;
    return status == Z_STREAM_END ? Decoded::end : Decoded::damaged;
  }

  static constexpr std::string_view signature = "\x1f\x8b";
  z_stream stream{};
};

struct Bzip2Decoder {
  Bzip2Decoder() {
    if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  Bzip2Decoder(const Bzip2Decoder&) = delete;
  Bzip2Decoder& operator=(const Bzip2Decoder&) = delete;
  ~Bzip2Decoder() { BZ2_bzDecompressEnd(&stream); }

  Decoded decode() {
    const int status = BZ2_bzDecompress(&stream);
    if (status == BZ_OK) return Decoded::more;
    return status == BZ_STREAM_END ? Decoded::end : Decoded::damaged;
  }

  static constexpr std::string_view signature = "BZh";
  bz_stream stream{};
};

/// Appends one stream's contents, and returns how many bytes of `packed` it took.
template <typename Decoder>
std::size_t unpack_stream(const std::filesystem::path& path, std::span<char> packed,
                          std::string& contents) {
  Decoder decoder;
  auto& stream = decoder.stream;
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(packed.data());
  stream.avail_in = static_cast<unsigned>(packed.size());
  std::vector<char> piece(std::size_t{1} << 16);
  while (true) {
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(piece.data());
    stream.avail_out = static_cast<unsigned>(piece.size());
    const Decoded state = decoder.decode();
    if (state == Decoded::damaged) science::reject_file(path, "its compressed data is damaged");
    const std::size_t count = piece.size() - stream.avail_out;
    if (count > largest_unpacked - contents.size()) {
      science::reject_file(path, "too large: it holds more than 1 GiB; unpack it first");
    }
    contents.append(piece.data(), count);
    if (state == Decoded::end) return packed.size() - stream.avail_in;
    if (stream.avail_in == 0 && stream.avail_out > 0) {
      science::reject_file(path, "truncated: its compressed data ends too soon");
    }
  }
}

/// Parallel compressors write one stream after another.
template <typename Decoder>
OpenFile unpack_streams(const science::InputFile& file) {
  if (file.size() > largest_unpacked) {
    science::reject_file(file.path(), "too large: it has more than 1 GiB; unpack it first");
  }
  std::string packed = file.read_some(0, file.size());
  std::string contents;
  std::size_t at = 0;
  while (std::string_view(packed).substr(at).starts_with(Decoder::signature)) {
    at += unpack_stream<Decoder>(file.path(), std::span(packed).subspan(at), contents);
  }
  if (packed.find_first_not_of('\0', at) != std::string::npos) {
    science::reject_file(file.path(), "its compressed data is damaged, or followed by other data");
  }
  return std::make_unique<const science::InputFile>(file.path(), std::move(contents));
}

}  // namespace

OpenFile unpacked(const science::InputFile& file) {
  const std::string start = file.read_some(0, 3);
  if (start.starts_with(GzipDecoder::signature)) return unpack_streams<GzipDecoder>(file);
  if (start.starts_with(Bzip2Decoder::signature)) return unpack_streams<Bzip2Decoder>(file);
  return nullptr;
}

}  // namespace surefoot::diffraction
