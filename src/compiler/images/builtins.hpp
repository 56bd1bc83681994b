#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

#include "hal/image.hpp"

// The built-ins that take an image. They stay declarations until `bind_images` expands their calls.
namespace surefoot::compiler::images {

enum class Operation {
  read,
  write,
  width,
  height,
  depth,
  array_size,
  dimensions,
  channel_order,
  channel_type,
};

/// What the channels are to the kernel: the `f`, `i` or `ui` that ends the name.
enum class Numbers { real, signed_integer, unsigned_integer };

/// The image is the first argument. Then come any sampler, the coordinates and any colour.
struct ImageBuiltin {
  Operation operation = Operation::read;
  Numbers numbers = Numbers::real;
  ImageType type = ImageType::image2d;
  bool has_sampler = false;

  [[nodiscard]] bool accesses_pixels() const {
    return operation == Operation::read || operation == Operation::write;
  }
  [[nodiscard]] llvm::Value* coordinates(const llvm::CallInst& call) const {
    return call.getArgOperand(has_sampler ? 2 : 1);
  }
};

/// Nothing for any other function, such as an overload that only the program declares.
[[nodiscard]] std::optional<ImageBuiltin> image_builtin(const llvm::Function& function);
/// The one that an instruction calls, if any.
[[nodiscard]] std::optional<ImageBuiltin> called_builtin(const llvm::Instruction& instruction);

/// The coordinates that are filtered and addressed, which an array's layer is not.
[[nodiscard]] unsigned dimensions_of(ImageType type);
[[nodiscard]] bool is_array(ImageType type);
/// Those, and any layer.
[[nodiscard]] inline unsigned coordinates_of(ImageType type) {
  return dimensions_of(type) + (is_array(type) ? 1 : 0);
}

}  // namespace surefoot::compiler::images
