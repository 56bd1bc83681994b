#include <random>

#include "common/files.hpp"
#include "common/npy.hpp"
#include "read_anything.hpp"
#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

TEST(Readers, GiveThePixelsOfEverySample) {
  int seen = 0;
  for (const auto& entry : std::filesystem::directory_iterator(samples())) {
    const auto extension = entry.path().extension();
    if (extension == ".poni" || extension == ".spline" || extension == ".msk") continue;
    const FrameFile file(entry.path());
    Frame frame;
    for (std::size_t index = 0; index < file.size(); ++index, ++seen) {
      file.read(index, frame);
      ASSERT_EQ(frame.shape(), (Shape{5, 7})) << entry;
      const auto values = frame.view().to_floats();
      for (long at = 0; at < 35; ++at) {
        EXPECT_EQ(values[at], static_cast<float>(at * at * at * at * at - 9 + long(index)))
            << entry;
      }
    }
    EXPECT_REFUSED(file.shape(file.size()), "none is number");
  }
  EXPECT_EQ(seen, 14);
}

TEST(Readers, GiveTheBitsOfAFit2dMask) {
  const Frame mask = read_frame(samples() / "thirds.msk");
  ASSERT_EQ(mask.shape(), (Shape{5, 37}));
  const auto values = mask.view().to_floats();
  for (std::size_t at = 0; at < values.size(); ++at) EXPECT_EQ(values[at], at % 3 == 0 ? 1 : 0);
}

TEST(Readers, RefuseOrReadWhatIsMutated) {
  const testing::Scratch scratch;
  const std::string path = scratch.path() + "/mutant";
  const std::vector<std::string> words{
      "0",    "-1",  "65536", "4294967296", "99999999999999999999", "\xff\xff\xff\xff",
      "\x80", "}\n", "{"};
  int read = 0;
  int refused = 0;
  for (const auto& entry : std::filesystem::directory_iterator(samples())) {
    const std::string sample = science::read_file(entry.path(), 1 << 20);
    for (unsigned seed = 0; seed < 400; ++seed) {
      std::mt19937 random(seed);
      std::string bytes = sample;
      for (unsigned changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
        const std::size_t at = random() % bytes.size();
        const std::size_t digit = bytes.find_first_of("0123456789", at);
        const unsigned kind = random() % 8;
        if (kind == 0) {
          bytes.resize(at);
        } else if (kind < 4 && digit != std::string::npos) {
          bytes.replace(digit, 1, words[random() % words.size()]);
        } else {
          bytes[at] = static_cast<char>(random());
        }
      }
      scratch.write("mutant", bytes);
      ASSERT_NO_THROW(++(testing::read_anything(path) > 0 ? read : refused)) << entry << seed;
    }
  }
  EXPECT_GT(read, 400);
  EXPECT_GT(refused, 400);
}

TEST(Readers, NoticeEveryTruncation) {
  const testing::Scratch scratch;
  for (const char* name : {"deflated.edf", "fortran.npy", "tiled.tif", "frame.cbf.bz2",
                           "stack.tif.gz", "thirds.msk"}) {
    const std::string sample = science::read_file(samples() / name, 1 << 20);
    for (std::size_t size = 0; size < sample.size(); ++size) {
      scratch.write("cut", sample.substr(0, size));
      EXPECT_EQ(testing::read_anything(scratch.path() + "/cut"), 0) << name << " at " << size;
    }
  }
}

TEST(Readers, NoticeAShapeThatLeavesDataOver) {
  const testing::Scratch scratch;
  std::string edf = science::read_file(samples() / "stack.edf", 1 << 20);
  scratch.write("narrow", edf.replace(edf.find("Dim_1 = 7"), 9, "Dim_1 = 6"));
  EXPECT_REFUSED(FrameFile(scratch.path() + "/narrow"), "gives 140 bytes of data");
}

/// Stacks of one-row frames, in which a frame's first pixel is its number in the series.
Series numbered_series(const testing::Scratch& scratch, const std::vector<std::size_t>& lengths) {
  std::vector<std::string> names;
  int number = 0;
  for (const std::size_t length : lengths) {
    std::vector<int> pixels;
    for (std::size_t at = 0; at < length; ++at) pixels.insert(pixels.end(), {number++, 0});
    const std::string name = std::to_string(names.size()) + ".npy";
    scratch.write(name, length > 0 ? science::encode_npy(pixels, {length, 1, 2}) : "rubbish");
    number += length == 0 ? 1 : 0;
    names.push_back(scratch.path() + "/" + name);
  }
  return Series::of(names);
}

TEST(Streams, KeepTheOrderAndLoseOnlyTheBadFrame) {
  const testing::Scratch scratch;
  const Series series = numbered_series(scratch, {40, 1, 0, 25, 1});
  ASSERT_EQ(series.size(), 68U);
  EXPECT_EQ(series.origin(45).index, 3U);
  for (const std::size_t step : {1, 3, 100}) {
    FrameStream stream(series, *series.usual_shape(), 2, step);
    for (std::size_t frame = 2; frame < series.size(); frame += step) {
      if (frame == 41) {
        EXPECT_REFUSED(stream.next(), "2.npy: not a TIFF");
      } else {
        EXPECT_EQ(stream.next().view().to_floats()[0], static_cast<float>(frame));
      }
    }
    EXPECT_TRUE(stream.done());
    EXPECT_REFUSED(stream.next(), "no more frames");
  }
}

TEST(Streams, MayBeDroppedMidway) {
  const testing::Scratch scratch;
  FrameStream stream(numbered_series(scratch, {100}), {1, 2});
  EXPECT_EQ(stream.next().shape(), (Shape{1, 2}));
}

}  // namespace
}  // namespace surefoot::diffraction
