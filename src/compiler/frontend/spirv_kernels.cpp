#include <CL/cl.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/frontend/spirv.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

constexpr unsigned subgroups_per_workgroup_mode = 36;
constexpr unsigned subgroups_per_workgroup_id_mode = 37;

/// Some lists come from strings in the module, which may name too few parameters or too many.
std::string listed_for(const Argument& parameter, const char* list) {
  const Function& kernel = *parameter.getParent();
  const MDNode* texts = kernel.getMetadata(list);
  if (texts == nullptr || texts->getNumOperands() != kernel.arg_size()) return {};
  const auto* text = dyn_cast<MDString>(texts->getOperand(parameter.getArgNo()));
  return text != nullptr ? text->getString().str() : "";
}

struct NumberType {
  std::string name;
  unsigned size = 0;
};

/// Producers make up the types that pointers point to, with bytes for want of better. Whatever is
/// no wider number counts as `void`, whose type the analyses take from its uses.
NumberType element_type_of(const Argument& parameter) {
  constexpr std::pair<StringLiteral, unsigned> scalars[] = {
      {"char", 1}, {"short", 2}, {"half", 2}, {"int", 4}, {"float", 4}, {"long", 8}, {"double", 8}};
  const std::string type = listed_for(parameter, "kernel_arg_base_type");
  StringRef name = type;
  const bool is_pointer = name.consume_back("*");
  const StringRef scalar = name.rtrim("0123456789");
  unsigned width = 1;
  name.drop_front(scalar.size()).getAsInteger(10, width);
  for (const auto& [known, size] : scalars) {
    if (scalar.drop_front(scalar.starts_with("u") ? 1 : 0) != known) continue;
    if (is_pointer && name == "char") break;
    return {name.str(), size * (width == 3 ? 4 : width)};
  }
  return {is_pointer && !parameter.hasByValAttr() ? "void" : ""};
}

void describe_parameters(Function& kernel) {
  const auto set_list = [&](const char* list, const auto& text_of) {
    SmallVector<Metadata*> texts;
    for (const Argument& parameter : kernel.args())
      texts.push_back(MDString::get(kernel.getContext(), text_of(parameter)));
    kernel.setMetadata(list, MDNode::get(kernel.getContext(), texts));
  };
  for (const char* list : {"kernel_arg_name", "kernel_arg_type", "kernel_arg_base_type",
                           "kernel_arg_type_qual", "kernel_arg_access_qual"})
    set_list(list, [&](const Argument& parameter) { return listed_for(parameter, list); });
  for (const char* list : {element_types_metadata, component_types_metadata})
    set_list(list, [](const Argument& parameter) { return element_type_of(parameter).name; });
  set_list(element_sizes_metadata, [](const Argument& parameter) {
    return std::to_string(element_type_of(parameter).size);
  });
}

bool can_be_passed(const Argument& parameter) {
  Type* type = parameter.getType();
  if (!type->isPointerTy()) return type->isSized();
  return parameter.hasByValAttr() == (type->getPointerAddressSpace() == private_space);
}

Result<void> check_kernel(const Function& kernel) {
  const auto fault = [&](std::string_view what) {
    return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "the SPIR-V module's kernel {} {}",
                      kernel.getName().str(), what);
  };
  if (!kernel.hasName()) return fault("has no name");
  if (!all_of(kernel.args(), can_be_passed)) return fault("has a parameter that cannot be passed");
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    const MDNode* sizes = kernel.getMetadata(name);
    if (sizes != nullptr && sizes->getNumOperands() != 3)
      return fault("has a local size that is not three constants");
  }
  return {};
}

/// Each of these modes is a function, the mode's number and its operands.
void note_sub_group_counts(Module& module) {
  const NamedMDNode* modes = module.getNamedMetadata("spirv.ExecutionMode");
  if (modes == nullptr) return;
  for (const MDNode* mode : modes->operands()) {
    if (mode->getNumOperands() != 3) continue;
    auto* kernel = mdconst::dyn_extract_or_null<Function>(mode->getOperand(0));
    const auto* number = mdconst::dyn_extract<ConstantInt>(mode->getOperand(1));
    if (kernel != nullptr && number != nullptr &&
        (number->equalsInt(subgroups_per_workgroup_mode) ||
         number->equalsInt(subgroups_per_workgroup_id_mode))) {
      kernel->setMetadata(sub_group_count_metadata,
                          MDNode::get(module.getContext(), mode->getOperand(2).get()));
    }
  }
}

}  // namespace

Result<void> complete_spirv_kernels(Module& module) {
  for (Function& kernel : module) {
    if (kernel.getCallingConv() != CallingConv::SPIR_KERNEL) continue;
    SUREFOOT_TRY(check_kernel(kernel));
    describe_parameters(kernel);
  }
  note_sub_group_counts(module);
  return {};
}

void copy_spirv_kernels(Module& module, const std::map<std::string, std::string>& aliases) {
  for (const auto& [alias, name] : aliases) {
    ValueToValueMapTy copies;
    if (Function* kernel = module.getFunction(name)) CloneFunction(kernel, copies)->setName(alias);
  }
}

}  // namespace surefoot::compiler
