#include "compiler/codegen/target.hpp"

#include <CL/cl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <array>

namespace surefoot::compiler {
namespace {

using namespace llvm;

constexpr const char* triple = "x86_64-unknown-linux-gnu";

struct Processor {
  const char* name;
  const char* tuning;
};

// Without fast-gather, a masked gather becomes a branch for each lane.
constexpr std::array<Processor, 4> processors{{
    {"x86-64", ""},
    {"x86-64-v2", ""},
    {"x86-64-v3", "+fast-gather"},
    {"x86-64-v4", "+fast-gather,-prefer-256-bit"},
}};

/// Lives as long as the process, since making one takes longer than compiling a small kernel.
TargetMachine& machine_for(Level level) {
  static std::array<TargetMachine*, processors.size()> machines{};
  const auto index = static_cast<std::size_t>(level);
  if (machines[index] == nullptr) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string problem;
    machines[index] =
        TargetRegistry::lookupTarget(triple, problem)
            ->createTargetMachine(triple, processors[index].name, processors[index].tuning, {},
                                  Reloc::PIC_, CodeModel::Small, CodeGenOptLevel::Default);
  }
  return *machines[index];
}

/// Keeps the optimiser from inventing calls into the C library, which generated code cannot reach.
TargetLibraryInfoImpl no_library() {
  TargetLibraryInfoImpl library{Triple(triple)};
  library.disableAllFunctions();
  return library;
}

}  // namespace

Level host_level() {
  if (__builtin_cpu_supports("x86-64-v4")) return Level::v4;
  if (__builtin_cpu_supports("x86-64-v3")) return Level::v3;
  return __builtin_cpu_supports("x86-64-v2") ? Level::v2 : Level::v1;
}

void set_target(Module& module, Level level) {
  module.setTargetTriple(triple);
  module.setDataLayout(machine_for(level).createDataLayout());
}

void set_target(Function& function, Level level) {
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.setDoesNotThrow();
  function.addFnAttr("min-legal-vector-width", std::to_string(8 * register_bytes(level)));
  function.addFnAttr("probe-stack", "inline-asm");
}

Result<void> run_llvm_passes(Module& module, Level level, const std::string& pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager call_graph;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine_for(level));
  functions.registerPass([] { return TargetLibraryAnalysis(no_library()); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    return Error{Fault::internal, CL_OUT_OF_RESOURCES, toString(std::move(error))};
  }
  passes.run(module, modules);
  return {};
}

Result<std::string> generate_code(Module& module, Level level, Output output) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(no_library()));
  const auto type =
      output == Output::object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
  if (machine_for(level).addPassesToEmitFile(passes, stream, nullptr, type)) {
    return Error{Fault::internal, CL_OUT_OF_RESOURCES, "LLVM cannot generate code for x86-64"};
  }
  passes.run(module);
  return std::string(bytes);
}

}  // namespace surefoot::compiler
