#include <cmath>

#include "negate.cl.hpp"
#include "unit/api/support.hpp"

namespace surefoot::testing {
namespace {

TEST_P(AnyDevice, DefinesKeepTheirValuesAndTypes) {
  const Program program = context.build(
      R"(kernel void show(global real* out) {
        out[0] = THIRD; out[1] = SMALL; out[2] = 1 - NEGATIVE; out[3] = FAR; out[4] = TWICE(FLAG);
        out[5] = sizeof(SMALL); out[6] = sizeof(TEXT); out[7] = REAL_EPSILON; })",
      {.defines = {{"THIRD", 1.0 / 3},
                   {"SMALL", 0.1F},
                   {"NEGATIVE", -2},
                   {"FAR", -HUGE_VAL},
                   {"FLAG"},
                   {"TWICE(x)", "(x +  // a remark\n x)"},
                   {"TEXT", R"("a 'b' -c")"}},
       .precision = Precision::float64});
  auto out = context.buffer<double>(8);
  program["show"](Range{1}, out);
  EXPECT_EQ(out.read(), (std::vector<double>{1.0 / 3, 0.1F, 3, -HUGE_VAL, 2, 4, 9, 0x1p-52}));
  EXPECT_REFUSED(program["show"](Range{1}, context.buffer<float>(8)), "takes a buffer of double");
  EXPECT_REFUSED(context.build("", {.defines = {{"A B", 1}}}), "'A B' cannot be the name");
}

TEST_P(AnyDevice, AFailedBuildCarriesItsLogAndSparesTheContext) {
  const Scratch folder;
  folder.write("my \"kernels\"/main.cl",
               "\xef\xbb\xbf#include \"part.h\"\r\n\r\nkernel void k() { oops; }");
  folder.write("my \"kernels\"/part.h", "// Fine.\n");
  const Error error = error_of([&] {
    (void)context.build_file(folder.path() + "/my \"kernels\"/main.cl",
                             {.defines = {{"A", 1}}, .precision = Precision::float32});
  });
  EXPECT_EQ(error.fault(), Fault::kernel);
  EXPECT_EQ(error.code(), -11);
  EXPECT_HOLDS(error.build_log(), "main.cl:3:");
  EXPECT_HOLDS(error.what(), "oops");
  EXPECT_EQ(context.buffer({6}).read()[0], 6);
}

TEST_P(AnyDevice, HeadersComeFromFoldersAndFromMemoryAsTheyAreAtEachBuild) {
  const Scratch folder;
  const BuildOptions options{.include_directories = {folder.path() + "/a b"},
                             .headers = {{"tens.h", "#define TENS 20"}}};
  auto out = context.buffer<int>(1);
  for (const int units : {1, 2}) {
    folder.write("a b/units.h", "#define UNITS " + std::to_string(units));
    context.build(
        "#include <units.h>\n#include \"tens.h\"\n"
        "kernel void k(global int* out) { out[0] = TENS + UNITS; }",
        options)["k"](Range{1}, out);
    EXPECT_EQ(out.read()[0], 20 + units);
  }
}

TEST(Programs, NameWhatIsWrong) {
  const Context context("cpu");
  const Scratch folder;
  folder.write("wide.cl", std::string("k\0e\0r\0", 6));
  EXPECT_REFUSED(context.build_file("no such.cl"), "no such.cl");
  EXPECT_REFUSED(context.build_file(folder.path() + "/wide.cl"), "wide.cl holds NUL bytes");
  EXPECT_REFUSED(context.build("kernel void k() {}", {.flags = "-nonsense"}), "flags");
  EXPECT_REFUSED(context.build("kernel void b() {} kernel void a() {}")["\x1b[2J"],
                 "no kernel '\\x1b[2J'; the program has a, b");
  const Error error = error_of([&] { (void)context.build("#error \x1b[31m\n"); });
  EXPECT_EQ(std::string(error.what()).find('\x1b'), std::string::npos);
}

TEST(Programs, AreBuiltOnceForAContext) {
  use_test_driver("crash build 3");
  setenv("SUREFOOT_FALLBACK", "0", 1);
  set_log_level(LogLevel::off);
  const Context context;
  for (int turn = 0; turn < 6; ++turn) {
    const Program program = context.build("kernel void k() {}", {.defines = {{"N", turn % 2}}});
    EXPECT_EQ(program.kernel_names(), std::vector<std::string>{"k"});
  }
  EXPECT_EQ(error_of([&] { (void)context.build("kernel void other() {}"); }).fault(),
            Fault::device);
}

TEST(Programs, AnEmbeddedFileHoldsItsHeadersByteForByte) {
  EXPECT_EQ(kernels::negate.name, "negate.cl");
  EXPECT_HOLDS(kernels::negate.text, "\"quotes\", a \\ backslash, a ?\?/ trigraph, and Ångström.");
}

}  // namespace
}  // namespace surefoot::testing
