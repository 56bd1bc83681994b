#include <array>
#include <filesystem>
#include <fstream>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Binary = std::vector<unsigned char>;

class Programs : public ClientTest {
 protected:
  /// What the kernel k of `program` makes of the number 1.
  cl_int result_of(cl_program program) {
    cl_mem data = buffer({1});
    launch(kernel(program), data);
    return read(data)[0];
  }

  template <typename T>
  T build_info(cl_program program, cl_program_build_info query) {
    return info<T>(clGetProgramBuildInfo, program, device, query);
  }

  static cl_int build(cl_program program, const char* options = nullptr) {
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  }

  static cl_int compile(cl_program program, const char* options = nullptr) {
    return clCompileProgram(program, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr);
  }

  cl_program compiled(const std::string& source, const char* options = nullptr) {
    cl_program object = program(source);
    EXPECT_OK(compile(object, options)) << log(object);
    return object;
  }

  cl_program linked(const std::vector<cl_program>& inputs, const char* options = nullptr) {
    return own(made(clLinkProgram, context, 0, nullptr, options, inputs.size(), inputs.data(),
                    nullptr, nullptr),
               clReleaseProgram);
  }

  static Binary binary_of(cl_program program) {
    Binary binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    unsigned char* place = binary.data();
    EXPECT_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
    return binary;
  }

  cl_program loaded(const Binary& binary) {
    const unsigned char* bytes = binary.data();
    const size_t size = binary.size();
    return own(made(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, nullptr),
               clReleaseProgram);
  }

  cl_int loading_refusal(const Binary& binary, size_t size) {
    const unsigned char* bytes = binary.data();
    cl_int own_status = CL_SUCCESS;
    const cl_int status =
        refusal(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, &own_status);
    EXPECT_EQ(own_status, status);
    return status;
  }
};

constexpr const char* adding = "kernel void k(global int* a) { *a += STEP; }";
constexpr const char* caller = "int f(int); kernel void k(global int* a) { *a = f(*a) + STEP; }";
constexpr const char* callee = "int f(int x) { return x * STEP; }";

TEST_F(Programs, SourceIsJoinedFromItsPieces) {
  const char* pieces[] = {"kernel void k(global int* a) {IGNORED", " *a = 5; }\0\xcd\xcd",
                          "kernel void j() {}"};
  const size_t lengths[] = {30, 13, 0};
  cl_program joined =
      own(made(clCreateProgramWithSource, context, 3, pieces, lengths), clReleaseProgram);
  EXPECT_EQ(text_info(clGetProgramInfo, joined, CL_PROGRAM_SOURCE),
            "kernel void k(global int* a) { *a = 5; }kernel void j() {}");
  EXPECT_EQ(build_info<cl_int>(joined, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
  EXPECT_EQ(binary_of(joined), Binary());
  EXPECT_EQ(clGetProgramInfo(joined, CL_PROGRAM_NUM_KERNELS, 0, nullptr, nullptr),
            CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(refusal(clCreateKernel, joined, "k"), CL_INVALID_PROGRAM_EXECUTABLE);

  ASSERT_OK(build(joined));
  EXPECT_EQ(log(joined), "");
  EXPECT_EQ(text_info(clGetProgramInfo, joined, CL_PROGRAM_KERNEL_NAMES), "k;j");
  EXPECT_EQ(info<size_t>(clGetProgramInfo, joined, CL_PROGRAM_NUM_KERNELS), 2U);
  EXPECT_EQ(info<cl_device_id>(clGetProgramInfo, joined, CL_PROGRAM_DEVICES), device);
  EXPECT_EQ(result_of(joined), 5);

  pieces[1] = nullptr;
  EXPECT_EQ(refusal(clCreateProgramWithSource, context, 3, pieces, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateProgramWithSource, context, 0, pieces, nullptr), CL_INVALID_VALUE);
}

TEST_F(Programs, AFailedBuildLeavesALogAndCanBeRetried) {
  cl_program trial = program(adding);
  int calls = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(clBuildProgram(trial, 1, &device, "", count, &calls), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(build_info<cl_int>(trial, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
  EXPECT_NE(log(trial).find("STEP"), std::string::npos) << log(trial);
  EXPECT_EQ(build(trial, "-D STEP=1 --no-such-option"), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clBuildProgram(trial, 1, nullptr, "", nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clBuildProgram(trial, 0, nullptr, "", nullptr, &calls), CL_INVALID_VALUE);

  ASSERT_OK(build(trial, "-D STEP=2"));
  EXPECT_EQ(text_info(clGetProgramBuildInfo, trial, device, CL_PROGRAM_BUILD_OPTIONS), "-D STEP=2");
  EXPECT_EQ(refusal(clCreateKernel, trial, "absent"), CL_INVALID_KERNEL_NAME);
  cl_kernel attached = made(clCreateKernel, trial, "k");
  EXPECT_EQ(build(trial, "-D STEP=3"), CL_INVALID_OPERATION);
  EXPECT_OK(clReleaseKernel(attached));
  ASSERT_OK(build(trial, "-D STEP=3"));
  EXPECT_EQ(result_of(trial), 4);
}

TEST_F(Programs, UnitsCompileApartAndLinkThroughLibraries) {
  cl_program header = program("#define STEP 100");
  cl_program shadowed = program("#define STEP 0");
  cl_program main = program(std::string("#include \"dir/step.h\"\n") + caller);
  const char* names[] = {"dir/step.h", "dir/step.h"};
  ASSERT_OK(clCompileProgram(main, 0, nullptr, "", 2, std::array{header, shadowed}.data(), names,
                             nullptr, nullptr))
      << log(main);
  cl_program library = linked({compiled(callee, "-DSTEP=7")}, "-create-library");
  cl_program whole = linked({main, library});
  EXPECT_EQ(result_of(whole), 107);
  EXPECT_EQ(build_info<cl_uint>(main, CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(build_info<cl_uint>(library, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(build_info<cl_uint>(whole, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);

  EXPECT_EQ(result_of(linked({loaded(binary_of(main)), loaded(binary_of(library))})), 107);
  cl_program reloaded = loaded(binary_of(whole));
  ASSERT_OK(build(reloaded));
  EXPECT_EQ(result_of(reloaded), 107);
}

TEST_F(Programs, CompilingAndLinkingReportTheirOwnErrors) {
  cl_program main = compiled(caller, "-DSTEP=1");
  cl_program broken = program(caller);
  EXPECT_EQ(refusal(clCreateKernel, main, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(compile(broken), CL_COMPILE_PROGRAM_FAILURE);
  EXPECT_EQ(compile(broken, "--no-such-option"), CL_INVALID_COMPILER_OPTIONS);
  EXPECT_EQ(compile(loaded(binary_of(main))), CL_INVALID_OPERATION);
  EXPECT_EQ(clCompileProgram(broken, 0, nullptr, "", 1, &main, nullptr, nullptr, nullptr),
            CL_INVALID_VALUE);

  const auto linking = [&](cl_program input, const char* options) {
    return refusal(clLinkProgram, context, 0, nullptr, options, 1, &input, nullptr, nullptr);
  };
  EXPECT_EQ(linking(broken, ""), CL_INVALID_OPERATION);
  EXPECT_EQ(linking(nullptr, ""), CL_INVALID_PROGRAM);
  EXPECT_EQ(linking(main, "--no-such-option"), CL_INVALID_LINKER_OPTIONS);
  EXPECT_EQ(linking(main, "-create-library --no-such-option"), CL_INVALID_LINKER_OPTIONS);
  EXPECT_EQ(linking(main, "-enable-link-options"), CL_INVALID_LINKER_OPTIONS);

  cl_int status = CL_SUCCESS;
  cl_program failed =
      own(clLinkProgram(context, 0, nullptr, "", 1, &main, nullptr, nullptr, &status),
          clReleaseProgram);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_NE(log(failed), "");
  EXPECT_EQ(build(failed), CL_INVALID_OPERATION);
}

TEST_F(Programs, ABinaryKeepsItsHeadersAndOptions) {
  std::string directory = ::testing::TempDir() + "surefoot headers XXXXXX";
  ASSERT_NE(mkdtemp(directory.data()), nullptr);
  std::ofstream(directory + "/step.h") << "#define STEP (10 * TENS)\n";
  const std::string options = "-DTENS=4 -I \"" + directory + "\"";
  const Binary binary =
      binary_of(built(std::string("#include <step.h>\n") + adding, options.c_str()));
  std::filesystem::remove_all(directory);

  cl_program again = loaded(binary);
  EXPECT_EQ(binary_of(again), binary);
  EXPECT_EQ(refusal(clCreateKernel, again, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  ASSERT_OK(build(again, "-DTENS=9")) << log(again);
  EXPECT_EQ(binary_of(again), binary);
  EXPECT_EQ(result_of(again), 41);

  cl_program object = loaded(binary_of(compiled(adding, "-DSTEP=2")));
  ASSERT_OK(build(object)) << log(object);
  EXPECT_EQ(result_of(object), 3);
}

TEST_F(Programs, AnyDamageToABinaryIsNoticed) {
  Binary binary = binary_of(built(doubling));
  for (size_t at = 0; at < binary.size(); ++at) {
    binary[at] ^= 1;
    ASSERT_EQ(loading_refusal(binary, binary.size()), CL_INVALID_BINARY) << at;
    binary[at] ^= 1;
    ASSERT_EQ(loading_refusal(binary, at), at == 0 ? CL_INVALID_VALUE : CL_INVALID_BINARY) << at;
  }
  binary.push_back(0);
  EXPECT_EQ(loading_refusal(binary, binary.size()), CL_INVALID_BINARY);
}

}  // namespace
}  // namespace surefoot::testing
