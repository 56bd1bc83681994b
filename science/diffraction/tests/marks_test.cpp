#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

constexpr Shape marked_shape{40, 50};

/// One bin over the whole of a plain detector.
Integrator averager(Options options = {}, const Context& context = Context("cpu")) {
  options.points = 1;
  options.split = Split::no;
  options.solid_angle = false;
  return {context, facing(marked_shape), marked_shape, options};
}

/// Tens, but for a gap of two rows and one dead pixel.
template <typename T>
std::vector<T> with_marks(T gap, T dead) {
  std::vector<T> pixels(marked_shape.pixels(), 10);
  std::fill_n(pixels.begin() + 500, 100, gap);
  pixels[1234] = dead;
  return pixels;
}

TEST(Marks, AreLeftOutWhateverTheDetectorIsCalled) {
  Integrator integrator = averager();
  const auto expect_left_out = [&](auto gap, decltype(gap) dead) {
    const Pattern pattern = integrator.integrate({marked_shape, with_marks(gap, dead)});
    EXPECT_EQ(pattern.intensity[0], 10) << +gap;
    EXPECT_EQ(pattern.count[0], 1899) << +gap;
  };
  expect_left_out(-1, -2);
  expect_left_out(-30, -60);
  expect_left_out(INT32_MIN, INT32_MAX);
  expect_left_out(std::uint8_t{255}, 255);
  expect_left_out(std::uint16_t{65535}, 65534);
  expect_left_out(UINT32_MAX, UINT32_MAX - 1);
  expect_left_out(std::int64_t{UINT32_MAX}, -1);
  expect_left_out(-1.0F, -2);
  expect_left_out(double{UINT32_MAX}, NAN);
}

TEST(Marks, AreNotTheNoiseLeftBySubtractingABackground) {
  Integrator integrator = averager();
  const auto expect_all_to_count = [&](const auto& pixels) {
    const Pattern pattern = integrator.integrate({marked_shape, pixels});
    EXPECT_EQ(pattern.count[0], 2000);
    EXPECT_NEAR(pattern.intensity[0], std::reduce(pixels.begin(), pixels.end(), 0.0) / 2000, 1e-5);
  };
  expect_all_to_count(random_pixels<int>(marked_shape, -20, 30));
  expect_all_to_count(random_pixels<int>(marked_shape, -2.5, 3));
  expect_all_to_count(random_pixels<float>(marked_shape, -3, 3));
  expect_all_to_count(with_marks(-0.25F, -1.5F));
  auto quarters = random_pixels<float>(marked_shape, -1.5, 9);
  for (float& pixel : quarters) pixel = std::round(4 * pixel) / 4;
  expect_all_to_count(quarters);
}

TEST(Marks, AreFoundAmongNoiseThatIsNotWhole) {
  auto pixels = random_pixels<float>(marked_shape, -3, 3);
  std::fill_n(pixels.begin() + 500, 100, -1);
  EXPECT_EQ(averager().integrate({marked_shape, pixels}).count[0], 1900);
}

TEST(Marks, GiveWayToTheUsersChoice) {
  const auto pixels = with_marks(-1, -2);
  EXPECT_EQ(averager({.dummy = Dummy{-2, 0}}).integrate({marked_shape, pixels}).count[0], 1999);
  EXPECT_EQ(averager({.keep_marked = true}).integrate({marked_shape, pixels}).count[0], 2000);
}

TEST(Marks, InADarkOrAFlatLeaveThePixelOut) {
  const std::vector<int> pixels(marked_shape.pixels(), 30);
  const Frame marked({marked_shape, with_marks<std::uint16_t>(65535, 65535)});
  EXPECT_EQ(averager({.dark = marked}).integrate({marked_shape, pixels}).intensity[0], 20);
  EXPECT_EQ(averager({.flat = marked}).integrate({marked_shape, pixels}).intensity[0], 3);
}

class FileMarks : public testing::AnyDevice {};
INSTANTIATE_TEST_SUITE_P(On, FileMarks, ::testing::ValuesIn(testing::tested_devices()));

TEST_P(FileMarks, HoldForTheirOwnFrameOnly) {
  Integrator integrator = averager({}, context);
  for (Frame frame : {Frame({marked_shape, with_marks<std::uint8_t>(77, 99)}),
                      Frame({marked_shape, with_marks<float>(77, 99)})}) {
    frame.marks = {.dummy = Dummy{99, 0.1}, .masked = {{500, 100}}};
    EXPECT_EQ(integrator.integrate(frame).intensity[0], 10);
    frame.marks = {.masked = {{0, 3}}};
    EXPECT_EQ(integrator.integrate(frame).count[0], 1997);
    frame.marks = {};
    EXPECT_EQ(integrator.integrate(frame).count[0], 2000);
    frame.marks = {.masked = {{1999, 2}}};
    EXPECT_REFUSED(integrator.integrate(frame), "marks lie outside");
  }
}

}  // namespace
}  // namespace surefoot::diffraction
