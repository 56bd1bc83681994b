// What only the backend over OpenCL has to get right, on PoCL. tests/contract has the rest.

#include <gtest/gtest.h>

#include <numeric>

#include "fixtures/backends.hpp"

namespace surefoot::testing {
namespace {

constexpr ProgramId program{1};
constexpr BufferId buffer{1};

class OnPocl : public ::testing::Test {
 protected:
  Completion must_run(const Command& command) {
    return must(run(*backend_, command, generous_deadline()));
  }

  template <typename T>
  void upload(const std::vector<T>& values) {
    must_run(Allocate{buffer, values.size() * sizeof(T)});
    must_run(Write{buffer, {}, {values.size() * sizeof(T)}, borrowed(values.data())});
  }

  template <typename T>
  std::vector<T> download(std::size_t count) {
    std::vector<T> values(count);
    must_run(Read{buffer, {}, {count * sizeof(T)}, borrowed(values.data())});
    return values;
  }

  std::unique_ptr<Backend> backend_ = open_driver("libpocl.so.2");
};

TEST_F(OnPocl, ArgumentsStayRightWhenTheyRepeatAndWhenSubBuffersAreDropped) {
  constexpr std::size_t parts = 1500;
  constexpr std::size_t stride = 128;
  must_run(Build{program, source_of("kernel void add(global int* a, global int* total, int n) {"
                                    "  *a += n; *total += 1; }")});
  std::vector<int> expected(parts * stride);
  upload(expected);
  const auto part = [](std::size_t index) {
    return BufferArgument{buffer, index * stride * sizeof(int), sizeof(int)};
  };
  for (std::size_t index = 1; index < parts; ++index) {
    const int amount = static_cast<int>(index / 3);
    backend_->submit(
        Launch{program, "add", {part(index), part(0), ValueArgument{bytes_of(amount)}}}, {});
    expected[index * stride] += amount;
    expected[0] += 1;
  }
  for (std::size_t index = 1; index < parts; ++index) must(backend_->wait(generous_deadline()));
  EXPECT_EQ(download<int>(expected.size()), expected);
}

TEST_F(OnPocl, CopiesBoxesThatOpenClWouldRefuseInOneCall) {
  std::vector<unsigned char> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  upload(expected);
  auto* model = reinterpret_cast<std::byte*>(expected.data());
  for (const Copy& copy : {Copy{buffer, {3, 10, 47}, buffer, {505, 7, 29}, {5, 3, 4}},
                           Copy{buffer, {0, 16, 0}, buffer, {12, 16, 0}, {4, 4, 1}},
                           Copy{buffer, {2, 8, 64}, buffer, {6, 8, 64}, {4, 2, 2}},
                           Copy{buffer, {11, 0, 9}, buffer, {700, 0, 20}, {4, 1, 6}},
                           Copy{buffer, {215, 10, 40}, buffer, {851, 10, 40}, {6, 3, 3}}}) {
    must_run(copy);
    copy_box(model, copy.in_target, model, copy.in_source, copy.extent);
    EXPECT_EQ(download<unsigned char>(expected.size()), expected);
  }
}

TEST_F(OnPocl, TellsTheSizesOfValuesOrThatItCannot) {
  const auto source = source_of(
      "typedef short image_size_t; typedef struct { int a[5]; } Record;"
      "kernel void k(char a, float3 b, ulong16 c, image_size_t d, Record e, sampler_t f) {}");
  const auto parameters = must_run(Build{program, source}).build->kernels.at(0).parameters;
  EXPECT_EQ(parameters.at(0).size, 1);
  EXPECT_EQ(parameters.at(1).size, 16);
  EXPECT_EQ(parameters.at(2).size, 128);
  EXPECT_EQ(parameters.at(3).kind, ParameterKind::value);
  EXPECT_TRUE(parameters.at(3).size == 2 || parameters.at(3).size == 0) << parameters.at(3).size;
  EXPECT_TRUE(parameters.at(4).size == 20 || parameters.at(4).size == 0) << parameters.at(4).size;
  EXPECT_EQ(parameters.at(5).kind, ParameterKind::sampler);
}

TEST_F(OnPocl, KernelsSeeTheDriversMacrosUnlessOptionsDefineThem) {
  const std::string text =
      "\xef\xbb\xbf"
      "kernel void k(global int* a) { a[0] = __OPENCL_VERSION__; a[1] = __LINE__;\n"
      "#ifdef __IMAGE_SUPPORT__\n a[2] = 1;\n#endif\n"
      "#ifdef cl_khr_fp64\n a[3] = 1;\n#endif\n}";
  upload(std::vector<int>(4));
  const auto seen = [&](ProgramId id, const std::string& options) {
    const auto report = must_run(Build{id, source_of(text, options)}).build;
    EXPECT_EQ(report->status, 0) << report->log.substr(0, 400);
    EXPECT_TRUE(!options.empty() || report->log.empty()) << report->log;
    must_run(Launch{id, "k", {BufferArgument{buffer, 0, 16}}});
    return download<int>(4);
  };
  EXPECT_EQ(seen(program, ""), (std::vector{300, 1, 1, 1}));
  EXPECT_EQ(seen(ProgramId{2}, "-D__OPENCL_VERSION__=110"), (std::vector{110, 1, 1, 1}));
  const auto failed = must_run(Build{ProgramId{3}, source_of("\n\n#error here")}).build;
  EXPECT_NE(failed->log.find(":3:2: "), std::string::npos) << failed->log;
}

}  // namespace
}  // namespace surefoot::testing
