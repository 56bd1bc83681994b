#pragma once

#include "compiler/workgroup/passes.hpp"

namespace surefoot::compiler {

/// Expands each built-in that takes an image, for the formats and samplers in the launch's facts.
/// The kernel gains the fields of an `ImageLayout` for each image, after its own parameters.
Result<void> bind_images(llvm::Module& module, Compilation& compilation);

/// Makes plain loads and stores of the accesses to pixels that have not become vector code.
Result<void> lower_pixel_accesses(llvm::Module& module, Compilation& compilation);

}  // namespace surefoot::compiler
