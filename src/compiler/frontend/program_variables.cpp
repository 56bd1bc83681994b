#include "compiler/frontend/program_variables.hpp"

#include <CL/cl.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backends/cpu/info/engine_device.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

bool is_program_variable(const llvm::GlobalValue& value) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  return variable != nullptr && variable->getAddressSpace() == global_space &&
         !variable->isConstant() && !variable->isDeclaration();
}

std::uint64_t program_variable_bytes(const llvm::Module& program) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : program.globals()) {
    if (!is_program_variable(variable)) continue;
    bytes = llvm::SaturatingAdd<std::uint64_t>(
        bytes, program.getDataLayout().getTypeAllocSize(variable.getValueType()));
  }
  return bytes;
}

Result<LoadedObject> instantiate_program_variables(llvm::Module& program, const Target& target) {
  if (llvm::none_of(program.globals(), is_program_variable)) return LoadedObject();
  for (llvm::GlobalVariable& variable : program.globals()) {
    if (!is_program_variable(variable)) continue;
    variable.setName("sf.variable." + variable.getName().str());  // No host symbol has such a name.
    variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
    variable.setVisibility(llvm::GlobalValue::DefaultVisibility);
    variable.setDSOLocal(false);
  }
  if (program_variable_bytes(program) > engine_variable_memory) {
    return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE,
                      "the program's variables take more than {} bytes", engine_variable_memory);
  }
  llvm::ValueToValueMapTy copies;
  auto variables = CloneModule(program, copies, [](const llvm::GlobalValue* value) {
    return llvm::isa<llvm::GlobalVariable>(value) && value->getAddressSpace() != local_space;
  });
  for (llvm::GlobalVariable& variable : variables->globals()) {
    if (variable.isDeclaration() && !variable.use_empty()) {
      return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "{} is used but never defined",
                        variable.getName().str());
    }
    if (!variable.isDeclaration() && !is_program_variable(variable))
      variable.setLinkage(llvm::GlobalValue::PrivateLinkage);
  }
  set_target(*variables, target);
  const auto elf = generate_code(*variables, target, Output::object);
  SUREFOOT_TRY(elf);
  return load_variables(*elf);
}

}  // namespace surefoot::compiler
