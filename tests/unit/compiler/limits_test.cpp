// Sources that are too much for the compiler.

#include <CL/cl.h>

#include "unit/compiler/support.hpp"

namespace surefoot::testing {
namespace {

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int time = 0; time < times; ++time) result += text;
  return result;
}

std::string kernel_with(const std::string& body) {
  return "kernel void k(global int* a) { " + body + " }";
}

void expect_past_limit(const std::string& source, const std::string& words) {
  compiler::Compiler compiler({});
  const auto report = compiler.build(program_of(source, "-w")).report;
  EXPECT_EQ(report->status, CL_BUILD_PROGRAM_FAILURE) << source.substr(0, 80);
  EXPECT_TRUE(mentions(report->log, words));
  EXPECT_EQ(compiler.build(program_of(kernel_with("*a = 1;"), "")).report->status, CL_SUCCESS);
}

TEST(CompilerLimits, Depth) {
  for (const std::string& body :
       {"*a = " + repeated("a[1] + ", 400'000) + "1;", "*a = " + repeated("- ", 400'000) + "1;",
        repeated("if (*a) ", 400'000) + "*a = 1;"})
    expect_past_limit(kernel_with(body), "limit on depth");
}

TEST(CompilerLimits, MacrosThatMultiply) {
  expect_past_limit(
      "#define D(x) x + x\n" + kernel_with("*a = " + repeated("D(", 40) + "1" + repeated(")", 40)),
      "memory limit of");
}

TEST(CompilerLimits, CallsThatMultiply) {
  std::string source = "int f0(int x) { return x * x + get_local_id(0); }\n";
  for (int level = 1; level <= 8; ++level) {
    source += fmt::format("int f{}(int x) {{ {} return x; }}\n", level,
                          repeated(fmt::format("x = f{}(x);", level - 1), 40));
  }
  expect_past_limit(source + kernel_with("*a = f8(*a);"),
                    "k passes the compiler's limit on length");
}

TEST(CompilerLimits, Data) {
  expect_past_limit("constant int t[] = {[0 ... 2000000000] = 1};", "memory limit of");
  expect_past_limit("constant int t[1 << 28] = {1};" + kernel_with("*a = t[*a];"),
                    "with 't', the program's constants pass the compiler's limit of 256 MiB");
}

TEST(CompilerLimits, CodeGeneration) {
  const auto source = program_of(kernel_with(
      "int i = get_global_id(0);" + repeated("a[i] = a[a[i] & 255] * 3 + a[i + 1];", 300)));
  const auto compile = [&](const compiler::Limits& limits) {
    const auto program = compiler::Compiler({.limits = limits}).build(source).program;
    const auto code = program->code(*program->find("k"), {});
    return code ? (*code)->summary : code.error().message;
  };
  const std::chrono::milliseconds instant{1};
  EXPECT_TRUE(mentions(compile({.time = instant, .vector_time = instant}),
                       "compiling k: the kernel passes the compiler's time limit of 0.001 s"));
  EXPECT_TRUE(mentions(compile({.vector_time = instant}), "scalar, because vectorising failed"));
}

TEST(CompilerLimits, MemoryForCodeGeneration) {
  // The table is one word in the IR, and 250 MB in the object.
  const auto source = program_of("constant char t[250 << 20] = {1};" + kernel_with("*a = t[*a];"));
  const auto program = compiler::Compiler({.limits = {.memory = 16 << 20}}).build(source).program;
  const auto code = program->code(*program->find("k"), {});
  ASSERT_FALSE(code);
  EXPECT_TRUE(mentions(code.error().message, "passes the compiler's memory limit of 16 MiB"));
}

TEST(CompilerLimits, ACrashOfClangFailsTheBuild) {
  expect_past_limit("#pragma clang __debug crash\n", "the compiler crashed on this source");
  expect_past_limit("#pragma clang __debug llvm_fatal_error\n", "source: #pragma clang __debug");
}

}  // namespace
}  // namespace surefoot::testing
