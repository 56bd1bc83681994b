#include "backends/opencl/build_log.hpp"

#include <gtest/gtest.h>

namespace surefoot::driver {
namespace {

TEST(BuildLog, CountedLinesBecomeThoseThatTheSourceStates) {
  const std::string source =
      "#define OURS\n#line 1 \"main.cl\"\nthird\n#line 1 \"part.h\"\nfifth\n#line "
      "70\nseventh\neighth\n";
  EXPECT_EQ(
      with_stated_lines("<kernel>:1:2: a\n<kernel>:3:9: b\n<kernel>:5:1: c <kernel>:8", source),
      "<kernel>:1:2: a\nmain.cl:1:9: b\npart.h:1:1: c part.h:71");
  EXPECT_EQ(with_stated_lines("other.cl:3: <kernel>: x", source), "other.cl:3: <kernel>: x");
}

}  // namespace
}  // namespace surefoot::driver
