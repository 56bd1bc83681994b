#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/loader.hpp"
#include "compiler/compiler.hpp"

namespace surefoot::compiler {

/// A program as IR for spir64, with the built-ins that it uses.
struct Translation {
  std::int32_t status = 0;  ///< As in BuildReport.
  std::string log;
  bool read_files = false;  ///< Whether the result depends on more than the source.
  std::uint64_t constant_bytes = 0;
  std::vector<Kernel> kernels;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  LoadedObject variables;  ///< Those of program scope that may change. Null if there are none.
};

/// Gets the whole program before its built-ins are linked, and may change it. Its error fails the
/// build.
using ModuleHook = llvm::function_ref<Result<void>(llvm::Module&)>;

Translation translate(const ProgramSource& source, const Options& options, ModuleHook hook);

}  // namespace surefoot::compiler
