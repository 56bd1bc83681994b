#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

#include "compiler/builtins/builtins.hpp"
#include "hal/features.hpp"
#include "unit/compiler/builtins/program.hpp"

namespace surefoot::testing {
namespace {

std::string options_for(const std::vector<std::string>& names) {
  return fmt::format("-cl-ext=-all,+{} -D{}", fmt::join(names, ",+"), fmt::join(names, " -D"));
}

/// A function that passes its parameters on to the one in `declaration`.
std::string caller_of(const std::string& declaration, int number) {
  const std::size_t open = declaration.rfind('(');
  const std::size_t end_of_name = declaration.find_last_not_of(' ', open - 1) + 1;
  const std::size_t name = declaration.find_last_of(" \n)", end_of_name - 1) + 1;
  std::istringstream list(declaration.substr(open + 1, declaration.rfind(')') - open - 1));
  std::string parameters;
  std::string arguments;
  int count = 0;
  for (std::string parameter; std::getline(list, parameter, ',') && parameter != "void"; ++count) {
    // Some parameters are named and some are not.
    const char* comma = count == 0 ? "" : ", ";
    const std::size_t star = parameter.rfind('*');
    std::istringstream words(parameter);
    std::string type = parameter.substr(0, star + 1);
    for (std::string word; star == std::string::npos && words >> word;) {
      type += word + " ";
      if (word != "unsigned" && word != "const") break;
    }
    parameters += fmt::format("{}{} a{}", comma, type, count);
    arguments += fmt::format("{}a{}", comma, count);
  }
  return fmt::format("void call{}({}) {{ (void){}({}); }}\n", number, parameters,
                     declaration.substr(name, end_of_name - name), arguments);
}

/// Calls every overload in Clang's own header, images aside, whose declaration has that character.
std::string call_everything(const std::string& options, int& count, char mark = '(') {
  std::istringstream header(run_clang("#include <opencl-c.h>\n", options + " -E -P -U__SPIR__"));
  std::string source =
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  for (std::string declaration; std::getline(header, declaration, ';');) {
    if (declaration.find("overloadable") == std::string::npos) continue;
    if (declaration.find("image") != std::string::npos) continue;
    if (declaration.find(mark) == std::string::npos) continue;
    source += caller_of(declaration, count++);
  }
  return source;
}

/// The functions of OpenCL C that linking leaves to the passes that form work-groups.
std::vector<std::string> left_undefined(const std::string& source, const std::string& options) {
  std::vector<std::string> names = undefined_functions(source, options + " -w");
  std::erase_if(names, [](const std::string& name) { return name.starts_with("sf.sub_group."); });
  return names;
}

TEST(Overloads, AllThatClangDeclaresAreDefined) {
  const Features features = Features::of_engine();
  std::vector<std::string> names = features.extensions();
  std::ranges::copy(features.language_features(), std::back_inserter(names));
  std::erase_if(names, [](const std::string& name) { return name.find("image") != name.npos; });
  const std::string options = options_for(names) + " -cl-std=CL3.0";
  int count = 0;
  const std::string source = call_everything(options, count);
  EXPECT_GT(count, 11000);
  std::vector<std::string> left_to_the_engine{"_Z12get_group_idj",
                                              "_Z12get_local_idj",
                                              "_Z12get_work_dimv",
                                              "_Z13get_global_idj",
                                              "_Z14get_local_sizej",
                                              "_Z14get_num_groupsj",
                                              "_Z15get_global_sizej",
                                              "_Z17get_global_offsetj",
                                              "_Z18work_group_barrierj",
                                              "_Z18work_group_barrierj12memory_scope",
                                              "_Z23get_enqueued_local_sizej",
                                              "_Z7barrierj"};
  EXPECT_EQ(left_undefined(source, options), left_to_the_engine);
}

TEST(Overloads, ThoseForNamedAddressSpacesAreDefinedToo) {
  const std::string options = options_for({"cl_khr_fp16", "cl_khr_fp64"});
  int count = 0;
  const std::string source = call_everything(options, count, '*');
  EXPECT_GT(count, 1400);
  EXPECT_EQ(left_undefined(source, options),
            (std::vector<std::string>{"_Z12get_local_idj", "_Z7barrierj"}));
}

TEST(Overloads, AProgramsOwnDeclarationsStayUndefined) {
  const std::string source = R"(
    #define OWN __attribute__((overloadable))
    OWN int sin(int, int);
    OWN float4 vload4(float);
    OWN float atomic_add(global float*, float);
    OWN int convert_int_somehow(float);
    OWN float2 exp(float2, float8);
    OWN int isnan(global int*);
    void call(global float* p, global int* q) {
      sin(1, 2), vload4(1.f), atomic_add(p, 1.f), convert_int_somehow(1.f);
      exp((float2)0, (float8)0), isnan(q);
    })";
  EXPECT_EQ(undefined_functions(source, "-w").size(), 6);
}

TEST(Overloads, VectorVariantsFitTheLanesAndTheInstructionSet) {
  const auto variant = [](const char* scalar, unsigned lanes, const os::Target& target) {
    const auto found = builtins::vector_variant(scalar, lanes, target);
    return found ? fmt::format("{} x{}", found->name, found->lanes) : "none";
  };
  const char* fused = "Sleef_finz_erff1_u10purecfma";
#ifdef __aarch64__
  const os::Target& neon = os::targets()[0];
  EXPECT_EQ(variant(fused, 16, neon), "Sleef_finz_erff4_u10advsimd x4");
  EXPECT_EQ(variant(fused, 2, neon), "none");
  EXPECT_EQ(variant("Sleef_finz_sind1_u10purecfma", 8, neon), "Sleef_finz_sind2_u10advsimd x2");
#else
  const os::Target& sse2 = os::targets()[0];
  const os::Target& avx2 = os::targets()[2];
  const os::Target& avx512 = os::targets()[3];
  EXPECT_EQ(variant(fused, 32, avx512), "Sleef_finz_erff16_u10avx512f x16");
  EXPECT_EQ(variant(fused, 8, avx512), "Sleef_finz_erff8_u10avx2 x8");
  EXPECT_EQ(variant(fused, 16, avx2), "Sleef_finz_erff8_u10avx2 x8");
  EXPECT_EQ(variant(fused, 2, avx2), "none");
  EXPECT_EQ(variant(fused, 4, sse2), "none");
  EXPECT_EQ(variant("Sleef_cinz_sind1_u10purec", 8, sse2), "Sleef_cinz_sind2_u10sse2 x2");
#endif
  EXPECT_EQ(variant("surefoot.fmod", 8, os::targets().back()), "none");
}

}  // namespace
}  // namespace surefoot::testing
