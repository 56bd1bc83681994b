// What a NumPy user expects. The printed values are NumPy's.

#include <climits>
#include <sstream>

#include "tensor/tests/fixture.hpp"

namespace surefoot::testing {
namespace {

template <typename A, typename B, typename Result>
constexpr bool adds_to =
    std::same_as<decltype(std::declval<A>() + std::declval<B>()), Tensor<Result>>;

static_assert(adds_to<Tensor<float>, double, float> && adds_to<long, Tensor<int>, int>);
static_assert(adds_to<Tensor<int>, float, double> && adds_to<Tensor<bool>, int, Index>);
static_assert(adds_to<Tensor<float>, Tensor<int>, double> &&
              adds_to<Tensor<float>, Tensor<bool>, float>);
static_assert(adds_to<Tensor<int>, Tensor<Index>, Index> &&
              adds_to<Tensor<bool>, Tensor<bool>, bool>);
static_assert(std::same_as<decltype(Tensor<int>() / Tensor<int>()), Tensor<double>>);
static_assert(std::same_as<decltype(Tensor<int>().sum()), Tensor<Index>>);
static_assert(std::same_as<decltype(sqrt(Tensor<int>())), Tensor<double>>);

TEST_F(Tensors, TheFirstExample) {
  const surefoot::Tensor<float> c(context, {{3, 2, 4}, {9, 7, 5}});
  std::ostringstream out;
  out << c.t();
  EXPECT_EQ(out.str(), "[[3. 9.]\n [2. 7.]\n [4. 5.]]");
  EXPECT_EQ((matmul(c.t(), c) + 1.0f).sum().item(), 531);
}

TEST_F(Tensors, BracesGiveTheShape) {
  EXPECT_EQ(Floats(context, 3).shape(), Shape{});
  EXPECT_EQ(Floats(context, {3}).shape(), Shape{1});
  EXPECT_EQ(Floats(context, {{3}, {4}}).shape(), (Shape{2, 1}));
  EXPECT_EQ(Floats(context, {{{1, 2}}}).shape(), (Shape{1, 1, 2}));
  EXPECT_EQ(Floats(context, {{}, {}}).shape(), (Shape{2, 0}));
  EXPECT_PRINTS(Bools(context, std::vector{true, false}, {-1, 1}), "[[ True]\n [False]]");
}

TEST_F(Tensors, IntegersDivideWithoutTrapsAndWrap) {
  const Ints a(context, {7, -7, 7, -7, 5, INT_MIN});
  const Ints b(context, {2, 2, -2, -2, 0, -1});
  EXPECT_EQ(floor_divide(a, b).to_vector(), (std::vector{3, -4, -4, 3, 0, INT_MIN}));
  EXPECT_PRINTS(a % b, "[ 1  1 -1 -1  0  0]");
  EXPECT_PRINTS(fmod(a, b), "[ 1 -1  1 -1  0  0]");
  EXPECT_PRINTS((a / b).narrow(0, 3, 2), "[3.5 inf]");
  EXPECT_EQ((abs(a[-1]) - 1).item(), INT_MAX);
  EXPECT_PRINTS(pow(b, abs(b) + 1), "[ 8  8 -8 -8  0  1]");
  EXPECT_TRUE((a < (Index{1} << 40)).all().item());
  EXPECT_PRINTS((~b & 7) ^ (b | 1), "[ 6  6 -2 -2  6 -1]");
  const Index large = (Index{1} << 62) + 1;
  EXPECT_EQ((Longs(context, {large}) + 2).max().item(), large + 2);
}

TEST_F(Tensors, RealsDivideAsInPython) {
  const Doubles a(context, {5.5, -5.5, 1, 0, 1, -1});
  const Doubles b(context, {2, 2, 0.1, -3, 0, INFINITY});
  EXPECT_PRINTS(floor_divide(a, b), "[ 2. -3.  9. -0. inf -1.]");
  EXPECT_PRINTS(a % b, "[ 1.5  0.5  0.1 -0.   nan  inf]");
  const Floats whole = Floats::arange(context, 1, 4000).evaluate();
  EXPECT_EQ((a[4] / UINT64_MAX).item(), 0x1p-64);
  EXPECT_REFUSED(Longs(context, 1) + UINT64_MAX, "does not fit int64");
  EXPECT_TRUE((whole * 41 / whole == 41 && sqrt(whole * whole) == whole).all().item());
}

TEST_F(Tensors, NanSpreadsAndIsFoundFirst) {
  const Floats a(context, {1, NAN, -INFINITY, NAN});
  EXPECT_PRINTS(stack({minimum(a, 0), maximum(0, a), clamp(a, -1, 0.5), sign(a)}),
                "[[ 0.   nan -inf  nan]\n [ 1.   nan  0.   nan]\n"
                " [ 0.5  nan -1.   nan]\n [ 1.   nan -1.   nan]]");
  EXPECT_PRINTS(isnan(a) == (a != a) && isinf(a) == !(isfinite(a) || isnan(a)),
                "[ True  True  True  True]");
  EXPECT_PRINTS(a.min(), "nan");
  EXPECT_EQ(a.argmin().item(), 1);
  EXPECT_TRUE(a.all().item());
  EXPECT_FALSE(allclose(a, a));
  EXPECT_EQ(Floats::full(context, {100}, -INFINITY).argmax().item(), 0);
  EXPECT_EQ(a.cast<int>().to_vector(), (std::vector{1, 0, INT_MIN, 0}));
}

TEST_F(Tensors, EmptyOnesReduceToTheIdentity) {
  const Floats none = Floats::zeros(context, {0, 2});
  EXPECT_PRINTS(none + 1, "[]");
  EXPECT_PRINTS(
      stack({none.sum(0), none.prod(0), none.mean(0), none.var(0), none.norm(INFINITY, 0)}).t()[0],
      "[ 0.  1. nan nan  0.]");
  EXPECT_TRUE(none.all().item());
  EXPECT_FALSE(none.any().item());
  EXPECT_EQ(none.max(1, tensor::keepdims).shape(), (Shape{0, 1}));
  EXPECT_REFUSED(none.max(0), "max: shape (0, 2) has no elements along the reduced axes");
  EXPECT_EQ(none.index(1, Ints(context, {1, 0, -1})).shape(), (Shape{0, 3}));
  EXPECT_REFUSED(none.index(1, Ints(context, {2})), "out of range for axis 1 of shape (0, 2)");
  EXPECT_PRINTS(matmul(none.t(), none), "[[0. 0.]\n [0. 0.]]");
}

TEST_F(Tensors, LongFloatSumsStayAccurate) {
  constexpr Index count = 20'000'000;
  const Floats tenth = Floats(context, 0.1F).expand({count});
  const double exact = count * double{0.1F};
  EXPECT_NEAR(tenth.sum().item(), exact, 1e-6 * exact);
  EXPECT_NEAR(tenth.narrow(0, 0, count / 10).cumsum()[-1].item(), exact / 10, 1e-6 * exact);
  const Floats columns = Floats(context, 0.1F).expand({10'000, 1024}).cumsum(0);
  EXPECT_NEAR(columns.item({-1, -1}), 1000, 2e-3);
  const Floats far = Floats::arange(context, 100'000) % 2 + 10'000;
  EXPECT_NEAR(far.var().item(), 0.25, 1e-4);
  EXPECT_PRINTS(Floats(context, {1, 3}).var(tensor::all_axes, 2), "inf");
}

TEST_F(Tensors, AZeroEndsAProductThatWouldOverflow) {
  const Floats counting = Floats::arange(context, 5000);
  EXPECT_EQ(counting.prod().item(), 0);
  EXPECT_FALSE(counting.cumprod().any().item());
  EXPECT_EQ((counting + 1).prod().item(), INFINITY);
  EXPECT_PRINTS(Floats(context, {0, INFINITY}).prod(), "nan");
}

TEST_F(Tensors, MathsFunctionsMatchTheHosts) {
  const Doubles x(context, {0.25, 0.5, 0.75});
  Doubles found = Doubles::zeros(context, {3});
  std::vector<double> wanted(3);
  double weight = 1;
  // A weighted total, so that many functions share a kernel.
  const auto add = [&](const Doubles& result, double (*function)(double)) {
    weight += 0.37;
    found += weight * result;
    for (int at = 0; at < 3; ++at) wanted[at] += weight * function(0.25 * (at + 1));
  };
#define ADD(name) add(x.name(), std::name)
  ADD(sqrt), ADD(cbrt), ADD(exp), ADD(exp2), ADD(expm1), ADD(log), ADD(log2), ADD(log10),
      ADD(log1p);
  ADD(sin), ADD(cos), ADD(tan), ADD(asin), ADD(acos), ADD(atan), ADD(sinh), ADD(cosh), ADD(tanh);
  ADD(asinh), ADD(atanh), ADD(erf), ADD(erfc), ADD(lgamma), ADD(floor), ADD(ceil), ADD(trunc);
#undef ADD
  add(acosh(x + 1), [](double v) { return std::acosh(v + 1); });
  add(round(x * 10), [](double v) { return std::rint(v * 10); });
  add(rsqrt(x), [](double v) { return 1 / std::sqrt(v); });
  add(reciprocal(-x), [](double v) { return -1 / v; });
  add(x.clone().sigmoid_(), [](double v) { return 1 / (1 + std::exp(-v)); });
  add(pow(x, 1.5) + pow(x, 2) + pow(2, x),
      [](double v) { return std::pow(v, 1.5) + v * v + std::exp2(v); });
  add(atan2(x, 2) * hypot(x, 3), [](double v) { return std::atan2(v, 2) * std::hypot(v, 3); });
  add(addcdiv(x, square(x), copysign(x, -1), 3), [](double v) { return -2 * v; });
  EXPECT_TRUE(allclose(found, Doubles(context, wanted), 1e-13, 0)) << found;
}

TEST_F(Tensors, RangesAndProducts) {
  EXPECT_PRINTS(Ints::arange(context, 5, -2, -3), "[ 5  2 -1]");
  EXPECT_PRINTS(Floats::arange(context, 0, 1, 0.25), "[0.   0.25 0.5  0.75]");
  EXPECT_PRINTS(Doubles::linspace(context, 1, 2, 5), "[1.   1.25 1.5  1.75 2.  ]");
  EXPECT_EQ(Floats::linspace(context, 0.1, 0.7, 1000)[-1].item(), 0.7F);
  EXPECT_PRINTS(Floats::linspace(context, 3, 4, 1), "[3.]");
  const Floats a = outer(Floats(context, {1, 2}), Floats(context, {3, 4, 5}));
  EXPECT_PRINTS(a.diagonal(1), "[ 4. 10.]");
  EXPECT_PRINTS(a.diagonal(-1), "[6.]");
  const Floats eye = Floats::eye(context, 3, 2);
  EXPECT_PRINTS(addmm(Floats(context, {1, 2}), a, eye, 10, 2), "[[16. 28.]\n [22. 36.]]");
  EXPECT_PRINTS(Floats::full(context, {2, 2}, NAN).addmm_(a, eye, 0), "[[3. 4.]\n [6. 8.]]");
  EXPECT_EQ(bmm(a.expand({4, 2, 3}), eye.expand({4, 3, 2})).sum().item(), 84);
}

TEST_F(Tensors, LargeProductsAreExact) {
  // Sizes that fill a GPU with its large tiles, and that take a CPU several stretches.
  for (const Shape& sizes : {Shape{1500, 21, 1501}, Shape{70, 1100, 45}}) {
    const auto whole_numbers = [&](Index rows, Index columns) {
      return floor(Floats::uniform(context, {rows, columns}, rows, -9, 9));
    };
    const Floats a = whole_numbers(sizes[0], sizes[1]);
    const Floats b = whole_numbers(sizes[1], sizes[2]);
    EXPECT_TRUE(array_equal(matmul(a, b), (a.unsqueeze(2) * b).sum(1)));
  }
}

TEST_F(Tensors, LargeTransposesAndScansAreExact) {
  const Shape shape{2, 1030, 1027};
  const Ints counting = Ints::arange(context, count_in(shape)).reshape(shape);
  const Ints turned = counting.transpose().clone().evaluate();
  const Ints wanted = Ints::arange(context, 2).reshape({2, 1, 1}) * (1030 * 1027) +
                      Ints::arange(context, 1027).unsqueeze(1) + Ints::arange(context, 1030) * 1027;
  EXPECT_TRUE(array_equal(turned, wanted));
  Doubles sum = (counting.cast<double>() * 2).evaluate().transpose().clone().evaluate();
  sum += counting.cast<double>().evaluate().transpose() - counting.transpose().cast<double>() * 2;
  EXPECT_TRUE(array_equal(sum, wanted.cast<double>()));
  const Longs next = Longs::arange(context, counting.size());
  EXPECT_TRUE(array_equal(2 * counting.cumsum(), next * (next + 1)));
  EXPECT_EQ((counting % 100'003).argmax().item(), 100'002);
}

void expect_running_sums(const Tensor<int>& a, Index axis) {
  const std::vector<int> values = a.to_vector();
  std::vector<Index> sums(values.begin(), values.end());
  const Shape shape = a.shape();
  const Index step = count_in(Shape(shape.begin() + axis + 1, shape.end()));
  for (Index at = 0; at < a.size(); ++at) {
    if (at / step % shape[axis] != 0) sums[at] += sums[at - step];
  }
  EXPECT_TRUE(a.cumsum(axis).to_vector() == sums) << ::testing::PrintToString(shape);
}

TEST_F(Tensors, ScansOfEveryCutAreExact) {
  const auto numbers = [&](const Shape& shape) {
    return (Ints::arange(context, count_in(shape)) % 1021).reshape(shape).evaluate();
  };
  // Several strips with a ragged edge; one strip in chunks; batches; and lines of several blocks.
  expect_running_sums(numbers({263, 4133}), 0);
  expect_running_sums(numbers({1031, 70}), 0);
  expect_running_sums(numbers({5, 35, 64}), 1);
  expect_running_sums(numbers({3, 4500, 9}), 1);
  expect_running_sums(numbers({9, 300}), 1);
  expect_running_sums(numbers({67, 17'001}), 1);
  // Transposed operands, and lines long enough for slabs.
  expect_running_sums(numbers({517, 531}).t(), 0);
  expect_running_sums(numbers({517, 531}).t(), 1);
  expect_running_sums(numbers({2, 517, 1045}).transpose().flip(1), 2);
  expect_running_sums(numbers({4'300'021}), 0);
  expect_running_sums(numbers({2, 2'200'003}).flip(1), 1);

  // These products are exact, and pass through numbers that no float holds.
  const Ints turn = Ints::arange(context, 600).unsqueeze(1);
  const Floats factors = where(turn < 300, Floats::full(context, {70}, 2), 0.5F).evaluate();
  EXPECT_TRUE(array_equal(factors.cumprod(0)[-2], Floats::full(context, {70}, 2)));
}

TEST_F(Tensors, ResultsThatPassTheCachesAreExact) {
  constexpr Index rows = 2061, columns = 2056;  // Rows of whole cache lines, and a ragged edge.
  const auto numbers = (Ints::arange(context, rows * columns) % 1021).evaluate();
  const Ints a = numbers.reshape({columns, rows}).t();
  expect_running_sums(a, 0);
  expect_running_sums(a, 1);
  const auto wide = a.cast<Index>().contiguous().evaluate();
  EXPECT_TRUE(array_equal(wide, a));
  EXPECT_TRUE(array_equal((a + wide).contiguous().evaluate(), wide * 2));
}

TEST_F(Tensors, WorkWithTransposedOperandsIsExact) {
  constexpr Index rows = 531, columns = 1045;
  const auto numbers = [&](const Shape& shape, int period) {
    return (Ints::arange(context, count_in(shape)) % period).reshape(shape).evaluate();
  };
  const Ints a = numbers({2, columns, rows}, 101).transpose();
  const Ints b = numbers({columns, rows}, 89).t();
  const Ints c = numbers({2, rows, columns}, 97);
  const Ints plain_a = a.contiguous().evaluate(), plain_b = b.contiguous().evaluate();
  EXPECT_TRUE(array_equal((a * 3 - b + c).evaluate(), plain_a * 3 - plain_b + c));
  EXPECT_TRUE(array_equal((a * b - a * c).evaluate(), plain_a * plain_b - plain_a * c));
  EXPECT_TRUE(array_equal((a > b).evaluate(), plain_a > plain_b));

  const Ints product = (plain_a * c).evaluate();
  EXPECT_EQ((a * c).sum().item(), product.sum().item());
  EXPECT_EQ((a * c).argmax().item(), product.argmax().item());
  for (const Index axis : {1, 2}) {
    EXPECT_TRUE(array_equal((a * c).sum(axis), product.sum(axis)));
    EXPECT_TRUE(array_equal((a * c).argmax(axis), product.argmax(axis)));
    EXPECT_TRUE(allclose((a * c).var(axis), product.var(axis)));
  }
}

TEST_F(Tensors, ADriversGroupsFoldOperandsThatDisagreeOnTheDenseAxis) {
  const Context driver(tested_devices().back());
  constexpr Index batches = 2, rows = 531, columns = 1045;
  const Ints numbers = (Ints::arange(driver, batches * rows * columns) % 101).evaluate();
  const Ints product = numbers.reshape({batches, columns, rows}).transpose() *
                       numbers.reshape({batches, rows, columns});
  std::vector<Index> sums(batches * rows), places(batches * rows);
  for (Index line = 0; line < batches * rows; ++line) {
    Index greatest = -1;
    for (Index column = 0; column < columns; ++column) {
      const Index crossed = (line / rows * columns + column) * rows + line % rows;
      const Index value = crossed % 101 * ((line * columns + column) % 101);
      sums[line] += value;
      if (value > greatest) places[line] = column;
      greatest = std::max(greatest, value);
    }
  }
  EXPECT_EQ(product.sum(2).cast<Index>().to_vector(), sums);
  EXPECT_EQ(product.argmax(2).to_vector(), places);
}

TEST_F(Tensors, RandomOnesFollowTheirSeedAndDistribution) {
  constexpr Index count = 100'000;
  const std::vector<float> drawn = Floats::uniform(context, {10, 10}, 42).to_vector();
  const std::vector<double> precise = Doubles::uniform(context, {100}, 42).to_vector();
  for (std::size_t at = 0; at < drawn.size(); ++at) {
    ASSERT_EQ(drawn[at], Philox(42, at).next_float());
    ASSERT_EQ(precise[at], Philox(42, at).next_double());
  }
  EXPECT_LT(Floats::uniform(context, {count}, 1, 1000, 1000.01).max().item(), 1000.01F);
  const Floats normal = Floats::normal(context, {count}, 7, 3, 2).evaluate();
  EXPECT_NEAR(normal.mean().item(), 3, 0.03);
  EXPECT_NEAR(normal.std().item(), 2, 0.02);
  EXPECT_NEAR((normal > 7).mean().item(), 0.02275, 0.002);
  EXPECT_NEAR(Doubles::normal(context, {count}, 8).var().item(), 1, 0.02);
  EXPECT_NEAR(Bools::bernoulli(context, {count}, 9, 0.3).mean().item(), 0.3, 0.006);
  EXPECT_PRINTS(bernoulli(Floats(context, {0, 1, 1, 0}), 5), "[False  True  True False]");
}

TEST_F(Tensors, ErrorsShowTheShapes) {
  Floats a = Floats::zeros(context, {2, 3});
  const Floats b = Floats::zeros(context, {4});
  EXPECT_REFUSED(a + b, "add: shapes (2, 3) and (4,) do not broadcast");
  EXPECT_REFUSED(a[0] += a, "shape (2, 3) does not broadcast to (3,)");
  EXPECT_REFUSED(matmul(a, a), "matmul: shapes (2, 3) and (2, 3) do not fit");
  EXPECT_REFUSED(dot(a, b), "must have 1 and 1 axes");
  EXPECT_REFUSED(addmm(b, a, a.t()), "shape (4,) does not broadcast to (2, 2)");
  EXPECT_REFUSED(cat({a, a.t()}), "cat: shapes (2, 3) and (3, 2) differ");
  EXPECT_REFUSED(a[2], "index 2 is out of range for axis 0 of shape (2, 3)");
  EXPECT_REFUSED(a.item({0, -4}), "index -4 is out of range for axis 1 of shape (2, 3)");
  EXPECT_REFUSED(a.item(), "shape (2, 3) cannot be read as one element");
  EXPECT_REFUSED(a.sum(-3), "sum: axis -3 is out of range for shape (2, 3)");
  EXPECT_REFUSED(a.sum({1, -1}), "name one twice");
  EXPECT_REFUSED(a.permute({0}), "does not name every axis of shape (2, 3)");
  EXPECT_REFUSED(a.reshape({4, -1}), "shape (2, 3) cannot become (4, -1)");
  EXPECT_REFUSED(a.reshape({-1, -1}), "shape (2, 3) cannot become (-1, -1)");
  EXPECT_REFUSED(a.t().view({6}), "without a copy");
  EXPECT_REFUSED(a.expand({4, 3}), "shape (2, 3) does not broadcast to (4, 3)");
  EXPECT_REFUSED(a.narrow(1, 2, INT64_MAX), "out of range for axis 1 of shape (2, 3)");
  EXPECT_REFUSED(a.slice(0, 0, 1, 0), "the step is 0");
  EXPECT_EQ(a.slice(1, INT64_MAX, INT64_MIN, INT64_MIN).shape(), (Shape{2, 1}));
  EXPECT_REFUSED(a.squeeze(0), "is not of size 1");
  EXPECT_REFUSED(a.unfold(1, 4), "do not suit axis 1 of shape (2, 3)");
  EXPECT_REFUSED(a.split({1, 1}, 1), "do not add up to axis 1 of shape (2, 3)");
  EXPECT_REFUSED(a.index(1, Ints(context, {0, 3})),
                 "index 3 is out of range for axis 1 of shape (2, 3)");
  EXPECT_REFUSED(a.scatter_(0, Longs(context, {{0, INT64_MIN, 1}}), 1),
                 "index -9223372036854775808");
  EXPECT_REFUSED(a.gather(0, Ints(context, {{0, 1}})), "shape (1, 2) do not suit shape (2, 3)");
  EXPECT_REFUSED(a.masked_select(b > 0), "mask of shape (4,) does not suit shape (2, 3)");
  EXPECT_REFUSED(a.unfold(1, 2) += 1, "may share places (shape (2, 2, 2), strides (3, 1, 1))");
  EXPECT_FALSE(a.any().item()) << "a refused write changes nothing";
}

TEST_F(Tensors, BadArgumentsAreRefused) {
  EXPECT_REFUSED(Floats(context, {{1, 2}, {3}}), "different shapes, (2,) and (1,)");
  EXPECT_REFUSED(Floats(context, std::vector<float>(5), {2, 3}), "(5,) cannot become (2, 3)");
  EXPECT_REFUSED(Floats::zeros(context, {2, -3}), "negative size");
  EXPECT_REFUSED(Floats::zeros(context, {1L << 40, 1L << 40}), "too many elements");
  EXPECT_REFUSED(Floats::zeros(context, Shape(33, 1)), "may have 32 axes");
  EXPECT_THROW(Floats::zeros(context, {1L << 50}).evaluate(), Error);
  EXPECT_REFUSED(Floats() + 1, "holds nothing");
  EXPECT_REFUSED(Ints(context, 1) + (1L << 31), "2147483648 does not fit int32");
  EXPECT_REFUSED(Ints(context, 1).fill_(NAN), "does not fit int32");
  EXPECT_REFUSED(pow(Ints(context, 2), -1), "no negative powers");
  EXPECT_REFUSED(-Bools(context, true), "neg is not defined for bool");
  EXPECT_REFUSED(Floats::arange(context, 0, 1, 0), "the step is 0");
  EXPECT_REFUSED(Floats::normal(context, {1}, 0, 0, -1), "the deviation is -1");
  EXPECT_REFUSED(Bools::bernoulli(context, {1}, 0, 1.5), "the probability is 1.5");
  EXPECT_REFUSED(Floats::load(context, "/nonexistent/a.npy"), "/nonexistent/a.npy");
}

TEST_F(Tensors, IndexPast32Bits) {
  const Index count = (Index{1} << 32) + 5;
  EXPECT_PRINTS(Ints(context, 7).expand({count}), "[7 7 7 ... 7 7 7]");
  if (std::getenv("SUREFOOT_TEST_LARGE") == nullptr)
    GTEST_SKIP() << "set SUREFOOT_TEST_LARGE: 4 GiB";
  Bools marks = (Longs::arange(context, count) == count - 2).evaluate();
  marks[-1] = true;
  EXPECT_EQ(marks.sum().item(), 2);
  EXPECT_EQ(marks.argmax().item(), count - 2);
  EXPECT_PRINTS(marks.index(0, Longs(context, {3, count - 2})), "[False  True]");
}

}  // namespace
}  // namespace surefoot::testing
