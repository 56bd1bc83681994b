// Completes the kernels in kernels/ and launches them. For a Work, it puts before the kernel:
//
//   X, Y, Z                the types of the fields
//   Values                 a struct of x, y, z and `long at`
//   PARAMETERS, ARGUMENTS  the buffers and numbers that the work needs, each with a comma after it
//   Values evaluate(PARAMETERS long column, long row, long depth)
//   GROUP                  the items in a group, or 0 for the CPU engine's plain rows
//
// Sizes, offsets, constants and strides other than 0 and 1 are arguments, so they need no new
// build.
#pragma once

#include "walk.hpp"

namespace surefoot::tensor::core {

class Launch {
 public:
  explicit Launch(const Hold& hold) : hold_(hold) {}
  /// Each of the three counters runs through its runs, the first fastest. With a `staged` step,
  /// `Staged fetch(...)` computes that alone, and `evaluate` takes its value as a last argument.
  Launch(const Hold& hold, const Work& work, const Runs& columns, const Runs& rows,
         const Runs& depths, std::optional<Value> staged = {});

  void define(std::string_view name, std::string_view text);
  void define(std::string_view name, Index number) { define(name, std::to_string(number)); }

  /// Arguments for the kernel's own parameters, which follow PARAMETERS.
  template <typename... Arguments>
  void pass(const Arguments&... arguments) {
    (arguments_.emplace_back(arguments), ...);
  }

  void run(std::string_view kernel, std::initializer_list<Source> sources, const Range& range);

 private:
  const Hold& hold_;
  std::string generated_;
  std::vector<Argument> arguments_;
  std::unique_ptr<Allocation> numbers_;
};

/// Throws unless the text is an expression of inputs of these types.
void check_formula(const Hold& hold, const std::string& text, const std::vector<DType>& inputs,
                   DType result);

}  // namespace surefoot::tensor::core
