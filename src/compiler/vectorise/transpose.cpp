#include "compiler/vectorise/transpose.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr unsigned piece_bits = 128;

unsigned piece_length(const Records& records) {
  return piece_bits / records.element->getScalarSizeInBits();
}

/// Takes runs of `run` elements in turn from the same half of each piece of `left` and `right`.
Value* unpack(Wave& wave, Value* left, Value* right, unsigned length, unsigned run, unsigned half) {
  SmallVector<int, max_lanes> order;
  for (unsigned at = 0; at < wave.lanes; ++at) {
    const unsigned within = at % length;
    const unsigned from = at - within + half * length / 2 + within / (2 * run) * run + within % run;
    order.push_back(static_cast<int>(from + within / run % 2 * wave.lanes));
  }
  return wave.builder.CreateShuffleVector(left, right, order);
}

/// Transposes the square that the two or four rows have in each piece.
Parts transposed(Wave& wave, const Parts& rows) {
  const unsigned length = rows.size();
  Parts pairs;
  for (unsigned row = 0; row < length; ++row)
    pairs.push_back(unpack(wave, rows[row & ~1U], rows[row | 1U], length, 1, row % 2));
  if (length == 2) return pairs;
  Parts columns;
  for (unsigned row = 0; row < length; ++row)
    columns.push_back(unpack(wave, pairs[row / 2], pairs[row / 2 + 2], length, 2, row % 2));
  return columns;
}

}  // namespace

bool Records::suit_pieces(unsigned lanes) const {
  const unsigned bits = element->getScalarSizeInBits();
  return (bits == 32 || bits == 64) && 2 * count * bits > piece_bits &&
         lanes >= piece_length(*this);
}

Parts load_in_pieces(Wave& wave, const Records& records, ArrayRef<Value*> addresses) {
  IRBuilder<>& builder = wave.builder;
  const unsigned length = piece_length(records);
  Parts fields;
  for (unsigned first = 0; first < records.count; first += length) {
    const unsigned used = std::min(length, records.count - first);
    Parts rows;
    for (unsigned row = 0; row < length; ++row) {
      Parts pieces;
      for (unsigned lane = row; lane < wave.lanes; lane += length) {
        Value* piece = builder.CreateAlignedLoad(
            FixedVectorType::get(records.element, used),
            builder.CreateConstGEP1_64(records.element, addresses[lane], first), records.alignment);
        pieces.push_back(
            builder.CreateShuffleVector(piece, createSequentialMask(0, used, length - used)));
      }
      rows.push_back(pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces));
    }
    const Parts columns = transposed(wave, rows);
    fields.append(columns.begin(), columns.begin() + used);
  }
  return fields;
}

void store_in_pieces(Wave& wave, const Records& records, ArrayRef<Value*> addresses,
                     const Parts& fields) {
  IRBuilder<>& builder = wave.builder;
  const unsigned length = piece_length(records);
  Parts rows;
  for (unsigned first = 0; first < records.count; first += length) {
    Parts columns(ArrayRef<Value*>{fields}.drop_front(first).take_front(length));
    columns.resize(length, columns.back());
    rows.append(transposed(wave, columns));
  }
  // Lane by lane, so that records which overlap end up as in scalar code.
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    for (unsigned first = 0; first < records.count; first += length) {
      const unsigned used = std::min(length, records.count - first);
      Value* piece = builder.CreateShuffleVector(
          rows[first + lane % length], createSequentialMask(lane - lane % length, used, 0));
      builder.CreateAlignedStore(
          piece, builder.CreateConstGEP1_64(records.element, addresses[lane], first),
          records.alignment);
    }
  }
}

}  // namespace surefoot::compiler
