#include "compiler/images/pixel_access.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/images/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace images;

namespace {

constexpr StringLiteral name_prefix = "sf.pixel.";
/// After the pixels' address, and what a store stores or whether a load gives zeros outside.
constexpr unsigned first_axis_operand = 2;

unsigned pixel_size_of(ArrayRef<Axis> axes) {
  return cast<ConstantInt>(axes.front().pitch)->getZExtValue();
}

CallInst* create_access(IRBuilder<>& builder, Type* result, Value* pixels, Value* second,
                        ArrayRef<Axis> axes) {
  SmallVector<Value*> operands{pixels, second};
  for (const Axis& axis : axes) operands.append({axis.coordinate, axis.extent, axis.pitch});
  const bool stores = result->isVoidTy();
  const std::string name = fmt::format("{}{}.{}.{}d", name_prefix.data(), stores ? "store" : "load",
                                       pixel_size_of(axes), axes.size());
  const auto types = to_vector(map_range(operands, std::mem_fn(&Value::getType)));
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, FunctionType::get(result, types, false));
  auto* function = cast<Function>(callee.getCallee());
  function->setMemoryEffects(MemoryEffects::argMemOnly(stores ? ModRefInfo::Mod : ModRefInfo::Ref));
  function->addParamAttr(0, Attribute::NoCapture);
  // Merging two calls would make a variable of what must stay a constant or a parameter.
  for (const auto promise :
       {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync, Attribute::NoMerge})
    function->addFnAttr(promise);
  return builder.CreateCall(callee, operands);
}

void lower(CallInst& call, const PixelAccess& access) {
  IRBuilder<> builder(&call);
  Value* address = access.pixels;
  Value* is_inside = builder.getTrue();
  for (const Axis& axis : reverse(access.axes)) {
    const Position position = position_along(builder, axis);
    address = builder.CreateInBoundsPtrAdd(address, position.offset);
    is_inside = builder.CreateAnd(position.is_inside, is_inside);
  }
  const unsigned size = access.pixel_size();
  Type* words = word_type(call.getContext(), size);
  Type* in_memory = size < 4 ? builder.getIntNTy(8 * size) : words;
  if (access.stored != nullptr) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(is_inside, &call, false));
    builder.CreateAlignedStore(builder.CreateTrunc(access.stored, in_memory), address, Align(1));
  } else {
    Value* pixel =
        builder.CreateZExt(builder.CreateAlignedLoad(in_memory, address, Align(1)), words);
    if (access.outside == Outside::zeros)
      pixel = builder.CreateSelect(is_inside, pixel, Constant::getNullValue(words));
    call.replaceAllUsesWith(pixel);
  }
  call.eraseFromParent();
}

}  // namespace

Type* images::word_type(LLVMContext& context, unsigned pixel_size) {
  Type* word = Type::getInt32Ty(context);
  return pixel_size <= 4 ? word : FixedVectorType::get(word, pixel_size / 4);
}

Value* images::create_pixel_load(IRBuilder<>& builder, Value* pixels, ArrayRef<Axis> axes,
                                 Outside outside) {
  return create_access(builder, word_type(builder.getContext(), pixel_size_of(axes)), pixels,
                       builder.getInt1(outside == Outside::zeros), axes);
}

void images::create_pixel_store(IRBuilder<>& builder, Value* pixels, ArrayRef<Axis> axes,
                                Value* words) {
  create_access(builder, builder.getVoidTy(), pixels, words, axes);
}

std::optional<PixelAccess> PixelAccess::of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || !call->getCalledOperand()->getName().starts_with(name_prefix))
    return std::nullopt;
  PixelAccess access{call->getArgOperand(0)};
  for (unsigned at = first_axis_operand; at < call->arg_size(); at += 3) {
    access.axes.push_back(
        {call->getArgOperand(at), call->getArgOperand(at + 1), call->getArgOperand(at + 2)});
  }
  if (call->getType()->isVoidTy()) {
    access.stored = call->getArgOperand(1);
  } else if (cast<ConstantInt>(call->getArgOperand(1))->isZero()) {
    access.outside = Outside::nearest_pixel;
  }
  return access;
}

unsigned PixelAccess::pixel_size() const {
  return pixel_size_of(axes);
}

Position images::position_along(IRBuilder<>& builder, const Axis& axis) {
  Type* type = axis.coordinate->getType();
  Value* given = builder.CreateFreeze(axis.coordinate);
  Value* nearest = builder.CreateBinaryIntrinsic(
      Intrinsic::smin,
      builder.CreateBinaryIntrinsic(Intrinsic::smax, given, Constant::getNullValue(type)),
      builder.CreateNSWSub(axis.extent, ConstantInt::get(type, 1)));
  return {builder.CreateMul(builder.CreateZExt(nearest, axis.pitch->getType()), axis.pitch),
          builder.CreateICmpEQ(given, nearest)};
}

Result<void> lower_pixel_accesses(Module& module, Compilation& /*compilation*/) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.getName().starts_with(name_prefix)) continue;
    for (User* user : make_early_inc_range(function.users())) {
      auto& call = *cast<CallInst>(user);
      lower(call, PixelAccess::of(call).value());
    }
    function.eraseFromParent();
  }
  return {};
}

}  // namespace surefoot::compiler
