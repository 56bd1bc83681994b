#include "compiler/codegen/loader.hpp"

#include <CL/cl.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include "compiler/builtins/builtins.hpp"

namespace surefoot::compiler {
namespace {

namespace orc = llvm::orc;

Error load_error(std::string message) {
  return {Fault::internal, CL_OUT_OF_RESOURCES, std::move(message)};
}

struct Linker {
  Linker() {
    session.setErrorReporter([this](llvm::Error error) { problem = toString(std::move(error)); });
    orc::SymbolMap symbols;
    for (const builtins::HostSymbol& symbol : builtins::host_symbols()) {
      symbols[session.intern(symbol.name)] = {orc::ExecutorAddr::fromPtr(symbol.address),
                                              llvm::JITSymbolFlags::Exported};
    }
    cantFail(host.define(orc::absoluteSymbols(std::move(symbols))));
  }

  orc::ExecutionSession session{cantFail(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib& host = session.createBareJITDylib("host");
  std::uint64_t libraries = 0;
  std::string problem;  ///< The cause of the last failure, which a look-up does not return.
};

Linker& linker() {
  static Linker& only = *new Linker;  // Never destroyed, so it outlives all code.
  return only;
}

Result<LoadedObject> add_object(const std::string& elf, const LoadedObject& dependency) {
  orc::JITDylib& library =
      linker().session.createBareJITDylib(std::to_string(++linker().libraries));
  LoadedObject loaded(&library, [dependency](orc::JITDylib* unused) {
    consumeError(linker().session.removeJITDylib(*unused));
  });
  library.addToLinkOrder(linker().host);
  if (dependency) library.addToLinkOrder(*dependency);
  if (auto error = linker().layer.add(library, llvm::MemoryBuffer::getMemBufferCopy(elf))) {
    return load_error(toString(std::move(error)));
  }
  return loaded;
}

}  // namespace

Result<LoadedObject> load_variables(const std::string& elf) {
  return add_object(elf, nullptr);
}

Result<LoadedKernel> load(const ObjectCode& object, const LoadedObject& variables) {
  auto loaded = add_object(object.elf, variables);
  SUREFOOT_TRY(loaded);
  auto entry = linker().session.lookup({loaded->get()}, entry_name);
  if (!entry) return load_error(toString(entry.takeError()) + ": " + linker().problem);
  return LoadedKernel{entry->getAddress().toPtr<EntryPoint>(),
                      object.shape,
                      object.summary,
                      *std::move(loaded),
                      {},
                      object.elf.size()};
}

}  // namespace surefoot::compiler
