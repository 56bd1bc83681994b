#include "compiler/images/builtins.hpp"

#include <llvm/IR/Function.h>

#include <array>

#include "compiler/images/handles.hpp"

namespace surefoot::compiler::images {

using namespace llvm;

namespace {

struct NamedBuiltin {
  StringLiteral prefix;  ///< Of the mangled name.
  Operation operation;
  Numbers numbers = Numbers::real;
};

constexpr auto named_builtins = std::to_array<NamedBuiltin>({
    {"_Z11read_imagef", Operation::read},
    {"_Z11read_imageh", Operation::read},
    {"_Z11read_imagei", Operation::read, Numbers::signed_integer},
    {"_Z12read_imageui", Operation::read, Numbers::unsigned_integer},
    {"_Z12write_imagef", Operation::write},
    {"_Z12write_imageh", Operation::write},
    {"_Z12write_imagei", Operation::write, Numbers::signed_integer},
    {"_Z13write_imageui", Operation::write, Numbers::unsigned_integer},
    {"_Z15get_image_width", Operation::width},
    {"_Z16get_image_height", Operation::height},
    {"_Z15get_image_depth", Operation::depth},
    {"_Z20get_image_array_size", Operation::array_size},
    {"_Z13get_image_dim", Operation::dimensions},
    {"_Z23get_image_channel_order", Operation::channel_order},
    {"_Z27get_image_channel_data_type", Operation::channel_type},
});

unsigned width_of(const Type* type) {
  return type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1;
}

/// Four channels, or the one of a depth image.
bool is_colour(const Type* type, Numbers numbers) {
  if (numbers != Numbers::real) return type->isIntOrIntVectorTy(32) && width_of(type) == 4;
  const Type* number = type->getScalarType();
  return (number->isFloatTy() || number->isHalfTy()) &&
         (width_of(type) == 4 || width_of(type) == 1);
}

bool has_fitting_type(const Function& function, const ImageBuiltin& builtin) {
  const Type* result = function.getReturnType();
  if (!builtin.accesses_pixels()) {
    const bool is_dimensions = builtin.operation == Operation::dimensions;
    return function.arg_size() == 1 && result->isIntOrIntVectorTy() &&
           result->isVectorTy() == is_dimensions;
  }
  const bool writes = builtin.operation == Operation::write;
  if (function.arg_size() != (builtin.has_sampler || writes ? 3 : 2)) return false;
  const Type* coordinates = function.getArg(builtin.has_sampler ? 2 : 1)->getType();
  const bool is_real = coordinates->getScalarType()->isFloatTy();
  return width_of(coordinates) == PowerOf2Ceil(coordinates_of(builtin.type)) &&
         (coordinates->isIntOrIntVectorTy(32) || (is_real && builtin.has_sampler)) &&
         (!writes || (result->isVoidTy() && !builtin.has_sampler)) &&
         is_colour(writes ? function.getArg(2)->getType() : result, builtin.numbers);
}

}  // namespace

std::optional<ImageBuiltin> image_builtin(const Function& function) {
  if (!function.isDeclaration() || function.arg_empty()) return std::nullopt;
  const std::optional<ImageParameter> image = as_image(*function.getArg(0));
  if (!image) return std::nullopt;
  const auto* named = find_if(named_builtins, [&](const NamedBuiltin& row) {
    return function.getName().starts_with(row.prefix);
  });
  if (named == named_builtins.end()) return std::nullopt;
  const ImageBuiltin builtin{named->operation, named->numbers, image->type.value(),
                             function.arg_size() > 1 && is_sampler(*function.getArg(1))};
  return has_fitting_type(function, builtin) ? std::optional(builtin) : std::nullopt;
}

std::optional<ImageBuiltin> called_builtin(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr ? image_builtin(*callee) : std::nullopt;
}

unsigned dimensions_of(ImageType type) {
  if (type == ImageType::image3d) return 3;
  return type == ImageType::image2d || type == ImageType::image2d_array ? 2 : 1;
}

bool is_array(ImageType type) {
  return type == ImageType::image1d_array || type == ImageType::image2d_array;
}

}  // namespace surefoot::compiler::images
