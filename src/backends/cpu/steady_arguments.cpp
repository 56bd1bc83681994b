#include "backends/cpu/steady_arguments.hpp"

#include <cstring>

namespace surefoot::engine {
namespace {

/// Larger numbers gain little, and are more often seeds, or sizes that change from run to run.
constexpr std::uint32_t largest = 4096;

std::uint32_t word_at(const Launch& launch, std::uint32_t index) {
  std::uint32_t word = 0;
  std::memcpy(&word, std::get<ValueArgument>(launch.arguments[index]).bytes.data(), sizeof word);
  return word;
}

}  // namespace

FixedArguments small_integers(const KernelInfo& kernel, const Launch& launch) {
  FixedArguments found;
  for (std::uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const Parameter& parameter = kernel.parameters[index];
    const bool is_word = parameter.kind == ParameterKind::value && parameter.size == 4 &&
                         (parameter.element_type == "int" || parameter.element_type == "uint");
    if (is_word && word_at(launch, index) <= largest)
      found.push_back({index, word_at(launch, index)});
  }
  return found;
}

bool passes(const Launch& launch, const compiler::FixedArgument& argument) {
  return word_at(launch, argument.index) == argument.value;
}

}  // namespace surefoot::engine
