#include <CL/cl.h>

#include "fixtures/scratch.hpp"
#include "hal/features.hpp"
#include "unit/compiler/support.hpp"

namespace surefoot::testing {
namespace {

BuildReport build(const std::string& text, const std::string& options = "") {
  return *compiler::Compiler({}).build(program_of(text, options)).report;
}

BuildReport build(BuildGoal goal, const std::vector<std::string>& texts,
                  const std::string& link_options = "") {
  auto source = std::make_shared<ProgramSource>(ProgramSource{goal, {}, link_options});
  for (const std::string& text : texts) source->units.push_back({text, "", ""});
  return *compiler::Compiler({}).build(source).report;
}

TEST(FrontEnd, DescribesKernels) {
  const BuildReport report = build(R"(
    typedef struct { char c; double d; } Pair;
    inline int twice(int x) { return 2 * x; }
    __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uint4)))
    kernel void first(global const float* restrict in, constant int* table, local volatile uint* s,
                      float3 v, Pair p) {
      local char flag; local float4 tile[10];
      flag = twice(*table); tile[flag] = *in;
    }
    typedef write_only image1d_array_t Rows;
    kernel void second(read_only image2d_t image, sampler_t how, Rows rows) {})");
  ASSERT_EQ(report.log, "");
  ASSERT_EQ(report.kernels.size(), 2);
  const KernelInfo& first = report.kernels[0];
  EXPECT_EQ(first.name, "first");
  EXPECT_EQ(first.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uint4)");
  EXPECT_EQ(first.required_group_size, (std::array<std::uint64_t, 3>{8, 2, 1}));
  EXPECT_EQ(first.local_memory, 161);
  const auto row = [&](int at) {
    const Parameter& p = first.parameters.at(at);
    return fmt::format("{} {} {} {} {}", p.type_name, p.name, int(p.kind), p.type_qualifiers,
                       p.size);
  };
  EXPECT_EQ(row(0), "float* in 1 3 0");
  EXPECT_EQ(row(1), "int* table 2 1 0");
  EXPECT_EQ(row(2), "uint* s 3 4 0");
  EXPECT_EQ(row(3), "float3 v 0 0 16");
  EXPECT_EQ(row(4), "Pair p 0 0 16");
  const auto& second = report.kernels[1].parameters;
  EXPECT_EQ(second.at(0).kind, ParameterKind::image);
  EXPECT_EQ(second.at(0).image.type, ImageType::image2d);
  EXPECT_EQ(second.at(0).image.access, ImageAccess::read_only);
  EXPECT_EQ(second.at(1).kind, ParameterKind::sampler);
  EXPECT_EQ(second.at(2).image.type, ImageType::image1d_array);
  EXPECT_EQ(second.at(2).image.access, ImageAccess::write_only);
}

TEST(FrontEnd, MacrosMatchTheDevice) {
  const BuildReport report = build(R"(
    #if __OPENCL_VERSION__ != 310 || __OPENCL_C_VERSION__ != 120 || !__ENDIAN_LITTLE__
    #error version
    #elif !cl_khr_fp64 || !cl_khr_int64_extended_atomics || !__FAST_RELAXED_MATH__ || TEXT != 3
    #error missing
    #elif !__IMAGE_SUPPORT__ || !cl_khr_3d_image_writes
    #error images
    #elif defined(__opencl_c_subgroups) || defined(__SPIR__)
    #error too much
    #endif)",
                                   "-D \"TEXT=1 + 2\" -cl-fast-relaxed-math");
  EXPECT_EQ(report.log, "");
  EXPECT_EQ(report.status, CL_SUCCESS);
}

TEST(FrontEnd, FeaturesFollowTheVersionAndAStrictBuildHasFew) {
  const auto has = [](const std::string& macro, const std::string& options) {
    return build("#ifndef " + macro + "\n#error\n#endif", options + " -Werror").status ==
           CL_SUCCESS;
  };
  for (const std::string& feature : Features::of_engine().language_features())
    EXPECT_TRUE(has(feature, "-cl-std=CL3.0")) << feature;
  EXPECT_FALSE(has("__opencl_c_pipes", "-cl-std=CL3.0"));
  EXPECT_FALSE(has("__opencl_c_atomic_scope_device", "-cl-std=CL3.0 -cl-std=CL1.1"));
  EXPECT_TRUE(has("cl_khr_subgroup_ballot", ""));
  EXPECT_FALSE(has("cl_khr_fp16", "-surefoot-strict"));
  EXPECT_TRUE(has("cl_khr_fp64", "-surefoot-strict"));
  EXPECT_FALSE(has("cl_khr_fp64", "-surefoot-strict -surefoot-bare"));
}

TEST(FrontEnd, ReportsVariablesAndSubGroups) {
  const BuildReport report = build(R"(
    double table[10];
    constant int fixed[10] = {1};
    kernel void plain() { static int calls; ++calls; }
    __attribute__((intel_reqd_sub_group_size(8))) kernel void narrow() {})",
                                   "-cl-std=CL3.0");
  EXPECT_EQ(report.variable_bytes, 84);
  EXPECT_EQ(report.kernels.at(0).sub_group_size, 16);
  EXPECT_EQ(report.kernels.at(1).sub_group_size, 8);
  EXPECT_EQ(report.kernels.at(1).attributes, "intel_reqd_sub_group_size(8)");
}

TEST(FrontEnd, SortsOptions) {
  const std::string warns = "kernel void k(global int* p) { *p == 1; }";
  EXPECT_TRUE(mentions(build(warns).log, "program.cl:1:35: warning"));
  EXPECT_EQ(build(warns, "-Werror").status, CL_BUILD_PROGRAM_FAILURE);
  const BuildReport quiet = build(warns, "-w -cl-nv-verbose -cl-opt-disable -O3 -D cl_khr_fp64=0");
  EXPECT_EQ(quiet.status, CL_SUCCESS);
  EXPECT_EQ(quiet.log, "");
  EXPECT_EQ(build(warns, "-cl-nv-maxrregcount 32 -cl-nv-arch sm_70 -mllvm -any").status,
            CL_SUCCESS);
  EXPECT_EQ(build(warns, "-cl-nv-maxrregcount=32 stray").status, CL_INVALID_BUILD_OPTIONS);
  for (const char* option : {"-cl-nonsense", "-cl-std=CL0.5", "stray", "-D", "-load"}) {
    const BuildReport report = build(warns, option);
    EXPECT_EQ(report.status, CL_INVALID_BUILD_OPTIONS) << option;
    EXPECT_TRUE(mentions(report.log, option));
  }
}

TEST(FrontEnd, ErrorsNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n#line 40 \"lib.h\"\nkernel void k() { nope = 1; }", "lib.h:40:19: error"},
      {"int f(int); kernel void k() { f(1); }", "in kernel k: f is used but never defined"},
      {"extern constant int t; kernel void k(global int* p) { *p = t; }", "t is used but never"},
      {"int g(int); int f(int x) { return g(x); } int g(int x) { return x ? f(x - 1) : 0; }"
       "kernel void k() { f(1); }",
       "f is recursive"},
      {"kernel void k() { __asm__(\"nop\"); }", "inline assembly"},
      {"float floor(float); kernel void k(global float* p) { *p = floor(*p); }",
       "floor is used but never defined"},
      {"int f(void) __asm__(\"llvm.amdgcn.workitem.id.x\"); kernel void k(global int* p) { *p = "
       "f(); }",
       "never defined"},
      {"kernel void k(global long* p) { *p = (long)__builtin_alloca(*p); }",
       "allocated as it runs"},
      {"kernel void k(global float* p) { *p = __builtin_sqrtl(*p); }", "on 128 bits"},
      {"kernel void k(global float* p) { *p = __builtin_llroundf(*p); }", "on 128 bits"},
      {"kernel void k(global long long* p) { __sync_fetch_and_add(p, 1); }", "over 64 bits"},
      {"struct __attribute__((packed)) P { char c; int w; };"
       "kernel void k(global struct P* p) { __atomic_fetch_add(&p->w, 1, 5); }",
       "unaligned"},
      {"global int total; kernel void k() { total = 1; }", "program scope variable"},
      {"#include \"absent.h\"", "'absent.h' file not found"},
  };
  for (const auto& [source, message] : cases) {
    const BuildReport report = build(source);
    EXPECT_EQ(report.status, CL_BUILD_PROGRAM_FAILURE) << source;
    EXPECT_TRUE(mentions(report.log, message));
  }
}

TEST(FrontEnd, GenericPointersBuildOnASecondTry) {
  compiler::Compiler compiler({});
  const compiler::BuildResult built = compiler.build(program_of(R"(
    float first(const float* p) { return p[0] + vload4(1, p).x; }
    kernel void k(global float* p) { float own[8] = {1}; *p = first(p) + first(own); })"));
  ASSERT_EQ(built.report->status, CL_SUCCESS) << built.report->log;
  EXPECT_TRUE(mentions(built.report->log, "program.cl:3:69: warning: not valid OpenCL C 1.2"));
  EXPECT_TRUE(built.program->code(*built.program->find("k"), {}));
}

TEST(FrontEnd, CompilesAndLinksApart) {
  const std::string shared = "inline int one() { return 1; } int f(int);";
  const std::string caller = shared + "kernel void k(global int* p) { *p = f(one()); }";
  const std::string callee = shared + "int f(int x) { return x + one(); }";
  const BuildReport compiled = build(BuildGoal::compile, {caller});
  EXPECT_EQ(compiled.status, CL_SUCCESS);
  EXPECT_TRUE(compiled.kernels.empty());
  EXPECT_EQ(build(BuildGoal::compile, {"nonsense"}).status, CL_COMPILE_PROGRAM_FAILURE);
  EXPECT_EQ(build(BuildGoal::link, {caller, callee}).kernels.size(), 1);
  EXPECT_EQ(build(BuildGoal::link, {caller}).status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_TRUE(mentions(build(BuildGoal::link, {caller, callee, callee}).log, "multiply defined"));
  EXPECT_TRUE(mentions(build(BuildGoal::link, {caller, "float f(float x) { return x; }"}).log,
                       "does not match the definition of f"));
  EXPECT_EQ(build(BuildGoal::link, {callee}, "-nope").status, CL_INVALID_LINKER_OPTIONS);
}

TEST(FrontEnd, RemembersASourceUnlessItReadsFiles) {
  compiler::Compiler compiler({});
  const std::string text = "kernel void k() {}";
  const compiler::BuildResult first = compiler.build(program_of(text));
  EXPECT_EQ(compiler.build(program_of(text)).program, first.program);
  EXPECT_NE(compiler.build(program_of(text, "-DX")).program, first.program);

  const Scratch directory;
  for (const std::string name : {"before", "after"}) {
    directory.write("my headers/name.h", "#define NAME " + name);
    const compiler::BuildResult built = compiler.build(program_of(
        "#include <name.h>\nkernel void NAME() {}", "-I 'my headers'", directory.path()));
    ASSERT_EQ(built.report->log, "");
    EXPECT_EQ(built.report->kernels.at(0).name, name);
  }
}

}  // namespace
}  // namespace surefoot::testing
