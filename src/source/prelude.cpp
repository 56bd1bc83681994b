#include "source/prelude.hpp"

#include <CL/cl.h>
#include <fmt/core.h>

#include <map>

#include "hal/extensions.hpp"
#include "hal/features.hpp"
#include "source/build_options.hpp"
#include "source/tokenizer.hpp"

namespace surefoot::driver {
namespace {

/// The directive that gives each macro its meaning once it is undefined, by name.
std::map<std::string, std::string> definitions_under(const std::string& options,
                                                     const DeviceInfo& device) {
  std::map<std::string, std::string> definitions;
  if (version_in(device.text(CL_DEVICE_VERSION)) > 310) {
    definitions.emplace("__OPENCL_VERSION__", "#define __OPENCL_VERSION__ 310\n");
  }
  for (const std::string& name : withheld_macros(device)) definitions.emplace(name, "");
  const Features features = Features::of(device);
  for (const FeatureRow& row : feature_table) {
    if (!row.self_test.empty() && features.has(row.feature)) {
      definitions.emplace(row.macro, fmt::format("#define {} 1\n", row.macro));
    }
  }
  for (const auto& [name, directive] : ParsedOptions(options).macros) {
    // PoCL defines the version after a program's options, which would lose there alone.
    if (definitions.contains(name) || name == "__OPENCL_VERSION__") definitions[name] = directive;
  }
  return definitions;
}

}  // namespace

// Options would not do: compilers warn of redefinitions, and OpenCL has no -U.
std::string with_prelude(const SourceUnit& unit, const DeviceInfo& device, std::string_view extra) {
  std::string text;
  for (const auto& [name, definition] : definitions_under(unit.options, device)) {
    text += fmt::format("#undef {}\n{}", name, definition);
  }
  return text.append(extra)
      .append("#line 1 \"<source>\"\n")
      .append(without_byte_order_mark(unit.text));
}

}  // namespace surefoot::driver
