#pragma once

#include <memory>

#include "compiler/compiler.hpp"
#include "compiler/object.hpp"

namespace llvm::orc {
class JITDylib;
}

namespace surefoot::compiler {

/// An object in this process, which stays there as long as a copy of the pointer lives.
using LoadedObject = std::shared_ptr<llvm::orc::JITDylib>;

/// Loads an object that defines a program's variables. Each call makes a new set of them.
Result<LoadedObject> load_variables(const std::string& elf);

/// Links a kernel into this process. It can reach the built-ins' host functions and `variables`,
/// which may be null, and nothing else.
Result<LoadedKernel> load(const ObjectCode& object, const LoadedObject& variables);

}  // namespace surefoot::compiler
