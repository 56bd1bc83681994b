#include <CL/cl.h>

#include <algorithm>
#include <bit>

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/host_symbols.hpp"
#include "compiler/builtins/printf.hpp"

namespace surefoot::builtins {
namespace {

bool define(llvm::Function& function, const Signature& signature, Library& library) {
  for (const auto family :
       {define_conversion, define_relational, define_shuffle, define_vector_access, define_atomic,
        define_c11_atomic, define_address_space_query, define_work_group_function,
        define_sub_group_function, define_bit_operation, define_integer_dot, define_half_function,
        define_fence, define_async_copy, define_from_library}) {
    Definition definition(function, signature, library);
    if (family(definition)) return true;
    function.deleteBody();
  }
  return false;
}

bool involves_other_items(std::string_view name) {
  return name == "wait_group_events" || name.starts_with("work_group_") ||
         name.starts_with("sub_group_") || name.starts_with("intel_sub_group_");
}

/// Clang takes every function that it cannot see into for a possible barrier.
void drop_convergence(llvm::Function& function) {
  function.setNotConvergent();
  for (llvm::User* user : function.users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) call->setNotConvergent();
  }
}

/// The words of one argument of printf, as `PrintfArgument` describes them.
void pack(llvm::IRBuilder<>& builder, llvm::Value* value, std::vector<llvm::Value*>& words) {
  llvm::Type* element = value->getType()->getScalarType();
  PrintfArgument header{.bits = static_cast<std::uint16_t>(element->getScalarSizeInBits()),
                        .width = static_cast<std::uint16_t>(width_of(value->getType()))};
  if (element->isPointerTy()) {
    header.kind = PrintfArgument::pointer;
  } else if (element->isFloatingPointTy()) {
    header.kind = PrintfArgument::real;
  } else if (!element->isIntegerTy()) {
    header.width = 0;
  }
  words.push_back(builder.getInt64(std::bit_cast<std::uint64_t>(header)));
  for (unsigned index = 0; index < header.width; ++index) {
    llvm::Value* part = header.width > 1 ? builder.CreateExtractElement(value, index) : value;
    if (element->isFloatingPointTy()) part = builder.CreateFPCast(part, builder.getDoubleTy());
    words.push_back(element->isIntegerTy()
                        ? builder.CreateZExtOrTrunc(part, builder.getInt64Ty())
                        : builder.CreateBitOrPointerCast(part, builder.getInt64Ty()));
  }
}

void lower_printf_call(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  std::vector<llvm::Value*> words;
  for (llvm::Value* value : llvm::drop_begin(call.args())) pack(builder, value, words);

  llvm::Type* word = builder.getInt64Ty();
  llvm::Value* packed = llvm::ConstantPointerNull::get(builder.getPtrTy());
  if (!words.empty()) {
    llvm::BasicBlock& entry = call.getFunction()->getEntryBlock();
    packed = llvm::IRBuilder<>(&entry, entry.begin())
                 .CreateAlloca(llvm::ArrayType::get(word, words.size()));
  }
  for (std::size_t index = 0; index < words.size(); ++index) {
    builder.CreateStore(words[index], builder.CreateConstInBoundsGEP1_64(word, packed, index));
  }
  llvm::Value* format = call.getArgOperand(0);
  llvm::Function* host = declare(*call.getModule(), printf_symbol, builder.getInt32Ty(),
                                 {format->getType(), packed->getType(), word});
  llvm::CallInst* lowered =
      builder.CreateCall(host, {format, packed, builder.getInt64(words.size())});
  lowered->setCallingConv(host->getCallingConv());
  call.replaceAllUsesWith(lowered);
  call.eraseFromParent();
}

}  // namespace

Definition::Definition(llvm::Function& function, Signature signature, Library& library)
    : IRBuilder(llvm::BasicBlock::Create(function.getContext(), "", &function)),
      function(function),
      signature(std::move(signature)),
      library(library) {}

bool Definition::takes(std::string_view kinds) const {
  return std::ranges::equal(kinds, function.args(), [](char kind, const llvm::Argument& argument) {
    const llvm::Type* type = argument.getType();
    if (kind == 'n') return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy();
    if (kind == 'i') return type->isIntegerTy();
    return type->isPointerTy() || (kind == 'e' && type->isTargetExtTy());
  });
}

llvm::Value* Definition::component(llvm::Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? CreateExtractElement(value, index) : value;
}

llvm::Value* Definition::with_component(llvm::Value* whole, unsigned index, llvm::Value* value) {
  return whole->getType()->isVectorTy() ? CreateInsertElement(whole, value, index) : value;
}

llvm::Value* Definition::by_component(llvm::Value* whole,
                                      llvm::function_ref<llvm::Value*(llvm::Value*)> change) {
  llvm::Value* result = llvm::PoisonValue::get(whole->getType());
  for (unsigned index = 0; index < width_of(whole->getType()); ++index)
    result = with_component(result, index, change(component(whole, index)));
  return result;
}

llvm::CallInst* Definition::call(llvm::Function* callee, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::CallInst* made = CreateCall(callee, arguments);
  made->setCallingConv(callee->getCallingConv());
  return made;
}

void Definition::only_if(llvm::Value* condition, llvm::function_ref<void()> body,
                         llvm::function_ref<void()> otherwise) {
  const auto block = [&] { return llvm::BasicBlock::Create(getContext(), "", &function); };
  llvm::BasicBlock* taken = block();
  llvm::BasicBlock* not_taken = block();
  llvm::BasicBlock* after = otherwise ? block() : not_taken;
  CreateCondBr(condition, taken, not_taken);
  SetInsertPoint(taken);
  body();
  CreateBr(after);
  if (otherwise) {
    SetInsertPoint(not_taken);
    otherwise();
    CreateBr(after);
  }
  SetInsertPoint(after);
}

llvm::Value* Definition::work_item(std::string_view name, unsigned axis) {
  llvm::Function* query = declare(*function.getParent(), scalar_overload({name, {{Element::u32}}}),
                                  getInt64Ty(), {getInt32Ty()});
  query->setDoesNotAccessMemory();
  query->setWillReturn();
  return call(query, {getInt32(axis)});
}

void Definition::barrier() {
  llvm::Function* callee =
      declare(*function.getParent(), "_Z7barrierj", getVoidTy(), {getInt32Ty()});
  callee->setConvergent();
  call(callee, {getInt32(local_fence | global_fence)});
}

void Definition::fence_group() {
  CreateFence(llvm::AtomicOrdering::AcquireRelease, llvm::SyncScope::SingleThread);
}

bool Definition::finish(llvm::Value* result) {
  if (result_type() != (result != nullptr ? result->getType() : getVoidTy())) return false;
  Insert(llvm::ReturnInst::Create(getContext(), result));
  return true;
}

unsigned width_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

llvm::Type* type_of(Element element, llvm::LLVMContext& context) {
  if (element == Element::half) return llvm::Type::getHalfTy(context);
  if (element == Element::f32) return llvm::Type::getFloatTy(context);
  if (element == Element::f64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, 8 * size_of(element));
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

llvm::Function* declare(llvm::Module& module, std::string_view name, llvm::Type* result,
                        llvm::ArrayRef<llvm::Type*> parameters) {
  if (llvm::Function* known = module.getFunction(name)) return known;
  auto* function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                          llvm::Function::ExternalLinkage, name, module);
  function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  function->setDoesNotThrow();
  return function;
}

void lower_printf(llvm::Module& module) {
  llvm::Function* function = module.getFunction("printf");
  if (function == nullptr || !function->isDeclaration() || function->arg_size() != 1 ||
      !function->getArg(0)->getType()->isPointerTy() ||
      !function->getReturnType()->isIntegerTy(32)) {
    return;
  }
  for (llvm::User* user : llvm::make_early_inc_range(function->users())) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) lower_printf_call(*call);
  }
  if (function->use_empty()) function->eraseFromParent();
}

Result<void> link_builtins(llvm::Module& module, const os::Target& target) {
  lower_printf(module);
  std::vector<llvm::Function*> declared;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) declared.push_back(&function);
  }
  Library library(module, target);
  for (llvm::Function* function : declared) {
    const std::optional<Signature> signature = demangle(function->getName());
    if (!signature || signature->parameters.size() != function->arg_size()) continue;
    if (!define(*function, *signature, library)) continue;
    function->setLinkage(llvm::Function::InternalLinkage);
    function->addFnAttr(llvm::Attribute::AlwaysInline);
    if (!involves_other_items(signature->name)) drop_convergence(*function);
    expand_constant_powers(*function, *signature);
  }
  if (library.failure().empty()) return {};
  return make_error(Fault::internal, CL_BUILD_PROGRAM_FAILURE,
                    "the library of built-in functions is unreadable: {}", library.failure());
}

}  // namespace surefoot::builtins
