// A wave whose pixels are neighbours, and all inside the image, moves them as one run after one
// scalar test. Other waves take a path that is kept short, since every access has a copy of it.

#include "compiler/vectorise/pixels.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/vectorise/transpose.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace images;

namespace {

/// Past this, loading the pixels in between costs more than a gather.
constexpr std::int64_t largest_step = 4;
constexpr unsigned widest_pixel = 16;

/// Where the pixels lie if the strides hold.
struct Run {
  Value* start = nullptr;  ///< The lowest address.
  Value* is_usable = nullptr;
};

/// Where each lane's nearest pixel lies.
struct Places {
  Value* base = nullptr;
  Value* offsets = nullptr;
  Value* are_inside = nullptr;
};

class PixelMover {
 public:
  PixelMover(Wave& wave, const PixelAccess& access)
      : wave_(wave),
        builder_(wave.builder),
        access_(access),
        pattern_(pattern_of(access, wave.strides)),
        size_(access.pixel_size()),
        records_{builder_.getInt32Ty(), access.words(), Align(1)} {}

  Parts load() {
    if (!pattern_.step) return load_anywhere();
    const std::int64_t step = *pattern_.step;
    const Run run = find_run(step);
    if (size_ == widest_pixel && step == 1) {
      const Parts start = wave_.choose(
          run.is_usable, [&] { return Parts{run.start}; }, [&] { return Parts{collect()}; });
      return load_run(start.front(), 1);
    }
    return wave_.choose(
        run.is_usable, [&] { return load_run(run.start, step); },
        [&] {
          const Places places = find_places();
          return with_border(gather(places), places);
        });
  }

  void store() {
    const Parts words = wave_.parts(access_.stored);
    Value* staged = staging();
    const auto distribute = [&](const Places& places) {
      copy_lanes(builder_.CreateAnd(places.are_inside, builder_.CreateFreeze(wave_.mask())), places,
                 staged);
      return Parts{};
    };
    if (!pattern_.in_one_row || (pattern_.step && *pattern_.step != 1)) {
      store_run(staged, words);
      distribute(find_places());
      return;
    }
    std::optional<Places> places;
    if (!pattern_.step) places = find_places();
    Run run = places ? run_through(*places) : find_run(1);
    if (places) run.is_usable = builder_.CreateAnd(run.is_usable, all(places->are_inside));
    if (!wave_.all_active())
      run.is_usable =
          builder_.CreateAnd(run.is_usable, builder_.CreateFreeze(wave_.mask_is_full()));
    store_run(builder_.CreateSelect(run.is_usable, run.start, staged), words);
    wave_.choose(
        run.is_usable, [] { return Parts{}; },
        [&] { return distribute(places ? *places : find_places()); });
  }

 private:
  [[nodiscard]] unsigned run_length(std::int64_t step) const {
    return wave_.lanes * std::max<std::int64_t>(std::abs(step), 1);
  }

  Value* all(Value* mask) {
    Value* set = wave_.bits(mask);
    return builder_.CreateICmpEQ(set, Constant::getAllOnesValue(set->getType()));
  }

  Run find_run(std::int64_t step) {
    Value* row = access_.pixels;
    Value* holds = builder_.getTrue();
    const auto first_of = [&](Value* coordinate) {
      const AffineValue known = wave_.affine(coordinate);
      if (known.holds != builder_.getTrue())
        holds = builder_.CreateAnd(builder_.CreateFreeze(known.holds), holds);
      return known.first;
    };
    // The test is one comparison, with a limit that loops along the row do not change.
    const Axis& x = access_.axes.front();
    const unsigned length = run_length(step);
    Value* limit = builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, x.extent,
                                                  builder_.getInt32(length - 1));
    for (const Axis& axis : reverse(drop_begin(access_.axes))) {
      const Position position =
          position_along(builder_, {first_of(axis.coordinate), axis.extent, axis.pitch});
      row = builder_.CreatePtrAdd(row, position.offset);
      if (access_.outside == Outside::zeros)
        limit = builder_.CreateSelect(position.is_inside, limit, builder_.getInt32(0));
    }
    Value* lowest = builder_.CreateFreeze(first_of(x.coordinate));
    if (step < 0) lowest = builder_.CreateSub(lowest, builder_.getInt32(length - 1));
    Value* offset = builder_.CreateMul(builder_.CreateZExt(lowest, x.pitch->getType()), x.pitch);
    return {builder_.CreatePtrAdd(row, offset),
            builder_.CreateAnd(builder_.CreateICmpULT(lowest, limit), holds)};
  }

  Places find_places() {
    Type* offset = builder_.getIntNTy(wave_.compilation.facts.small ? 32 : 64);
    Places places{access_.pixels, Constant::getNullValue(wave_.vector_of(offset)),
                  wave_.splat(builder_.getTrue())};
    for (const Axis& axis : reverse(access_.axes)) {
      Position position;
      if (wave_.varies(axis.coordinate)) {
        position =
            position_along(builder_, {wave_.vector(axis.coordinate), wave_.splat(axis.extent),
                                      wave_.splat(builder_.CreateTrunc(axis.pitch, offset))});
        places.offsets = builder_.CreateAdd(position.offset, places.offsets);
      } else {
        position = position_along(builder_, axis);
        places.base = builder_.CreatePtrAdd(places.base, position.offset);
        position.is_inside = wave_.splat(position.is_inside);
      }
      places.are_inside = builder_.CreateAnd(position.is_inside, places.are_inside);
    }
    return places;
  }

  /// Coordinates that come from floats have no stride, but are often neighbours all the same.
  Run run_through(const Places& places) {
    Value* first = builder_.CreateExtractElement(places.offsets, std::uint64_t{0});
    Value* in_a_run = builder_.CreateAdd(wave_.splat(first), wave_.steps(first->getType(), size_));
    return {builder_.CreatePtrAdd(places.base, first),
            all(builder_.CreateICmpEQ(places.offsets, in_a_run))};
  }

  Parts load_anywhere() {
    const Places places = find_places();
    if (!pattern_.in_one_row) return with_border(gather(places), places);
    const Run run = run_through(places);
    return with_border(
        wave_.choose(
            run.is_usable, [&] { return load_run(run.start, 1); }, [&] { return gather(places); }),
        places);
  }

  Parts with_border(Parts words, const Places& places) {
    if (access_.outside != Outside::zeros) return words;
    for (Value*& word : words)
      word =
          builder_.CreateSelect(places.are_inside, word, Constant::getNullValue(word->getType()));
    return words;
  }

  /// What holds one word of a pixel in memory.
  [[nodiscard]] Type* unit() const { return builder_.getIntNTy(8 * std::min(size_, 4U)); }

  /// Takes the words of `lanes` pixels from a vector of units, `step` pixels apart.
  Parts deinterleave(Value* units, std::int64_t step) {
    const int words = static_cast<int>(records_.count);
    const int first = step < 0 ? static_cast<int>(run_length(step)) - 1 : 0;
    Parts parts;
    for (int word = 0; word < words; ++word) {
      SmallVector<int, max_lanes> order;
      for (unsigned lane = 0; lane < wave_.lanes; ++lane)
        order.push_back((first + static_cast<int>(lane * step)) * words + word);
      parts.push_back(builder_.CreateZExt(builder_.CreateShuffleVector(units, order),
                                          wave_.vector_of(records_.element)));
    }
    return parts;
  }

  Parts addresses_in_run(Value* start, std::int64_t step) {
    const std::int64_t first = step < 0 ? run_length(step) - 1 : 0;
    Parts addresses;
    for (std::int64_t lane = 0; lane < wave_.lanes; ++lane)
      addresses.push_back(
          builder_.CreatePtrAdd(start, builder_.getInt64((first + lane * step) * size_)));
    return addresses;
  }

  Parts load_run(Value* start, std::int64_t step) {
    if (records_.suit_pieces(wave_.lanes))
      return load_in_pieces(wave_, records_, addresses_in_run(start, step));
    Type* units = FixedVectorType::get(unit(), run_length(step) * records_.count);
    return deinterleave(builder_.CreateAlignedLoad(units, start, Align(1)), step);
  }

  void store_run(Value* start, const Parts& words) {
    if (records_.suit_pieces(wave_.lanes))
      return store_in_pieces(wave_, records_, addresses_in_run(start, 1), words);
    Value* units = words.size() == 1 ? builder_.CreateTrunc(words.front(), wave_.vector_of(unit()))
                                     : builder_.CreateShuffleVector(
                                           concatenateVectors(builder_, words),
                                           createInterleaveMask(wave_.lanes, words.size()));
    builder_.CreateAlignedStore(units, start, Align(1));
  }

  Value* gather_integers(unsigned bytes, Value* base, Value* offsets) {
    return builder_.CreateMaskedGather(wave_.vector_of(builder_.getIntNTy(8 * bytes)),
                                       builder_.CreatePtrAdd(base, offsets), Align(1));
  }

  /// The processor gathers nothing shorter than a word. An aligned one lies in its pixel's page.
  Value* gather_short_pixels(const Places& places) {
    Type* offset = places.offsets->getType()->getScalarType();
    Value* lead = builder_.CreateAnd(builder_.CreatePtrToInt(places.base, offset), 3);
    Value* offsets = builder_.CreateAdd(places.offsets, wave_.splat(lead));
    Value* words = gather_integers(4, builder_.CreatePtrAdd(places.base, builder_.CreateNeg(lead)),
                                   builder_.CreateAnd(offsets, ~std::uint64_t{3}));
    Value* skipped = builder_.CreateTrunc(builder_.CreateAnd(offsets, 3), words->getType());
    return builder_.CreateAnd(builder_.CreateLShr(words, builder_.CreateShl(skipped, 3)),
                              maxUIntN(8 * size_));
  }

  Parts gather(const Places& places) {
    if (size_ < 4 && wave_.target().gather) return {gather_short_pixels(places)};
    if (size_ < widest_pixel) {
      Type* units = FixedVectorType::get(unit(), wave_.lanes * records_.count);
      return deinterleave(
          builder_.CreateBitCast(gather_integers(size_, places.base, places.offsets), units), 1);
    }
    Parts pixels;
    for (unsigned lane = 0; lane < wave_.lanes; ++lane) {
      pixels.push_back(
          builder_.CreatePtrAdd(places.base, builder_.CreateExtractElement(places.offsets, lane)));
    }
    if (records_.suit_pieces(wave_.lanes)) return load_in_pieces(wave_, records_, pixels);
    for (Value*& pixel : pixels)
      pixel = builder_.CreateAlignedLoad(word_type(builder_.getContext(), size_), pixel, Align(1));
    return deinterleave(concatenateVectors(builder_, pixels), 1);
  }

  /// Room for a run, in the image's address space.
  Value* staging() {
    AllocaInst* room = wave_.temporary(FixedVectorType::get(unit(), wave_.lanes * records_.count));
    return builder_.CreateAddrSpaceCast(room, access_.pixels->getType());
  }

  /// Makes a run of the lanes' pixels, and returns its start.
  Value* collect() {
    const Places places = find_places();
    Value* staged = staging();
    const bool has_border = access_.outside == Outside::zeros;
    if (has_border)
      builder_.CreateMemSet(staged, builder_.getInt8(0), wave_.lanes * size_, Align(1));
    copy_lanes(has_border ? places.are_inside : wave_.splat(builder_.getTrue()), places, staged);
    return staged;
  }

  /// A loop that moves the pixels of some lanes between their places and a run, in the lanes'
  /// order.
  void copy_lanes(Value* mask, const Places& places, Value* run) {
    AllocaInst* offsets = wave_.temporary(places.offsets->getType());
    builder_.CreateAlignedStore(places.offsets, offsets, offsets->getAlign());
    for_each_lane(wave_, mask, [&](Value* lane) {
      Type* offset = places.offsets->getType()->getScalarType();
      Type* pixel = FixedVectorType::get(unit(), records_.count);
      Value* from = builder_.CreatePtrAdd(
          places.base, builder_.CreateLoad(offset, builder_.CreateGEP(offset, offsets, lane)));
      Value* to = builder_.CreateGEP(pixel, run, lane);
      if (access_.stored != nullptr) std::swap(from, to);
      builder_.CreateAlignedStore(builder_.CreateAlignedLoad(pixel, from, Align(1)), to, Align(1));
    });
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  const PixelAccess& access_;
  PixelPattern pattern_;
  unsigned size_;
  Records records_;
};

}  // namespace

PixelPattern pattern_of(const PixelAccess& access, const Strides& strides) {
  const bool in_one_row = all_of(drop_begin(access.axes), [&](const Axis& axis) {
    const std::optional<Stride> stride = strides.of(axis.coordinate);
    return stride && stride->step == 0;
  });
  const std::optional<Stride> along = strides.of(access.axes.front().coordinate);
  if (!in_one_row || !along || std::abs(along->step) > largest_step) return {in_one_row};
  return {true, along->step};
}

Parts widen_pixel_access(Wave& wave, const PixelAccess& access) {
  PixelMover mover(wave, access);
  if (access.stored == nullptr) return mover.load();
  mover.store();
  return {};
}

}  // namespace surefoot::compiler
