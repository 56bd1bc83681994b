#include "compiler/frontend/arguments.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "hal/features.hpp"
#include "source/build_options.hpp"
#include "source/strict_build.hpp"

namespace surefoot::compiler {
namespace {

constexpr std::array passed_on{
    "-w",
    "-Werror",
    "-cl-single-precision-constant",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
};

/// Clang need not know of these.
constexpr std::array without_effect{
    "-cl-opt-disable",     "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-strict-aliasing", "-cl-kernel-arg-info",  "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp", "-cl-no-signed-zeroes", "-g",
};

constexpr std::array vendor_prefixes{
    "-cl-nv-", "-cl-intel-", "-cl-amd-", "-cl-arm-", "-cl-qcom-", "-cl-img-", "-qcom-",     "-nv-",
    "-ze-",    "-igc_opts",  "-f",       "-m",       "-O",        "-W",       "-save-temps"};

constexpr std::array for_linking{"-create-library", "-enable-link-options"};

bool is_among(std::string_view word, const auto& list) {
  return std::ranges::find(list, word) != list.end();
}

bool is_vendors(std::string_view word) {
  return std::ranges::any_of(vendor_prefixes, [&](const char* p) { return word.starts_with(p); });
}

/// A vendor's option may have its value in the next word, as in `-cl-nv-maxrregcount 32`.
bool is_ignored(const std::vector<std::string>& words, std::size_t at) {
  const std::string& word = words[at];
  if (is_among(word, without_effect) || is_vendors(word)) return true;
  if (at == 0) return false;
  const std::string& option = words[at - 1];
  return option == "-mllvm" ||
         (is_vendors(option) && !word.starts_with('-') && option.find('=') == std::string::npos);
}

std::vector<std::string> fixed_arguments() {
  const Features features = Features::of_engine();
  std::string extensions = "-cl-ext=-all";
  for (const auto& names : {features.extensions(), features.language_features()}) {
    for (const std::string& name : names) extensions.append(",+") += name;
  }
  // spir64 keeps address spaces and passes vectors as they are, which x86's own triple does not.
  return {"-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2", extensions,
          "-finclude-default-header", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info", "-O2",
          "-ffp-contract=on", "-fgnu89-inline", "-ferror-limit", "50", "-D__OPENCL_VERSION__=300",
          "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64",
          // With lifetime markers, every break and continue goes through a switch.
          "-disable-lifetime-markers",
          // Kernels written for GPUs pun types, read unset variables and mix up pointers with
          // integers, and their compilers let them.
          "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-finite-loops",
          "-fno-strict-return", "-Wno-error=int-conversion", "-Wno-error=implicit-int"};
}

Error bad_option(std::string_view word) {
  return make_error(Fault::caller, CL_INVALID_BUILD_OPTIONS, "unknown option '{}'", word);
}

}  // namespace

Result<std::vector<std::string>> clang_arguments(std::string_view options) {
  std::vector<std::string> arguments = fixed_arguments();
  const std::vector<std::string> words = split_options(options);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string flag = word.substr(0, 2);
    if (flag == "-D" || flag == "-U" || flag == "-I") {
      if (word == flag && ++at == words.size()) {
        return make_error(Fault::caller, CL_INVALID_BUILD_OPTIONS, "option '{}' needs a value",
                          flag);
      }
      const std::string& value = word == flag ? words[at] : word.substr(2);
      // Programs redefine the macros of extensions on purpose, so that gives no warning.
      if (flag == "-D" && value.starts_with("cl_")) {
        arguments.push_back("-U" + value.substr(0, value.find_first_of("=(")));
      }
      arguments.insert(arguments.end(), {flag, value});
    } else if (word == strict::option) {
      arguments.insert(arguments.end(),
                       {"-Werror=int-conversion", "-Werror=implicit-int", "-U__IMAGE_SUPPORT__"});
    } else if (word == strict::bare_option) {
      arguments.emplace_back(
          "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_"
          "atomics,-cl_khr_3d_image_writes,-cl_khr_depth_images");
      arguments.emplace_back("-U__IMAGE_SUPPORT__");
    } else if (is_among(word, passed_on)) {
      arguments.push_back(word);
    } else if (!is_ignored(words, at)) {
      return bad_option(word);
    }
  }
  return arguments;
}

bool lets_denormals_flush(std::string_view options) {
  return is_among("-cl-denorms-are-zero", split_options(options));
}

Result<void> check_link_options(std::string_view options) {
  const std::vector<std::string> words = split_options(options);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (!is_among(word, for_linking) && !is_among(word, passed_on) && !is_ignored(words, at)) {
      return bad_option(word);
    }
  }
  return {};
}

}  // namespace surefoot::compiler
