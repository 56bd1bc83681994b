#include "compiler/images/handles.hpp"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::images {

using namespace llvm;

namespace {

constexpr const char* type_attribute = "sf.image_type";
constexpr const char* access_attribute = "sf.image_access";
constexpr const char* sampler_attribute = "sf.sampler";

// As in Clang's opencl-c-base.h.
constexpr std::uint32_t normalized_bit = 0x1;
constexpr std::uint32_t addressing_bits = 0xe;
constexpr std::uint32_t nearest_bit = 0x10;
constexpr std::uint32_t linear_bit = 0x20;

bool is_named(const Type* type, StringRef name) {
  return type->isTargetExtTy() && type->getTargetExtName() == name;
}

bool is_image_type(const Type* type) {
  return is_named(type, "spirv.Image");
}

bool is_sampler_type(const Type* type) {
  return is_named(type, "spirv.Sampler");
}

/// The type's parameters are the operands of SPIR-V's OpTypeImage.
ImageParameter describe(const TargetExtType& image) {
  const unsigned dimensionality = image.getIntParameter(0);
  const bool is_array = image.getIntParameter(2) != 0;
  ImageType type = ImageType::image1d_buffer;
  if (dimensionality == 0) type = is_array ? ImageType::image1d_array : ImageType::image1d;
  if (dimensionality == 1) type = is_array ? ImageType::image2d_array : ImageType::image2d;
  if (dimensionality == 2) type = ImageType::image3d;
  return {static_cast<ImageAccess>(image.getIntParameter(6)), type};
}

class HandleTypes final : public ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (is_image_type(type)) return PointerType::get(type->getContext(), global_space);
    if (is_sampler_type(type)) return Type::getInt32Ty(type->getContext());
    auto* signature = dyn_cast<FunctionType>(type);
    if (signature == nullptr) return type;
    const auto parameters =
        to_vector(map_range(signature->params(), [&](Type* each) { return remapType(each); }));
    return FunctionType::get(remapType(signature->getReturnType()), parameters,
                             signature->isVarArg());
  }
};

void retype(Function& function, FunctionType* type) {
  Function& lowered = moved_to_type(function, type);
  for (auto [before, after] : zip_equal(function.args(), lowered.args())) {
    if (is_sampler_type(before.getType())) mark_sampler(after);
    if (is_image_type(before.getType()))
      mark_image(after, describe(*cast<TargetExtType>(before.getType())));
    before.mutateType(after.getType());
    before.replaceAllUsesWith(&after);
    after.takeName(&before);
  }
  function.eraseFromParent();
}

Attribute attribute_of(const Argument& parameter, const char* name) {
  return parameter.getParent()->getAttributes().getParamAttr(parameter.getArgNo(), name);
}

}  // namespace

void lower_handle_types(Module& module) {
  HandleTypes types;
  bool has_handles = false;
  for (Function& function : make_early_inc_range(module)) {
    auto* type = cast<FunctionType>(types.remapType(function.getFunctionType()));
    if (type == function.getFunctionType()) continue;
    retype(function, type);
    has_handles = true;
  }
  if (!has_handles) return;
  ValueToValueMapTy values;
  ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) mapper.remapInstruction(instruction);
  }
  Function* initialiser = module.getFunction(sampler_initialiser_name);
  if (initialiser == nullptr || !initialiser->isDeclaration()) return;
  for (User* user : make_early_inc_range(initialiser->users())) {
    auto* call = dyn_cast<CallInst>(user);
    if (call == nullptr || call->arg_size() != 1 ||
        call->getType() != call->getArgOperand(0)->getType())
      continue;
    call->replaceAllUsesWith(call->getArgOperand(0));
    call->eraseFromParent();
  }
}

Function& moved_to_type(Function& function, FunctionType* type) {
  Function* moved = Function::Create(type, function.getLinkage(), function.getAddressSpace());
  function.getParent()->getFunctionList().insert(function.getIterator(), moved);
  moved->copyAttributesFrom(&function);
  moved->copyMetadata(&function, 0);
  moved->takeName(&function);
  moved->splice(moved->end(), &function);
  function.replaceAllUsesWith(moved);
  return *moved;
}

void mark_image(Argument& parameter, const ImageParameter& image) {
  AttrBuilder marks(parameter.getContext());
  marks.addAttribute(type_attribute, std::to_string(static_cast<int>(*image.type)));
  marks.addAttribute(access_attribute, std::to_string(static_cast<int>(image.access)));
  parameter.addAttrs(marks);
}

void mark_sampler(Argument& parameter) {
  parameter.addAttr(Attribute::get(parameter.getContext(), sampler_attribute));
}

std::optional<ImageParameter> as_image(const Argument& parameter) {
  if (!attribute_of(parameter, type_attribute).isValid()) return std::nullopt;
  const auto digit = [&](const char* name) {
    return attribute_of(parameter, name).getValueAsString().front() - '0';
  };
  return ImageParameter{static_cast<ImageAccess>(digit(access_attribute)),
                        static_cast<ImageType>(digit(type_attribute))};
}

bool is_sampler(const Argument& parameter) {
  return attribute_of(parameter, sampler_attribute).isValid();
}

std::uint32_t bits_of(const Sampler& sampler) {
  return (sampler.normalized ? normalized_bit : 0) |
         static_cast<std::uint32_t>(sampler.addressing) << 1 |
         (sampler.filter == Filter::linear ? linear_bit : nearest_bit);
}

Sampler sampler_of(std::uint32_t bits) {
  const auto addressing = static_cast<Addressing>((bits & addressing_bits) >> 1);
  return {(bits & normalized_bit) != 0,
          addressing <= Addressing::mirrored_repeat ? addressing : Addressing::none,
          (bits & linear_bit) != 0 ? Filter::linear : Filter::nearest};
}

}  // namespace surefoot::compiler::images
