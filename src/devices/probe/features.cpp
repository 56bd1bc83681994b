#include "devices/probe/features.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/spirv_support.hpp"
#include "source/spirv.hpp"
#include "source/tokenizer.hpp"
#include "source/unseen_macros.hpp"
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

bool has_failed(const std::vector<TestResult>& tests, std::string_view name) {
  const auto test = std::ranges::find(tests, name, &TestResult::name);
  return test != tests.end() && test->verdict.status != Status::ok;
}

std::vector<std::uint32_t> failed_capabilities(const std::vector<TestResult>& tests) {
  std::vector<std::uint32_t> failed;
  if (has_failed(tests, doubles_test)) failed.push_back(spirv::float64_capability);
  if (has_failed(tests, int64_atomics_test)) failed.push_back(spirv::int64_atomics_capability);
  return failed;
}

/// Keeps macros from the source of each build, and puts directives before it. A SPIR-V module
/// that declares one of the `capabilities` becomes source that fails.
class Prefaced final : public BackendDecorator {
 public:
  Prefaced(std::unique_ptr<Backend> backend, std::vector<std::string> undefined,
           std::string directives, std::vector<std::uint32_t> capabilities)
      : BackendDecorator(std::move(backend)),
        undefined_(std::move(undefined)),
        directives_(std::move(directives)),
        capabilities_(std::move(capabilities)) {}

  void submit(const Command& command, const Submission& how) override {
    const auto* build = std::get_if<Build>(&command);
    if (build == nullptr) return inner_->submit(command, how);
    auto source = std::make_shared<ProgramSource>(*build->source);
    for (SourceUnit& unit : source->units) {
      unit.text = prefaced(unit);
      const auto is_declared = [&](std::uint32_t capability) {
        return spirv::declares_capability(unit.spirv, capability);
      };
      if (std::ranges::any_of(capabilities_, is_declared))
        unit = {"#error the SPIR-V module uses what failed the self-test of this device\n"};
    }
    inner_->submit(Build{build->program, std::move(source), build->instrument}, how);
  }

 private:
  [[nodiscard]] std::string prefaced(const SourceUnit& unit) const {
    std::string text = with_macros_unseen(unit, undefined_);
    if (directives_.empty()) return text;
    return fmt::format("{}#line 1\n{}", directives_, without_byte_order_mark(text));
  }

  std::vector<std::string> undefined_;
  std::string directives_;
  std::vector<std::uint32_t> capabilities_;
};

}  // namespace

const TestResult* fatal_failure(const std::vector<TestResult>& tests) {
  const auto found = std::ranges::find_if(tests, [](const TestResult& test) {
    return test.verdict.status != Status::ok &&
           std::ranges::count(feature_table, test.name, &FeatureRow::self_test) == 0;
  });
  return found == tests.end() ? nullptr : &*found;
}

std::vector<std::string> failed_features(const std::vector<TestResult>& tests) {
  std::vector<std::string> names;
  for (const FeatureRow& row : feature_table) {
    if (has_failed(tests, row.self_test) && std::ranges::count(names, row.self_test) == 0) {
      names.emplace_back(row.self_test);
    }
  }
  return names;
}

void hide_failed_features(Device& device) {
  DeviceInfo& info = device.info;
  for (const std::uint32_t capability : failed_capabilities(device.tests))
    spirv::remove_capability(info, capability);
  for (const FeatureRow& row : feature_table) {
    if (!has_failed(device.tests, row.self_test)) continue;
    if (row.query != 0) info.set<cl_bool>(row.query, CL_FALSE);
    std::string kept;
    for (const std::string& extension : split(info.text(CL_DEVICE_EXTENSIONS), ' ')) {
      if (std::ranges::count(macros_of(row), extension) == 0) kept += extension + " ";
    }
    info.set_text(CL_DEVICE_EXTENSIONS, trimmed(kept));
    if (row.feature != Feature::doubles) continue;
    info.set<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG, 0);
    info.set<cl_uint>(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 0);
    info.set<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 0);
  }
}

std::unique_ptr<Backend> without_failed_features(std::unique_ptr<Backend> backend,
                                                 const Device& device) {
  std::vector<std::string> absent = macros_absent_from(Features::of(device.info));
  if (absent.empty()) return backend;
  std::string directives;
  if (has_failed(device.tests, doubles_test)) directives += forbid_doubles();
  if (has_failed(device.tests, int64_atomics_test)) directives += forbid_int64_atomics();
  return std::make_unique<Prefaced>(std::move(backend), std::move(absent), std::move(directives),
                                    failed_capabilities(device.tests));
}

}  // namespace surefoot::registry
