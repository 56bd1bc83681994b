#include <llvm/ADT/StringExtras.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>
#include <cstdio>

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/print_buffer.hpp"
#include "fixtures/scratch.hpp"
#include "unit/compiler/builtins/program.hpp"

// Uses the library without the engine.
namespace surefoot::testing {
namespace {

template <typename T>
T checked(llvm::Expected<T> value) {
  if (!value) throw std::runtime_error(llvm::toString(value.takeError()));
  return std::move(*value);
}

std::unique_ptr<llvm::Module> compile_and_link(const std::string& source,
                                               const std::string& options,
                                               llvm::LLVMContext& context) {
  const std::string bitcode =
      run_clang(source, options +
                            " -O2 -disable-llvm-passes -emit-llvm-bc -finclude-default-header "
                            "-fdeclare-opencl-builtins");
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseIR({bitcode, "test"}, diagnostic, context);
  if (!module) throw std::runtime_error(diagnostic.getMessage().str());
  if (const auto linked = builtins::link_builtins(*module, os::targets().front()); !linked) {
    throw std::runtime_error(linked.error().message);
  }
  if (llvm::verifyModule(*module, &llvm::errs())) throw std::runtime_error("the IR is invalid");
  return module;
}

std::size_t current_item = 0;

std::size_t global_id(unsigned axis) {
  return axis == 0 ? current_item : 0;
}

void retarget(llvm::Module& module, const llvm::orc::LLJIT& jit) {
  module.setTargetTriple(jit.getTargetTriple().str());
  module.setDataLayout(jit.getDataLayout());
  for (llvm::Function& function : module) {
    function.setCallingConv(llvm::CallingConv::C);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        call->setCallingConv(llvm::CallingConv::C);
      }
    }
  }
}

/// It resolves nothing but the library's host symbols, so a missing one fails the test.
std::unique_ptr<llvm::orc::LLJIT> make_jit() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const os::Target& oldest = os::targets().front();
  llvm::orc::JITTargetMachineBuilder machine{llvm::Triple(oldest.triple)};
  machine.setCPU(std::string(oldest.cpu)).setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  auto jit = checked(llvm::orc::LLJITBuilder()
                         .setJITTargetMachineBuilder(machine)
                         .setLinkProcessSymbolsByDefault(false)
                         .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                         .create());
  llvm::orc::SymbolMap symbols;
  const auto add = [&](std::string_view name, void* address) {
    symbols[jit->mangleAndIntern(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                                           llvm::JITSymbolFlags::Exported};
  };
  for (const auto& [name, address] : builtins::host_symbols()) add(name, address);
  add("_Z13get_global_idj", reinterpret_cast<void*>(&global_id));
  llvm::cantFail(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(symbols)));
  return jit;
}

}  // namespace

std::string run_clang(const std::string& source, const std::string& options) {
  const Scratch scratch;
  scratch.write("source.cl", source);
  const std::string path = scratch.path() + "/source.cl";
  std::string command =
      "'" SUREFOOT_CLANG "' --target=spir64 -cl-std=CL1.2 -cl-no-stdinc -c -o - '" + path + "'";
  for (const auto option : llvm::split(options, ' ')) {
    if (!option.empty()) command += " -Xclang " + option.str();
  }
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("could not run " + command);
  std::string output;
  char block[65536];
  while (const std::size_t size = std::fread(block, 1, sizeof block, pipe))
    output.append(block, size);
  if (pclose(pipe) != 0) throw std::runtime_error(command + " failed");
  return output;
}

std::vector<std::string> undefined_functions(const std::string& source,
                                             const std::string& options) {
  llvm::LLVMContext context;
  const auto module = compile_and_link(source, options, context);
  const auto hosted = builtins::host_symbols();
  std::vector<std::string> names;
  for (const llvm::Function& function : *module) {
    const std::string name = function.getName().str();
    if (function.isDeclaration() && !function.isIntrinsic() &&
        std::ranges::count(hosted, name, &builtins::HostSymbol::name) == 0) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string launch_on_baseline(const std::string& source, const std::vector<Memory>& buffers,
                               std::size_t items) {
  const auto jit = make_jit();
  auto context = std::make_unique<llvm::LLVMContext>();
  auto module = compile_and_link(source, "", *context);
  retarget(*module, *jit);
  llvm::cantFail(jit->addIRModule({std::move(module), std::move(context)}));

  // These all travel in registers, so a kernel may take fewer.
  std::array<void*, 6> pointers{};
  for (std::size_t index = 0; index < buffers.size(); ++index)
    pointers.at(index) = buffers[index].data();
  const auto kernel =
      checked(jit->lookup("run")).toPtr<void (*)(void*, void*, void*, void*, void*, void*)>();
  builtins::PrintBuffer printed;
  printed.receive_from_this_thread();
  for (current_item = 0; current_item < items; ++current_item) std::apply(kernel, pointers);
  return printed.take();
}

}  // namespace surefoot::testing
