#include "source/half_use.hpp"

#include <gtest/gtest.h>

namespace surefoot {
namespace {

bool makes_halves(const char* text, const char* options = "") {
  return may_make_halves({.units = {{.text = text, .options = options}}});
}

TEST(HalfUse, TypesStoresAndUnseenHeadersCount) {
  EXPECT_TRUE(makes_halves("half4 h = 1;"));
  EXPECT_TRUE(makes_halves("vstorea_half4_rtz(v, 0, (void*)out);"));
  EXPECT_TRUE(makes_halves("out[0] = as_short(convert_half(x));"));
  EXPECT_TRUE(makes_halves("REAL h = 1;", "-DREAL=half"));
  EXPECT_TRUE(makes_halves("#include <unseen.h>\n"));
}

TEST(HalfUse, CommentsAndOtherNamesDoNot) {
  EXPECT_FALSE(makes_halves("short half_width = half_exp(2.0f); // half of it"));
}

}  // namespace
}  // namespace surefoot
