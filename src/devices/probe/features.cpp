#include "devices/probe/features.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "source/build_options.hpp"
#include "source/source_text.hpp"
#include "support/text.hpp"

namespace surefoot::registry {
namespace {

std::string redefinition(const std::string& name, const std::string& meaning) {
  return fmt::format("#undef {0}\n#define {0} {1}\n", name, meaning);
}

std::string forbid_doubles() {
  std::string text;
  for (const std::string use : {"double", "convert_double", "as_double"}) {
    for (const char* width : {"", "2", "3", "4", "8", "16"}) {
      text += redefinition(use + width, use + width + "_failed_the_self_test_of_this_device");
    }
  }
  return text;
}

/// The later names of these functions take 32 bits only.
std::string forbid_int64_atomics() {
  std::string text;
  for (const std::string& name : split("add sub inc dec xchg cmpxchg min max and or xor", ' ')) {
    text += redefinition("atom_" + name, "atomic_" + name);
  }
  return text;
}

struct Feature {
  std::string_view test;
  /// Separated by spaces. The first is the extension by which a device claims the feature.
  std::string_view macros;
  std::string (*forbid)();

  [[nodiscard]] std::vector<std::string> names() const { return split(macros, ' '); }
};

constexpr std::array<Feature, 2> optional_features{{
    {doubles_test, "cl_khr_fp64 cl_amd_fp64 __opencl_c_fp64", forbid_doubles},
    {int64_atomics_test, "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
     forbid_int64_atomics},
}};

bool has_failed(const std::vector<TestResult>& tests, const Feature& feature) {
  const auto test = std::ranges::find(tests, feature.test, &TestResult::name);
  return test != tests.end() && test->verdict.status != Status::ok;
}

bool is_defined_by(const std::string& options, const std::string& macro) {
  const std::vector<std::string> words = split_options(options);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string word =
        words[at] + (words[at] == "-D" && at + 1 < words.size() ? words[at + 1] : "");
    if (word.substr(0, word.find('=')) == "-D" + macro) return true;
  }
  return false;
}

bool is_in_a_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// The end of the comment, literal, name or other character that starts at `at`.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  std::size_t size = 1;
  if (rest[0] == '"' || rest[0] == '\'') {
    while (size < rest.size() && rest[size] != rest[0] && rest[size] != '\n') {
      size += rest[size] == '\\' ? 2 : 1;
    }
    return std::min(at + size + 1, text.size());
  }
  while (is_in_a_name(rest[0]) && size < rest.size() && is_in_a_name(rest[size])) ++size;
  return at + size;
}

/// Has the source ask for another macro, which nothing defines. #undef would not do: Clang then
/// drops the feature's built-ins, and silently takes the float one for a double.
std::string with_macro_unseen(std::string_view text, const std::string& macro) {
  if (text.find(macro) == text.npos) return std::string(text);
  std::string result;
  const auto copy_code = [&](std::string_view code) {
    for (std::size_t at = 0; at < code.size();) {
      const std::string_view token = code.substr(at, end_of_token(code, at) - at);
      result += token;
      if (token == macro && !trimmed(code.substr(0, at)).ends_with("EXTENSION")) {
        result += "_is_absent";
      }
      at += token.size();
    }
  };
  std::size_t copied = 0;
  for (const Directive& directive : find_directives(text)) {
    constexpr std::array without_macros{"pragma", "include", "error", "warning"};
    if (std::ranges::count(without_macros, directive.name) == 0) continue;
    copy_code(text.substr(copied, directive.begin - copied));
    result += text.substr(directive.begin, directive.end - directive.begin);
    copied = directive.end;
  }
  copy_code(text.substr(copied));
  return result;
}

/// The macros of the features that a device does not claim.
std::vector<std::string> macros_absent_from(const DeviceInfo& device) {
  std::vector<std::string> absent;
  for (const Feature& feature : optional_features) {
    const std::vector<std::string> names = feature.names();
    for (const std::string& name : names) {
      const bool is_extension = name.starts_with("cl_khr_");
      if (!device.has_extension(is_extension ? name : names.front())) absent.push_back(name);
    }
  }
  return absent;
}

/// Keeps macros from the source of each build, and puts directives before it.
class Prefaced final : public Backend {
 public:
  Prefaced(std::unique_ptr<Backend> backend, std::vector<std::string> undefined,
           std::string directives)
      : backend_(std::move(backend)),
        undefined_(std::move(undefined)),
        directives_(std::move(directives)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return backend_->device(); }
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const override {
    return backend_->pinned_allocator();
  }
  Result<HostMemory> shareable_memory(std::uint64_t size) override {
    return backend_->shareable_memory(size);
  }
  void submit(const Command& command, const Submission& how) override {
    const auto* build = std::get_if<Build>(&command);
    if (build == nullptr) return backend_->submit(command, how);
    auto source = std::make_shared<ProgramSource>(*build->source);
    for (SourceUnit& unit : source->units) unit.text = prefaced(unit);
    backend_->submit(Build{build->program, std::move(source)}, how);
  }
  Result<std::optional<Completion>> wait(Deadline deadline) override {
    return backend_->wait(deadline);
  }
  void abandon() override { backend_->abandon(); }

 private:
  [[nodiscard]] std::string prefaced(const SourceUnit& unit) const {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    std::string text = unit.text.substr(unit.text.starts_with(mark) ? mark.size() : 0);
    for (const std::string& macro : undefined_) {
      if (!is_defined_by(unit.options, macro)) text = with_macro_unseen(text, macro);
    }
    return directives_.empty() ? text : directives_ + "#line 1\n" + text;
  }

  std::unique_ptr<Backend> backend_;
  std::vector<std::string> undefined_;
  std::string directives_;
};

}  // namespace

const TestResult* fatal_failure(const std::vector<TestResult>& tests) {
  const auto found = std::ranges::find_if(tests, [](const TestResult& test) {
    return test.verdict.status != Status::ok &&
           std::ranges::count(optional_features, test.name, &Feature::test) == 0;
  });
  return found == tests.end() ? nullptr : &*found;
}

std::vector<std::string> failed_features(const std::vector<TestResult>& tests) {
  std::vector<std::string> names;
  for (const Feature& feature : optional_features) {
    if (has_failed(tests, feature)) names.emplace_back(feature.test);
  }
  return names;
}

void hide_failed_features(Device& device) {
  DeviceInfo& info = device.info;
  for (const Feature& feature : optional_features) {
    if (!has_failed(device.tests, feature)) continue;
    std::string kept;
    for (const std::string& extension : split(info.text(CL_DEVICE_EXTENSIONS), ' ')) {
      if (std::ranges::count(feature.names(), extension) == 0) kept += extension + " ";
    }
    info.set_text(CL_DEVICE_EXTENSIONS, trimmed(kept));
    if (feature.test != doubles_test) continue;
    info.set<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG, 0);
    info.set<cl_uint>(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 0);
    info.set<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 0);
  }
}

std::unique_ptr<Backend> without_failed_features(std::unique_ptr<Backend> backend,
                                                 const Device& device) {
  std::vector<std::string> absent = macros_absent_from(device.info);
  if (absent.empty()) return backend;
  std::string directives;
  for (const Feature& feature : optional_features) {
    if (has_failed(device.tests, feature)) directives += feature.forbid();
  }
  return std::make_unique<Prefaced>(std::move(backend), std::move(absent), std::move(directives));
}

std::unique_ptr<Backend> with_macros_of(const DeviceInfo& original,
                                        std::unique_ptr<Backend> backend) {
  return without_failed_features(std::move(backend), {.info = original});
}

}  // namespace surefoot::registry
