#pragma once

#include "tensor/tests/trial.hpp"

namespace surefoot::testing {

/// On the engine, or on the device that SUREFOOT_TEST_DEVICE names.
class Tensors : public ::testing::Test {
 protected:
  using Floats = Tensor<float>;
  using Doubles = Tensor<double>;
  using Ints = Tensor<int>;
  using Longs = Tensor<Index>;
  using Bools = Tensor<bool>;

  [[nodiscard]] tensor::Statistics counts() const { return tensor::statistics(context); }

  Context context{tested_devices().front()};
};

}  // namespace surefoot::testing

#define EXPECT_PRINTS(tensor, text) EXPECT_EQ((tensor).to_string(), text)
