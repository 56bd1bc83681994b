#include "backends/opencl/empty_kernels.hpp"

#include <gtest/gtest.h>

namespace surefoot::driver {
namespace {

TEST(EmptyKernels, OnlyKernelsWithoutParametersGetOne) {
  EXPECT_EQ(with_spare_parameters("kernel void a() {}__kernel\nvoid b( void\n) { f(); (void)0; }"),
            "kernel void a(int surefoot_spare) {}__kernel\nvoid b( int surefoot_spare\n) { f(); "
            "(void)0; }");
  for (const std::string untouched :
       {"#define K __kernel \n#define SYNC() barrier(1)\nfloat pi(void);",
        "kernel void k(void* p) { f(); printf(\"} in kernel k()\"); }", "int my_kernel(void);",
        "kernel f(", "/* kernel */int f(void);"}) {
    EXPECT_EQ(with_spare_parameters(untouched), untouched);
  }
}

}  // namespace
}  // namespace surefoot::driver
