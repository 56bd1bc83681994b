#pragma once

namespace clang {
class CodeGenerator;
}

namespace surefoot::compiler {

/// Clang defines no sampler at program scope. It puts in the value where one is passed to a call,
/// but elsewhere, as in `c ? a : b`, it loads the variable. This puts the value in there too.
void resolve_sampler_variables(clang::CodeGenerator& generator);

}  // namespace surefoot::compiler
