#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "compiler/compiler.hpp"

namespace surefoot::compiler {

/// A program as IR for spir64, with the built-ins that it uses.
struct Translation {
  std::int32_t status = 0;  ///< As in BuildReport.
  std::string log;
  bool read_files = false;  ///< Whether the result depends on more than the source.
  std::vector<Kernel> kernels;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
};

Translation translate(const ProgramSource& source, const Options& options);

}  // namespace surefoot::compiler
