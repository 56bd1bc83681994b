#pragma once

#include <memory>

#include "compiler/compiler.hpp"
#include "compiler/object.hpp"

namespace surefoot::compiler {

/// Links an object into this process. It can reach the built-ins' host functions and nothing else.
Result<std::shared_ptr<const LoadedKernel>> load(const ObjectCode& object);

}  // namespace surefoot::compiler
