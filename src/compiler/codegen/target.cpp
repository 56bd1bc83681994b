#include "compiler/codegen/target.hpp"

#include <CL/cl.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

#include <map>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

/// Lives as long as the process, since making one takes longer than compiling a small kernel.
TargetMachine& machine_for(const Target& target) {
  static auto& machines = *new std::map<std::string_view, TargetMachine*>;
  TargetMachine*& machine = machines[target.name];
  if (machine == nullptr) {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    std::string problem;
    machine = TargetRegistry::lookupTarget(target.triple, problem)
                  ->createTargetMachine(target.triple, target.cpu, target.features, {}, Reloc::PIC_,
                                        CodeModel::Small, CodeGenOptLevel::Default);
  }
  return *machine;
}

/// Keeps the optimiser from inventing calls into the C library, which generated code cannot reach.
TargetLibraryInfoImpl no_library(const Target& target) {
  TargetLibraryInfoImpl library{Triple(target.triple)};
  library.disableAllFunctions();
  return library;
}

/// Parts of the code generator take time in the square of a block's length.
void split_long_blocks(Function& function) {
  constexpr std::size_t longest = 2048;
  constexpr std::size_t piece = 512;
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    const auto start = block->getFirstNonPHIOrDbgOrAlloca();
    const auto size = static_cast<std::size_t>(std::distance(start, block->end()));
    for (std::size_t left = size; size > longest && left > 2 * piece; left -= piece) {
      // LLVM would join the pieces again, unless their addresses are taken.
      BlockAddress::get(block->splitBasicBlock(std::prev(block->end(), piece)));
    }
  }
}

}  // namespace

void set_target(Module& module, const Target& target) {
  module.setTargetTriple(target.triple);
  module.setDataLayout(machine_for(target).createDataLayout());
}

void set_target(Function& function, const Target& target) {
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.setDoesNotThrow();
  function.addFnAttr("min-legal-vector-width", std::to_string(8 * target.vector_bytes));
  // Otherwise LLVM spills registers across cache lines.
  function.addFnAttr(
      Attribute::getWithStackAlignment(function.getContext(), Align(target.vector_bytes)));
  function.addFnAttr("probe-stack", "inline-asm");
}

Result<void> run_llvm_passes(Module& module, const Target& target, const std::string& pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager call_graph;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine_for(target));
  functions.registerPass([&] { return TargetLibraryAnalysis(no_library(target)); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager& manager, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == infer_spaces_pass) manager.addPass(InferAddressSpacesPass(generic_space));
        return name == infer_spaces_pass;
      });
  ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    return Error{Fault::internal, CL_OUT_OF_RESOURCES, toString(std::move(error))};
  }
  passes.run(module, modules);
  return {};
}

Result<std::string> generate_code(Module& module, const Target& target, Output output) {
  for_each(module, split_long_blocks);
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(no_library(target)));
  const auto type =
      output == Output::object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
  if (machine_for(target).addPassesToEmitFile(passes, stream, nullptr, type)) {
    return make_error(Fault::internal, CL_OUT_OF_RESOURCES, "LLVM cannot generate code for {}",
                      target.name);
  }
  passes.run(module);
  return std::string(bytes);
}

}  // namespace surefoot::compiler
