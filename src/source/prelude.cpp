#include "source/prelude.hpp"

#include <map>
#include <string_view>

#include "source/build_options.hpp"

namespace surefoot::driver {
namespace {

/// What follows #define for the value of a -D option.
std::string definition_of(const std::string& value) {
  std::string definition = value.substr(0, value.find_first_of("\r\n"));
  const std::size_t equals = definition.find('=');
  return equals == std::string::npos ? definition + " 1" : definition.replace(equals, 1, " ");
}

/// By name. An empty definition leaves the macro undefined.
std::map<std::string, std::string> definitions_under(const std::string& options,
                                                     const DeviceInfo& device) {
  std::map<std::string, std::string> definitions{{"__OPENCL_VERSION__", "__OPENCL_VERSION__ 120"},
                                                 {"__IMAGE_SUPPORT__", ""},
                                                 {"cl_khr_fp16", ""}};
  for (const std::string name :
       {"cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}) {
    if (device.has_extension(name)) definitions[name] = name + " 1";
  }
  const std::vector<std::string> words = split_options(options);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string flag = words[at].substr(0, 2);
    if (flag != "-D" && flag != "-U" && flag != "-I") continue;
    const bool is_apart = words[at] == flag && at + 1 < words.size();
    const std::string value = is_apart ? words[++at] : words[at].substr(2);
    const auto macro = definitions.find(value.substr(0, value.find_first_of("=(")));
    if (flag == "-I" || macro == definitions.end()) continue;
    macro->second = flag == "-D" ? definition_of(value) : "";
  }
  return definitions;
}

}  // namespace

// Options would not do: compilers warn of redefinitions, and OpenCL has no -U.
std::string with_prelude(const SourceUnit& unit, const DeviceInfo& device) {
  std::string text;
  for (const auto& [name, definition] : definitions_under(unit.options, device)) {
    text.append("#undef ").append(name).append("\n");
    if (!definition.empty()) text.append("#define ").append(definition).append("\n\n");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const std::size_t start = unit.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return text.append("#line 1 \"<source>\"\n").append(unit.text, start);
}

}  // namespace surefoot::driver
