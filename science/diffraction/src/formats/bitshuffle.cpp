// A chunk is cut into blocks, each of a multiple of 8 elements. A block has a row for each bit of
// an element, from the first byte's lowest, and a row has that bit of every element. Up to 7 last
// elements are stored as they are. A compressed chunk starts with its size and its blocks' size in
// bytes, and each block with its length, all big-endian.
#include "bitshuffle.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "hdf5.hpp"

namespace surefoot::diffraction {
namespace {

using Octets = std::span<const std::uint8_t>;
using Lanes = std::uint8_t __attribute__((vector_size(16)));
using WideLanes = std::uint64_t __attribute__((vector_size(16)));

enum class BlockPacking : unsigned { none = 0, lz4 = 2, zstd = 3 };

/// In each lane, bit j of row i changes places with bit i of row j.
inline void transpose_bits(std::array<WideLanes, 8>& rows) {
  constexpr std::array<std::uint64_t, 3> masks{0x5555555555555555, 0x3333333333333333,
                                               0x0f0f0f0f0f0f0f0f};
#pragma GCC unroll 3
  for (unsigned level = 0; level < 3; ++level) {
    const unsigned apart = 1U << level;
#pragma GCC unroll 8
    for (unsigned row = 0; row < 8; ++row) {
      if ((row & apart) != 0) continue;
      const WideLanes differ = ((rows[row] >> apart) ^ rows[row + apart]) & masks[level];
      rows[row + apart] ^= differ;
      rows[row] ^= differ << apart;
    }
  }
}

/// Restores 128 elements, from 16 bytes of each row.
template <std::size_t Size>
void unshuffle_128(const std::uint8_t* first_row, std::size_t row_bytes, std::uint8_t* target) {
  constexpr std::size_t count = 8 * Size;
  std::array<Lanes, count> streams;  // Stream i has byte i of 16 groups of 8 elements.
  for (std::size_t byte = 0; byte < Size; ++byte) {
    std::array<WideLanes, 8> rows;
#pragma GCC unroll 8
    for (std::size_t bit = 0; bit < 8; ++bit) {
      std::memcpy(&rows[bit], first_row + (8 * byte + bit) * row_bytes, sizeof(Lanes));
    }
    transpose_bits(rows);
#pragma GCC unroll 8
    for (std::size_t element = 0; element < 8; ++element) {
      streams[element * Size + byte] = std::bit_cast<Lanes>(rows[element]);
    }
  }
#pragma GCC unroll 6
  for (std::size_t woven = 1; woven < count; woven *= 2) {
    const std::array<Lanes, count> before = streams;
#pragma GCC unroll 32
    for (std::size_t at = 0; at < count / 2; ++at) {
      const Lanes a = before[at];
      const Lanes b = before[at + count / 2];
      streams[2 * at] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      streams[2 * at + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                    29, 14, 30, 15, 31);
    }
  }
  std::memcpy(target, streams.data(), sizeof streams);
}

void unshuffle(Octets block, std::size_t size, std::uint8_t* target) {
  const std::size_t elements = block.size() / size;
  const std::size_t row_bytes = elements / 8;
  const auto many = size == 1   ? unshuffle_128<1>
                    : size == 2 ? unshuffle_128<2>
                    : size == 4 ? unshuffle_128<4>
                    : size == 8 ? unshuffle_128<8>
                                : nullptr;
  std::size_t element = 0;
  for (; many != nullptr && element + 128 <= elements; element += 128) {
    many(&block[element / 8], row_bytes, target + element * size);
  }
  for (; element < elements; ++element) {
    for (std::size_t byte = 0; byte < size; ++byte) {
      unsigned value = 0;
      for (unsigned bit = 0; bit < 8; ++bit) {
        value |= (block[(8 * byte + bit) * row_bytes + element / 8] >> (element % 8) & 1U) << bit;
      }
      target[element * size + byte] = static_cast<std::uint8_t>(value);
    }
  }
}

class ShuffledChunk {
 public:
  ShuffledChunk(Octets stored, std::span<const unsigned> settings) : rest_(stored) {
    if (settings.size() < 3 || settings[2] == 0) damaged();
    element_ = settings[2];
    if (settings.size() > 4) packing_ = BlockPacking{settings[4]};
    if (packing_ == BlockPacking::none) {
      size = stored.size();
      const std::size_t usual = std::max<std::size_t>(8192 / element_ / 8 * 8, 128);
      block_ = element_ * (settings.size() > 3 && settings[3] > 0 ? settings[3] : usual);
    } else {
      size = take_number(8);
      block_ = take_number(4);
    }
    constexpr std::size_t largest_chunk = std::size_t{1} << 32;  // As in libhdf5.
    if (size == 0 || size >= largest_chunk || size % element_ != 0 || block_ == 0 ||
        block_ % (8 * element_) != 0) {
      damaged();
    }
  }

  void unpack(std::uint8_t* target) {
    const std::size_t shuffled = size - size % (8 * element_);
    std::vector<std::uint8_t> scratch(std::min(block_, shuffled));
    for (std::size_t done = 0; done < shuffled; done += block_) {
      const auto room = std::span(scratch).first(std::min(block_, shuffled - done));
      unshuffle(take_block(room), element_, target + done);
    }
    std::ranges::copy(take(size - shuffled), target + shuffled);
  }

  std::size_t size = 0;

 private:
  [[noreturn]] static void damaged() {
    throw Error(Fault::caller, "a bitshuffled chunk is damaged");
  }

  Octets take(std::size_t count) {
    if (count > rest_.size()) damaged();
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::size_t take_number(std::size_t bytes) {
    std::size_t number = 0;
    for (const std::uint8_t byte : take(bytes)) number = number << 8 | byte;
    return number;
  }

  Octets take_block(std::span<std::uint8_t> room) {
    if (packing_ == BlockPacking::none) return take(room.size());
    const Octets packed = take(take_number(4));
    std::size_t got = 0;
    if (packing_ == BlockPacking::zstd) {
      if (!zstd_) zstd_.reset(ZSTD_createDCtx());
      if (!zstd_) throw std::bad_alloc();
      got =
          ZSTD_decompressDCtx(zstd_.get(), room.data(), room.size(), packed.data(), packed.size());
    } else if (packing_ != BlockPacking::lz4) {
      throw Error(Fault::caller, "bitshuffle's compression is neither LZ4 nor Zstandard");
    } else if (std::max(packed.size(), room.size()) <= LZ4_MAX_INPUT_SIZE) {
      got = LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()),
                                reinterpret_cast<char*>(room.data()),
                                static_cast<int>(packed.size()), static_cast<int>(room.size()));
    }
    if (got != room.size()) damaged();
    return room;
  }

  Octets rest_;
  std::size_t element_ = 0;
  std::size_t block_ = 0;
  BlockPacking packing_ = BlockPacking::none;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr, ZSTD_freeDCtx};
};

std::size_t unpack_bitshuffle(unsigned /*flags*/, std::size_t setting_count,
                              const unsigned* settings, std::size_t stored, std::size_t* capacity,
                              void** buffer) noexcept {
  void* unpacked = nullptr;
  try {
    ShuffledChunk chunk({static_cast<const std::uint8_t*>(*buffer), stored},
                        {settings, setting_count});
    unpacked = H5allocate_memory(chunk.size, false);
    if (unpacked == nullptr) throw std::bad_alloc();
    chunk.unpack(static_cast<std::uint8_t*>(unpacked));
    H5free_memory(std::exchange(*buffer, unpacked));
    return *capacity = chunk.size;
  } catch (const std::exception& error) {
    H5free_memory(unpacked);
    H5Epush2(H5E_DEFAULT, "", "bitshuffle", 0, H5E_ERR_CLS, H5E_PLINE, H5E_CALLBACK, "%s",
             error.what());
    return 0;
  }
}

}  // namespace

bool register_bitshuffle() {
  static const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                                   .id = bitshuffle_filter,
                                   .encoder_present = 0,
                                   .decoder_present = 1,
                                   .name = "bitshuffle",
                                   .filter = unpack_bitshuffle};
  const Hdf5Access access;
  return H5Zregister(&filter) >= 0;
}

}  // namespace surefoot::diffraction
