#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/frontend/spirv.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

/// `type` starts as OpenCL C's name does, and `access` is "read_only", "ro" or their like.
std::optional<ImageParameter> image_named(StringRef type, StringRef access) {
  constexpr std::pair<StringLiteral, ImageType> types[] = {
      {"image1d_array", ImageType::image1d_array},
      {"image1d_buffer", ImageType::image1d_buffer},
      {"image1d", ImageType::image1d},
      {"image2d_array", ImageType::image2d_array},
      {"image2d", ImageType::image2d},
      {"image3d", ImageType::image3d}};
  const auto* found = find_if(types, [&](const auto& row) { return type.starts_with(row.first); });
  if (found == std::end(types) || type.contains("msaa")) return std::nullopt;
  return ImageParameter{access == "read_write" || access == "rw" ? ImageAccess::read_write
                        : access.starts_with("w")                ? ImageAccess::write_only
                                                                 : ImageAccess::read_only,
                        found->second};
}

bool points_into_space(const Argument& parameter, unsigned space) {
  return parameter.getType() == PointerType::get(parameter.getContext(), space);
}

/// Between such functions a sampler stays a pointer, whose address is its bits.
void pass_samplers_as_bits(Function& function, ArrayRef<unsigned> samplers) {
  if (samplers.empty()) return;
  IRBuilder<> builder(function.getContext());
  SmallVector<Type*> types(function.getFunctionType()->params());
  for (const unsigned index : samplers) types[index] = builder.getInt32Ty();
  FunctionType* type = FunctionType::get(function.getReturnType(), types, false);
  for (User* user : function.users()) {
    auto* call = dyn_cast<CallInst>(user);
    if (call == nullptr || call->getCalledFunction() != &function) continue;
    builder.SetInsertPoint(call);
    call->mutateFunctionType(type);
    call->setAttributes({});
    for (const unsigned index : samplers)
      call->setArgOperand(index, builder.CreatePtrToInt(call->getArgOperand(index), types[index]));
  }

  Function& lowered = images::moved_to_type(function, type);
  for (auto [before, after] : zip_equal(function.args(), lowered.args())) {
    Value* value = &after;
    if (is_contained(samplers, after.getArgNo())) {
      lowered.removeParamAttrs(after.getArgNo(), AttributeFuncs::typeIncompatible(after.getType()));
      images::mark_sampler(after);
      if (before.use_empty()) continue;
      builder.SetInsertPoint(&lowered.front(), lowered.front().begin());
      value = builder.CreateIntToPtr(&after, before.getType());
    }
    before.replaceAllUsesWith(value);
  }
  function.eraseFromParent();
}

void adopt_kernel_handles(Function& kernel) {
  SmallVector<unsigned> samplers;
  for (Argument& parameter : kernel.args()) {
    const auto text = [&](const char* list) {
      return cast<MDString>(kernel.getMetadata(list)->getOperand(parameter.getArgNo()))
          ->getString();
    };
    const StringRef type = text("kernel_arg_base_type");
    const StringRef access = text("kernel_arg_access_qual");
    if (type == "sampler_t" && points_into_space(parameter, constant_space))
      samplers.push_back(parameter.getArgNo());
    const auto image = image_named(type, access);
    if (image && access != "none" && points_into_space(parameter, global_space))
      images::mark_image(parameter, *image);
  }
  pass_samplers_as_bits(kernel, samplers);
}

/// Their names are as in _Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f.
void adopt_builtin_handles(Function& builtin) {
  const auto [before, rest] = builtin.getName().split("ocl_image");
  if (rest.empty() || builtin.arg_empty() || !points_into_space(*builtin.getArg(0), global_space))
    return;
  std::size_t length = 0;
  before.drop_front(before.rtrim("0123456789").size()).getAsInteger(10, length);
  const StringRef type = builtin.getName().substr(before.size(), length);
  const auto image = image_named(type.substr(std::size("ocl_") - 1), type.take_back(2));
  if (!image) return;
  images::mark_image(*builtin.getArg(0), *image);
  if (rest.contains("ocl_sampler") && builtin.arg_size() > 1 &&
      points_into_space(*builtin.getArg(1), constant_space))
    pass_samplers_as_bits(builtin, {1});
}

}  // namespace

void fold_spirv_samplers(Module& module) {
  Function* initialiser = module.getFunction(images::sampler_initialiser_name);
  if (initialiser == nullptr || !initialiser->isDeclaration()) return;
  for (User* user : make_early_inc_range(initialiser->users())) {
    auto* call = cast<CallInst>(user);
    call->replaceAllUsesWith(
        IRBuilder<>(call).CreateIntToPtr(call->getArgOperand(0), call->getType()));
    call->eraseFromParent();
  }
  initialiser->eraseFromParent();
}

void adopt_spirv_handles(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL) {
      adopt_kernel_handles(function);
    } else if (function.isDeclaration()) {
      adopt_builtin_handles(function);
    }
  }
}

}  // namespace surefoot::compiler
