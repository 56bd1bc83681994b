// libFuzzer's entry point for ties' formulas and model files' tables. What they accept must be fit
// to use.
#include <cstdint>
#include <cstdlib>
#include <surefoot/error.hpp>

#include "component.hpp"
#include "fitting/formula.hpp"

namespace {

using namespace surefoot::scattering;

void use_as_formula(std::string_view text) {
  const Formula formula(text);
  (void)formula(std::vector<double>(formula.names().size(), 1.5));
}

void use_as_model_file(std::string_view text) {
  const Component component = parse_model_file("a.cl", text);
  const std::vector<Parameter>& parameters = component.table.parameters;
  for (const Parameter& each : parameters) {
    if (!(each.lower <= each.default_value && each.default_value <= each.upper)) std::abort();
  }
  for (const ParameterArray& array : component.arrays) {
    if (array.size == 0 || array.first + array.size > parameters.size()) std::abort();
    if (array.count >= array.first) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto use : {use_as_formula, use_as_model_file}) {
    try {
      use({reinterpret_cast<const char*>(data), size});
    } catch (const surefoot::Error& error) {
      if (error.fault() != surefoot::Fault::caller) throw;
    }
  }
  return 0;
}
