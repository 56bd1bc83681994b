// Waiting to compute must never show in the values, and must pay.

#include <thread>

#include "tensor/tests/fixture.hpp"

namespace surefoot::testing {
namespace {

TEST_F(Tensors, AChainIsOneKernel) {
  Floats a(context, {{1, 2, 3}, {4, 5, 6}});
  const Floats b(context, {1, 0, -1});
  EXPECT_PRINTS(where(a > 2, sqrt(a * a) + b, -a).map("x * y", 2)[1], "[10. 10. 10.]");
  EXPECT_EQ(counts().launches, 1);
  ((a += b) *= 2).clamp_(0, 9).apply("x = x + 1;");
  EXPECT_EQ(a.item({1, 1}), 10);
  EXPECT_EQ(counts().launches, 2);
  EXPECT_EQ(counts().allocations, 3) << "in place takes no new memory";
  EXPECT_EQ((a * b + 1).sum().item(), 6);
  EXPECT_EQ(counts().launches, 3);
  a[0] = 2 * a[1] + a[0] * b;
  EXPECT_PRINTS(a[0], "[25. 20. 15.]");
  EXPECT_EQ(counts().launches, 4);
}

TEST_F(Tensors, OtherNumbersAndSizesNeedNoBuildAndLoopsNoMemory) {
  const Floats base = Floats::ones(context, {40, 40}).evaluate();
  const auto step = [&](Index size) {
    const Floats part = base.narrow(0, size / 2, size).narrow(1, 1, size);
    EXPECT_EQ((part * size + size).evaluate().sum().item(), 2 * size * size * size);
  };
  step(19), step(20);
  const std::uint64_t builds = counts().builds;
  for (Index size = 17; size < 23; ++size) step(size);
  EXPECT_EQ(counts().builds, builds);
  const std::uint64_t allocations = counts().allocations;
  step(19);
  EXPECT_EQ(counts().allocations, allocations);
  EXPECT_GT(counts().spare_bytes, 0);
  tensor::free_spare_memory(context);
  EXPECT_EQ(counts().spare_bytes, 0);
}

TEST_F(Tensors, SmallResultsDoNotKeepLargeOperands) {
  std::vector<Ints> rows;
  rows.reserve(20);
  for (int step = 0; step < 20; ++step)
    rows.push_back(Ints::full(context, {600, 600}, step)[3] * 2);
  EXPECT_EQ(stack(rows).sum().item(), 380 * 600);
  rows.resize(1);
  EXPECT_LT(counts().spare_bytes, 3 * 600 * 600 * 4);
}

TEST_F(Tensors, APendingResultSeesNoLaterWrite) {
  Ints a(context, {1, 2, 3});
  const Ints view = a.flip(0);
  const Ints first = a * 10;
  a += 1;
  const Ints second = view * 10;
  a[0] = 0;
  const Ints third = a.clone();
  a.scatter_(0, Ints(context, {2, 1, 0}), a);
  const Ints fourth = a + 0;
  a.with_buffer([](Buffer<int>& buffer) { buffer.fill(9); });
  EXPECT_PRINTS(stack({first, second, third, fourth, view}),
                "[[10 20 30]\n [40 30 20]\n [ 0  3  4]\n [ 4  3  0]\n [ 9  9  9]]");
}

TEST_F(Tensors, WritesThatOverlapTheirSourceAreRight) {
  Ints a = Ints::arange(context, 100'000);
  a.slice(0, 1) = a.slice(0, 0, -1);
  EXPECT_TRUE(array_equal(a, maximum(Ints::arange(context, -1, 99'999), 0)));
  Ints m = Ints::arange(context, 90'000).reshape({300, 300});
  m += m.t();
  EXPECT_TRUE(array_equal(m, m.t()));
  m -= m[0];
  EXPECT_EQ(m.item({299, 7}), 299 * 301);
  Ints order(context, {1, 2, 0});
  EXPECT_PRINTS(order.scatter_(0, order, Ints(context, {7, 8, 9})), "[9 7 8]");
}

TEST_F(Tensors, EndlessChainsTakeFewKernels) {
  Longs total(context, {0, 1});
  for (int step = 0; step < 20'000; ++step) total = total + step;
  EXPECT_PRINTS(total, "[199990000 199990001]");
  for (int step = 0; step < 500; ++step) total += Longs(context, {1, 2});
  EXPECT_PRINTS(total, "[199990500 199991001]");
  // As a tree this would have 2^200 leaves.
  for (int step = 0; step < 200; ++step) total = maximum(total, total);
  EXPECT_PRINTS(total, "[199990500 199991001]");
  EXPECT_LE(counts().builds, 10);
  EXPECT_LE(counts().launches, 800);
}

TEST_F(Tensors, ALoopThatWatchesItsStateRepeatsItsKernels) {
  Floats x(context, {1, 2});
  for (int step = 1; step <= 40; ++step) {
    x = x + 1;
    ASSERT_EQ((x * 2).sum().item(), 6 + 4 * step);
  }
  EXPECT_LE(counts().builds, 2);
}

TEST_F(Tensors, ManyOperandsOfManyAxesFitOneLaunch) {
  Trial trial(context, 1);
  const Shape shape(10, 2);
  Floats total = Floats::zeros(context, shape);
  const Reference wanted = Reference::of(shape, [](const Shape&) { return 0; });
  for (int term = 0; term < 12; ++term) {
    const Twins<float> next = trial.plain<float>(shape);
    const Shape order = trial.order(10);
    total += next.tensor.permute(order);
    const Reference turned = next.host.permute(order);
    for_positions(shape, [&](const Shape& at) { wanted[at] += turned[at]; });
  }
  EXPECT_TRUE(agrees(total, wanted));
  EXPECT_EQ(counts().launches, 1);
}

TEST_F(Tensors, ABadExpressionThrowsAtOnceAndChangesNothing) {
  Floats a(context, {1, 2});
  const Error error = error_of([&] { a.apply("x + oops"); });
  EXPECT_EQ(error.fault(), Fault::kernel);
  EXPECT_HOLDS(error.what(), "oops");
  EXPECT_THROW(a.apply("x + y"), Error);
  EXPECT_PRINTS(a.map("x * w + y - z // a comment\n;", 0.5, a.cast<int>(), 3), "[2.5 4.5]");
}

TEST_F(Tensors, CrossContextsOnlyByCopying) {
  const Context other("cpu");
  Floats here(context, {{1, 2}, {3, 4}});
  const Floats there = (here + 1).t().to(other);
  EXPECT_EQ(there.context(), other);
  EXPECT_REFUSED(here + there, "different contexts");
  here[0] = there[1];
  EXPECT_PRINTS(there, "[[2. 4.]\n [3. 5.]]");
  EXPECT_PRINTS(here, "[[3. 5.]\n [3. 4.]]");
}

TEST_F(Tensors, ThreadsMayShareThem) {
  const Ints shared = Ints::arange(context, 100) * 2;
  const Ints rows = Ints::zeros(context, {4, 100});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int row = 0; row < 4; ++row) {
    threads.emplace_back([&, row] {
      for (int step = 1; step <= 50; ++step) {
        rows[row] += shared + row;
        EXPECT_EQ(rows[row].sum().item(), step * (9900 + 100 * row));
      }
    });
  }
}

TEST(TensorsInAFailoverCallback, KeepTheirValues) {
  // The callback runs inside the build of the kernel that is about to update `a` in place.
  use_test_driver("crash build match=EFFECT");
  set_log_level(LogLevel::off);
  const Context context;
  Tensor<int> a(context, {1, 2, 3});
  (a += 1) += Tensor<int>(context, {10, 20, 30});
  Tensor<int> snapshot;
  std::string seen;
  context.on_failover([&](const Failover&) {
    snapshot = a.clone();
    seen = a.to_string();
  });
  a.evaluate();
  ASSERT_EQ(seen, "[12 23 34]");
  EXPECT_PRINTS(a, seen);
  EXPECT_PRINTS(snapshot, seen);
}

TEST(TensorsWithoutDoubles, SayWhatToDo) {
  use_test_driver("wrong doubles");
  set_log_level(LogLevel::off);
  const Tensor<int> a(Context("gpu"), {1, 2});
  EXPECT_REFUSED(a.mean(), "needs float64");
  EXPECT_EQ(a.cast<float>().mean().item(), 1.5);
}

}  // namespace
}  // namespace surefoot::testing
