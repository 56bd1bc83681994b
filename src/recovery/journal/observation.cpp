#include "recovery/journal/observation.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "platform/cpu.hpp"
#include "support/copy.hpp"

namespace surefoot {
namespace {

/// A piece's hash is the sum of its blocks', so that threads can share the work.
constexpr std::size_t block_size = std::size_t{256} << 10;
constexpr std::size_t sample_size = 64;
constexpr std::size_t samples_of_a_read = 128;

ByteView block_of(ByteView data, std::size_t offset) {
  return data.subspan(offset, std::min(block_size, data.size() - offset));
}

std::uint64_t hash_of_block(ByteView data, std::size_t offset) {
  const ByteView block = block_of(data, offset);
  return XXH3_64bits_withSeed(block.data(), block.size(), offset);
}

/// Evenly spread, with the first bytes and the last among them.
Bytes take_samples(ByteView data, std::size_t count) {
  if (data.size() <= count * sample_size) return {data.begin(), data.end()};
  Bytes samples;
  samples.reserve(count * sample_size);
  const std::size_t last = (data.size() - sample_size) / 8;
  for (std::size_t index = 0; index < count; ++index) {
    const ByteView sample = data.subspan(last * index / (count - 1) * 8, sample_size);
    samples.insert(samples.end(), sample.begin(), sample.end());
  }
  return samples;
}

template <typename Transfer>
std::optional<std::vector<KeptPiece>> copy_pieces(const Transfer& transfer, ChunkPool& pool) {
  std::vector<KeptPiece> pieces;
  std::vector<ByteCopy> copies;
  for (std::uint64_t done = 0; done < transfer.extent.bytes();) {
    const Piece piece = next_piece(transfer.extent, done, pool.chunk_size());
    HostMemory value = pool.take(piece.extent.bytes());
    if (!value) return std::nullopt;
    const Layout in_host = piece.within(transfer.in_host);
    if (piece.extent.is_one_row()) {
      copies.push_back({value.get(), transfer.host.get() + in_host.offset, piece.extent.width});
    } else {
      copy_box(value.get(), packed(piece.extent), transfer.host.get(), in_host, piece.extent);
    }
    pieces.push_back({piece.within(transfer.in_buffer), piece.extent, std::move(value)});
    done += piece.extent.bytes();
  }
  copy_for_keeping(copies);
  return pieces;
}

/// Hashes the pieces' data, and copies it to those that have room for a value.
void hash_and_copy(std::span<KeptPiece> pieces, std::span<const ByteView> data) {
  struct Block {
    std::size_t piece;
    std::size_t offset;
    std::uint64_t hash;
  };
  std::vector<Block> blocks;
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    pieces[piece].hash = 0;
    for (std::size_t offset = 0; offset < data[piece].size(); offset += block_size) {
      blocks.push_back({piece, offset, 0});
    }
  }
  share_out(blocks.size(), [&](std::size_t index) {
    auto& [piece, offset, hash] = blocks[index];
    hash = hash_of_block(data[piece], offset);
    if (std::byte* value = pieces[piece].value.get()) {
      const ByteView block = block_of(data[piece], offset);
      os::copy_past_caches(value + offset, block.data(), block.size());
    }
  });
  for (const Block& block : blocks) {
    pieces[block.piece].hash = pieces[block.piece].hash.value_or(0) + block.hash;
  }
}

}  // namespace

Bytes KeptPiece::samples_of(ByteView data) const {
  return take_samples(data, (samples.size() + sample_size - 1) / sample_size);
}

std::optional<std::vector<KeptPiece>> keep_by_value(const Write& write, ChunkPool& pool) {
  return copy_pieces(write, pool);
}

std::optional<std::vector<KeptPiece>> keep_by_value(const Read& read, ChunkPool& pool) {
  return copy_pieces(read, pool);
}

std::vector<KeptPiece> observe(const Read& read, Detail detail, ChunkPool& pool) {
  const std::size_t samples =
      std::max<std::size_t>(2, samples_of_a_read / (read.extent.bytes() / pool.chunk_size() + 1));
  std::vector<KeptPiece> pieces;
  std::vector<ByteView> rows;
  Bytes box;
  for (std::uint64_t done = 0; done < read.extent.bytes(); done += pieces.back().extent.bytes()) {
    const Piece piece = next_piece(read.extent, done, pool.chunk_size());
    const Layout in_host = piece.within(read.in_host);
    ByteView data(read.host.get() + in_host.offset, piece.extent.bytes());
    if (!read.extent.is_one_row()) {
      box.resize(data.size());
      copy_box(box.data(), packed(piece.extent), read.host.get(), in_host, piece.extent);
      data = box;
    }
    pieces.push_back({.in_buffer = piece.within(read.in_buffer),
                      .extent = piece.extent,
                      .value = detail == Detail::value ? pool.take(data.size()) : nullptr,
                      .samples = take_samples(data, samples)});
    if (detail == Detail::samples) continue;
    if (read.extent.is_one_row()) {
      rows.push_back(data);
    } else {
      hash_and_copy({&pieces.back(), 1}, {&data, 1});
    }
  }
  if (!rows.empty()) hash_and_copy(pieces, rows);
  return pieces;
}

std::uint64_t hash_of(ByteView data) {
  std::uint64_t sum = 0;
  for (std::size_t offset = 0; offset < data.size(); offset += block_size) {
    sum += hash_of_block(data, offset);
  }
  return sum;
}

}  // namespace surefoot
