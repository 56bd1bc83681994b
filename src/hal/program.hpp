#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hal/image.hpp"

namespace surefoot {

/// One file of OpenCL C, or one module of SPIR-V.
struct SourceUnit {
  /// The context has already pasted in the headers that it could find, with #line directives.
  std::string text;
  std::string options;    ///< As given to clBuildProgram or clCompileProgram.
  std::string directory;  ///< Where relative paths start, for any #include that is left.
  /// The module's bytes, with its constants specialised. If it has any, `text` does not count.
  std::string spirv;

  [[nodiscard]] bool is_spirv() const { return !spirv.empty(); }
  bool operator==(const SourceUnit&) const = default;
};

enum class BuildGoal {
  build,    ///< clBuildProgram: one unit becomes an executable.
  compile,  ///< clCompileProgram: one unit is only checked, and has no kernels to launch.
  link,     ///< clLinkProgram: the units are compiled apart and linked into an executable.
};

/// What the source may rely on of the device that it was written for, when another stands in.
struct StandIn {
  /// So many neighbouring work-items run in lock step: 32 or 64. 0 if the device promises nothing.
  std::uint32_t warp_width = 0;
  bool single_precision_constants = false;  ///< As on a device that has no doubles.
  bool inline_ptx = false;                  ///< As on NVIDIA's devices.
  /// Floats are rounded upwards. Only the engine does that, to learn what rounding can explain.
  bool rounds_up = false;
  /// A driver's optimiser is turned off, since it gets this program wrong.
  bool unoptimised = false;
  std::map<std::string, std::uint32_t> sub_group_sizes;  ///< By kernel.

  bool operator==(const StandIn&) const = default;
};

/// All that any device needs to build a program.
struct ProgramSource {
  BuildGoal goal = BuildGoal::build;
  std::vector<SourceUnit> units;
  std::string link_options;
  StandIn stand_in;
  bool operator==(const ProgramSource&) const = default;
};

enum class ParameterKind { value, global, constant, local, image, sampler, unsupported };

struct Parameter {
  std::string name;
  std::string type_name;
  ParameterKind kind = ParameterKind::value;
  std::uint64_t type_qualifiers = 0;  ///< CL_KERNEL_ARG_TYPE_* bits.
  std::uint64_t size = 0;             ///< Of a value, or 0 if the device does not tell.
  // Only the engine tells these, of the value or of what the pointer points to.
  std::string element_type;  ///< With typedefs resolved, such as "float4". Empty for a struct.
  std::uint64_t element_size = 0;
  ImageParameter image;  ///< If it is one.
};

struct KernelInfo {
  std::string name;
  std::string attributes;
  std::vector<Parameter> parameters;
  std::uint64_t max_group_size = 0;
  std::array<std::uint64_t, 3> required_group_size{};  ///< Zeros if there is none.
  std::uint64_t preferred_group_multiple = 1;
  std::uint64_t local_memory = 0;  ///< Bytes that the kernel declares, without its arguments.
  std::uint64_t private_memory = 0;
  /// 0 if the device has no sub-groups, or their size depends on the group's.
  std::uint32_t sub_group_size = 0;
};

/// What a driver's compiler makes of a name before the source begins.
struct PredefinedMacro {
  std::string name;      ///< Or a test that compilers answer, such as "__has_builtin(x)".
  std::string switches;  ///< The options under which that holds, apart from -D, -U and -I.
  bool defined = false;
  std::optional<std::string> value;  ///< Fully expanded. Asked only if the source depends on it.
};

struct AnalysisResult;

/// The outcome of a build. Source that does not compile is an ordinary outcome, not a fault.
struct BuildReport {
  /// What the OpenCL call for the goal returns: CL_SUCCESS, or for a build
  /// CL_BUILD_PROGRAM_FAILURE or CL_INVALID_BUILD_OPTIONS, and their like for the other goals.
  std::int32_t status = 0;
  std::string log;
  std::vector<KernelInfo> kernels;  ///< In the device's own order.
  /// Of the program-scope `constant` data that its code names. Only the engine tells.
  std::uint64_t constant_bytes = 0;
  std::shared_ptr<const AnalysisResult> analysis;  ///< If it was instrumented.
  /// Of a driver's executable: the names in its source that a compiler could have predefined.
  std::vector<PredefinedMacro> macros;
  std::uint64_t variable_bytes = 0;  ///< Of its program-scope variables in global memory.
};

}  // namespace surefoot
