#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

#include "compiler/builtins/bitcode.hpp"
#include "compiler/builtins/definition.hpp"

namespace surefoot::builtins {
namespace {

/// Keeps what the attributes say of a function's effects, and drops what Clang adds to all OpenCL
/// code: that it might be a barrier, and how to generate it.
llvm::AttributeList essential(llvm::LLVMContext& context, llvm::AttributeList attributes) {
  llvm::AttributeMask unwanted;
  unwanted.addAttribute(llvm::Attribute::Convergent);
  for (const llvm::Attribute& attribute : attributes.getFnAttrs()) {
    if (attribute.isStringAttribute()) unwanted.addAttribute(attribute);
  }
  return attributes.removeFnAttributes(context, unwanted);
}

/// Declares in the program whatever a copied function calls: intrinsics and host functions.
class CalleeDeclarer final : public llvm::ValueMaterializer {
 public:
  explicit CalleeDeclarer(llvm::Module& program) : program_(program) {}

  llvm::Value* materialize(llvm::Value* value) override {
    auto* callee = llvm::dyn_cast<llvm::Function>(value);
    if (callee == nullptr) return nullptr;
    if (llvm::Function* known = program_.getFunction(callee->getName())) return known;
    auto* declared = llvm::Function::Create(callee->getFunctionType(), callee->getLinkage(),
                                            callee->getName(), program_);
    declared->setCallingConv(callee->getCallingConv());
    declared->setAttributes(essential(program_.getContext(), callee->getAttributes()));
    return declared;
  }

 private:
  llvm::Module& program_;
};

/// The library has nothing for halves. They go to the functions for floats, whose results are
/// rounded.
llvm::Type* single_for_half(llvm::Type* type) {
  return type->getScalarType()->isHalfTy()
             ? type->getWithNewType(llvm::Type::getFloatTy(type->getContext()))
             : type;
}

llvm::Value* widen_half(Definition& definition, llvm::Value* value) {
  return definition.CreateFPExt(value, single_for_half(value->getType()));
}

std::string single_for_half(const Definition& definition) {
  std::string mangled = definition.function.getName().str();
  const std::string_view name = definition.signature.name;
  std::size_t at = mangled.find(name) + name.size();
  while ((at = mangled.find("Dh", at)) != std::string::npos) mangled.replace(at, 2, "f");
  return mangled;
}

bool define_as_whole(Definition& definition, llvm::Function& whole) {
  llvm::SmallVector<llvm::Value*, 3> arguments;
  llvm::SmallVector<llvm::Type*, 3> types;
  for (llvm::Argument& argument : definition.function.args())
    types.push_back(arguments.emplace_back(widen_half(definition, &argument))->getType());
  llvm::Type* result = definition.result_type();
  return whole.getFunctionType() ==
             llvm::FunctionType::get(single_for_half(result), types, false) &&
         definition.finish(definition.CreateFPTrunc(definition.call(&whole, arguments), result));
}

/// Whether calling `scalar` on each component of the arguments gives the declared result.
bool extends(const Definition& definition, const llvm::Function& scalar) {
  const unsigned width = width_of(definition.result_type());
  for (const llvm::Argument& argument : definition.function.args()) {
    const ParameterType& parameter = definition.signature.parameters[argument.getArgNo()];
    const bool fits = parameter.is_pointer ? parameter.width == width
                                           : parameter.width == width || parameter.width == 1;
    if (!fits || parameter.is_pointer != argument.getType()->isPointerTy()) return false;
  }
  return single_for_half(definition.result_type()->getScalarType()) == scalar.getReturnType();
}

/// A pointer parameter is always the last, and takes a second result.
bool define_by_component(Definition& definition, llvm::Function& scalar) {
  const ParameterType& last = definition.signature.parameters.back();
  llvm::Type* target_type = type_of(last.element, definition.getContext());
  llvm::Type* output_type = single_for_half(target_type);
  llvm::Type* result_type = definition.result_type()->getScalarType();
  llvm::Value* output = last.is_pointer ? definition.CreateAlloca(output_type) : nullptr;
  llvm::Value* result = llvm::PoisonValue::get(definition.result_type());
  for (unsigned index = 0; index < width_of(result->getType()); ++index) {
    llvm::SmallVector<llvm::Value*, 3> arguments;
    for (llvm::Argument& argument : definition.function.args()) {
      arguments.push_back(argument.getType()->isPointerTy()
                              ? output
                              : widen_half(definition, definition.component(&argument, index)));
    }
    result = definition.with_component(
        result, index, definition.CreateFPTrunc(definition.call(&scalar, arguments), result_type));
    if (output == nullptr) continue;
    llvm::Value* target = definition.argument(arguments.size() - 1);
    definition.CreateStore(
        definition.CreateFPTrunc(definition.CreateLoad(output_type, output), target_type),
        definition.CreateConstInBoundsGEP1_64(target_type, target, index));
  }
  return definition.finish(result);
}

std::optional<int> small_whole_constant(llvm::Value* value) {
  auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant != nullptr && value->getType()->isVectorTy()) constant = constant->getSplatValue();
  double number = 0;
  if (auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(constant)) {
    number = real->getValue().convertToDouble();
  } else if (auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(constant)) {
    number = static_cast<double>(integer->getSExtValue());
  }
  // Each factor can add an ulp. Other negative powers would overflow on the way to a subnormal.
  const bool small = number == -1 || (number >= 1 && number <= 6 && number == std::trunc(number));
  return small ? std::optional(static_cast<int>(number)) : std::nullopt;
}

llvm::Value* whole_power(llvm::IRBuilder<>& builder, llvm::Value* base, int exponent) {
  if (exponent == -1) return builder.CreateFDiv(llvm::ConstantFP::get(base->getType(), 1), base);
  if (exponent == 1) return base;
  llvm::Value* root = whole_power(builder, base, exponent / 2);
  llvm::Value* square = builder.CreateFMul(root, root);
  return exponent % 2 == 0 ? square : builder.CreateFMul(square, base);
}

}  // namespace

Library::Library(llvm::Module& program, const os::Target& target)
    : program_(program), target_(target) {}

Library::~Library() = default;

llvm::Function* Library::find(std::string_view mangled) {
  if (!failure_.empty()) return nullptr;
  if (!source_) {
    auto read =
        llvm::getLazyBitcodeModule({library_bitcode(target_), "built-ins"}, program_.getContext());
    if (!read) {
      failure_ = llvm::toString(read.takeError());
      return nullptr;
    }
    source_ = std::move(*read);
  }
  llvm::Function* function = source_->getFunction(mangled);
  if (function == nullptr) return nullptr;
  if (llvm::Error error = function->materialize()) failure_ = llvm::toString(std::move(error));
  return failure_.empty() ? function : nullptr;
}

llvm::Function* Library::import(std::string_view mangled) {
  const std::string name = "surefoot." + std::string(mangled);
  if (llvm::Function* known = program_.getFunction(name)) return known;
  const llvm::Function* original = find(mangled);
  if (original == nullptr) return nullptr;

  auto* copy = llvm::Function::Create(original->getFunctionType(), llvm::Function::ExternalLinkage,
                                      name, program_);
  llvm::ValueToValueMapTy copies;
  for (const llvm::Argument& argument : original->args()) {
    copies[&argument] = copy->getArg(argument.getArgNo());
  }
  llvm::SmallVector<llvm::ReturnInst*, 1> returns;
  CalleeDeclarer declarer(program_);
  llvm::CloneFunctionInto(copy, original, copies, llvm::CloneFunctionChangeType::ClonedModule,
                          returns, "", nullptr, nullptr, &declarer);
  copy->setLinkage(llvm::Function::InternalLinkage);
  copy->setAttributes(essential(program_.getContext(), copy->getAttributes()));
  for (llvm::Instruction& instruction : llvm::instructions(*copy)) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      call->setAttributes(essential(program_.getContext(), call->getAttributes()));
    }
  }
  return copy;
}

bool define_from_library(Definition& definition) {
  Signature signature = definition.signature;
  if (signature.parameters.empty() || signature.name.starts_with("get_") ||
      signature.name.ends_with("barrier")) {
    return false;  // A kernel that needs no more than these does not pay for opening the library.
  }
  // The accurate functions are quick enough to stand in for the rough ones.
  if (!take_prefix(signature.name, "native_")) take_prefix(signature.name, "half_");

  if (!signature.parameters.back().is_pointer) {
    if (llvm::Function* whole = definition.library.import(single_for_half(definition)))
      return define_as_whole(definition, *whole);
  }
  for (ParameterType& parameter : signature.parameters) {
    if (parameter.element == Element::half) parameter.element = Element::f32;
  }
  llvm::Function* scalar = definition.library.import(scalar_overload(signature));
  return scalar != nullptr && extends(definition, *scalar) &&
         define_by_component(definition, *scalar);
}

void expand_constant_powers(llvm::Function& function, const Signature& signature) {
  if (signature.name != "pow" && signature.name != "pown") return;
  if (function.getReturnType()->getScalarType()->isHalfTy()) return;  // They allow less error.
  for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call == nullptr || call->getType() != call->getArgOperand(0)->getType()) continue;
    if (const std::optional<int> exponent = small_whole_constant(call->getArgOperand(1))) {
      llvm::IRBuilder<> builder(call);
      call->replaceAllUsesWith(whole_power(builder, call->getArgOperand(0), *exponent));
      call->eraseFromParent();
    }
  }
}

}  // namespace surefoot::builtins
