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

/// Clang does not know it. It is OpenCL C 3.0 with extensions that the engine has in any version.
constexpr std::string_view version_3_1_option = "-cl-std=CL3.1";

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

/// A strict build has only the extensions that devices of OpenCL 1.2 commonly have.
std::vector<std::string> offered_names(const std::vector<std::string>& words) {
  const Features features = Features::of_engine();
  std::vector<std::string> names = features.extensions();
  std::ranges::move(features.language_features(), std::back_inserter(names));
  if (!is_among(strict::option, words)) return names;
  const bool is_bare = is_among(strict::bare_option, words);
  std::erase_if(names, [&](const std::string& name) {
    return name != "__opencl_c_int64" &&
           std::ranges::none_of(feature_table, [&](const FeatureRow& row) {
             return is_among(name, macros_of(row)) &&
                    (!is_bare || (row.self_test.empty() && row.feature != Feature::images));
           });
  });
  return names;
}

/// Clang itself has macros only for those that change the grammar or the types. Its built-ins look
/// for the others.
void add_features(std::vector<std::string>& arguments, const std::vector<std::string>& words,
                  bool is_version_3) {
  std::string list = "-cl-ext=-all";
  for (const std::string& name : offered_names(words)) {
    list.append(",+") += name;
    const bool belongs_to_extension = !name.starts_with("__opencl_c_") ||
                                      name.starts_with("__opencl_c_ext_") ||
                                      name.starts_with("__opencl_c_integer_dot_product_");
    if (is_version_3 || belongs_to_extension) arguments.push_back("-D" + name);
  }
  arguments.push_back(std::move(list));
}

std::vector<std::string> fixed_arguments() {
  // spir64 keeps address spaces and passes vectors as they are, which x86's own triple does not.
  return {"-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2",
          "-finclude-default-header", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info", "-O2",
          "-ffp-contract=on", "-fgnu89-inline", "-ferror-limit", "50", "-D__OPENCL_VERSION__=310",
          "-DCL_VERSION_3_1=310", "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64",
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
  const std::optional<unsigned> version = language_version(options);
  add_features(arguments, words, version >= 300U);
  if (version == 310U)
    arguments.insert(arguments.end(), {"-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"});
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
    } else if (word == version_3_1_option) {
      arguments.emplace_back("-cl-std=CL3.0");
    } else if (is_among(word, passed_on)) {
      arguments.push_back(word);
    } else if (word != strict::bare_option && !is_ignored(words, at)) {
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
    if (!is_among(word, for_linking) && !is_among(word, passed_on) && word != version_3_1_option &&
        !is_ignored(words, at)) {
      return bad_option(word);
    }
  }
  return {};
}

}  // namespace surefoot::compiler
