// The numbers, suggestions and plots of science/common.

#include <bit>
#include <cmath>
#include <random>

#include "common/numbers.hpp"
#include "common/plot.hpp"
#include "common/suggest.hpp"
#include "unit/api/support.hpp"

namespace surefoot::science {
namespace {

TEST(Numbers, ReadBackExactly) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 5000; ++i) {
    const auto value = std::bit_cast<double>(random());
    ASSERT_EQ(parse_number(shortest(value)),
              std::isfinite(value) ? std::optional(value) : std::nullopt);
  }
}

TEST(Numbers, AreWholeOrNothing) {
  EXPECT_EQ(parse_number("+1.5D2"), 150);
  for (const char* text : {"", " 1", "1 ", "1,5", "+-1", "0x10", "1e", "1e999", "inf", "nan"}) {
    EXPECT_FALSE(parse_number(text)) << text;
  }
  EXPECT_EQ(parse_integer("-2.5e6"), -2500000);
  EXPECT_EQ(parse_unsigned("18446744073709551615"), UINT64_MAX);
  for (const char* text : {"-1", "1.5", "18446744073709551616", "1e17"}) {
    EXPECT_FALSE(parse_unsigned(text)) << text;
  }
}

TEST(Suggestions, AreMadeOnlyForWhatIsClose) {
  const std::vector<std::string> names{"radius", "radius_polar", "length"};
  for (const char* word : {"raduis", "RADIUS", "rad"})
    EXPECT_EQ(nearest_name(word, names), "radius");
  EXPECT_EQ(nearest_name("polar", names), "radius_polar");
  EXPECT_EQ(suggestion("colour", names), "; the choices are radius, radius_polar, length");
}

TEST(Plots, KeepTextAsTextAndSurviveAnyValues) {
  using Values = std::vector<double>;
  for (const Values& values : {Values{},
                               {0, 0},
                               {5},
                               {1, 1 + 1e-15},
                               {-1e299, 1e299},
                               {1e-310, 1e-290},
                               {1e-299, 1e299},
                               {NAN, INFINITY, 2}}) {
    for (const bool logarithmic : {false, true}) {
      const PlotPanel panel{{"y", logarithmic}, {{"<b>&\x01\xFF", values, values, values}}};
      const std::string svg = to_svg({"'t'", {"x", logarithmic}, {panel}});
      EXPECT_HOLDS(svg, ">&#60;b&#62;&#38;\\x01\\xff<");
      EXPECT_EQ(svg.find("nan"), svg.npos);
      EXPECT_EQ(svg.find("inf"), svg.npos);
      EXPECT_LT(svg.size(), 20000);
    }
  }
  const PlotPanel panel{{"y", true}, {{"", {1, 2, 3}, {1, -1, 0}}}};
  EXPECT_HOLDS(to_svg({"", {"x"}, {panel}}), "points off the scale: 2");
}

}  // namespace
}  // namespace surefoot::science
