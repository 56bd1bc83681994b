#include <CL/cl.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/images/handles.hpp"
#include "compiler/images/passes.hpp"
#include "compiler/images/sampling.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace images;

namespace {

/// For a pass that is run alone, whose facts name no images and no samplers.
constexpr ImageFormat usual_format{CL_RGBA, CL_FLOAT};
constexpr Sampler usual_sampler{false, Addressing::clamp_to_edge, Filter::nearest};

struct BoundImage {
  Argument* pixels = nullptr;
  ImageFormat format;
  Argument* layout = nullptr;  ///< The first of its fields.

  [[nodiscard]] Value* extent(unsigned axis) const { return layout + axis; }
  [[nodiscard]] Value* pitch(unsigned axis) const {
    if (axis != 0) return layout + 2 + axis;
    return ConstantInt::get(Type::getInt64Ty(pixels->getContext()), format.pixel_size());
  }
};

Function& add_layout_parameters(Function& kernel, std::size_t images) {
  Type* side = Type::getInt32Ty(kernel.getContext());
  Type* pitch = Type::getInt64Ty(kernel.getContext());
  SmallVector<Type*> fields;
  for (std::size_t image = 0; image < images; ++image)
    fields.append({side, side, side, pitch, pitch});
  const unsigned first = kernel.arg_size();
  Function& longer = with_more_parameters(kernel, fields);
  const ConstantRange sides(APInt(32, 1), APInt(32, largest_image_side + 1));
  for (Argument& field : drop_begin(longer.args(), first)) {
    field.addAttr(Attribute::NoUndef);
    if (field.getType() == side)
      field.addAttr(Attribute::get(longer.getContext(), Attribute::Range, sides));
  }
  return longer;
}

/// The constants that an image or a sampler is chosen from. Empty if there is no telling.
SmallVector<Constant*> choices_of(Value* handle) {
  SmallVector<Constant*> choices;
  SmallSetVector<Value*, 8> sources;
  sources.insert(handle);
  for (std::size_t at = 0; at < sources.size(); ++at) {
    Value* source = sources[at];
    if (auto* select = dyn_cast<SelectInst>(source)) {
      sources.insert(select->getTrueValue());
      sources.insert(select->getFalseValue());
    } else if (auto* phi = dyn_cast<PHINode>(source)) {
      sources.insert(phi->value_op_begin(), phi->value_op_end());
    } else if (isa<PtrToIntOperator>(source) ||
               (handle->getType()->isIntegerTy() &&
                llvm::Operator::getOpcode(source) == Instruction::IntToPtr)) {
      sources.insert(cast<User>(source)->getOperand(0));  // SPIR-V's samplers pass as pointers.
    } else if (!isa<Constant>(source)) {
      return {};
    } else if (!isa<UndefValue>(source)) {
      const auto* bits = dyn_cast<ConstantInt>(source);
      choices.push_back(bits != nullptr ? ConstantInt::get(handle->getType(), bits->getZExtValue())
                                        : cast<Constant>(source));
    }
  }
  return choices;
}

/// Puts a copy of the call under a test for each choice but the last, which the call itself takes.
void branch_on(Use& handle, ArrayRef<Constant*> choices, std::vector<CallInst*>& copies) {
  auto& call = *cast<CallInst>(handle.getUser());
  for (Constant* choice : choices.drop_back()) {
    IRBuilder<> builder(&call);
    Instruction* chosen = nullptr;
    Instruction* others = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateICmpEQ(handle, choice), &call, &chosen, &others);
    CallInst* copy = copies.emplace_back(cast<CallInst>(call.clone()));
    copy->setOperand(handle.getOperandNo(), choice);
    copy->insertBefore(chosen);
    if (!call.use_empty()) {
      PHINode* result = IRBuilder<>(&call).CreatePHI(call.getType(), 2);
      call.replaceAllUsesWith(result);
      result->addIncoming(copy, chosen->getParent());
      result->addIncoming(&call, others->getParent());
    }
    call.moveBefore(others);
  }
  handle.set(choices.back());
}

class Binder {
 public:
  Binder(Function& kernel, unsigned own_parameters, const Compilation& compilation)
      : kernel_(kernel), target_(compilation.options.target), builder_(kernel.getContext()) {
    const auto& formats = compilation.facts.formats;
    const auto& samplers = compilation.facts.samplers;
    std::size_t next_sampler = 0;
    for (unsigned index = 0; index < own_parameters; ++index) {
      Argument* parameter = kernel.getArg(index);
      if (kernel.getAttributes().hasParamAttr(index, filler_attribute)) filler_ = parameter;
      if (is_sampler(*parameter)) {
        const std::size_t at = next_sampler++;
        parameter->replaceAllUsesWith(
            builder_.getInt32(bits_of(at < samplers.size() ? samplers[at] : usual_sampler)));
      } else if (as_image(*parameter)) {
        // Two images may have one address, so a number stands for each.
        const std::size_t at = images_.size();
        Value* number = builder_.CreateIntToPtr(builder_.getInt64(at + 1), parameter->getType());
        parameter->replaceAllUsesWith(number);
        images_[number] = {parameter, at < formats.size() ? formats[at] : usual_format,
                           kernel.getArg(own_parameters + at * ImageLayout::fields)};
      }
    }
  }

  Result<void> run() {
    std::vector<CallInst*> calls = all_of_kind<CallInst>(kernel_);
    for (std::size_t at = 0; at < calls.size(); ++at) {
      CallInst& call = *calls[at];
      const std::optional<ImageBuiltin> builtin = called_builtin(call);
      if (!builtin) continue;
      for (unsigned operand = 0; operand < (builtin->has_sampler ? 2 : 1); ++operand) {
        const auto choices = choices_of(call.getArgOperand(operand));
        const auto is_known = [&](Value* choice) {
          return operand == 0 ? images_.contains(choice) : isa<ConstantInt>(choice);
        };
        if (choices.empty() || !all_of(choices, is_known)) {
          return Error{Fault::kernel, CL_OUT_OF_RESOURCES,
                       "it uses an image or a sampler that is unset, or is kept in memory"};
        }
        branch_on(call.getArgOperandUse(operand), choices, calls);
      }
      builder_.SetInsertPoint(&call);
      if (Value* result = expand(call, *builtin)) call.replaceAllUsesWith(result);
      call.eraseFromParent();
    }
    return {};
  }

 private:
  Value* expand(CallInst& call, const ImageBuiltin& builtin) {
    const BoundImage& image = images_.at(call.getArgOperand(0));
    if (!builtin.accesses_pixels()) return answer(image, builtin.operation, call.getType());
    const ImagePoint point = point_in(image, builtin.type, builtin.coordinates(call));
    Channels channels(builder_, image.format, target_);
    if (builtin.operation == Operation::write) {
      create_pixel_store(builder_, point.pixels, point.axes,
                         channels.to_words(channels.from_colour(call.getArgOperand(2))));
      return nullptr;
    }
    const Sampler sampler = sampler_of(
        builtin.has_sampler ? cast<ConstantInt>(call.getArgOperand(1))->getZExtValue() : 0);
    const Sample found = sample(builder_, point, channels, sampler);
    Value* colour = channels.to_colour(found.channels, call.getType());
    if (filler_ == nullptr) return colour;
    return builder_.CreateSelect(
        channels.numbers() == builtin.numbers ? found.is_undefined : builder_.getTrue(),
        filled(call.getType()), colour);
  }

  ImagePoint point_in(const BoundImage& image, ImageType type, Value* coordinates) {
    ImagePoint point{image.pixels, {}, is_array(type)};
    const auto add = [&](unsigned axis) {
      point.axes.push_back({component(builder_, coordinates, point.axes.size()), image.extent(axis),
                            image.pitch(axis)});
    };
    for (unsigned axis = 0; axis < dimensions_of(type); ++axis) add(axis);
    if (point.has_layers) add(2);
    return point;
  }

  Value* answer(const BoundImage& image, Operation query, Type* type) {
    if (query == Operation::channel_order) return ConstantInt::get(type, image.format.order);
    if (query == Operation::channel_type) return ConstantInt::get(type, image.format.type);
    const auto side = [&](unsigned axis) {
      return builder_.CreateZExtOrTrunc(image.extent(axis), type->getScalarType());
    };
    if (query == Operation::width) return side(0);
    if (query == Operation::height) return side(1);
    if (query != Operation::dimensions) return side(2);
    Value* sides = Constant::getNullValue(type);
    for (unsigned axis = 0; axis < std::min(cast<FixedVectorType>(type)->getNumElements(), 3U);
         ++axis)
      sides = builder_.CreateInsertElement(sides, side(axis), axis);
    return sides;
  }

  Value* filled(Type* colour) {
    Value* word = builder_.CreateMul(filler_, builder_.getInt32(0x01010101));
    word = builder_.CreateTrunc(word, builder_.getIntNTy(colour->getScalarSizeInBits()));
    return builder_.CreateBitCast(colour->isVectorTy() ? builder_.CreateVectorSplat(4, word) : word,
                                  colour);
  }

  Function& kernel_;
  const Target& target_;
  IRBuilder<> builder_;
  DenseMap<const Value*, BoundImage> images_;
  Value* filler_ = nullptr;
};

}  // namespace

Result<void> bind_images(Module& module, Compilation& compilation) {
  Function& kernel = kernel_function(module);
  const std::size_t count =
      count_if(kernel.args(), [](const Argument& parameter) { return as_image(parameter); });
  if (count == 0) return {};
  const unsigned own_parameters = kernel.arg_size();
  return Binder(add_layout_parameters(kernel, count), own_parameters, compilation).run();
}

}  // namespace surefoot::compiler
